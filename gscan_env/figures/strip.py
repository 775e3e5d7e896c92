"""Agents side by side on one example, as a strip of moments."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gscan_env.core.world import BOX, objects_in
from gscan_env.evaluation.rollout import Rollouts
from gscan_env.figures import board
from gscan_env.figures.style import COLUMN, new_figure, styled
from gscan_env.rendering.frame import Frame
from gscan_env.utils.errors import GscanError, whole_number

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOMENTS = 3
_LETTERS_A_LINE = 56


def _moment(panel: Any, frame: Frame, side: float) -> None:
    example = frame.example
    board.draw_floor(panel, example.grid_size)
    if example.target is not None:
        board.draw_target(panel, example.target)
    if frame.grid_attention is not None:
        board.draw_attention(panel, frame.grid_attention)
    boxes = [thing for thing in example.objects if thing.shape == BOX]
    for thing in (*boxes, *objects_in(frame.cells)):
        board.draw_object(panel, thing, 72 * side / example.grid_size)
    board.draw_agent(panel, frame.trail)
    words = frame.word_attention
    heeded = "" if words is None else f", “{example.command[words.argmax()]}”"
    panel.set_xlabel(f"step {len(frame.actions)}{heeded}", labelpad=2)


def _heading(frames: Sequence[Frame]) -> str:
    last = frames[-1]
    verdict = last.outcome.value.lower() if last.outcome else ""
    if last.first_mistake is not None:
        verdict += f"; first slip at step\N{NO-BREAK SPACE}{last.first_mistake + 1}"
    return textwrap.fill(f"{last.title}: {verdict}", _LETTERS_A_LINE + 6)


def strip_of(episodes: Sequence[Sequence[Frame]], moments: int = MOMENTS) -> "Figure":
    """A row for each episode, all of one example."""
    side = COLUMN / max(moments, 2)
    command = textwrap.fill(f"“{episodes[0][0].example.mission}”", _LETTERS_A_LINE)
    headings = [_heading(frames) for frames in episodes]
    lines = sum(len(text.splitlines()) for text in (command, *headings))
    with styled():
        figure = new_figure(COLUMN, len(episodes) * (side + 0.17) + 0.135 * lines + 0.05)
        figure.suptitle(command, style="italic")
        rows = figure.subfigures(len(episodes), 1, squeeze=False)[:, 0]
        for row, frames, heading in zip(rows, episodes, headings, strict=True):
            row.suptitle(heading, x=0.01, ha="left", fontsize=7)
            first = len(frames) - 1 - len(frames[-1].actions)  # after any reading of the command
            steps = np.linspace(len(frames) - 1, first, moments)[::-1].round().astype(int)
            for panel, step in zip(row.subplots(1, moments, squeeze=False)[0], steps, strict=True):
                _moment(panel, frames[step], side)
    return figure


def plot_strip(
    rollouts: Mapping[str, Rollouts] | Rollouts, index: int = 0, moments: int = MOMENTS
) -> "Figure":
    """One example at a few moments, with the path drawn in: a row for each named agent's rollouts.

    The target starts on the grey cell. Write the figure with `save_figure`.
    """
    named = {"agent": rollouts} if isinstance(rollouts, Rollouts) else rollouts
    episodes = []
    for title, each in named.items():
        episodes.append(each.frames(whole_number("index", index, 0, len(each.examples) - 1), title))
    if len({frames[0].example for frames in episodes}) != 1:
        raise GscanError("a strip shows one example; roll every agent out on the same examples")
    return strip_of(episodes, whole_number("moments", moments, 1, 8))
