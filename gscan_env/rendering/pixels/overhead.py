"""Painting the board as it is seen from above, by pasting sprites on the empty floor."""

import threading
from functools import lru_cache

import numpy as np

from gscan_env.core.world import World
from gscan_env.rendering.pixels.contents import EMPTY, Contents, content_of
from gscan_env.rendering.pixels.shrinking import shrink
from gscan_env.rendering.pixels.sprites import MOST_SPRITE_BYTES, NOT_DRAWN, SpriteSheet
from gscan_env.utils.jit import kernel
from gscan_env.utils.memory import copy_bytes

_SMALLEST_GAP = 2
"""At least this many drawn pixels of floor lie between the contents of two cells."""


class OverheadPainter:
    """Paints the objects and the agent of one world, at one grid size and picture size."""

    def __init__(self, world: World, grid_size: int, size: int) -> None:
        self._world = world
        self._contents = Contents(world)
        self._size = size
        self._sheet = SpriteSheet(self._contents, grid_size, size)
        self._lock = threading.Lock()  # All environments of a process share their painter.

        # In a small picture, one pixel can span the gap between the contents of two cells.
        widest_block = np.diff(self._sheet.spans).max()
        self._sprites_can_overlap = widest_block >= _SMALLEST_GAP + 2

    def paint(self, grids: np.ndarray) -> np.ndarray:
        """Return `[batch, size, size, 3]` bytes for grids `[batch, row, column, channel]`."""
        images = np.empty((len(grids), self._size, self._size, 3), np.uint8)
        sheet = self._sheet
        terms, codes = self._contents.terms, self._contents.codes
        with self._lock:
            if sheet.bytes_used > MOST_SPRITE_BYTES:
                sheet.forget_sprites()

            painted = 0
            while painted < len(grids):
                painted, row, column, content = _paste_sprites(
                    grids, painted, terms, codes, images, *sheet.arrays
                )
                if painted < len(grids):
                    sheet.draw_sprite(row, column, content)

            if self._sprites_can_overlap:
                self._repair_overlaps(grids, images)
        return images

    def _repair_overlaps(self, grids: np.ndarray, images: np.ndarray) -> None:
        """Work out each pixel that two sprites cover from the full-sized picture."""
        arrays, spans = self._sheet.arrays, self._sheet.spans
        layers = np.zeros(images.shape[:3], np.uint8)
        has_overlap = np.zeros(len(grids), bool)
        terms, codes = self._contents.terms, self._contents.codes
        placing = arrays.origins, arrays.alignments, arrays.sprites
        _count_layers(grids, terms, codes, *placing, layers, has_overlap)

        for i in has_overlap.nonzero()[0].tolist():
            full_sized = overhead_painter(self._world, grids.shape[1], self._sheet.drawn_size)
            (drawn,) = full_sized.paint(grids[i : i + 1])
            shrink(drawn, spans, spans, layers[i] > 1, images[i])


@lru_cache(maxsize=8)
def overhead_painter(world: World, grid_size: int, size: int) -> OverheadPainter:
    """Return the painter for this world and sizes, which keeps the sprites that it has drawn."""
    return OverheadPainter(world, grid_size, size)


@kernel
def _paste_sprites(
    grids: np.ndarray,
    first: int,
    terms: np.ndarray,
    codes: int,
    images: np.ndarray,
    floor: np.ndarray,
    origins: np.ndarray,
    alignments: np.ndarray,
    sprites: np.ndarray,
    data: np.ndarray,
) -> tuple[int, int, int, int]:
    """Paint the grids from number `first` on, and stop at a sprite that is not drawn yet.

    Return how many images are finished, and the row, column and content of that sprite.
    """
    grid_size = grids.shape[1]
    line_bytes = 3 * len(floor)
    for i in range(first, len(grids)):
        image = images[i]
        copy_bytes(image, 0, floor, 0, floor.size)
        for row in range(grid_size):
            for column in range(grid_size):
                content = content_of(grids[i, row, column], terms, codes)
                if content == EMPTY:
                    continue
                sprite = sprites[alignments[row], alignments[column], content]
                if sprite["start"] == NOT_DRAWN:
                    return i, row, column, content

                top = origins[row] + sprite["top"]
                left = origins[column] + sprite["left"]
                corner = top * line_bytes + 3 * left
                start, count = sprite["start"], 3 * sprite["width"]
                for y in range(sprite["height"]):
                    copy_bytes(image, corner + y * line_bytes, data, start + y * count, count)
    return len(grids), 0, 0, EMPTY


@kernel
def _count_layers(
    grids: np.ndarray,
    terms: np.ndarray,
    codes: int,
    origins: np.ndarray,
    alignments: np.ndarray,
    sprites: np.ndarray,
    layers: np.ndarray,
    has_overlap: np.ndarray,
) -> None:
    """Count the sprites on each pixel in `layers`, `[batch, size, size]`, as far as 2."""
    grid_size = grids.shape[1]
    for i in range(len(grids)):
        for row in range(grid_size):
            for column in range(grid_size):
                content = content_of(grids[i, row, column], terms, codes)
                if content == EMPTY:
                    continue
                sprite = sprites[alignments[row], alignments[column], content]
                top = origins[row] + sprite["top"]
                left = origins[column] + sprite["left"]
                for y in range(top, top + sprite["height"]):
                    for x in range(left, left + sprite["width"]):
                        if layers[i, y, x]:
                            layers[i, y, x] = 2
                            has_overlap[i] = True
                        else:
                            layers[i, y, x] = 1
