"""ReaSCAN's boxes, which are drawn last, as coloured frames around the cells that they cover."""

import numpy as np

from gscan_env.core.world import EAST, SIZES, SOUTH, WEST
from gscan_env.utils.jit import compilable, kernel

_SIZE_CHANNELS = len(SIZES)
_LARGEST_SIZE = max(SIZES)


@compilable
def _fill(image: np.ndarray, top: int, left: int, height: int, width: int, rgb: np.ndarray) -> None:
    """Fill the part of a rectangle that lies in the image."""
    rows = slice(max(top, 0), max(top + height, 0))
    columns = slice(max(left, 0), max(left + width, 0))
    for channel in range(3):
        image[rows, columns, channel] = rgb[channel]


@compilable
def draw_box(
    image: np.ndarray, top: int, left: int, size: int, rgb: np.ndarray, cell: float, line: int
) -> None:
    """Draw the frame of a box of `size` cells, whose top left cell starts at (`top`, `left`).

    `rgb` is its shade. `cell` and `line` are widths in pixels.
    """
    # A smaller box lies further inside its cells, so that two frames rarely hide each other.
    inset = min((_LARGEST_SIZE - size) * line, int(cell / 4))
    top += inset
    left += inset
    side = int(size * cell) - 2 * inset
    line = min(line, side)

    _fill(image, top, left, line, side, rgb)
    _fill(image, top + side - line, left, line, side, rgb)
    _fill(image, top, left, side, line, rgb)
    _fill(image, top, left + side - line, side, line, rgb)


@compilable
def _first_set(channels: np.ndarray, start: int, count: int) -> int:
    """Return which of `count` channels from `start` on is the first that is set, or else -1."""
    for offset in range(count):
        if channels[start + offset]:
            return offset
    return -1


@kernel
def draw_boxes(
    images: np.ndarray,
    grids: np.ndarray,
    first_channel: int,
    shades: np.ndarray,
    headings: np.ndarray,
    cell: float,
    line: int,
) -> None:
    """Draw the boxes that `grids` describe from `first_channel` on.

    `shades` is from `shades_of`. `headings` is `[batch]`: the compass direction that is at the top
    of each image.
    """
    for i in range(len(grids)):
        for row in range(grids.shape[1]):
            for column in range(grids.shape[2]):
                channels = grids[i, row, column]
                size = 1 + _first_set(channels, first_channel, _SIZE_CHANNELS)
                if size == 0:
                    continue
                color = _first_set(channels, first_channel + _SIZE_CHANNELS, len(shades))

                # This cell is the box's north-west corner, so the box extends south and east.
                # In a turned view, those directions can be up and to the left.
                top_row, left_column = row, column
                if headings[i] == EAST or headings[i] == SOUTH:
                    top_row = row - (size - 1)
                if headings[i] == SOUTH or headings[i] == WEST:
                    left_column = column - (size - 1)

                top, left = int(top_row * cell), int(left_column * cell)
                draw_box(images[i], top, left, size, shades[color], cell, line)
