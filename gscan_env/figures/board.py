"""The grid world as vector shapes. A letter names each colour, so that it reads in grey too.

Lengths are in cells, and the centre of a cell is at (column, row). Line widths are in points.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from gscan_env.core.world import BOX, COLUMN_STEP, OFFICIAL, ROW_STEP, SIZES, Object, Pose, World
from gscan_env.figures.style import FONT_SIZE
from gscan_env.rendering.palette import (
    ATTENTION,
    GRID_LINE,
    INK,
    OBJECT_WIDTHS,
    PAPER,
    WALL,
    color_letters,
    shade_of,
)
from gscan_env.rendering.shapes import POLYGONS, RING_HOLE

# What is drawn over what, from the bottom up.
_WALL_LAYER = 0
_GRID_LAYER, _TARGET_LAYER, _ATTENTION_LAYER, _PATH_LAYER, _AGENT_LAYER, _OBJECT_LAYER = range(1, 7)
_LETTER_LAYER = _OBJECT_LAYER + 1

TARGET_STYLE: dict[str, Any] = {"facecolor": "#e2e2e2", "edgecolor": INK, "lw": 0.5, "ls": ":"}
WALL_STYLE: dict[str, Any] = {"facecolor": WALL, "lw": 0}
PATH_STYLE: dict[str, Any] = {"color": INK, "lw": 0.9}
START_STYLE: dict[str, Any] = {"marker": "o", "ms": 2.5, "mfc": PAPER, "mec": INK, "mew": 0.7}

_AGENT_FRAME_SIDE = 0.84
_ARROWHEAD = np.array([(0.68, 0), (0.38, 0.26), (0.38, -0.26)])
"""The agent's arrowhead, pointing east. It stands at the cell's edge, clear of any object."""
_COLOR_SHARE = 0.55
"""The rest of an object's colour is white, so that a dark letter can be read on it."""
_CYLINDER_WIDTH = 0.62
_FAINTEST_ATTENTION = 0.005
_STRONGEST_ATTENTION = 0.8

_SMALLEST_LETTERED_CELL = 7
"""In a cell of fewer points than this, a letter could not be read."""
_CORNER = 0.26
"""A letter that does not stand inside its object is this far from the centre, on both axes."""
_CORNER_ROOM = 0.24
_LEAST_ROOM = 0.2
"""If an object has less height than this for its letter, the letter stands in the corner."""


def _square(x: float, y: float, side: float, **style: Any) -> Any:
    from matplotlib.patches import Rectangle

    return Rectangle((x - side / 2, y - side / 2), side, side, **style)


def _circle(x: float, y: float, side: float, **style: Any) -> Any:
    from matplotlib.patches import Circle

    return Circle((x, y), side / 2, **style)


def _cylinder(x: float, y: float, side: float, **style: Any) -> Any:
    from matplotlib.patches import FancyBboxPatch

    width = _CYLINDER_WIDTH * side
    rounded = f"round,pad=0,rounding_size={0.4 * width}"
    return FancyBboxPatch((x - width / 2, y - side / 2), width, side, rounded, **style)


def _polygon(shape: str, x: float, y: float, side: float, **style: Any) -> Any:
    from matplotlib.patches import Polygon

    return Polygon(np.array(POLYGONS[shape]) * side / 2 + (x, y), **style)


def _ring(x: float, y: float, side: float, **style: Any) -> Any:
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    # Matplotlib leaves a hole where the inner circle runs the other way round.
    outer = Path.circle((x, y), side / 2)
    mirrored = (np.asarray(outer.vertices) - (x, y)) * (-RING_HOLE, RING_HOLE) + (x, y)
    return PathPatch(Path.make_compound_path(outer, Path(mirrored, outer.codes)), **style)


class _Shape(NamedTuple):
    patch: Callable[..., Any]
    """Makes the shape from its centre, its height and a style."""
    room: tuple[float, float]
    """The width and height that a letter may take inside it, as shares of its height."""
    drop: float = 0
    """How far under its centre that room lies, as a share of its height."""


SHAPE_PATCHES = {
    "square": _Shape(_square, room=(0.75, 0.75)),
    "circle": _Shape(_circle, room=(0.6, 0.66)),
    "cylinder": _Shape(_cylinder, room=(0.46, 0.7)),
    "triangle": _Shape(partial(_polygon, "triangle"), room=(0.36, 0.46), drop=0.18),
    "diamond": _Shape(partial(_polygon, "diamond"), room=(0.42, 0.52)),
    "star": _Shape(partial(_polygon, "star"), room=(0.36, 0.4), drop=0.06),
    "cross": _Shape(partial(_polygon, "cross"), room=(0.38, 0.38)),
    "ring": _Shape(_ring, room=(0.26, 0.34)),
}


def draw_floor(panel: Any, grid_size: int) -> None:
    """Draw the grid's lines, and set up the panel's axes so that row 0 is at the top."""
    edges = np.arange(grid_size + 1) - 0.5
    first, last = edges[0], edges[-1]
    style = {"colors": GRID_LINE, "linewidths": 0.4, "zorder": _GRID_LAYER, "clip_on": False}
    panel.hlines(edges, first, last, **style)
    panel.vlines(edges, first, last, **style)
    panel.set(xlim=(first, last), ylim=(last, first), xticks=[], yticks=[], aspect=1)
    panel.set_frame_on(False)


def object_style(shade: str) -> dict[str, Any]:
    """Return the style of an object whose colour has this shade."""
    from matplotlib.colors import to_rgb

    tint = _COLOR_SHARE * np.array(to_rgb(shade)) + (1 - _COLOR_SHARE)
    return {"facecolor": tuple(tint), "edgecolor": INK, "lw": 0.3}


def draw_object(panel: Any, item: Object, world: World, cell_points: float) -> None:
    """Draw an object or a box with its colour's letter. A cell is `cell_points` wide on paper."""
    x, y = item.column, item.row
    letter, shade = color_letters(world)[item.color], shade_of(item.color, world)
    corner_room = _CORNER_ROOM, _CORNER_ROOM
    if item.shape == BOX:
        _draw_box(panel, item, shade)
        _draw_letter(panel, letter, (x - _CORNER, y - _CORNER), corner_room, cell_points)
        return

    # The sizes are closer together than in pictures, so that small objects hold a letter too.
    side = 0.8 * OBJECT_WIDTHS[item.size] + 0.1
    shape = SHAPE_PATCHES[item.shape]
    panel.add_patch(shape.patch(x, y, side, zorder=_OBJECT_LAYER, **object_style(shade)))

    width, height = shape.room
    if item.size == min(SIZES) or height * side < _LEAST_ROOM:
        _draw_letter(panel, letter, (x + _CORNER, y - _CORNER), corner_room, cell_points)
    else:
        center = x, y + shape.drop * side
        _draw_letter(panel, letter, center, (width * side, height * side), cell_points)


def _draw_box(panel: Any, box: Object, shade: str) -> None:
    # A larger box lies further inside its cells, so that two frames rarely hide each other.
    inset = 0.04 + 0.02 * box.size
    to_center = (box.size - 1) / 2
    x, y = box.column + to_center, box.row + to_center
    style = {"fill": False, "edgecolor": shade, "lw": 1}
    panel.add_patch(_square(x, y, box.size - 2 * inset, zorder=_ATTENTION_LAYER, **style))


@cache
def _ink(letter: str) -> Any:
    """Return the box around a letter's strokes at a font size of 1, from its baseline's start."""
    from matplotlib.textpath import TextPath

    return TextPath((0, 0), letter, size=1).get_extents()


def _draw_letter(
    panel: Any,
    letter: str,
    center: tuple[float, float],
    room: tuple[float, float],
    cell_points: float,
) -> None:
    """Write a letter as large as fits into `room`, a width and a height, around `center`."""
    if cell_points < _SMALLEST_LETTERED_CELL:
        return

    # Letters get the size at which the official ones all fit, or less if they are wider, as "m" is.
    inks = [_ink(each) for each in (*color_letters(OFFICIAL).values(), letter)]
    width, height = room
    fitting = min(min(width / ink.width, height / ink.height) for ink in inks)
    size = min(fitting, FONT_SIZE / cell_points)

    # Matplotlib would centre the whole line, from which a "y" hangs down and a "b" stands up.
    ink, (x, y) = _ink(letter), center
    x -= size * (ink.x0 + ink.x1) / 2
    y += size * (ink.y0 + ink.y1) / 2
    panel.text(x, y, letter, fontsize=size * cell_points, color=INK, zorder=_LETTER_LAYER)


def draw_attention(panel: Any, weights: np.ndarray) -> None:
    """Highlight each cell by its weight. `weights` is `[row, column]`."""
    for row, column in np.argwhere(weights > _FAINTEST_ATTENTION):
        # The square root keeps small weights visible.
        opacity = min(_STRONGEST_ATTENTION * weights[row, column] ** 0.5, 1)
        style = {"facecolor": ATTENTION, "lw": 0, "alpha": opacity, "zorder": _ATTENTION_LAYER}
        panel.add_patch(_square(column, row, 1, **style))


def draw_walls(panel: Any, walls: Sequence[Sequence[int]]) -> None:
    """Fill the cells of the walls, each given as (row, column)."""
    for row, column in walls:
        panel.add_patch(_square(column, row, 1, zorder=_WALL_LAYER, clip_on=False, **WALL_STYLE))


def draw_target(panel: Any, cell: Sequence[int]) -> None:
    """Mark the cell, given as (row, column), on which the target starts."""
    row, column = cell
    panel.add_patch(_square(column, row, 1, zorder=_TARGET_LAYER, clip_on=False, **TARGET_STYLE))


def draw_agent(panel: Any, trail: Sequence[Pose]) -> None:
    """Draw the agent's path from a hollow dot, and a frame with an arrowhead where it stands."""
    from matplotlib.patches import Polygon

    rows, columns = [pose.row for pose in trail], [pose.column for pose in trail]
    has_moved = len(set(rows)) > 1 or len(set(columns)) > 1
    if has_moved:
        panel.plot(columns, rows, markevery=[0], zorder=_PATH_LAYER, **PATH_STYLE, **START_STYLE)

    row, column, heading = trail[-1]
    outline = {"fill": False, "edgecolor": INK, "lw": 0.7, "zorder": _AGENT_LAYER}
    panel.add_patch(_square(column, row, _AGENT_FRAME_SIDE, **outline))

    right, down = COLUMN_STEP[heading], ROW_STEP[heading]
    rotation = np.array([(right, down), (-down, right)])
    corners = _ARROWHEAD @ rotation + (column, row)
    panel.add_patch(Polygon(corners, facecolor=INK, lw=0, zorder=_AGENT_LAYER, clip_on=False))
