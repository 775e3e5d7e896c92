"""The checks that every example passes, whether it comes from Python or from a file.

Each function takes a value as a user gave it, and returns it in its standard form or raises a
`GscanError`. A file repeats the same commands, objects and answers many thousands of times, so
those results are cached.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from gscan_env.core.actions import Action, action_of, tokens_of
from gscan_env.core.world import (
    BOX,
    HEADINGS,
    MAX_GRID_SIZE,
    SIZES,
    WALL,
    Cell,
    Object,
    Pose,
    World,
)
from gscan_env.data import worlds
from gscan_env.language.commands import Words, split_command
from gscan_env.language.vocabulary import END, ENGLISH
from gscan_env.utils.errors import GscanError, brief, unknown, whole_number

MAX_WORDS = 100
MAX_ACTIONS = 10_000
MIN_GRID_SIZE = 2

_SHAPES = (*worlds.SHAPES, BOX)
_IN_A_FILE = "A file states its world in its header, under 'rules'"
_CACHE_SIZE = 16_384
_SPECIAL_TOKENS = ENGLISH[: END + 1]
_SMALL_NUMBERS = {str(number): number for number in range(MAX_GRID_SIZE + 1)}


def number(value: Any) -> Any:
    """Return a whole number that is spelled as 3, "3" or 3.0 as an int.

    Any other value is returned unchanged, for the caller to refuse with its own message.
    """
    if isinstance(value, str) and value in _SMALL_NUMBERS:
        return _SMALL_NUMBERS[value]
    if isinstance(value, np.integer):
        return int(value)
    if isinstance(value, str | float):
        try:
            if float(value).is_integer():
                return int(float(value))
        except ValueError:
            return value
    return value


def checked_grid_size(grid_size: Any) -> int:
    """Return the number of rows and of columns as an int."""
    return whole_number("the grid size", number(grid_size), MIN_GRID_SIZE, MAX_GRID_SIZE)


def _checked_cell(what: str, row: Any, column: Any, grid_size: int) -> Cell:
    row, column = number(row), number(column)
    if type(row) is not int or type(column) is not int:
        raise GscanError(f"{what} is at {brief((row, column))}; a cell is two whole numbers")
    if not (0 <= row < grid_size and 0 <= column < grid_size):
        raise GscanError(
            f"{what} is off the grid, at row {brief(row)}, column {brief(column)}; "
            f"both run from 0 to {grid_size - 1}"
        )
    return Cell(row, column)


def checked_pose(agent: Pose, grid_size: int) -> Pose:
    """Return the agent's pose, which must be on the grid."""
    heading = whole_number("the agent's heading", number(agent.heading), 0, len(HEADINGS) - 1)
    row, column = _checked_cell("the agent", agent.row, agent.column, grid_size)
    return Pose(row, column, heading)


def _checked_object(
    grid_size: int, shape: Any, color: Any, size: Any, row: Any, column: Any
) -> Object:
    row, column = _checked_cell("an object", row, column, grid_size)
    size = number(size)
    if shape not in _SHAPES:
        raise GscanError(unknown("shape", shape, _SHAPES))
    if not isinstance(color, str):  # Which names exist depends on the world, which `code_of` knows.
        raise GscanError(unknown("colour", color, worlds.SHADES))
    if size not in SIZES:
        raise GscanError(unknown("object size", size, map(str, SIZES)))
    if shape == BOX and max(row, column) + size > grid_size:
        raise GscanError(f"the box at row {row}, column {column} reaches past the grid")
    return Object(str(shape), str(color), int(size), row, column)


# With `typed`, the row True is not mistaken for the row 1.
_cached_object = lru_cache(_CACHE_SIZE, typed=True)(_checked_object)


def checked_objects(objects: Iterable[Sequence[Any]], grid_size: int) -> list[Object]:
    """Return the objects in their given order. A box may share its corner with one other object."""
    given = list(objects)
    try:
        checked = [_cached_object(grid_size, *parts) for parts in given]
    except TypeError:  # A part such as a list cannot be cached. The check will name it.
        checked = [_checked_object(grid_size, *parts) for parts in given]

    places = [(shape == BOX, row, column) for shape, _, _, row, column in checked]
    if len(set(places)) < len(places):
        is_box, row, column = Counter(places).most_common(1)[0][0]
        problem = "two boxes share the corner" if is_box else "two objects share the cell"
        raise GscanError(f"{problem} at row {row}, column {column}")
    return checked


def checked_walls(
    walls: Iterable[Sequence[Any]], agent: Pose, objects: Iterable[Object], grid_size: int
) -> tuple[Cell, ...]:
    """Return the walls' cells in reading order. Nothing may stand on one."""
    cells = {_checked_cell("a wall", *Cell(*wall), grid_size) for wall in walls}
    if not cells:
        return ()
    standing = {Cell(each.row, each.column): "an object" for each in objects}
    standing[Cell(agent.row, agent.column)] = "the agent"
    for cell, what in standing.items():
        if cell in cells:
            raise GscanError(f"{what} stands on the wall at row {cell.row}, column {cell.column}")
    return tuple(sorted(cells))


def code_of(shape: str, color: str, size: int, world: World) -> int:
    """Return an object's code, or refuse an object that this world does not have."""
    if shape == BOX and not world.has_boxes:
        raise GscanError("it has a box, and only dataset='reascan' has boxes")
    if shape not in world.all_shapes:
        problem = unknown("shape", shape, world.all_shapes)
        raise GscanError(f"{problem}. The option shapes adds more. {_IN_A_FILE}")
    if color not in world.colors:
        problem = unknown("colour", color, world.colors)
        raise GscanError(f"{problem}. The option colors adds more. {_IN_A_FILE}")
    return world.codes[shape, color, size]


def wall_code(world: World) -> int:
    """Return the code of a wall, or refuse it in a world without walls."""
    if not world.has_walls:
        raise GscanError(
            "it has walls, and this world has none. Load the data with the option walls, or make "
            f"an environment for the example with dataset=[example]. {_IN_A_FILE}"
        )
    return WALL


def checked_target(target: Cell, objects: Iterable[Object], grid_size: int) -> Cell:
    """Return the target's cell, which must hold an object other than a box."""
    cell = _checked_cell("the target", target.row, target.column, grid_size)
    for thing in objects:
        if thing.row == cell.row and thing.column == cell.column and thing.shape != BOX:
            return cell
    raise GscanError(f"the target's cell, row {cell.row}, column {cell.column}, holds no object")


def _checked_words(words: Words) -> Words:
    if not 1 <= len(words) <= MAX_WORDS:
        raise GscanError(f"a command has 1 to {MAX_WORDS} words, and this one has {len(words):,}")
    for word in words:
        # Files separate the words of a command with commas, so no word may contain one.
        is_text = isinstance(word, str) and word.isprintable() and "," not in word
        if not is_text or word == "" or word in _SPECIAL_TOKENS:
            raise GscanError(f"{brief(word)} cannot be a word of a command")
    return words


@lru_cache(_CACHE_SIZE)
def _words_of_text(text: str) -> Words:
    return _checked_words(split_command(text))


def command_words(command: Any) -> Words:
    """Return the words of a command that is given as a text or as a list of words."""
    if isinstance(command, str):
        return _words_of_text(command)
    if not isinstance(command, Sequence):
        raise GscanError(f"a command is a text or a list of words, not {brief(command)}")
    return _checked_words(tuple(command))


def _checked_actions(actions: Any) -> tuple[Action, ...]:
    tokens = tokens_of(actions)
    if len(tokens) > MAX_ACTIONS:
        raise GscanError(f"{len(tokens):,} actions are past the limit of {MAX_ACTIONS:,}")
    checked = tuple(action_of(token) for token in tokens)
    if Action.DONE in checked:
        raise GscanError("a demonstration has no 'done'; leave it out")
    return checked


_actions_of_text = lru_cache(_CACHE_SIZE)(_checked_actions)


def checked_actions(actions: Any) -> tuple[Action, ...]:
    """Return a demonstration that is given as a text with commas, or as names or numbers."""
    if isinstance(actions, str):
        return _actions_of_text(actions)
    return _checked_actions(actions)
