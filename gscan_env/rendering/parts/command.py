"""The command, in the largest letters that fit above the board."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from gscan_env.rendering.frame import Frame
from gscan_env.rendering.palette import INK, PAPER
from gscan_env.rendering.parts.attention import highlighted
from gscan_env.rendering.parts.layout import paste, width_of
from gscan_env.rendering.parts.lettering import line, line_height, wrap

_MOST_LINES = {28: 1, 24: 1, 20: 2, 15: 3, 9: 5}
"""For each font size, from the largest down, the number of lines that there is room for."""


@lru_cache(maxsize=64)
def _fit(words: Sequence[str], width: int) -> tuple[int, list[list[int]]]:
    """Return a font size, and the positions of the words on each line."""
    for size, most_lines in _MOST_LINES.items():
        lines = wrap(words, size, width)
        if len(lines) <= most_lines:
            break
    return size, lines[:most_lines]


def draw_command(area: np.ndarray, frame: Frame) -> None:
    """Write the command halfway down an area of a picture, and highlight the attended words."""
    words = frame.example.command
    size, lines = _fit(words, width_of(area))

    y = (len(area) - len(lines) * line_height(size)) // 2
    for positions in lines:
        x = 0
        for position in positions:
            background = PAPER
            if frame.word_attention is not None:
                background = highlighted(PAPER, frame.word_attention[position])
            word = line(words[position] + " ", size, INK, background)
            paste(area, word, x, y)
            x += width_of(word)
        y += line_height(size)
