"""The checks that every scene passes, whether it comes from Python or a file."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from gscan_env.core.world import (
    ALL_SHAPES,
    CODES,
    COLORS,
    DONE,
    FIRST_BOX,
    MAX_GRID_SIZE,
    SIZE_OF,
    SIZES,
    action_of,
    tokens_of,
)
from gscan_env.language.commands import split_command
from gscan_env.language.vocabulary import END, ENGLISH
from gscan_env.utils.errors import GscanError, brief, unknown, whole_number

MAX_WORDS = 100
MAX_ACTIONS = 10_000
MOST_REFERENCES = 3

_SMALL_NUMBERS = {str(number): number for number in range(MAX_GRID_SIZE + 1)}


class Scene(NamedTuple):
    """A checked example in compact form. None marks what the oracle has to fill in."""

    command: tuple[str, ...]
    grid_size: int
    cells: bytearray
    agent: tuple[int, int, int]
    target: tuple[int, int] | None
    actions: bytes | None
    boxes: bytearray | None
    listed: list[int]
    """The places of the things listed after the first, where files put the reference objects."""


def number(value: Any) -> Any:
    """Files spell whole numbers as 3, "3" or 3.0. Anything else is left for a check to refuse."""
    try:
        return _SMALL_NUMBERS[value]
    except (KeyError, TypeError):
        pass
    try:
        if isinstance(value, str | float) and float(value).is_integer():
            return int(float(value))
    except ValueError:
        pass
    return int(value) if isinstance(value, np.integer) else value


def _cell(what: str, row: Any, column: Any, grid_size: int) -> tuple[int, int]:
    row, column = number(row), number(column)
    if type(row) is not int or type(column) is not int:
        raise GscanError(f"{what} is at {brief((row, column))}; a cell is two whole numbers")
    if not (0 <= row < grid_size and 0 <= column < grid_size):
        raise GscanError(
            f"{what} is off the grid, at row {brief(row)}, column {brief(column)}; "
            f"both run from 0 to {grid_size - 1}"
        )
    return row, column


def _code(shape: Any, color: Any, size: Any) -> int:
    size = number(size)
    try:
        return CODES[shape, color, size]
    except (KeyError, TypeError):
        if shape not in ALL_SHAPES:
            raise GscanError(unknown("shape", shape, ALL_SHAPES)) from None
        if color not in COLORS:
            raise GscanError(unknown("colour", color, COLORS)) from None
        raise GscanError(unknown("object size", size, map(str, SIZES))) from None


def _checked_words(words: tuple[str, ...]) -> tuple[str, ...]:
    if not 1 <= len(words) <= MAX_WORDS:
        raise GscanError(f"a command has 1 to {MAX_WORDS} words, and this one has {len(words):,}")
    for word in words:
        plain = isinstance(word, str) and word.isprintable() and "," not in word
        if not plain or word in ("", *ENGLISH[: END + 1]):
            raise GscanError(f"{brief(word)} cannot be a word of a command")
    return words


@lru_cache(maxsize=1 << 14)
def _words_of_text(text: str) -> tuple[str, ...]:
    return _checked_words(split_command(text))


def command_words(command: Any) -> tuple[str, ...]:
    if isinstance(command, str):
        return _words_of_text(command)
    if not isinstance(command, Sequence):
        raise GscanError(f"a command is a text or a list of words, not {brief(command)}")
    return _checked_words(tuple(command))


def _demonstration(actions: Any) -> bytes:
    tokens = tokens_of(actions)
    if len(tokens) > MAX_ACTIONS:
        raise GscanError(f"{len(tokens):,} actions are past the limit of {MAX_ACTIONS:,}")
    if DONE in (packed := bytes(map(action_of, tokens))):
        raise GscanError("a demonstration has no 'done'; leave it out")
    return packed


_demonstration_in_text = lru_cache(maxsize=1 << 14)(_demonstration)


def make_scene(
    command: Any,
    grid_size: Any,
    agent: Sequence[Any],
    objects: Iterable[Sequence[Any]],
    target: Sequence[Any] | None,
    actions: Any,
) -> Scene:
    size = whole_number("the grid size", number(grid_size), 2, MAX_GRID_SIZE)
    cells, boxes, places = bytearray(size * size), None, []
    for shape, color, object_size, row, column in objects:
        row, column = _cell("an object", row, column, size)
        code, place = _code(shape, color, object_size), row * size + column
        if code < FIRST_BOX:
            if cells[place]:
                raise GscanError(f"two objects share the cell at row {row}, column {column}")
            cells[place] = code
        else:
            boxes = boxes or bytearray(size * size)
            if boxes[place]:
                raise GscanError(f"two boxes share the corner at row {row}, column {column}")
            if max(row, column) + SIZE_OF[code] > size:
                raise GscanError(f"the box at row {row}, column {column} reaches past the grid")
            boxes[place] = code
            place += size * size
        places.append(place)
    listed = [*places[1:], *[-1] * MOST_REFERENCES][:MOST_REFERENCES]
    heading = whole_number("the agent's heading", number(agent[2]), 0, 3)
    pose = (*_cell("the agent", agent[0], agent[1], size), heading)
    cell = None if target is None else _cell("the target", target[0], target[1], size)
    if cell is not None and not cells[cell[0] * size + cell[1]]:
        raise GscanError(f"the target's cell, row {cell[0]}, column {cell[1]}, holds no object")
    read = _demonstration_in_text if isinstance(actions, str) else _demonstration
    answer = None if actions is None else read(actions)
    return Scene(command_words(command), size, cells, pose, cell, answer, boxes, listed)
