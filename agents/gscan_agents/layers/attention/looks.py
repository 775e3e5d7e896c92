"""Numbers the cells of observations by how they look.

A cell's look is its channels, or its pixels. A batch has very many cells and few distinct looks, so
a network saves most of its work if it encodes each look once. Nothing here knows what a look means.
"""

from functools import cache

import numpy as np

from gscan_env.utils.jit import compilable, kernel
from gscan_env.utils.rng import hash64

_FIRST_CAPACITY = 256
_SLOTS_PER_LOOK = 4
"""A hash table that is mostly empty seldom needs a second try."""
_EMPTY_SLOT = -1
_FULL = -1


class Looks:
    """The distinct looks that have been seen, numbered from 0 in the order of their appearance.

    Two cells count as alike if their 64-bit hashes are equal.

    Args:
        cell_shape: The height, width and channels of one cell: 1 x 1 in a grid, 16 x 16 in pixels.
    """

    def __init__(self, cell_shape: tuple[int, int, int]) -> None:
        self._cell_shape = height, width, channels = cell_shape
        # Hashing four bytes at a time is quicker, if a line of a cell can be cut that way.
        self._chunk = np.dtype(np.uint32 if width * channels % 4 == 0 else np.uint8)
        self._keys = _hash_keys(height, width * channels // self._chunk.itemsize)
        self._clear(_FIRST_CAPACITY)

    def _clear(self, capacity: int) -> None:
        self._count = 0
        self._looks = np.empty((capacity, *self._keys.shape), self._chunk)
        self._hashes = np.empty(capacity, np.uint64)
        self._slots = np.full(_SLOTS_PER_LOOK * capacity, _EMPTY_SLOT, np.int32)

    @property
    def table(self) -> np.ndarray:
        """The bytes of every look, `[look, height, width, channel]`."""
        return self._looks[: self._count].view(np.uint8).reshape(-1, *self._cell_shape)

    def number(self, scenes: np.ndarray) -> np.ndarray:
        """Return the look of each cell, `[batch, row, column]`, and keep the new looks.

        `scenes` are grids or pictures, as bytes: `[batch, height, width, channel]`.
        """
        height, width, channels = self._cell_shape
        count, side = len(scenes), scenes.shape[1] // height
        cells = np.ascontiguousarray(scenes).reshape(count, side, height, side, width * channels)
        chunks = cells.view(self._chunk)  # [batch, row, line, column, chunk]

        numbers = np.empty((count, side, side), np.int32)
        while True:
            stored = (self._slots, self._hashes, self._looks)
            new_count = _number_cells(chunks, self._keys, *stored, self._count, numbers)
            if new_count != _FULL:
                self._count = new_count
                return numbers
            self._grow()

    def _grow(self) -> None:
        """Make more room. The known looks are added again in order, so they keep their numbers."""
        known = self.table
        self._clear(4 * len(self._hashes))
        self.number(known)


@cache
def _hash_keys(lines: int, chunks: int) -> np.ndarray:
    """Return a random multiplier for each chunk of a cell, `[line, chunk]`."""
    keys = [hash64("look", position) for position in range(lines * chunks)]
    return np.array(keys, np.uint64).reshape(lines, chunks)


@kernel
def _number_cells(
    chunks: np.ndarray,
    keys: np.ndarray,
    slots: np.ndarray,
    hashes: np.ndarray,
    looks: np.ndarray,
    count: int,
    numbers: np.ndarray,
) -> int:
    """Fill in `numbers`, and return how many looks there now are, or `_FULL`."""
    side = chunks.shape[1]
    for i in range(len(chunks)):
        for row in range(side):
            for column in range(side):
                digest = np.uint64(0)
                for line in range(keys.shape[0]):
                    for chunk in range(keys.shape[1]):
                        digest += np.uint64(chunks[i, row, line, column, chunk]) * keys[line, chunk]

                slot = _slot_of(digest, slots, hashes)
                if slots[slot] == _EMPTY_SLOT:
                    if count == len(hashes):
                        return _FULL
                    slots[slot], hashes[count] = count, digest
                    for line in range(keys.shape[0]):
                        for chunk in range(keys.shape[1]):
                            looks[count, line, chunk] = chunks[i, row, line, column, chunk]
                    count += 1
                numbers[i, row, column] = slots[slot]
    return count


@compilable
def _slot_of(digest: np.uint64, slots: np.ndarray, hashes: np.ndarray) -> np.uint64:
    """Return the slot that holds this hash, or else the empty one where it belongs."""
    last = np.uint64(len(slots) - 1)  # The length is a power of two, so this masks.
    slot = (digest >> np.uint64(32)) & last  # The high bits of a product are the best mixed.
    while slots[slot] != _EMPTY_SLOT and hashes[np.uint32(slots[slot])] != digest:
        slot = (slot + np.uint64(1)) & last
    return slot
