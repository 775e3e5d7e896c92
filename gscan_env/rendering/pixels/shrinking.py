"""Scaling a picture down by averaging blocks of pixels.

The result equals that of Pillow's `BOX` filter, to the last bit. Unlike Pillow, this can work out
a few pixels of a picture and leave the others alone.
"""

import numpy as np

from gscan_env.utils.jit import compilable, kernel

_FRACTION_BITS = 22
"""Averages are taken in fixed-point arithmetic, with this many bits after the point."""
_ONE = 1 << _FRACTION_BITS


def block_spans(large: int, small: int) -> np.ndarray:
    """Return, for each pixel along the small picture's side, the large picture's pixels in it.

    A pixel belongs to the block in which its centre lies. The result is `[small, 2]`: the block's
    first pixel, and the one after its last.
    """
    scale = large / small
    spans = np.empty((small, 2), np.int64)
    for block in range(small):
        center = (block + 0.5) * scale
        first = max(int(center - scale / 2 + 0.5), 0)
        stop = min(int(center + scale / 2 + 0.5), large)
        inside = [x for x in range(first, stop) if -0.5 < (x - center + 0.5) * (1 / scale) <= 0.5]
        spans[block] = inside[0], inside[-1] + 1
    return spans


@compilable
def _average(total: int, count: int) -> int:
    weight = int(_ONE / count + 0.5)
    return (total * weight + _ONE // 2) >> _FRACTION_BITS


@kernel
def shrink(
    large: np.ndarray,
    row_spans: np.ndarray,
    column_spans: np.ndarray,
    wanted: np.ndarray,
    small: np.ndarray,
) -> None:
    """Set the pixels of `small` where `wanted` is true to the averages of their blocks in `large`.

    The pictures are `[height, width, 3]`, and `wanted` has the height and width of `small`.
    """
    for y in range(small.shape[0]):
        top, bottom = row_spans[y, 0], row_spans[y, 1]
        for x in range(small.shape[1]):
            if not wanted[y, x]:
                continue
            left, right = column_spans[x, 0], column_spans[x, 1]
            for channel in range(3):
                # Each row of the block is averaged and rounded first, and then those averages.
                total = 0
                for block_y in range(top, bottom):
                    row_total = 0
                    for block_x in range(left, right):
                        row_total += int(large[block_y, block_x, channel])
                    total += _average(row_total, right - left)
                small[y, x, channel] = _average(total, bottom - top)


def shrunk(large: np.ndarray, row_spans: np.ndarray, column_spans: np.ndarray) -> np.ndarray:
    """Return a new picture with one pixel for each block of `large`."""
    small = np.empty((len(row_spans), len(column_spans), 3), np.uint8)
    shrink(large, row_spans, column_spans, np.ones(small.shape[:2], bool), small)
    return small
