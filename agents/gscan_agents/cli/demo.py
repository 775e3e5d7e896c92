"""`gscan demo`."""

import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument, Option

from gscan_agents.cli.showing import Save, panels_of, show_episodes
from gscan_agents.experiments.named import NamedAgent
from gscan_agents.experiments.outputs import check_outputs, picture_output
from gscan_agents.experiments.scoring import Evaluation
from gscan_agents.lookup.registry import shipped_models
from gscan_agents.terminal import options
from gscan_agents.terminal.printing import print_with_notes
from gscan_env import Examples, Rollouts
from gscan_env.utils.extras import has_extra
from gscan_env.utils.tables import TextTable, noted

_DEMO_AGENTS, _DEMO_GIF = ("composer", "seq2seq"), "gscan-demo"
_DEMO_EPISODES, _DEMO_LENGTH = 3, 12


def _telling(ours: Mapping[str, Rollouts], theirs: Mapping[str, Rollouts]) -> list[Examples]:
    """From each split where `theirs` trails most, a short example that only `ours` gets right."""
    wins = {name: ours[name].exact_match & ~theirs[name].exact_match for name in ours}
    shown = []
    for name in sorted(wins, key=lambda name: -wins[name].mean())[:_DEMO_EPISODES]:
        examples = ours[name].examples
        order = np.lexsort((abs(examples.lengths - _DEMO_LENGTH), ~wins[name]))
        shown.append(examples[order[:1]])
    return shown


def demo(
    agent: Annotated[
        str | None,
        Argument(help="By default composer beside the baseline, or without torch the oracle."),
    ] = None,
    limit: Annotated[int, Option(min=1, help="Examples from each split.")] = 500,
    save: Save = None,
    force: options.Force = False,
) -> None:
    """Score agents on a sample of every split, and show them at work."""
    from gscan_env.rendering.window import has_display

    names = [agent] if agent else _DEMO_AGENTS if has_extra("agents") else ["oracle"]
    agents = [NamedAgent(name) for name in names]
    check_outputs([picture_output(save, film=True)], agents[0].files, force)
    if agent is None and not has_extra("agents"):
        print("Trained agents need the 'agents' extra: pip install '.[agents]'")
    print(
        f"Scoring {' and '.join(names)} on up to {limit:,} examples of each split. The first run "
        "compiles the rules and generates the data.\n",
        flush=True,
    )
    dataset = agents[0].data_spec({}).load()
    scored = [Evaluation(each, dataset, limit=limit).run(progress=True) for each in agents]
    results, remarks = [result for result, _ in scored], ["Exact match, in percent."]
    for each, result in zip(agents, results, strict=True):
        if result.data["dataset"] == "compositional" and (
            not each.run or each.run.config.any_grid_size
        ):
            name = f"{each.name}-length"
            its_own = NamedAgent(name) if name in shipped_models() else each
            longer = Evaluation(its_own, its_own.data_spec({}, ["I"]).load(), ["I"], limit)
            result.splits |= longer.run(progress=True)[0].splits
            remarks += [f"I has its own training set, and so is {name}'s."] * (its_own is not each)
    rows = [
        [dataset.benchmark.title_of(split, dataset.held_out)]
        + [noted(f"{r.splits[split]['exact_match']:.2f}", r.remarks(split)) for r in results]
        for split in results[0].splits
    ]
    header = [noted(each.title, r.notes) for each, r in zip(agents, results, strict=True)]
    print_with_notes(TextTable("", ["split", *header], rows, [" ".join(remarks)]))
    if agents[1:]:
        print(f"{names[0]} beside {names[1]}, on commands that {names[1]} gets wrong:")
    if save is None and not has_display():
        paths = (Path(f"{_DEMO_GIF}{f'-{n}' * (n > 1)}.gif") for n in itertools.count(1))
        save = next(path for path in paths if not path.exists())
    shown, policies = _telling(scored[0][1], scored[-1][1]), [a.open(dataset) for a in agents]
    show_episodes(
        lambda n: panels_of(agents, policies, shown[n % len(shown)], save), save, len(shown)
    )
