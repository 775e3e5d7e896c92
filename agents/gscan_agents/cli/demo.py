"""`gscan demo`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typer import Argument, Option

from gscan_agents.cli.showing import Save, panels_of, show_episodes
from gscan_agents.experiments.named import NamedAgent
from gscan_agents.experiments.outputs import check_outputs, picture_output
from gscan_agents.experiments.scoring import Evaluation
from gscan_agents.lookup.registry import shipped_models
from gscan_agents.terminal import options
from gscan_agents.terminal.printing import print_with_notes
from gscan_env import Dataset, Examples, Result, Rollouts
from gscan_env.utils.extras import has_extra
from gscan_env.utils.tables import TextTable, noted

_DEFAULT_AGENTS = ("composer", "seq2seq")
_GIF_NAME = "gscan-demo"
_EPISODES_SHOWN = 3
_PREFERRED_LENGTH = 12
"""In actions. Such an episode is long enough to show something, and short enough to follow."""


def _choose_agents(name: str | None) -> list[NamedAgent]:
    if name:
        return [NamedAgent(name)]
    if has_extra("agents"):
        return [NamedAgent(default) for default in _DEFAULT_AGENTS]
    print("Trained agents need the 'agents' extra: pip install '.[agents]'")
    return [NamedAgent("oracle")]


def _agent_for_split_i(agent: NamedAgent) -> NamedAgent | None:
    """Return the agent that can fairly be scored on split I in this one's place, if there is one.

    Split I holds out long action sequences. A model that was trained on the default data has seen
    those, so its score would not mean what it says.
    """
    if agent.run is None:
        return agent
    sibling = f"{agent.name}-length"
    return NamedAgent(sibling) if sibling in shipped_models() else None


def _add_split_i(agents: list[NamedAgent], results: list[Result], limit: int) -> list[str]:
    """Add split I to the results if every agent can be scored on it. Return notes on that."""
    stand_ins = [each for each in map(_agent_for_split_i, agents) if each is not None]
    if len(stand_ins) < len(agents):
        return []

    notes = []
    for agent, stand_in, result in zip(agents, stand_ins, results, strict=True):
        dataset = stand_in.data_spec({}, ["I"]).load()
        on_split_i, _ = Evaluation(stand_in, dataset, ["I"], limit).run(progress=True)
        result.splits |= on_split_i.splits
        if stand_in is not agent:
            notes.append(f"Split I has its own training set, so that score is {stand_in.name}'s.")
    return notes


def _score_table(
    agents: list[NamedAgent], results: list[Result], dataset: Dataset, notes: list[str]
) -> TextTable:
    header = ["split"]
    for agent, result in zip(agents, results, strict=True):
        header.append(noted(agent.title, result.notes))

    rows = []
    for split in results[0].splits:
        row = [dataset.benchmark.title_of(split, dataset.held_out)]
        for result in results:
            row.append(noted(f"{result.splits[split]['exact_match']:.2f}", result.remarks(split)))
        rows.append(row)

    meaning = "A score is exact match: the percentage of examples with every action right."
    return TextTable("", header, rows, [meaning, *notes])


def _examples_to_show(
    first: Mapping[str, Rollouts], second: Mapping[str, Rollouts]
) -> list[Examples]:
    """Pick examples that only the first agent solves, from the splits where it leads most."""
    only_first = {name: first[name].exact_match & ~second[name].exact_match for name in first}
    by_lead = sorted(only_first, key=lambda name: -only_first[name].mean())

    shown = []
    for name in by_lead[:_EPISODES_SHOWN]:
        examples = first[name].examples
        off_length = abs(examples.lengths - _PREFERRED_LENGTH)
        # `lexsort` sorts by its last key first.
        order = np.lexsort((off_length, ~only_first[name]))
        shown.append(examples[order[:1]])
    return shown


def _unused_gif_path() -> Path:
    path, number = Path(f"{_GIF_NAME}.gif"), 1
    while path.exists():
        number += 1
        path = Path(f"{_GIF_NAME}-{number}.gif")
    return path


def demo(
    agent: Annotated[
        str | None,
        Argument(help="An agent to show alone. By default, composer is shown beside the baseline."),
    ] = None,
    limit: Annotated[
        int, Option(min=1, metavar="N", help="The number of examples from each split.")
    ] = 500,
    save: Save = None,
    force: options.Force = False,
) -> None:
    """Score agents on a sample of each split, and show them at work.

    Without a display, the episodes are saved as a GIF.
    """
    from gscan_env.rendering.window import has_display

    agents = _choose_agents(agent)
    check_outputs([picture_output(save, film=True)], agents[0].files, force)
    names = [str(each.name) for each in agents]
    print(
        f"Scoring {' and '.join(names)} on up to {limit:,} examples of each split. The first run "
        "takes longer, because it generates the data.\n",
        flush=True,
    )

    dataset = agents[0].data_spec({}).load()
    results, rollouts = [], []
    for each in agents:
        result, episodes = Evaluation(each, dataset, limit=limit).run(progress=True)
        results.append(result)
        rollouts.append(episodes)
    notes = []
    if dataset.source["dataset"] == "compositional":
        notes = _add_split_i(agents, results, limit)
    print_with_notes(_score_table(agents, results, dataset, notes))

    if len(agents) > 1:
        print(f"{names[0]} beside {names[1]}, on commands that {names[1]} gets wrong:")
    if save is None and not has_display():
        save = _unused_gif_path()
    shown = _examples_to_show(rollouts[0], rollouts[-1])
    policies = [each.open(dataset) for each in agents]

    def episode(number: int) -> Any:
        return panels_of(agents, policies, shown[number % len(shown)], save)

    show_episodes(episode, save, len(shown))
