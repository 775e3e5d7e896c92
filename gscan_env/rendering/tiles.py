"""The `pixels` observation: a picture of `grid`, with nothing in it that `grid` lacks.

Trained models depend on every pixel, so these pictures must never change.
"""

import numpy as np

from gscan_env.core.world import NORTH, World
from gscan_env.rendering.palette import shades_of
from gscan_env.rendering.pixels.boxes import draw_boxes
from gscan_env.rendering.pixels.egocentric import egocentric_painter
from gscan_env.rendering.pixels.overhead import overhead_painter
from gscan_env.rendering.pixels.walls import draw_walls
from gscan_env.utils.errors import GscanError

TILE = 16
"""The side of a cell in pixels, at the default size."""


def paint(grids: np.ndarray, size: int, world: World) -> np.ndarray:
    """Return pictures of the whole board, with north at the top.

    Args:
        grids: `grid` observations, `[batch, row, column, channel]`.
        size: the side of each picture, in pixels.
        world: what the channels stand for, and the shades of its colours.

    Returns:
        RGB bytes, `[batch, size, size, 3]`.
    """
    count, grid_size = grids.shape[:2]
    images = overhead_painter(world, grid_size, size).paint(grids)

    if world.has_walls:
        draw_walls(images, grids)
    if world.has_boxes:
        cell = size / grid_size
        first = world.channels.index(world.box_channels[0])
        headings = np.full(count, NORTH)
        draw_boxes(images, grids, first, shades_of(world), headings, cell, _line_width(cell))
    return images


def paint_egocentric(
    grids: np.ndarray, headings: np.ndarray, size: int, world: World
) -> np.ndarray:
    """Return pictures of what agents see. Each agent is in the middle, and points up.

    All cells are equally wide, so that an object looks the same wherever it is. If they do not
    fill `size`, the rest is a black border.

    Args:
        grids: egocentric `grid` observations, `[batch, row, column, channel]`.
        headings: each agent's compass heading, `[batch]`, which says how its boxes are turned.
        size: the side of each picture, in pixels.
        world: what the channels stand for, and the shades of its colours.

    Returns:
        RGB bytes, `[batch, size, size, 3]`.
    """
    count, view_size = grids.shape[:2]
    if size < view_size:
        raise GscanError(
            f"a picture of {size} pixels cannot show a view of {view_size} cells; "
            "choose a larger size or a smaller view_size"
        )
    cell, spare = divmod(size, view_size)
    images = egocentric_painter(world, cell).paint(grids)

    if world.has_boxes:
        first = world.egocentric_channels.index(world.box_channels[0])
        headings = np.array(headings, np.int64).reshape(count)
        draw_boxes(images, grids, first, shades_of(world), headings, float(cell), _line_width(cell))

    if not spare:
        return images
    bordered = np.zeros((count, size, size, 3), np.uint8)
    inside = slice(spare // 2, spare // 2 + cell * view_size)
    bordered[:, inside, inside] = images
    return bordered


def _line_width(cell: float) -> int:
    """Return the width of a box's frame: one pixel at the default size, and never less."""
    return max(round(cell / TILE), 1)
