"""Painting the agent's own view, by copying one ready-made tile for each cell."""

from functools import lru_cache

import numpy as np

from gscan_env.core.world import NORTH
from gscan_env.rendering.board import Board
from gscan_env.rendering.canvas import blend
from gscan_env.rendering.palette import PAPER, WALL
from gscan_env.rendering.pixels.contents import (
    OBJECT_CODES,
    check_pygame,
    draw_content,
    object_code,
    with_agent,
)
from gscan_env.rendering.pixels.shrinking import block_spans, shrunk
from gscan_env.rendering.pixels.sprites import DRAWN_CELL
from gscan_env.utils.jit import kernel

# The tiles are the objects, then the objects under the agent, and then the wall.
_UNDER_AGENT = OBJECT_CODES
_WALL_TILE = 2 * OBJECT_CODES


def paint_cells(grids: np.ndarray, cell: int) -> np.ndarray:
    """Return `[batch, side, side, 3]` bytes for egocentric grids, at `cell` pixels a cell."""
    count, view_size = grids.shape[:2]
    tiles = _tiles(cell)
    lines = np.empty((count, view_size, cell, view_size), tiles.dtype)
    _copy_tiles(grids, tiles, lines, np.empty(view_size, np.int64))
    return lines.view(np.uint8).reshape(count, view_size * cell, view_size * cell, 3)


@lru_cache(maxsize=8)
def _tiles(cell: int) -> np.ndarray:
    """Return the lines of pixels of every tile, `[tile, line]`."""
    check_pygame()
    drawn_size = max(cell, DRAWN_CELL)
    objects = range(OBJECT_CODES)
    drawings = []
    for content in (*objects, *(with_agent(code, NORTH) for code in objects)):
        board = Board(1, drawn_size)
        draw_content(board, 0, 0, content)
        drawings.append(board.canvas.pixels())
    wall = Board(1, drawn_size, floor=WALL, grid_line=blend(WALL, PAPER, 0.2))
    drawings.append(wall.canvas.pixels())

    spans = block_spans(drawn_size, cell)
    tiles = np.array([shrunk(drawing, spans, spans) for drawing in drawings])

    # As one record, a line has a length that is known when compiling. The processor then copies
    # it in a few instructions, which is several times quicker than a loop over its bytes.
    line = np.dtype([("bytes", np.uint8, (3 * cell,))])
    return tiles.reshape(len(tiles), -1).view(line)


@kernel
def _copy_tiles(
    grids: np.ndarray, tiles: np.ndarray, lines: np.ndarray, chosen: np.ndarray
) -> None:
    """Fill `lines`, `[batch, row, line, column]`. `chosen` has room for the tiles of one row."""
    view_size = grids.shape[1]
    middle = view_size // 2
    wall_channel = grids.shape[3] - 1
    for i in range(len(grids)):
        for row in range(view_size):
            for column in range(view_size):
                channels = grids[i, row, column]
                if channels[wall_channel]:
                    chosen[column] = _WALL_TILE
                elif row == middle and column == middle:
                    chosen[column] = _UNDER_AGENT + object_code(channels)
                else:
                    chosen[column] = object_code(channels)

            # The image is written from its first byte to its last, which memory does quickest.
            for line in range(tiles.shape[1]):
                for column in range(view_size):
                    lines[i, row, line, column] = tiles[chosen[column], line]
