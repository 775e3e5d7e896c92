"""Showing agents at work, in a window or in a file."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from gscan_agents.cli.levels import PLAIN_SETUP, Setup
from gscan_agents.experiments.named import NamedAgent
from gscan_env import Examples, Policy, roll_out, save_figure
from gscan_env.evaluation.rollout import demonstrations, insight_into
from gscan_env.figures.strip import MOMENTS, strip_of
from gscan_env.rendering.frame import Frame
from gscan_env.rendering.screen import RENDER_FPS
from gscan_env.rendering.titles import example_title
from gscan_env.utils.errors import GscanError
from gscan_env.utils.plain_text import printable

if TYPE_CHECKING:
    from gscan_env.rendering.watching import Panels

Save = Annotated[
    Path | None,
    Option(
        metavar="PATH",
        help="Write a file in place of a window: a .gif, or a figure as .png, .svg or .pdf.",
    ),
]
_EXPERT = "expert"
"""The title of the panel that shows the demonstration."""


def is_strip(save: Path | None) -> bool:
    """Return whether `--save` asks for a figure of a few moments, and not for a GIF or a window."""
    return save is not None and save.suffix.lower() != ".gif"


def panels_of(
    agents: Sequence[NamedAgent],
    policies: Sequence[Policy],
    one: Examples,
    save: Path | None,
    attention: bool | None = None,
    setup: Setup = PLAIN_SETUP,
) -> "Panels":
    """Return each agent's frames on one example. A single agent gets the expert beside it."""
    panels = []
    has_attention = False
    for agent, policy in zip(agents, policies, strict=True):
        rollouts = roll_out(policy, one, **setup.shown_to(agent))
        insight = insight_into(policy, one, **setup.shown_to(agent))
        if insight is not None and (insight.has_attention or insight.reading):
            has_attention = True
        if insight is not None:
            is_shown = insight.shown_by_default if attention is None else attention
            if not is_shown:
                insight.grid_attention = insight.word_attention = None

        title = agent.title if is_strip(save) else f"{agent.title}   ({example_title(one)})"
        frames = rollouts.frames(0, title, insight)
        panels.append([replace(frame, reward=setup.reward) for frame in frames])

    if attention and not has_attention:
        raise GscanError(f"{agents[0].title} has no attention to show; leave --attention out")
    if len(agents) == 1 and agents[0].name != "oracle":
        panels.append(demonstrations(one).frames(0, _EXPERT))
    return _in_step(panels)


def _in_step(panels: list[list[Frame]]) -> list[list[Frame]]:
    """Let all agents take their first action together, though some first read the command."""
    frames_before_acting = [len(frames) - len(frames[-1].actions) for frames in panels]
    longest = max(frames_before_acting)
    return [
        [frames[0]] * (longest - own) + frames
        for frames, own in zip(panels, frames_before_acting, strict=True)
    ]


def report(*frames: Frame) -> None:
    """Print the command, and the outcome of each of these last frames."""
    verdicts = " | ".join(frame.outcome.value.lower() for frame in frames if frame.outcome)
    print(printable(f"{frames[0].example.mission}: {verdicts}"), flush=True)


def show_episodes(
    episode: Callable[[int], "Panels"],
    save: Path | None,
    count: int,
    fps: float = RENDER_FPS,
    moments: int = MOMENTS,
) -> None:
    """Show `episode(0)` and those after it in a window, or save them.

    A GIF holds `count` episodes. A figure holds the first, at this number of `moments`.
    """
    from gscan_env.rendering import watching, window  # They import pygame.

    if save is None:
        if not window.has_display():
            raise GscanError("there is no display to open a window on; add --save FILE.gif")
        print(f"Keys: {watching.WATCH_KEYS}", flush=True)
        watching.watch(episode, fps)
        return

    if is_strip(save):
        episodes = [episode(0)]
        save_figure(strip_of(episodes[0], moments), save)
    else:
        episodes = [episode(number) for number in range(count)]
        watching.save_gif(episodes, save, fps)
    for panels in episodes:
        report(*(frames[-1] for frames in panels if frames[-1].title != _EXPERT))
    print(f"Saved {save}")
