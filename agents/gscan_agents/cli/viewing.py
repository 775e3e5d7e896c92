"""`gscan demo`, `gscan watch` and `gscan play`."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from gscan_agents.experiments.named import NamedAgent
from gscan_agents.experiments.outputs import check_outputs, picture_output
from gscan_agents.experiments.scoring import Evaluation, shown_split
from gscan_agents.terminal import options
from gscan_agents.terminal.printing import print_with_notes, printable
from gscan_env import Dataset, Examples, GscanEnv, roll_out, save_figure
from gscan_env.display.frame import Frame
from gscan_env.display.screen import RENDER_FPS
from gscan_env.evaluation.rollout import demonstrations, insight_into
from gscan_env.figures.strip import MOMENTS, strip_of
from gscan_env.support.errors import GscanError, warn_of_idle, whole_number
from gscan_env.support.extras import has_extra

if TYPE_CHECKING:
    from gscan_env.display.viewer import Panels

Index = Annotated[int, Option(min=0, help="The example's position in the split.")]
Save = Annotated[
    Path | None,
    Option(help="In place of a window: a .gif film, or a strip of moments as .png, .svg or .pdf."),
]
Episode = Callable[[int], "Panels"]
_DEMO_AGENT, _DEMO_GIF = "seq2seq", "gscan-demo"


def _examples(dataset: Dataset, split: str | None, index: int) -> Examples:
    examples = shown_split(dataset, split)
    whole_number(f"the index in {examples.name}", index, 0, len(examples) - 1)
    return examples


def _is_strip(save: Path | None) -> bool:
    return save is not None and save.suffix.lower() != ".gif"


@contextmanager
def _episodes(
    agents: Sequence[NamedAgent],
    dataset: Dataset,
    examples: Examples,
    first: int,
    save: Path | None,
    attention: bool = False,
) -> Iterator[Episode]:
    """The panels of the example at an offset from `first`. A lone agent gets the expert's too."""

    def episode(offset: int) -> "Panels":
        index = (first + offset) % len(examples)
        one, panels, attends = examples[index : index + 1], [], False
        for agent, policy in zip(agents, policies, strict=True):
            rollouts = roll_out(policy, one, observation=agent.observation)
            insight = insight_into(policy, one, agent.observation)
            attends |= bool(insight and (insight.has_attention or insight.reading))
            if insight and not attention:
                insight.grid_attention = insight.word_attention = None
            title = agent.title if _is_strip(save) else f"{agent.title}   ({examples.name} {index})"
            panels.append(rollouts.frames(0, title, insight))
        if attention and not attends:
            raise GscanError(f"{agents[0].title} has no attention to show; leave --attention out")
        return panels if agents[1:] else [*panels, demonstrations(one).frames(0, "expert")]

    with ExitStack() as stack:
        policies = [stack.enter_context(agent.policy(dataset)) for agent in agents]
        yield episode


def _report(frame: Frame) -> None:
    verdict = frame.outcome and frame.outcome.value.lower()
    print(printable(f"{frame.example.mission}: {verdict}"), flush=True)


def _show(
    episode: Episode, save: Path | None, count: int, fps: float = RENDER_FPS, moments: int = MOMENTS
) -> None:
    from gscan_env.display import viewer, window

    if save:
        episodes = [episode(offset) for offset in range(1 if _is_strip(save) else count)]
        if _is_strip(save):
            save_figure(strip_of(episodes[0], moments), save)
        else:
            viewer.save_gif(episodes, save, fps)
        for panels in episodes:
            _report(panels[0][-1])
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
    episodes: Annotated[int, Option(min=1, max=100, help="How many the GIF holds.")] = 1,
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
    agents = _each_with_its_options([agent, *(others or ())], given)
    spec = next((a for a in agents if a.run), given).data_spec(data, [split] if split else [])
    inputs = [*(file for each in agents for file in each.files), *options.data_files(data, spec)]
    check_outputs([picture_output(save, film=True)], inputs, force)
    for each in agents:
        each.warn_of_idle_options(samples=False)
    if _is_strip(save):
        given_for_films = {"--attention": attention, "--fps": fps != RENDER_FPS}
        warn_of_idle("it is not for a strip", given_for_films)
    warn_of_idle("it is for a strip", {"--moments": moments != MOMENTS and not _is_strip(save)})
    warn_of_idle("it is for a GIF", {"--episodes": episodes > 1 and (not save or _is_strip(save))})
    dataset = spec.load()
    examples = _examples(dataset, split, index)
    with _episodes(
        agents, dataset, examples, index, save, attention and not _is_strip(save)
    ) as episode:
        _show(episode, save, episodes, fps, moments)


@options.with_data_options
def play(split: options.Split = None, index: Index = 0, *, data: dict[str, Any]) -> None:
    """Steer the agent by keyboard."""
    from gscan_env.display import viewer, window

    dataset = NamedAgent("oracle").data_spec(data, [split] if split else []).load()
    examples = _examples(dataset, split, index)
    if not window.has_display():
        raise GscanError("there is no display to open a window on; try gscan watch --save FILE.gif")
    print(f"Keys: {viewer.PLAY_KEYS}", flush=True)
    viewer.play(GscanEnv(dataset=examples), index, _report)


def demo(
    agent: Annotated[
        str | None, Argument(help=f"By default {_DEMO_AGENT}, or without torch the oracle.")
    ] = None,
    limit: Annotated[int, Option(min=1, help="Examples from each split.")] = 500,
    save: Save = None,
    force: options.Force = False,
) -> None:
    """Score an agent on a sample of every split, and show it at work."""
    from gscan_env.display.window import has_display

    named = NamedAgent(agent or (_DEMO_AGENT if has_extra("agents") else "oracle"))
    check_outputs([picture_output(save, film=True)], named.files, force)
    if agent is None and not has_extra("agents"):
        print("Trained agents need the 'agents' extra: pip install '.[agents]'")
    print(
        f"Scoring {named.name} on up to {limit:,} examples of each split. The first run compiles "
        "the rules and generates the data.\n",
        flush=True,
    )
    dataset, run = named.data_spec({}).load(), named.run
    result = Evaluation(named, dataset, limit=limit).run(progress=True)[0]
    if result.data["dataset"] == "compositional" and (run is None or run.config.any_grid_size):
        longer = Evaluation(named, named.data_spec({}, ["I"]).load(), ["I"], limit)
        result.splits |= longer.run(progress=True)[0].splits
    print_with_notes(replace(result.table(), title=""))
    if run and run.task.grid_size == 6 and "length" in result["splits"]:
        print("Split I is on a 12x12 grid, and this model was trained on 6x6.")
    if save is None and not has_display():
        names = (Path(f"{_DEMO_GIF}{f'-{n}' * (n > 1)}.gif") for n in itertools.count(1))
        save = next(name for name in names if not name.exists())
    with _episodes([named], dataset, _examples(dataset, None, 0), 0, save) as episode:
        _show(episode, save, 3)
