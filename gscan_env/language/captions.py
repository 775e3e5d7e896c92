"""The world described in words, at the four levels that Locatelli (2020, section 5.6) proposes."""

from collections.abc import Sequence

import numpy as np

from gscan_env.core.world import BOX, COLORS, HEADINGS, SHAPES, THING_TYPES
from gscan_env.language.vocabulary import Vocabulary
from gscan_env.utils.errors import GscanError, unknown

CAPTION_LEVELS = ("shapes", "colors", "sizes", "full")
"""Places and shapes; plus colour; plus size; plus both."""
SIZE_NAMES = ("tiny", "little", "large", "huge")
"""Absolute sizes. They differ from "small" and "big", which are relative."""
PHRASE_LENGTH = 7


def caption_level(level: str) -> str:
    if level not in CAPTION_LEVELS:
        raise GscanError(unknown("caption level", level, CAPTION_LEVELS))
    return level


def _ordinal(number: int) -> str:
    endings = {} if number in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{endings.get(number % 10, 'th')}"


def place_words(row: int, column: int) -> tuple[str, ...]:
    """Rows take ordinals and columns cardinals, so that a sum of word vectors keeps them apart."""
    return _ordinal(row + 1), "row", "column", str(column + 1)


def object_words(code: int, level: str) -> tuple[str, ...]:
    shape, color, size = THING_TYPES[code - 1]
    sized, colored = level in ("sizes", "full"), level in ("colors", "full")
    return (SIZE_NAMES[size - 1],) * sized + (color,) * colored + (shape,)


def agent_words(heading: int) -> tuple[str, ...]:
    return "agent", "facing", HEADINGS[heading]


def caption_vocabulary(grid_size: int, has_boxes: bool = False) -> Vocabulary:
    words = ["<pad>", *SHAPES, *COLORS, *SIZE_NAMES]
    words += [word for heading in range(4) for word in agent_words(heading)]
    words += [word for i in range(grid_size) for word in place_words(i, i)]
    if has_boxes:
        words.append(BOX)
    return Vocabulary(tuple(dict.fromkeys(words)))


def phrases(
    cells: np.ndarray, pose: Sequence[int], level: str, boxes: np.ndarray | None = None
) -> list[tuple[str, ...]]:
    """The agent's phrase, then the objects' and the boxes' in reading order.

    That order does not reveal the target. A box's place is its top left corner.
    """
    row, column, heading = map(int, pose)
    layers = [cells] if boxes is None else [cells, boxes]
    return [agent_words(heading) + place_words(row, column)] + [
        object_words(layer[r, c], level) + place_words(r, c)
        for layer in layers
        for r, c in np.argwhere(layer).tolist()
    ]


def caption(
    cells: np.ndarray, pose: Sequence[int], level: str, boxes: np.ndarray | None = None
) -> str:
    """Such as "agent facing east, 1st row, column 2. tiny red circle, 3rd row, column 5"."""
    return ". ".join(
        f"{' '.join(words[:-4])}, {' '.join(words[-4:-2])}, {' '.join(words[-2:])}"
        for words in phrases(cells, pose, level, boxes)
    )
