"""`gscan demo`, `gscan watch` and `gscan play`."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from typer import Argument, Option

from gscan_agents.experiments.named import NamedAgent
from gscan_agents.experiments.outputs import check_outputs, picture_output
from gscan_agents.experiments.scoring import Evaluation, shown_split
from gscan_agents.lookup.registry import shipped_models
from gscan_agents.terminal import options
from gscan_agents.terminal.printing import print_with_notes, printable
from gscan_env import Dataset, Examples, GscanEnv, Policy, Rollouts, roll_out, save_figure
from gscan_env.evaluation.failures import FAILURE_KINDS, failure_kinds
from gscan_env.evaluation.policy import BATCH_SIZE
from gscan_env.evaluation.rollout import demonstrations, insight_into
from gscan_env.figures.strip import MOMENTS, strip_of
from gscan_env.rendering.frame import Frame
from gscan_env.rendering.screen import RENDER_FPS
from gscan_env.utils.errors import GscanError, unknown, warn_of_idle, whole_number
from gscan_env.utils.extras import has_extra
from gscan_env.utils.progress import progress_bar
from gscan_env.utils.tables import TextTable, noted

if TYPE_CHECKING:
    from gscan_env.rendering.viewer import Panels

Index = Annotated[int, Option(min=0, help="The example's position in the split.")]
Save = Annotated[
    Path | None,
    Option(help="In place of a window: a .gif film, or a strip of moments as .png, .svg or .pdf."),
]
Episode = Callable[[int], "Panels"]
_DEMO_AGENTS, _DEMO_GIF = ("composer", "seq2seq"), "gscan-demo"
_DEMO_EPISODES, _DEMO_LENGTH = 3, 12
_MOST_EPISODES = 100


def _examples(dataset: Dataset, split: str | None, index: int) -> Examples:
    examples = shown_split(dataset, split)
    whole_number(f"the index in {examples.name}", index, 0, len(examples) - 1)
    return examples


def _is_strip(save: Path | None) -> bool:
    return save is not None and save.suffix.lower() != ".gif"


def _panels(
    agents: Sequence[NamedAgent],
    policies: Sequence[Policy],
    one: Examples,
    save: Path | None,
    attention: bool = False,
) -> "Panels":
    """Each agent's frames on one example. A lone agent gets the expert's too."""
    panels, attends = [], False
    for agent, policy in zip(agents, policies, strict=True):
        rollouts = roll_out(policy, one, observation=agent.observation)
        insight = insight_into(policy, one, agent.observation)
        attends |= bool(insight and (insight.has_attention or insight.reading))
        if insight and not attention:
            insight.grid_attention = insight.word_attention = None
        place = "" if _is_strip(save) else f"   ({one.name} {one.indices[0]})"
        panels.append(rollouts.frames(0, agent.title + place, insight))
    if attention and not attends:
        raise GscanError(f"{agents[0].title} has no attention to show; leave --attention out")
    panels += [] if agents[1:] else [demonstrations(one).frames(0, "expert")]
    # All wait while one reads the command, so that they act in step.
    reading = [len(frames) - len(frames[-1].actions) for frames in panels]
    return [f[:1] * (max(reading) - n) + f for f, n in zip(panels, reading, strict=True)]


def _failing(agent: NamedAgent, policy: Policy, examples: Examples, kinds: list[str]) -> Examples:
    """The first examples that an agent gets wrong in one of these ways."""
    wanted, found = [FAILURE_KINDS.index(kind) for kind in kinds or FAILURE_KINDS], []
    with progress_bar("looking for failures", len(examples)) as advance:
        for first in range(0, len(examples), BATCH_SIZE):
            part = examples[first : first + BATCH_SIZE]
            rollouts = roll_out(policy, part, observation=agent.observation, advance=advance)
            found += list(first + np.flatnonzero(np.isin(failure_kinds(rollouts), wanted)))
            if len(found) >= _MOST_EPISODES:
                break
    if not found:
        which = f" of the kind {' or '.join(kinds)}" * bool(kinds)
        raise GscanError(f"{agent.title} has no failure{which} on {examples.name}; try another")
    return examples[np.array(found)]


def _report(*frames: Frame) -> None:
    verdicts = " | ".join(frame.outcome.value.lower() for frame in frames if frame.outcome)
    print(printable(f"{frames[0].example.mission}: {verdicts}"), flush=True)


def _show(
    episode: Episode, save: Path | None, count: int, fps: float = RENDER_FPS, moments: int = MOMENTS
) -> None:
    from gscan_env.rendering import viewer, window

    if save:
        episodes = [episode(offset) for offset in range(1 if _is_strip(save) else count)]
        if _is_strip(save):
            save_figure(strip_of(episodes[0], moments), save)
        else:
            viewer.save_gif(episodes, save, fps)
        for panels in episodes:
            _report(*(frames[-1] for frames in panels if frames[-1].title != "expert"))
        print(f"Saved {save}")
    elif window.has_display():
        print(f"Keys: {viewer.WATCH_KEYS}", flush=True)
        viewer.watch(episode, fps)
    else:
        raise GscanError("there is no display to open a window on; add --save FILE.gif")


def _each_with_its_options(names: Sequence[str], given: NamedAgent) -> list[NamedAgent]:
    """Among several agents, an option goes to those that can use it, if there are any."""
    agents = [replace(given, name=name) for name in names]
    if any(NamedAgent(name).factory for name in names):
        agents = [
            a if NamedAgent(a.name).factory else replace(a, settings={}, observation=None)
            for a in agents
        ]
    if any(agent.run for agent in agents):
        agents = [a if a.run else replace(a, code=None, device="cpu", beam=1) for a in agents]
    return agents


@options.with_data_options
def watch(
    agent: options.AgentName,
    others: Annotated[list[str] | None, Argument(help="More agents, to show side by side.")] = None,
    split: options.Split = None,
    index: Index = 0,
    save: Save = None,
    episodes: Annotated[int, Option(min=1, max=_MOST_EPISODES, help="How many the GIF holds.")] = 1,
    failures: Annotated[
        bool,
        Option(
            "--failures",
            help='Only what the first agent gets wrong; add a kind, as in "wrong route".',
        ),
    ] = False,
    moments: Annotated[int, Option(min=1, max=8, help="How many a strip shows.")] = MOMENTS,
    attention: Annotated[
        bool, Option("--attention", help="Overlay the model's attention.")
    ] = False,
    fps: Annotated[float, Option(min=0.1, max=50, help="Actions a second.")] = RENDER_FPS,
    beam: options.Beam = 1,
    setting: options.FactorySettings = None,
    observation: options.Observation = None,
    code: options.Code = None,
    device: options.Device = "cpu",
    force: options.Force = False,
    *,
    data: dict[str, Any],
) -> None:
    """Show agents side by side on one example, or one beside the expert.

    By default the data is the first trained agent's, and the split its first test split.
    """
    given = NamedAgent(agent, code, options.pairs(setting, "--set"), observation, device, beam=beam)
    kinds = [name for name in others or () if failures and name.startswith(("wrong ", "never "))]
    for kind in set(kinds) - set(FAILURE_KINDS):
        raise GscanError(unknown("kind of failure", kind, FAILURE_KINDS))
    agents = _each_with_its_options([agent, *(n for n in others or () if n not in kinds)], given)
    spec = next((a for a in agents if a.run), given).data_spec(data, [split] if split else [])
    inputs = [*(file for each in agents for file in each.files), *options.data_files(data, spec)]
    check_outputs([picture_output(save, film=True)], inputs, force)
    for each in agents:
        each.warn_of_idle_options(samples=False)
    warn_of_idle("it is not for a strip", {"--fps": fps != RENDER_FPS and _is_strip(save)})
    warn_of_idle("it is for a strip", {"--moments": moments != MOMENTS and not _is_strip(save)})
    warn_of_idle("it is for a GIF", {"--episodes": episodes > 1 and (not save or _is_strip(save))})
    dataset = spec.load()
    examples = _examples(dataset, split, index)
    shown = examples[np.roll(np.arange(len(examples)), -index)]
    with ExitStack() as stack:
        policies = [stack.enter_context(each.policy(dataset)) for each in agents]
        if failures:
            shown = _failing(agents[0], policies[0], shown, kinds)

        def episode(offset: int) -> "Panels":
            return _panels(
                agents, policies, shown[np.array([offset % len(shown)])], save, attention
            )

        _show(episode, save, min(episodes, len(shown)), fps, moments)


@options.with_data_options
def play(split: options.Split = None, index: Index = 0, *, data: dict[str, Any]) -> None:
    """Steer the agent by keyboard."""
    from gscan_env.rendering import viewer, window

    dataset = NamedAgent("oracle").data_spec(data, [split] if split else []).load()
    examples = _examples(dataset, split, index)
    if not window.has_display():
        raise GscanError("there is no display to open a window on; try gscan watch --save FILE.gif")
    print(f"Keys: {viewer.PLAY_KEYS}", flush=True)
    viewer.play(GscanEnv(dataset=examples), index, _report)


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
    _show(lambda n: _panels(agents, policies, shown[n % len(shown)], save), save, len(shown))
