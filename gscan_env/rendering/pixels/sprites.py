"""Sprites: the small pictures that are pasted on the empty floor, each drawn when first needed.

By definition, a board is drawn at 32 pixels a cell or more, and then shrunk to the size that was
asked for. A sprite is the part of that result which one cell's content changes.

Where cells do not begin on whole pixels, a content looks a little different from cell to cell. So
each row and column has an alignment: a number for the way that it lies among the pixels. Cells
with the same two alignments share their sprites.
"""

import math
from typing import NamedTuple

import numpy as np

from gscan_env.rendering.board import Board
from gscan_env.rendering.canvas import Area
from gscan_env.rendering.pixels.contents import Contents, check_pygame
from gscan_env.rendering.pixels.shrinking import block_spans, shrunk

DRAWN_CELL = 32
"""A cell is drawn at least this many pixels wide."""
_OVERHANG = 1 / DRAWN_CELL
"""The tip of the agent's arrowhead reaches at most this share of a cell into the next one."""

MOST_SPRITE_BYTES = 128 * 2**20
"""A painter forgets its sprites when they have more bytes than this. Only large pictures do."""

NOT_DRAWN = -1
SPRITE = np.dtype(
    [("start", "i8"), ("top", "i4"), ("left", "i4"), ("height", "i4"), ("width", "i4")]
)
"""Where a sprite's bytes start, and its rectangle, measured from its cell's origin."""


class SpriteArrays(NamedTuple):
    """What compiled code needs to paint a board."""

    floor: np.ndarray
    """The empty board, `[size, size, 3]`."""
    origins: np.ndarray
    """The first pixel that the content of each row or column can change, `[grid size]`."""
    alignments: np.ndarray
    """The alignment of each row or column, `[grid size]`."""
    sprites: np.ndarray
    """`SPRITE` records, `[row alignment, column alignment, content]`."""
    data: np.ndarray
    """The bytes of all sprites, one after another."""


class SpriteSheet:
    """The floor and the sprites of one world, at one grid size and picture size."""

    def __init__(self, contents: Contents, grid_size: int, size: int) -> None:
        check_pygame()
        self._contents = contents
        self.drawn_size = max(size, DRAWN_CELL * grid_size)
        self.spans = block_spans(self.drawn_size, size)
        """For each pixel along a side, the drawn pixels that it averages, `[size, 2]`."""
        self._board = Board(grid_size, self.drawn_size)
        self._empty_board = Board(grid_size, self.drawn_size)
        self._drawn_floor = self._empty_board.canvas.pixels()
        self._reaches = [self._reach(line) for line in range(grid_size)]

        alignments = self._alignments()
        count = alignments.max() + 1
        self.arrays = SpriteArrays(
            floor=shrunk(self._drawn_floor, self.spans, self.spans),
            origins=np.array([reach.start for reach in self._reaches]),
            alignments=alignments,
            sprites=np.zeros((count, count, contents.count), SPRITE),
            data=np.empty(0, np.uint8),
        )
        self.bytes_used = 0
        self.forget_sprites()

    def _reach(self, line: int) -> slice:
        """Return the pixels that the content of a row or a column can change."""
        first = math.floor((line - _OVERHANG) * self._board.cell)
        stop = math.ceil((line + 1 + _OVERHANG) * self._board.cell)
        return _blocks_touching(self.spans, first, stop)

    def _alignments(self) -> np.ndarray:
        if self._board.cell != DRAWN_CELL:
            # In larger cells, a shape's edges are rounded in a way of their own in each cell.
            return np.arange(len(self._reaches))

        numbers: dict[bytes, int] = {}
        alignments = []
        for line, reach in enumerate(self._reaches):
            spans_in_cell = self.spans[reach] - line * DRAWN_CELL
            alignments.append(numbers.setdefault(spans_in_cell.tobytes(), len(numbers)))
        return np.array(alignments)

    def forget_sprites(self) -> None:
        """Drop all sprites, so that their memory is used again."""
        self.arrays.sprites["start"] = NOT_DRAWN
        self.bytes_used = 0

    def draw_sprite(self, row: int, column: int, content: int) -> None:
        """Draw and keep the sprite of a content in one cell."""
        row_spans = self.spans[self._reaches[row]]
        column_spans = self.spans[self._reaches[column]]
        top, bottom = int(row_spans[0, 0]), int(row_spans[-1, 1])
        left, right = int(column_spans[0, 0]), int(column_spans[-1, 1])

        area = Area(left, top, right - left, bottom - top)
        self._contents.draw(self._board, row, column, content)
        drawn = self._board.canvas.pixels(area)
        self._board.canvas.restore(self._empty_board.canvas, area)

        # Only the pixels that the content has a share in are kept.
        changed = drawn != self._drawn_floor[top:bottom, left:right]
        changed_rows = top + np.flatnonzero(changed.any(axis=(1, 2)))
        changed_columns = left + np.flatnonzero(changed.any(axis=0).any(axis=1))
        rows = _blocks_touching(row_spans, changed_rows[0], changed_rows[-1] + 1)
        columns = _blocks_touching(column_spans, changed_columns[0], changed_columns[-1] + 1)
        picture = shrunk(drawn, row_spans[rows] - top, column_spans[columns] - left)

        height, width, _ = picture.shape
        start = self._store(picture)
        key = self.arrays.alignments[row], self.arrays.alignments[column], content
        self.arrays.sprites[key] = start, rows.start, columns.start, height, width

    def _store(self, picture: np.ndarray) -> int:
        """Append a picture's bytes to `data`, and return where they start."""
        start, stop = self.bytes_used, self.bytes_used + picture.size
        if stop > len(self.arrays.data):
            larger = np.empty(2 * stop, np.uint8)
            larger[:start] = self.arrays.data[:start]
            self.arrays = self.arrays._replace(data=larger)
        self.arrays.data[start:stop] = picture.reshape(-1)
        self.bytes_used = stop
        return start


def _blocks_touching(spans: np.ndarray, first: int, stop: int) -> slice:
    """Return the blocks that hold any of the drawn pixels from `first` up to `stop`."""
    touching = np.flatnonzero((spans[:, 1] > first) & (spans[:, 0] < stop))
    return slice(int(touching[0]), int(touching[-1]) + 1)
