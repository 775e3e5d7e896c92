"""The world described in words, at the four levels that Locatelli (2020, section 5.6) proposes."""

from collections.abc import Sequence

import numpy as np

from gscan_env.core.world import BOX, HEADINGS, WALL, World
from gscan_env.language.commands import Words
from gscan_env.language.vocabulary import PAD, SPECIAL_TOKENS, Vocabulary
from gscan_env.utils.errors import GscanError, unknown

CAPTION_LEVELS = ("shapes", "colors", "sizes", "full")
"""Every level names places and shapes. The later ones add the colour, the size, and both."""

SIZE_NAMES = ("tiny", "little", "large", "huge")
"""Absolute sizes. They differ from a command's "small" and "big", which are relative."""

_PLACE_LENGTH = 4
PHRASE_LENGTH = 3 + _PLACE_LENGTH
"""The most words in a phrase: three for an object or the agent, and then its place."""


def caption_level(level: str) -> str:
    """Return `level`, or raise if it is not one of `CAPTION_LEVELS`."""
    if level not in CAPTION_LEVELS:
        raise GscanError(unknown("caption level", level, CAPTION_LEVELS))
    return level


def _ordinal(number: int) -> str:
    if number in (11, 12, 13):
        return f"{number}th"
    ending = {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"


def place_words(row: int, column: int) -> Words:
    """Describe a cell, as in "3rd row column 5".

    Rows take ordinals and columns take cardinals, so that a sum of word vectors keeps them apart.
    """
    return _ordinal(row + 1), "row", "column", str(column + 1)


def object_words(code: int, level: str, world: World) -> Words:
    """Describe an object, a box or a wall, as in "tiny red circle", in the detail of a level."""
    if code == WALL:
        return ("wall",)
    shape, color, size = world.thing_types[code - 1]
    words = []
    if level in ("sizes", "full"):
        words.append(SIZE_NAMES[size - 1])
    if level in ("colors", "full"):
        words.append(color)
    return *words, shape


def agent_words(heading: int) -> Words:
    """Describe the agent, as in "agent facing east"."""
    return "agent", "facing", HEADINGS[heading]


def caption_vocabulary(grid_size: int, world: World) -> Vocabulary:
    """Return every word that a caption of such a grid can have."""
    words = [SPECIAL_TOKENS[PAD], *world.shapes, *world.colors, *SIZE_NAMES]
    for heading in range(len(HEADINGS)):
        words += agent_words(heading)
    for i in range(grid_size):
        words += place_words(i, i)
    if world.has_boxes:
        words.append(BOX)
    if world.has_walls:
        words.append("wall")
    return Vocabulary(tuple(dict.fromkeys(words)))


def phrases(
    world: World,
    cells: np.ndarray,
    pose: Sequence[int],
    level: str,
    boxes: np.ndarray | None = None,
) -> list[Words]:
    """Return a phrase for the agent, then one for each object and wall, and then one for each box.

    Objects come in reading order, which does not reveal the target. A box's place is its top left
    corner. `cells` and `boxes` are `[row, column]`.
    """
    agent_row, agent_column, heading = map(int, pose)
    found = [agent_words(heading) + place_words(agent_row, agent_column)]

    layers = [cells] if boxes is None else [cells, boxes]
    for layer in layers:
        for row, column in np.argwhere(layer).tolist():
            found.append(object_words(layer[row, column], level, world) + place_words(row, column))
    return found


def caption(
    world: World,
    cells: np.ndarray,
    pose: Sequence[int],
    level: str,
    boxes: np.ndarray | None = None,
) -> str:
    """Return the `phrases` as one text.

    An example is "agent facing east, 1st row, column 2. tiny red circle, 3rd row, column 5".
    """
    sentences = []
    for words in phrases(world, cells, pose, level, boxes):
        subject = " ".join(words[:-_PLACE_LENGTH])
        row_ordinal, _, _, column_number = words[-_PLACE_LENGTH:]
        sentences.append(f"{subject}, {row_ordinal} row, column {column_number}")
    return ". ".join(sentences)
