"""Gives the things of a ReaSCAN scene their attributes and their places.

A group is one thing for each phrase of a command, placed so that the clauses about rows, columns
and boxes hold. The target and its references are the first group. Most distractors are further
groups, drawn for a slightly different command.
"""

from typing import Any, NamedTuple

import numpy as np

from gscan_env.core.rules import inside
from gscan_env.datasets.gscan.distractors import COLOR_COUNT, SHAPE_COUNT, SIZE_COUNT
from gscan_env.datasets.reascan.meaning import (
    ANY,
    BIG,
    BOX_SHAPE,
    INSIDE,
    MOST_PHRASES,
    NO_SIZE_WORD,
    PHRASE,
    SAME_COLUMN,
    SAME_ROW,
    SAME_SIZE,
    SMALL,
    THING,
    count_phrases,
)
from gscan_env.utils.jit import kernel
from gscan_env.utils.rng import below

GRID_SIZE = 6
CELL_COUNT = GRID_SIZE**2
PLACE_COUNT = 2 * CELL_COUNT
"""A place is a cell of the objects' layer, or one of the boxes' layer, which follows it."""
NO_PHRASE = -1

_MOST_THINGS = 32
_PLACEMENT_ATTEMPTS = 50


class Workspace(NamedTuple):
    """The scene that is being drawn, and scratch space. Each new scene uses it again."""

    things: np.ndarray
    """`THING` records. The first are the target and its references, in the order of the phrases."""
    placed: np.ndarray
    """`[1]`: how many of `things` have been placed."""
    codes: np.ndarray
    """`[place]`: the code of the thing there, or 0."""
    size_pairs: np.ndarray
    """`[shape, color, 2]`: the smaller and the larger size that such a thing may have, or zeros."""
    group: np.ndarray
    """For each phrase, the number of its thing in the group that is being placed."""
    changed_phrases: np.ndarray
    """The command for which a group of distractors is drawn."""
    rng: np.ndarray
    """`[1]`: the random state."""


def new_workspace() -> Workspace:
    """Return an empty workspace."""
    return Workspace(
        things=np.zeros(_MOST_THINGS, THING),
        placed=np.zeros(1, np.int64),
        codes=np.zeros(PLACE_COUNT, np.uint8),
        size_pairs=np.zeros((SHAPE_COUNT + 1, COLOR_COUNT, 2), np.int64),
        group=np.zeros(MOST_PHRASES + 1, np.int64),
        changed_phrases=np.zeros(MOST_PHRASES, PHRASE),
        rng=np.zeros(1, np.uint64),
    )


@kernel
def draw_attributes(work: Workspace, thing: Any, shape: int, color: int, size_word: int) -> None:
    """Give a thing a shape, a colour and a size. Whatever is left open is drawn at random."""
    thing["shape"] = below(work.rng, 0, SHAPE_COUNT) if shape == ANY else shape
    thing["color"] = below(work.rng, 0, COLOR_COUNT) if color == ANY else color

    smallest = 2 if size_word == BIG else 1
    largest = SIZE_COUNT - 1 if size_word == SMALL else SIZE_COUNT
    thing["size"] = smallest + below(work.rng, 0, largest - smallest + 1)


@kernel
def draw_size_pairs(work: Workspace, phrases: np.ndarray) -> None:
    """Draw two sizes for each size word. Every thing with which it compares will have one of them.

    A phrase with a colour compares things of one shape and colour. A phrase without one compares
    all things of a shape, so those phrases go last and overrule the others.
    """
    work.size_pairs[:] = 0
    for all_colors in (False, True):
        for p in range(count_phrases(phrases)):
            phrase, thing = phrases[p], work.things[p]
            if phrase["size_word"] == NO_SIZE_WORD or (phrase["color"] == ANY) != all_colors:
                continue
            smaller = 1 + below(work.rng, 0, SIZE_COUNT - 1)
            larger = smaller + 1 + below(work.rng, 0, SIZE_COUNT - smaller)
            for color in range(COLOR_COUNT):
                if all_colors or color == thing["color"]:
                    work.size_pairs[thing["shape"], color, 0] = smaller
                    work.size_pairs[thing["shape"], color, 1] = larger


@kernel
def size_from_pair(work: Workspace, thing: Any, smaller: bool) -> int:
    """Return one size of the pair for a thing's shape and colour, or without a pair, its own."""
    size = work.size_pairs[thing["shape"], thing["color"], 0 if smaller else 1]
    if size == 0:
        return thing["size"]
    return size


@kernel
def place_of(thing: Any) -> int:
    """Return a thing's position in `Workspace.codes`."""
    cell = thing["row"] * GRID_SIZE + thing["column"]
    if thing["shape"] == BOX_SHAPE:
        return CELL_COUNT + cell
    return cell


@kernel
def place_thing(work: Workspace, thing: Any, relation: int, parent: Any) -> bool:
    """Put a thing on a free place, in some relation to `parent`. Return whether there was one.

    Only the relations of position count. With any other, the place is random.
    """
    # A box must not reach past the grid.
    usable_size = GRID_SIZE - (thing["size"] - 1) if thing["shape"] == BOX_SHAPE else GRID_SIZE

    for attempt in range(_PLACEMENT_ATTEMPTS):
        # In a row or a column, the authors take the first free cell, and not a random one.
        if relation == SAME_ROW:
            row = parent["row"]
            column = attempt
        elif relation == SAME_COLUMN:
            row = attempt
            column = parent["column"]
        elif relation == INSIDE:
            row = parent["row"] - below(work.rng, 0, thing["size"])
            column = parent["column"] - below(work.rng, 0, thing["size"])
        else:
            row = below(work.rng, 0, GRID_SIZE)
            column = below(work.rng, 0, GRID_SIZE)

        thing["row"] = row
        thing["column"] = column
        if inside(usable_size, row, column) and work.codes[place_of(thing)] == 0:
            kind = thing["shape"] * COLOR_COUNT + thing["color"]
            work.codes[place_of(thing)] = kind * SIZE_COUNT + thing["size"]
            work.placed[0] += 1
            return True
    return False


@kernel
def place_group(work: Workspace, phrases: np.ndarray, left_out: int) -> bool:
    """Give the things in `work.group` their final sizes and their places.

    The phrase `left_out`, which may be `NO_PHRASE`, has no thing. If a thing finds no place, the
    later ones are not tried, and the result is False.
    """
    things, group = work.things, work.group
    phrase_count = count_phrases(phrases)

    for p in range(phrase_count):
        if p != left_out:
            thing = things[group[p]]
            thing["size"] = size_from_pair(work, thing, phrases[p]["size_word"] == SMALL)

    for p in range(phrase_count):
        if p != left_out and phrases[p]["relation"] == SAME_SIZE:
            parent = things[group[phrases[p]["parent"]]]
            parent["size"] = things[group[p]]["size"]

    for p in range(phrase_count):
        if p != left_out:
            parent = things[group[phrases[p]["parent"]]]
            if not place_thing(work, things[group[p]], phrases[p]["relation"], parent):
                return False
    return True


@kernel
def add_group(work: Workspace, phrases: np.ndarray, left_out: int, copy_sizes: bool) -> bool:
    """Add a new thing for each phrase but `left_out`, and return whether all found a place.

    As in the authors' recipe, "same color" and "same shape" are left to chance here. With
    `copy_sizes`, each thing starts with the size of its counterpart in the first group.
    """
    number = work.placed[0]
    for p in range(count_phrases(phrases)):
        if p != left_out:
            phrase, thing = phrases[p], work.things[number]
            draw_attributes(work, thing, phrase["shape"], phrase["color"], phrase["size_word"])
            if copy_sizes:
                thing["size"] = work.things[p]["size"]
            work.group[p] = number
            number += 1
    return place_group(work, phrases, left_out)
