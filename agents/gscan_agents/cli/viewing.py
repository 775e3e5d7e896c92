"""`gscan demo`, `gscan watch` and `gscan play`."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from gscan_agents.cli import options
from gscan_agents.cli.output import print_scores
from gscan_agents.loading import find_run, load_agent
from gscan_agents.runs import shipped_models
from gscan_agents.scoring import dataset_for, evaluate_agent, threads_for
from gscan_env.data.dataset import Dataset
from gscan_env.data.examples import Examples
from gscan_env.display.frame import Frame
from gscan_env.display.screen import RENDER_FPS
from gscan_env.envs.single import GscanEnv
from gscan_env.errors import GscanError, whole_number
from gscan_env.evaluation.policy import Policy
from gscan_env.evaluation.rollout import demonstrations, first_observation, roll_out
from gscan_env.extras import has_extra

if TYPE_CHECKING:
    from gscan_env.display.viewer import Panels

Index = Annotated[int, Option(min=0, help="The example's position in the split.")]
Save = Annotated[Path | None, Option(help="Write a GIF in place of opening a window.")]
_DEMO_AGENT, _DEMO_GIF = "seq2seq", "gscan-demo"


def _examples(dataset: Dataset, split: str | None, index: int) -> Examples:
    filled = [name for name in dataset if len(dataset[name])]
    examples = dataset.nonempty(split or (dataset.test_splits or filled)[0])
    whole_number(f"the index in {examples.name}", index, 0, len(examples) - 1)
    return examples


def _episodes(
    name: str, policy: Policy, examples: Examples, first: int, attention: bool = False
) -> Callable[[int], "Panels"]:
    def episode(offset: int) -> "Panels":
        index = (first + offset) % len(examples)
        one = examples[index : index + 1]
        insight = policy.inspect(first_observation(one)) if hasattr(policy, "inspect") else None
        if attention and not (insight and insight.has_attention):
            raise GscanError(f"{name} has no attention to show; leave --attention out")
        if insight and not attention:
            insight.grid_attention = insight.word_attention = None
        title = f"{Path(name).name}   ({examples.name} {index})"
        return roll_out(policy, one).frames(0, title, insight), demonstrations(one).frames(
            0, "expert"
        )

    return episode


def _report(frame: Frame) -> None:
    print(f"{frame.example.mission}: {frame.outcome and frame.outcome.value.lower()}", flush=True)


def _show(
    episode: Callable[[int], "Panels"], save: Path | None, count: int = 1, fps: float = RENDER_FPS
) -> None:
    from gscan_env.display import viewer, window

    if save:
        episodes = [episode(offset) for offset in range(count)]
        viewer.save_gif(episodes, save, fps)
        for panels in episodes:
            _report(panels[0][-1])
        print(f"Saved {save}")
    elif window.has_display():
        print(f"Keys: {viewer.WATCH_KEYS}", flush=True)
        viewer.watch(episode, fps)
    else:
        raise GscanError("there is no display to open a window on; add --save FILE.gif")


@options.with_data_options
def watch(
    agent: options.Agent,
    split: options.Split = None,
    index: Index = 0,
    save: Save = None,
    episodes: Annotated[int, Option(min=1, max=100, help="How many the GIF holds.")] = 1,
    attention: Annotated[
        bool, Option("--attention", help="Overlay the model's attention.")
    ] = False,
    fps: Annotated[float, Option(min=0.1, max=50, help="Actions a second.")] = RENDER_FPS,
    device: options.Device = "cpu",
    *,
    data: dict[str, Any],
) -> None:
    """Show an agent beside the expert, by default on the first test split."""
    options.check_outputs(save, reading=data.get("dataset"))
    dataset = dataset_for(agent, data, [split] if split else [])
    examples = _examples(dataset, split, index)
    with threads_for(agent, 1):
        policy = load_agent(agent, dataset, device=device)
        _show(_episodes(agent, policy, examples, index, attention), save, episodes, fps)


@options.with_data_options
def play(split: options.Split = None, index: Index = 0, *, data: dict[str, Any]) -> None:
    """Steer the agent by keyboard."""
    from gscan_env.display import viewer, window

    examples = _examples(dataset_for("oracle", data, [split] if split else []), split, index)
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
) -> None:
    """Score an agent on a sample of every split, and show it at work."""
    from gscan_env.display.window import has_display

    options.check_outputs(save)
    if agent is None:
        agent = _DEMO_AGENT if has_extra("agents") and _DEMO_AGENT in shipped_models() else "oracle"
        if not has_extra("agents"):
            print("Trained agents need the 'agents' extra: pip install '.[agents]'")
    print(
        f"Scoring {agent} on up to {limit:,} examples of each split. The first run compiles the "
        "rules and generates the data.\n",
        flush=True,
    )
    result, _ = evaluate_agent(agent, {}, limit=limit, progress=True)
    splits, run = result["splits"], find_run(agent)
    if result["data"]["dataset"] == "compositional" and (run is None or run.config.any_grid_size):
        splits |= evaluate_agent(agent, {}, ["length"], limit=limit, progress=True)[0]["splits"]
    print_scores(splits)
    if run and run.task.grid_size == 6 and "length" in splits:
        print("Split I is on a 12x12 grid, and this model was trained on 6x6.")
    if save is None and not has_display():
        names = (Path(f"{_DEMO_GIF}{f'-{n}' * (n > 1)}.gif") for n in itertools.count(1))
        save = next(name for name in names if not name.exists())
    dataset = dataset_for(agent, {})
    with threads_for(agent, 1):
        _show(_episodes(agent, load_agent(agent, dataset), _examples(dataset, None, 0), 0), save, 3)
