"""Walls in the view from above. They are drawn last, and each covers all pixels of its cell."""

from functools import lru_cache

import numpy as np

from gscan_env.rendering.board import wall_board
from gscan_env.rendering.pixels.shrinking import block_spans, shrunk
from gscan_env.rendering.pixels.sprites import DRAWN_CELL
from gscan_env.utils.jit import kernel
from gscan_env.utils.memory import copy_bytes


def draw_walls(images: np.ndarray, grids: np.ndarray) -> None:
    """Draw the walls that the last channel of `grids` marks on `images`, `[batch, y, x, 3]`."""
    _copy_walls(images, grids, *_only_walls(grids.shape[1], images.shape[1]))


@lru_cache(maxsize=8)
def _only_walls(grid_size: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a picture with a wall in every cell, and the pixels at which the cells begin."""
    drawn_size = max(size, DRAWN_CELL * grid_size)
    spans = block_spans(drawn_size, size)
    picture = shrunk(wall_board(grid_size, drawn_size).canvas.pixels(), spans, spans)
    return picture, np.linspace(0, size, grid_size + 1).round().astype(np.int64)


@kernel
def _copy_walls(
    images: np.ndarray, grids: np.ndarray, only_walls: np.ndarray, edges: np.ndarray
) -> None:
    grid_size, wall_channel = grids.shape[1], grids.shape[3] - 1
    line_bytes = 3 * len(only_walls)
    for i in range(len(grids)):
        image = images[i]
        for row in range(grid_size):
            for column in range(grid_size):
                if not grids[i, row, column, wall_channel]:
                    continue
                count = 3 * (edges[column + 1] - edges[column])
                for y in range(edges[row], edges[row + 1]):
                    start = y * line_bytes + 3 * edges[column]
                    copy_bytes(image, start, only_walls, start, count)
