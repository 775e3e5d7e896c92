"""Which object a ReaSCAN command refers to.

An object is the target if every phrase can be given a different thing, with the head given that
object, so that all clauses hold. A thing is an object or a box.

Numba compiles this code, so a command is an array of `PHRASE` records, with the head first, and a
scene is an array of `THING` records. A thing's place is its position in the flat cells followed by
the flat boxes, as in `Scenes.references`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gscan_env.core.official import ALL_SHAPES, COLOR_OF, COLORS, SHAPE_OF
from gscan_env.core.world import BOX, SIZE_OF, SIZES
from gscan_env.language.commands import Command, Phrase
from gscan_env.utils.jit import compilable, compiled

RELATIONS = ("same row", "same column", "same color", "same shape", "same size", "inside of")
SAME_ROW, SAME_COLUMN, SAME_COLOR, SAME_SHAPE, SAME_SIZE, INSIDE = range(len(RELATIONS))
NO_RELATION = -1

ANY_NOUN = "object"
ANY = -1
"""The shape or the colour of a phrase that leaves it open."""
BOX_SHAPE = ALL_SHAPES.index(BOX)
SMALL, NO_SIZE_WORD, BIG = -1, 0, 1
_LARGEST_SIZE = max(SIZES)

MOST_PHRASES = 4
_PADDING = -2
"""The shape in the records that fill up a command with fewer phrases."""
NO_PLACE = -1

PHRASE = np.dtype(
    [
        ("shape", "i1"),
        ("color", "i1"),
        ("size_word", "i1"),
        ("relation", "i1"),  # That of the clause in which it stands. The head has none.
        ("parent", "i1"),  # The phrase which that clause modifies. It is 0 in the head.
    ]
)
THING = np.dtype(
    [
        ("shape", "i2"),
        ("color", "i2"),
        ("size", "i2"),
        ("row", "i2"),
        ("column", "i2"),
        ("fits", "i2"),  # Bit p says that it fits the words of phrase p, relations aside.
    ]
)

_SHAPE_IDS = {name: i for i, name in enumerate(ALL_SHAPES)} | {ANY_NOUN: ANY, "": _PADDING}
_COLOR_IDS = {name: i for i, name in enumerate(COLORS)} | {"": ANY}
_SIZE_WORD_IDS = {"small": SMALL, "": NO_SIZE_WORD, "big": BIG}


def _record(phrase: Phrase, relation: int = NO_RELATION, parent: int = 0) -> tuple[int, ...]:
    shape, color = _SHAPE_IDS[phrase.shape], _COLOR_IDS[phrase.color]
    return shape, color, _SIZE_WORD_IDS[phrase.size], relation, parent


def encode(commands: Sequence[Command]) -> np.ndarray:
    """Return commands as `PHRASE` records, `[command, MOST_PHRASES]`."""
    padding = [_record(Phrase())] * MOST_PHRASES
    rows = []
    for command in commands:
        row = [_record(command.head)]
        for clause in command.clauses:
            row.append(_record(clause.reference, RELATIONS.index(clause.relation), clause.parent))
        rows.append((row + padding)[:MOST_PHRASES])
    return np.array(rows, PHRASE).reshape(-1, MOST_PHRASES)


@compilable
def count_phrases(phrases: np.ndarray) -> int:
    """Return how many phrases an encoded command has."""
    count = 0
    while count < len(phrases) and phrases[count]["shape"] != _PADDING:
        count += 1
    return count


@compilable
def has_color(phrase: Any, thing: Any) -> bool:
    """Say whether a phrase allows a thing's colour."""
    # `|` and `&` spare the processor a branch that it cannot predict.
    return (phrase["color"] == ANY) | (phrase["color"] == thing["color"])


@compilable
def _has_shape_and_color(phrase: Any, thing: Any) -> bool:
    has_shape = (phrase["shape"] == ANY) | (phrase["shape"] == thing["shape"])
    return has_shape & has_color(phrase, thing)


@compilable
def mark_fits(phrases: np.ndarray, things: np.ndarray) -> None:
    """Work out the field `fits` of every thing.

    A thing is small if it is smaller than at least one other with the phrase's noun and colour, and
    big if it is bigger than at least one.
    """
    for thing in things:
        thing["fits"] = 0

    for p in range(count_phrases(phrases)):
        phrase = phrases[p]
        # Only sizes strictly between these two fit.
        too_small, too_big = 0, _LARGEST_SIZE + 1
        if phrase["size_word"] != NO_SIZE_WORD:
            smallest, largest = _LARGEST_SIZE, 0
            for thing in things:
                if _has_shape_and_color(phrase, thing):
                    smallest = min(smallest, thing["size"])
                    largest = max(largest, thing["size"])
            if phrase["size_word"] == SMALL:
                too_big = largest
            else:
                too_small = smallest

        for thing in things:
            if _has_shape_and_color(phrase, thing) and too_small < thing["size"] < too_big:
                thing["fits"] |= 1 << p


@compilable
def fits_phrase(thing: Any, p: int) -> bool:
    """Say whether a thing fits the words of phrase `p`. `mark_fits` must have run."""
    return thing["fits"] & (1 << p) != 0


@compilable
def _relation_holds(relation: int, thing: Any, reference: Any) -> bool:
    if relation == SAME_ROW:
        return thing["row"] == reference["row"]
    if relation == SAME_COLUMN:
        return thing["column"] == reference["column"]
    if relation == SAME_COLOR:
        return thing["color"] == reference["color"]
    if relation == SAME_SHAPE:
        return thing["shape"] == reference["shape"]
    if relation == SAME_SIZE:
        return thing["size"] == reference["size"]

    # A box covers a square of its size, whose top left corner is the box's own cell.
    within_rows = 0 <= thing["row"] - reference["row"] < reference["size"]
    within_columns = 0 <= thing["column"] - reference["column"] < reference["size"]
    return reference["shape"] == BOX_SHAPE and within_rows and within_columns


@compilable
def _is_consistent(phrases: np.ndarray, things: np.ndarray, chosen: np.ndarray, p: int) -> bool:
    """Say whether thing `chosen[p]` fits phrase `p` and its clause, and is not taken already."""
    thing = things[chosen[p]]
    if not fits_phrase(thing, p):
        return False
    if p == 0:
        return True
    for earlier in range(p):
        if chosen[earlier] == chosen[p]:
            return False
    parent = things[chosen[phrases[p]["parent"]]]
    return _relation_holds(phrases[p]["relation"], parent, thing)


@compilable
def can_be_target(phrases: np.ndarray, things: np.ndarray, head: int, chosen: np.ndarray) -> bool:
    """Say whether the command is true of thing number `head`. `mark_fits` must have run.

    If it is, `chosen` holds the number of each phrase's thing. It needs `MOST_PHRASES` + 1 entries.
    """
    chosen[0] = head
    if not _is_consistent(phrases, things, chosen, 0):
        return False

    # Search by backtracking: phrase p tries each thing in turn.
    phrase_count = count_phrases(phrases)
    p = 1
    chosen[p] = -1
    while 0 < p < phrase_count:
        chosen[p] += 1
        if chosen[p] == len(things):
            p -= 1
        elif _is_consistent(phrases, things, chosen, p):
            p += 1
            chosen[p] = -1
    return p > 0


@compilable
def _list_things(codes: np.ndarray, grid_size: int, things: np.ndarray, places: np.ndarray) -> int:
    """Write a scene's things and their places into the two arrays, and return how many it has."""
    count = 0
    for place in range(len(codes)):
        code = codes[place]
        if code != 0:
            thing = things[count]
            thing["shape"] = SHAPE_OF[code]
            thing["color"] = COLOR_OF[code]
            thing["size"] = SIZE_OF[code]
            thing["row"] = place // grid_size % grid_size
            thing["column"] = place % grid_size
            places[count] = place
            count += 1
    return count


@compiled
def find_targets(
    commands: np.ndarray,
    command_ids: np.ndarray,
    codes: np.ndarray,
    grid_size: int,
    stated_targets: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Find the objects that commands refer to, in scenes that are given as `[scene, place]` codes.

    Returns:
        The place of an object that fits, which is the stated target if that does, and how many
        objects fit. Both are `[scene]`. A box is never a target.
    """
    targets = np.zeros(len(codes), np.int64)
    matches = np.zeros(len(codes), np.int64)
    thing_buffer = np.zeros(codes.shape[1], THING)
    places = np.zeros(codes.shape[1], np.int64)
    chosen = np.zeros(MOST_PHRASES + 1, np.int64)

    for i in range(len(codes)):
        phrases = commands[command_ids[i]]
        things = thing_buffer[: _list_things(codes[i], grid_size, thing_buffer, places)]
        mark_fits(phrases, things)
        for head in range(len(things)):
            if things[head]["shape"] != BOX_SHAPE and can_be_target(phrases, things, head, chosen):
                if matches[i] == 0 or places[head] == stated_targets[i]:
                    targets[i] = places[head]
                matches[i] += 1
    return targets, matches


@compiled
def find_references(
    commands: np.ndarray,
    command_ids: np.ndarray,
    codes: np.ndarray,
    grid_size: int,
    stated_places: np.ndarray,
) -> np.ndarray:
    """Find the places of the references that make each scene's target fit, `[scene, clause]`.

    `stated_places` is `[scene, phrase]`. It has each target, and then references that are kept if
    the command is true of them.
    """
    references = np.full((len(codes), MOST_PHRASES - 1), NO_PLACE, np.int16)
    thing_buffer = np.zeros(codes.shape[1], THING)
    places = np.zeros(codes.shape[1], np.int64)
    chosen = np.zeros(MOST_PHRASES + 1, np.int64)

    for i in range(len(codes)):
        phrases = commands[command_ids[i]]
        phrase_count = count_phrases(phrases)
        things = thing_buffer[: _list_things(codes[i], grid_size, thing_buffer, places)]
        mark_fits(phrases, things)

        stated_ones_fit = True
        for p in range(phrase_count):
            chosen[p] = np.searchsorted(places[: len(things)], stated_places[i, p])
            if stated_places[i, p] == NO_PLACE or not _is_consistent(phrases, things, chosen, p):
                stated_ones_fit = False
                break

        if stated_ones_fit or can_be_target(phrases, things, chosen[0], chosen):
            for p in range(1, phrase_count):
                references[i, p - 1] = places[chosen[p]]
    return references
