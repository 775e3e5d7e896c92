"""Painting the agent's own view, by copying one ready-made tile for each cell."""

import threading
from functools import lru_cache

import numpy as np

from gscan_env.core.world import NORTH, World
from gscan_env.rendering.board import Board, wall_board
from gscan_env.rendering.pixels.contents import (
    EMPTY,
    Contents,
    check_pygame,
    object_code,
    with_agent,
)
from gscan_env.rendering.pixels.shrinking import block_spans, shrunk
from gscan_env.rendering.pixels.sprites import DRAWN_CELL, MOST_SPRITE_BYTES, NOT_DRAWN
from gscan_env.utils.jit import kernel

_WALL_SLOT = 0


class EgocentricPainter:
    """Paints one world's egocentric grids, at `cell` pixels a cell.

    A tile is drawn when it is first needed, since the largest world has a thousand of them.
    """

    def __init__(self, world: World, cell: int) -> None:
        check_pygame()
        self._contents = Contents(world)
        self._cell = cell
        self._drawn_size = max(cell, DRAWN_CELL)
        self._spans = block_spans(self._drawn_size, cell)
        self._lock = threading.Lock()  # All environments of a process share their painter.

        # As one record, a line of pixels has a length that is known when compiling. The processor
        # then copies it in a few instructions, which is several times quicker than a loop.
        self._line = np.dtype([("bytes", np.uint8, (3 * cell,))])
        self._forget_tiles()

    def paint(self, grids: np.ndarray) -> np.ndarray:
        """Return `[batch, side, side, 3]` bytes for grids `[batch, row, column, channel]`."""
        count, view_size = grids.shape[:2]
        lines = np.empty((count, view_size, self._cell, view_size), self._line)
        chosen = np.empty(view_size, np.int64)
        terms, codes = self._contents.terms, self._contents.codes
        with self._lock:
            if self._tiles.nbytes > MOST_SPRITE_BYTES:
                self._forget_tiles()

            painted = 0
            while painted < count:
                painted, missing = _copy_tiles(
                    grids, painted, terms, codes, self._slots, self._tiles, lines, chosen
                )
                if painted < count:
                    self._draw_tile(missing)

        side = view_size * self._cell
        return lines.view(np.uint8).reshape(count, side, side, 3)

    def _forget_tiles(self) -> None:
        # The tiles are `[slot, line]`, and `_slots` has the slot of each content.
        self._tiles = self._tile_of(wall_board(1, self._drawn_size))
        self._slots = np.full(self._contents.count, NOT_DRAWN)

    def _draw_tile(self, content: int) -> None:
        board = Board(1, self._drawn_size)
        self._contents.draw(board, 0, 0, content)
        self._tiles = np.concatenate([self._tiles, self._tile_of(board)])
        self._slots[content] = len(self._tiles) - 1

    def _tile_of(self, board: Board) -> np.ndarray:
        """Return the lines of pixels of a board with one cell, `[1, line]`."""
        tile = shrunk(board.canvas.pixels(), self._spans, self._spans)
        return tile.reshape(1, -1).view(self._line)


@lru_cache(maxsize=8)
def egocentric_painter(world: World, cell: int) -> EgocentricPainter:
    """Return the painter for this world and size, which keeps the tiles that it has drawn."""
    return EgocentricPainter(world, cell)


@kernel
def _copy_tiles(
    grids: np.ndarray,
    first: int,
    terms: np.ndarray,
    codes: int,
    slots: np.ndarray,
    tiles: np.ndarray,
    lines: np.ndarray,
    chosen: np.ndarray,
) -> tuple[int, int]:
    """Paint the grids from number `first` on, and stop at a tile that is not drawn yet.

    `lines` is `[batch, row, line, column]`, and `chosen` has room for the slots of one row. Return
    how many images are finished, and the content of that tile.
    """
    view_size = grids.shape[1]
    middle = view_size // 2
    wall_channel = grids.shape[3] - 1
    for i in range(first, len(grids)):
        for row in range(view_size):
            for column in range(view_size):
                channels = grids[i, row, column]
                if channels[wall_channel]:
                    chosen[column] = _WALL_SLOT
                    continue
                content = object_code(channels, terms, codes)
                if row == middle and column == middle:
                    content = with_agent(content, NORTH, codes)
                if slots[content] == NOT_DRAWN:
                    return i, content
                chosen[column] = slots[content]

            # The image is written from its first byte to its last, which memory does quickest.
            for line in range(tiles.shape[1]):
                for column in range(view_size):
                    lines[i, row, line, column] = tiles[chosen[column], line]
    return len(grids), EMPTY
