"""Agents on one example, as a strip of moments for each."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gscan_env.data.example import Example
from gscan_env.evaluation.rollout import Rollouts
from gscan_env.figures import board
from gscan_env.figures.style import COLUMN, FONT_SIZE, new_figure, styled
from gscan_env.rendering.frame import Frame
from gscan_env.rendering.palette import ATTENTION, INK, color_letters, is_own_color, shade_of
from gscan_env.utils.errors import GscanError, whole_number

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOMENTS = 3
MOST_MOMENTS = 8

# Heights in inches.
_TEXT_LINE_HEIGHT = 0.135
_LABEL_HEIGHT = 0.17
_KEY_HEIGHT = 0.24

_POINTS_PER_INCH = 72
_COMMAND_LINE_LENGTH = 56
_HEADING_LINE_LENGTH = 62
_KEY_SPACING: dict[str, Any] = {
    "handlelength": 1,
    "handletextpad": 0.4,
    "columnspacing": 1.2,
    "borderpad": 0.1,
    "labelspacing": 0.3,
}
_KEY_COLUMNS = 4
_LONGEST_KEY_NAME = 7
"""With a colour's name of more letters than this, only half as many columns fit."""


def plot_strip(
    rollouts: Mapping[str, Rollouts] | Rollouts, index: int = 0, moments: int = MOMENTS
) -> "Figure":
    """Draw one example at a few moments, with a row for each agent.

    Args:
        rollouts: one agent's rollouts, or those of several agents on the same examples, by name.
        index: the position of the example in the rollouts.
        moments: the number of pictures in a row, from 1 to 8. The last shows the episode's end.

    Returns:
        A Matplotlib figure, as wide as one column of a paper.

    Example:
        >>> examples = load()["A"][:1]
        >>> rollouts = {"expert": roll_out(Oracle(), examples)}
        >>> save_figure(plot_strip(rollouts, moments=4), "strip.pdf")
    """
    moments = whole_number("moments", moments, 1, MOST_MOMENTS)
    by_name = {"agent": rollouts} if isinstance(rollouts, Rollouts) else rollouts
    episodes = [
        each.frames(whole_number("index", index, 0, len(each) - 1), name)
        for name, each in by_name.items()
    ]
    if len({frames[0].example for frames in episodes}) != 1:
        raise GscanError("a strip shows one example; roll every agent out on the same examples")
    return strip_of(episodes, moments)


def strip_of(episodes: Sequence[Sequence[Frame]], moments: int = MOMENTS) -> "Figure":
    """Return a figure with a row for each episode. All episodes are of one example."""
    command = textwrap.fill(f"“{episodes[0][0].example.mission}”", _COMMAND_LINE_LENGTH)
    headings = [_heading(frames[-1]) for frames in episodes]

    side = COLUMN / max(moments, 2)
    text_lines = sum(len(text.splitlines()) for text in (command, *headings))
    has_attention = any(frames[-1].grid_attention is not None for frames in episodes)
    key, key_columns = _key(episodes[0][0].example, has_attention)
    text_lines += math.ceil(len(key) / key_columns) - 1
    height = len(episodes) * (side + _LABEL_HEIGHT) + text_lines * _TEXT_LINE_HEIGHT + _KEY_HEIGHT

    with styled():
        figure = new_figure(COLUMN, height)
        figure.suptitle(command, style="italic")
        rows = figure.subfigures(len(episodes), 1, squeeze=False)[:, 0]
        for row, frames, heading in zip(rows, episodes, headings, strict=True):
            row.suptitle(heading, x=0.01, ha="left", fontsize=FONT_SIZE)
            (panels,) = row.subplots(1, moments, squeeze=False)
            for panel, frame in zip(panels, _evenly_spaced(frames, moments), strict=True):
                _draw_moment(panel, frame, side)
        figure.legend(handles=key, loc="outside lower center", ncols=key_columns, **_KEY_SPACING)
    return figure


def _heading(last: Frame) -> str:
    verdict = last.outcome.value.lower() if last.outcome else ""
    if last.first_mistake is not None:
        verdict += f"; first mistake at step\N{NO-BREAK SPACE}{last.first_mistake + 1}"
    return textwrap.fill(f"{last.title}: {verdict}", _HEADING_LINE_LENGTH)


def _evenly_spaced(frames: Sequence[Frame], count: int) -> list[Frame]:
    """Return frames from the start of the actions to the end. A single one is the end."""
    last = len(frames) - 1
    first = last - len(frames[last].actions)  # Earlier frames show a model reading the command.
    positions = np.linspace(last, first, count).round().astype(int)
    return [frames[position] for position in reversed(positions)]


def _draw_moment(panel: Any, frame: Frame, side: float) -> None:
    """Draw a frame in a panel that is `side` inches wide."""
    example = frame.example
    board.draw_floor(panel, example.grid_size)
    if example.target is not None:
        board.draw_target(panel, example.target)
    if frame.grid_attention is not None:
        board.draw_attention(panel, frame.grid_attention)
    board.draw_walls(panel, example.walls)

    world, cell_points = example.world, _POINTS_PER_INCH * side / example.grid_size
    for item in (*world.objects_in(frame.boxes), *world.objects_in(frame.cells)):
        board.draw_object(panel, item, world, cell_points)
    board.draw_agent(panel, frame.trail)

    label = f"step {len(frame.actions)}"
    if frame.word_attention is not None:
        label += f", “{example.command[frame.word_attention.argmax()]}”"
    panel.set_xlabel(label, labelpad=2)


def _key(example: Example, has_attention: bool) -> tuple[list[Any], int]:
    """Return the entries of the key, which names any own colours, and its number of columns."""
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    entries = [
        Line2D([], [], ls="", marker=">", ms=4, color=INK, label="agent"),
        Line2D([], [], label="path", **board.PATH_STYLE),
        Patch(label="target's first cell", **board.TARGET_STYLE),
    ]
    if has_attention:
        entries.append(Patch(facecolor=ATTENTION, label="attention"))
    if example.walls:
        entries.append(Patch(label="wall", **board.WALL_STYLE))

    world = example.world
    own_colors = sorted({item.color for item in example.objects if is_own_color(item.color)})
    for color in own_colors:
        label = f"{color_letters(world)[color]}: {color}"
        entries.append(Patch(label=label, **board.object_style(shade_of(color, world))))

    columns = _KEY_COLUMNS
    if any(len(color) > _LONGEST_KEY_NAME for color in own_colors):
        columns //= 2
    # Matplotlib fills a key column by column, and this one should read row by row.
    return [entry for column in range(columns) for entry in entries[column::columns]], columns
