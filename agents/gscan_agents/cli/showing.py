"""Showing agents at work, in a window or in a file."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from gscan_agents.experiments.named import NamedAgent
from gscan_agents.terminal.printing import printable
from gscan_env import Examples, Policy, roll_out, save_figure
from gscan_env.evaluation.rollout import demonstrations, insight_into
from gscan_env.figures.strip import MOMENTS, strip_of
from gscan_env.rendering.frame import Frame
from gscan_env.rendering.screen import RENDER_FPS
from gscan_env.utils.errors import GscanError

if TYPE_CHECKING:
    from gscan_env.rendering.viewer import Panels

Save = Annotated[
    Path | None,
    Option(help="In place of a window: a .gif film, or a strip of moments as .png, .svg or .pdf."),
]
Episode = Callable[[int], "Panels"]


def is_strip(save: Path | None) -> bool:
    return save is not None and save.suffix.lower() != ".gif"


def panels_of(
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
        place = "" if is_strip(save) else f"   ({one.name} {one.indices[0]})"
        panels.append(rollouts.frames(0, agent.title + place, insight))
    if attention and not attends:
        raise GscanError(f"{agents[0].title} has no attention to show; leave --attention out")
    panels += [] if agents[1:] else [demonstrations(one).frames(0, "expert")]
    # All wait while one reads the command, so that they act in step.
    reading = [len(frames) - len(frames[-1].actions) for frames in panels]
    return [f[:1] * (max(reading) - n) + f for f, n in zip(panels, reading, strict=True)]


def report(*frames: Frame) -> None:
    verdicts = " | ".join(frame.outcome.value.lower() for frame in frames if frame.outcome)
    print(printable(f"{frames[0].example.mission}: {verdicts}"), flush=True)


def show_episodes(
    episode: Episode, save: Path | None, count: int, fps: float = RENDER_FPS, moments: int = MOMENTS
) -> None:
    from gscan_env.rendering import viewer, window

    if save:
        episodes = [episode(offset) for offset in range(1 if is_strip(save) else count)]
        if is_strip(save):
            save_figure(strip_of(episodes[0], moments), save)
        else:
            viewer.save_gif(episodes, save, fps)
        for panels in episodes:
            report(*(frames[-1] for frames in panels if frames[-1].title != "expert"))
        print(f"Saved {save}")
    elif window.has_display():
        print(f"Keys: {viewer.WATCH_KEYS}", flush=True)
        viewer.watch(episode, fps)
    else:
        raise GscanError("there is no display to open a window on; add --save FILE.gif")
