"""Pictures of text."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from gscan_env.rendering.canvas import Canvas, text_width
from gscan_env.rendering.palette import INK, PAPER
from gscan_env.rendering.parts.layout import stacked, width_of

# Font sizes.
SMALL = 17
NORMAL = 20
LARGE = 24

_LONGEST_LINE = 400
"""No picture is wide enough for more letters than this, so further ones are not drawn."""
_LINE_GAP = 3


def line_height(size: int) -> int:
    """Return the height in pixels of one line of text."""
    return size * 3 // 4 + 1


@lru_cache(maxsize=4096)
def line(text: str, size: int, color: str = INK, background: str = PAPER) -> np.ndarray:
    """Return a picture of one line of text."""
    text = text[:_LONGEST_LINE]
    canvas = Canvas(int(text_width(text, size)) + 1, line_height(size), background)
    canvas.text(text, 0, 0, size, color)
    return canvas.pixels()


def wrap(words: Sequence[str], size: int, width: int) -> list[list[int]]:
    """Break words into lines of at most `width` pixels, and return each line's word positions."""
    lines: list[list[int]] = [[]]
    x = 0
    for position, word in enumerate(words):
        word_width = width_of(line(word + " ", size))
        if x + word_width > width and lines[-1]:
            lines.append([])
            x = 0
        lines[-1].append(position)
        x += word_width
    return lines


@lru_cache(maxsize=256)
def paragraph(text: str, size: int, width: int, color: str = INK) -> np.ndarray:
    """Return a picture of a text that is broken into lines of at most `width` pixels."""
    words = text.split()
    texts = [" ".join(words[i] for i in positions) for positions in wrap(words, size, width)]
    return stacked([line(each, size, color)[:, :width] for each in texts], _LINE_GAP)
