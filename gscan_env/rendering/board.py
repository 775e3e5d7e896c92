"""How the floor, the objects and the agent look on a canvas.

The `pixels` observation is made of these drawings, and trained models depend on its every pixel.
So the look of an existing object, or of the agent, must not change.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from gscan_env.core.world import COLUMN_STEP, ROW_STEP, Object, Pose
from gscan_env.rendering.canvas import Area, Canvas, Color, Points, blend
from gscan_env.rendering.palette import FLOOR, GRID_LINE, INK, OBJECT_WIDTHS, PAPER, WALL
from gscan_env.rendering.shapes import POLYGONS, RING_HOLE

# Widths in pixels.
_GRID_LINE_WIDTH = 1.5
_OUTLINE_WIDTH = 1.5
_THIN_OUTLINE_WIDTH = 0.5
"""A ring has two outlines, which at the usual width would leave a small one no colour."""
_POLYGON_CORNER_OUTLINE = 1.75
"""How far a polygon's outline reaches in from its corners. Along its sides it is thinner."""
_POLYGON_BLEED = 0.25
"""A polygon includes its last row and column of pixels, so its centre seems this far off."""
_AGENT_FRAME_WIDTH = 2

_DART = [(1, 0), (-0.75, 0.85), (-0.35, 0), (-0.75, -0.85)]
"""The agent's arrowhead, pointing east."""
_HALO_SCALE = 1.35
"""A white arrowhead this much larger lies under the dark one, to set it off from an object."""


def _outline_color(color: Color) -> Color:
    return blend(color, INK, 0.45)


def _draw_square(canvas: Canvas, color: Color, area: Area) -> None:
    canvas.rectangle(color, area, radius=1)
    canvas.rectangle(_outline_color(color), area, radius=1, line=_OUTLINE_WIDTH)


def _draw_circle(canvas: Canvas, color: Color, area: Area) -> None:
    canvas.ellipse(color, area)
    canvas.ellipse(_outline_color(color), area, line=_OUTLINE_WIDTH)


def _draw_cylinder(canvas: Canvas, color: Color, area: Area) -> None:
    left = area.left + 0.17 * area.width
    width = 0.66 * area.width
    lid_height = 0.3 * area.height

    # The body is drawn in the outline's colour, and then a little smaller in its own.
    for fill, inset in ((_outline_color(color), 0.0), (color, _OUTLINE_WIDTH)):
        inner_left, inner_width = left + inset, width - 2 * inset
        base_top = area.top + area.height - lid_height
        canvas.ellipse(fill, Area(inner_left, base_top, inner_width, lid_height - inset))
        trunk_top = area.top + lid_height / 2
        canvas.rectangle(fill, Area(inner_left, trunk_top, inner_width, area.height - lid_height))

    lid = Area(left, area.top, width, lid_height)
    canvas.ellipse(blend(color, PAPER, 0.45), lid)
    canvas.ellipse(_outline_color(color), lid, line=_OUTLINE_WIDTH)


def _draw_polygon(corners: Points, canvas: Canvas, color: Color, area: Area) -> None:
    radius = area.width / 2
    x, y = area.left + radius - _POLYGON_BLEED, area.top + radius - _POLYGON_BLEED
    canvas.polygon(_outline_color(color), corners, x, y, radius)
    canvas.polygon(color, corners, x, y, max(radius - _POLYGON_CORNER_OUTLINE, 0))


def _draw_ring(canvas: Canvas, color: Color, area: Area) -> None:
    # The band is drawn in the outline's colour, and then a little narrower in its own.
    band = (1 - RING_HOLE) * area.width / 2
    canvas.ellipse(_outline_color(color), area, line=max(band, _THIN_OUTLINE_WIDTH))

    inset = _THIN_OUTLINE_WIDTH
    side = area.width - 2 * inset
    inner = Area(area.left + inset, area.top + inset, side, side)
    canvas.ellipse(color, inner, line=max(band - 2 * inset, _THIN_OUTLINE_WIDTH))


SHAPE_DRAWINGS: dict[str, Callable[[Canvas, Color, Area], None]] = {
    "square": _draw_square,
    "circle": _draw_circle,
    "cylinder": _draw_cylinder,
    **{shape: partial(_draw_polygon, corners) for shape, corners in POLYGONS.items()},
    "ring": _draw_ring,
}
"""For each shape, the function that draws it in a colour, inside a square area."""


class Board:
    """A square grid of cells on a canvas of its own, which is `side` pixels wide."""

    def __init__(
        self, grid_size: int, side: int, floor: Color = FLOOR, grid_line: Color = GRID_LINE
    ) -> None:
        self.canvas = Canvas(side, side, grid_line)
        self.cell = side / grid_size
        """The side of one cell, in pixels."""
        for row, column in np.ndindex(grid_size, grid_size):
            self.canvas.rectangle(floor, self.area(row, column, 1 - _GRID_LINE_WIDTH / self.cell))

    def center(self, row: int, column: int) -> tuple[float, float]:
        """Return the x and y of a cell's centre."""
        return (column + 0.5) * self.cell, (row + 0.5) * self.cell

    def area(self, row: int, column: int, share: float) -> Area:
        """Return the square in the middle of a cell that spans this share of its width."""
        x, y = self.center(row, column)
        side = self.cell * share
        return Area(x - side / 2, y - side / 2, side, side)

    def draw_object(self, item: Object, shade: Color, scale: float = 1.0) -> None:
        """Draw an object in its cell, in this shade and at `scale` times its usual size."""
        area = self.area(item.row, item.column, scale * OBJECT_WIDTHS[item.size])
        SHAPE_DRAWINGS[item.shape](self.canvas, shade, area)

    def draw_agent(self, pose: Pose, on_object: bool) -> None:
        """Draw a frame around the agent's cell, and an arrowhead that shows its heading."""
        self.draw_agent_frame(pose)
        if on_object:
            self.draw_arrowhead(pose, _DART, size=0.18, forward=0.27)
        else:
            self.draw_arrowhead(pose, _DART, size=0.3, forward=0.0)

    def draw_agent_frame(self, pose: Pose) -> None:
        """Draw a dark frame around the agent's cell."""
        area = self.area(pose.row, pose.column, 1)
        self.canvas.rectangle(INK, area, radius=self.cell / 12, line=_AGENT_FRAME_WIDTH)

    def draw_arrowhead(self, pose: Pose, shape: Points, size: float, forward: float) -> None:
        """Draw an east-pointing `shape`, turned to the agent's heading.

        Its `size`, and its distance `forward` of the cell's centre, are shares of a cell.
        """
        down, right = int(ROW_STEP[pose.heading]), int(COLUMN_STEP[pose.heading])
        turned = [(x * right - y * down, x * down + y * right) for x, y in shape]

        x, y = self.center(pose.row, pose.column)
        x += right * forward * self.cell
        y += down * forward * self.cell
        self.canvas.polygon(PAPER, turned, x, y, size * self.cell * _HALO_SCALE)
        self.canvas.polygon(INK, turned, x, y, size * self.cell)


def wall_board(grid_size: int, side: int) -> Board:
    """Return a board with a wall in every cell. Unlike an object, a wall fills its whole cell."""
    return Board(grid_size, side, floor=WALL, grid_line=blend(WALL, PAPER, 0.2))
