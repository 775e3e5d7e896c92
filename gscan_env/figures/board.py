"""The grid world as vector shapes. A letter names each colour, so that none has to be seen."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gscan_env.core.world import BOX, COLUMN_STEP, ROW_STEP, Object
from gscan_env.rendering.palette import (
    ATTENTION,
    GRID_LINE,
    INK,
    OBJECT_COLORS,
    OBJECT_WIDTHS,
    PAPER,
)

_ARROW = np.array([(0.68, 0), (0.38, 0.26), (0.38, -0.26)])
"""It stands at the cell's edge, clear of any object."""
_SMALLEST_TEXT = 3.5


def draw_floor(panel: Any, size: int) -> None:
    edges = np.arange(size + 1) - 0.5
    lines = {"colors": GRID_LINE, "linewidths": 0.4, "zorder": 0.5, "clip_on": False}
    panel.hlines(edges, -0.5, size - 0.5, **lines)
    panel.vlines(edges, -0.5, size - 0.5, **lines)
    panel.set(xlim=(-0.5, size - 0.5), ylim=(size - 0.5, -0.5), xticks=[], yticks=[], aspect=1)
    panel.set_frame_on(False)


def draw_object(panel: Any, thing: Object, points: float) -> None:
    """`points` is the side of a cell on the page."""
    from matplotlib import colors, patches

    x, y, paint = float(thing.column), float(thing.row), OBJECT_COLORS[thing.color]
    letter: dict[str, Any] = {"ha": "center", "va": "center_baseline", "color": INK, "zorder": 4}
    letter["fontsize"] = min(0.5 * points, 7)
    if thing.shape == BOX:
        inset = 0.46 - 0.02 * thing.size
        side = thing.size - 1 + 2 * inset
        corner = x - inset, y - inset
        panel.add_patch(patches.Rectangle(corner, side, side, fill=False, ec=paint, lw=1))
        x, y = x - 0.27, y - 0.25
    else:
        side = 0.8 * OBJECT_WIDTHS[thing.size] + 0.1
        tint = 0.55 * np.array(colors.to_rgb(paint)) + 0.45
        style: dict[str, Any] = {"fc": tuple(tint), "ec": INK, "lw": 0.3, "zorder": 2}
        width = 0.62 * side if thing.shape == "cylinder" else side
        corner = x - width / 2, y - side / 2
        if thing.shape == "circle":
            panel.add_patch(patches.Circle((x, y), side / 2, **style))
        elif thing.shape == "square":
            panel.add_patch(patches.Rectangle(corner, side, side, **style))
        else:
            rounded = f"round,pad=0,rounding_size={0.4 * width}"
            panel.add_patch(patches.FancyBboxPatch(corner, width, side, rounded, **style))
        if thing.size == 1:  # the letter would hide it
            x, y, letter["fontsize"] = x + 0.28, y - 0.22, 0.75 * letter["fontsize"]
    if 0.5 * points >= _SMALLEST_TEXT:
        panel.text(x, y, thing.color[0], **letter)


def draw_attention(panel: Any, weights: np.ndarray) -> None:
    from matplotlib.patches import Rectangle

    for row, column in np.argwhere(weights > 0.005):
        look = {"fc": ATTENTION, "lw": 0, "alpha": min(0.8 * weights[row, column] ** 0.5, 1)}
        panel.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, zorder=1.2, **look))


def draw_target(panel: Any, cell: Sequence[int]) -> None:
    from matplotlib.patches import Rectangle

    corner = cell[1] - 0.5, cell[0] - 0.5
    panel.add_patch(Rectangle(corner, 1, 1, fc="#e2e2e2", ec=INK, lw=0.5, ls=":", clip_on=False))


def draw_agent(panel: Any, trail: Sequence[Sequence[int]]) -> None:
    """The way that it came, from a hollow dot, and a frame with an arrowhead where it stands."""
    from matplotlib.patches import Polygon, Rectangle

    rows, columns, headings = zip(*trail, strict=True)
    if len({*zip(rows, columns, strict=True)}) > 1:
        panel.plot(columns, rows, color=INK, lw=0.9, zorder=1.5)
        panel.plot(columns[0], rows[0], "o", ms=2.5, mfc=PAPER, mec=INK, mew=0.7, zorder=1.6)
    right, down = COLUMN_STEP[headings[-1]], ROW_STEP[headings[-1]]
    arrow = _ARROW @ np.array([(right, down), (-down, right)]) + (columns[-1], rows[-1])
    corner = columns[-1] - 0.42, rows[-1] - 0.42
    panel.add_patch(Rectangle(corner, 0.84, 0.84, fill=False, ec=INK, lw=0.7, zorder=1.7))
    panel.add_patch(Polygon(arrow, fc=INK, lw=0, zorder=1.7, clip_on=False))
