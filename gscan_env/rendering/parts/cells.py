"""The board as people see it: with the objects' sizes, the agent's path and a model's attention."""

from collections import defaultdict
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gscan_env.core.world import Object, Pose
from gscan_env.rendering.board import Board
from gscan_env.rendering.canvas import Area, text_width
from gscan_env.rendering.frame import Frame
from gscan_env.rendering.palette import (
    FLOOR,
    INK,
    OUT_OF_VIEW,
    TRAIL,
    WALL,
    WALL_OUT_OF_VIEW,
    is_own_color,
    shade_of,
    shades_of,
)
from gscan_env.rendering.parts.attention import highlighted
from gscan_env.rendering.parts.layout import paste
from gscan_env.rendering.parts.lettering import line_height
from gscan_env.rendering.pixels.boxes import draw_box

Step = tuple[int, int]
"""The rows and columns from a cell to its neighbour."""

# Shares of a cell's width.
_OBJECT_SCALE = 0.78
"""Objects are drawn smaller than in the `pixels` observation, to leave room for their sizes."""
_TRAIL_WIDTH = 0.06
_TRAIL_START_WIDTH = 0.2
_BOX_LINE_WIDTH = 1 / 24
_LABEL_AREA = 0.91

_THINNEST_TRAIL = 1.5
_LABEL_SIZES = {60: 16, 40: 11}
"""The font size of an object's label, in cells of at least so many pixels."""
_SMALLEST_NAME_SIZE = 9
"""A colour's name is written smaller until it fits its cell, but no smaller than this."""
_STRONGEST_ATTENTION = 0.8
_STRONGEST_ON_A_WALL = 0.5
"""A wall stays dark under a highlight, so that it can still be told from the floor."""
_WIDE_ARROWHEAD = [(1, 0), (-0.7, 1.35), (-0.7, -1.35)]
"""On an object, the agent is this triangle, which points east. It leaves the middle free."""


class _CellLook(NamedTuple):
    """All that decides how one cell looks."""

    floor: str = FLOOR
    item: Object | None = None
    """Its object, placed at row 0 and column 0."""
    shade: str = INK
    """That object's shade."""
    heading: int | None = None
    """The agent's heading, if the agent is there."""
    trail: frozenset[Step] = frozenset()
    """The neighbours to which the agent's path leads."""
    trail_starts: bool = False


def _draw_trail(board: Board, step: Step) -> None:
    """Draw a line from the middle of the board's only cell towards a neighbour."""
    width = max(board.cell * _TRAIL_WIDTH, _THINNEST_TRAIL)
    x, y = board.center(0, 0)
    far_x, far_y = board.center(*step)
    left, top = min(x, far_x) - width / 2, min(y, far_y) - width / 2
    area = Area(left, top, abs(far_x - x) + width, abs(far_y - y) + width)
    board.canvas.rectangle(TRAIL, area, radius=width / 2)


def _draw_labels(board: Board, item: Object) -> None:
    """Write an object's size in the top left corner, and the name of an own colour under it."""
    fitting = [size for smallest_cell, size in _LABEL_SIZES.items() if board.cell >= smallest_cell]
    if not fitting:
        return
    font_size, area = max(fitting), board.area(0, 0, _LABEL_AREA)
    board.canvas.text(str(item.size), area.left, area.top, font_size)

    if is_own_color(item.color):
        while font_size > _SMALLEST_NAME_SIZE and text_width(item.color, font_size) > area.width:
            font_size -= 1
        board.canvas.text(item.color, area.left, board.cell - line_height(font_size), font_size)


@lru_cache(maxsize=4096)
def _cell(side: int, look: _CellLook) -> np.ndarray:
    board = Board(grid_size=1, side=side, floor=look.floor)
    for step in look.trail:
        _draw_trail(board, step)
    if look.trail_starts:
        board.canvas.ellipse(TRAIL, board.area(0, 0, _TRAIL_START_WIDTH))

    if look.item is not None:
        board.draw_object(look.item, look.shade, _OBJECT_SCALE)
        _draw_labels(board, look.item)

    if look.heading is not None:
        pose = Pose(0, 0, look.heading)
        if look.item is None:
            board.draw_agent(pose, on_object=False)
        else:
            board.draw_arrowhead(pose, _WIDE_ARROWHEAD, size=0.165, forward=0.3)
            board.draw_agent_frame(pose)
    return board.canvas.pixels()


def empty_board(grid_size: int, cell: int) -> np.ndarray:
    """Return a picture of the floor, with cells that are `cell` pixels wide."""
    return np.tile(_cell(cell, _CellLook()), (grid_size, grid_size, 1))


def _floor_colors(frame: Frame) -> dict[tuple[int, int], str]:
    """Return the colour of each cell that is out of view, a wall, or highlighted."""
    walls = set(frame.example.walls)
    colors: dict[tuple[int, int], str] = dict.fromkeys(walls, WALL)
    if frame.view_size is not None:
        reach = frame.view_size // 2
        for row, column in np.ndindex(frame.cells.shape):
            if max(abs(row - frame.pose.row), abs(column - frame.pose.column)) > reach:
                colors[row, column] = WALL_OUT_OF_VIEW if (row, column) in walls else OUT_OF_VIEW

    if frame.grid_attention is not None:
        for (row, column), weight in np.ndenumerate(frame.grid_attention):
            floor = colors.get((row, column), FLOOR)
            strongest = _STRONGEST_ON_A_WALL if (row, column) in walls else _STRONGEST_ATTENTION
            colors[row, column] = highlighted(floor, weight, strongest)
    return colors


def _trail_steps(trail: list[Pose]) -> dict[tuple[int, int], set[Step]]:
    """Return, for each cell on a path, the steps to the cells that the path joins it to."""
    steps = defaultdict(set)
    for before, after in pairwise(trail):
        down, right = after.row - before.row, after.column - before.column
        if down or right:
            steps[before.row, before.column].add((down, right))
            steps[after.row, after.column].add((-down, -right))
    return steps


def draw_board(floor: np.ndarray, frame: Frame) -> None:
    """Draw a frame's world on an area of a picture that shows the `empty_board`."""
    world = frame.example.world
    cell = len(floor) // frame.example.grid_size
    colors = _floor_colors(frame)
    steps = _trail_steps(frame.trail)
    items = {
        (item.row, item.column): item._replace(row=0, column=0)
        for item in world.objects_in(frame.cells)
    }
    start, agent = frame.trail[0][:2], frame.pose[:2]

    for place in {*colors, *steps, *items, agent}:
        item = items.get(place)
        look = _CellLook(
            floor=colors.get(place, FLOOR),
            item=item,
            shade=INK if item is None else shade_of(item.color, world),
            heading=frame.pose.heading if place == agent else None,
            trail=frozenset(steps.get(place, ())),
            trail_starts=place == start,
        )
        row, column = place
        paste(floor, _cell(cell, look), column * cell, row * cell)

    line_width = max(int(cell * _BOX_LINE_WIDTH), 1)
    for box in world.objects_in(frame.boxes):
        top, left = box.row * cell, box.column * cell
        rgb = shades_of(world)[world.colors.index(box.color)]
        draw_box(floor, top, left, box.size, rgb, cell, line_width)
