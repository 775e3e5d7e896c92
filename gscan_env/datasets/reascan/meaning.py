"""Which object a ReaSCAN command picks, in compiled code.

A scene is a list of `THING` records, and a command is a row of `PHRASE` records, the head first.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gscan_env.core.world import ALL_SHAPES, BOX, COLOR_OF, COLORS, SHAPE_OF, SIZE_OF
from gscan_env.language.commands import Command
from gscan_env.utils.jit import compilable, compiled

RELATIONS = ("same row", "same column", "same color", "same shape", "same size", "inside of")
SAME_ROW, SAME_COLUMN, SAME_COLOR, SAME_SHAPE, SAME_SIZE, INSIDE = range(len(RELATIONS))
ANY, ABSENT = -1, -2
"""An attribute that a phrase leaves open; and the shape of a phrase that the command lacks."""
A_BOX = ALL_SHAPES.index(BOX)
MOST_PHRASES = 4

PHRASE = np.dtype([(name, "i1") for name in ("shape", "color", "sign", "relation", "parent")])
"""`sign` is -1 for small and 1 for big."""
THING = np.dtype([(name, "i2") for name in ("shape", "color", "size", "row", "column", "fits")])
"""`fits` has a bit for each phrase that the thing fits, relations aside."""

_SHAPES = {name: i for i, name in enumerate(ALL_SHAPES)} | {"object": ANY}
_COLORS = {name: i for i, name in enumerate(COLORS)} | {"": ANY}
_SIGNS = {"small": -1, "": 0, "big": 1}


def encode(commands: Sequence[Command]) -> np.ndarray:
    rows = []
    for command in commands:
        ties = [(ANY, ANY), *((RELATIONS.index(c.relation), c.parent) for c in command.clauses)]
        row = [
            (_SHAPES.get(phrase.shape, ABSENT), _COLORS[phrase.color], _SIGNS[phrase.size], *tie)
            for phrase, tie in zip(command.phrases, ties, strict=True)
        ]
        rows.append([*row, *[(ABSENT, 0, 0, 0, 0)] * MOST_PHRASES][:MOST_PHRASES])
    return np.array(rows, PHRASE).reshape(-1, MOST_PHRASES)


@compilable
def phrase_count(phrases: Any) -> int:
    count = 0
    while count < len(phrases) and phrases[count].shape != ABSENT:
        count += 1
    return count


@compilable
def _named(phrase: Any, thing: Any) -> bool:
    shape = (phrase.shape == ANY) | (phrase.shape == thing.shape)
    return shape & ((phrase.color == ANY) | (phrase.color == thing.color))


@compilable
def mark_fits(phrases: Any, things: Any) -> None:
    """Small is smaller than at least one of those with the noun and the colour; big likewise."""
    for thing in things:
        thing.fits = 0
    for p in range(phrase_count(phrases)):
        phrase, least = phrases[p], 127
        for thing in things:
            if _named(phrase, thing):
                least = min(least, phrase.sign * thing.size)
        for thing in things:
            if _named(phrase, thing) and (not phrase.sign or phrase.sign * thing.size > least):
                thing.fits |= 1 << p


@compilable
def _holds(relation: int, x: Any, y: Any) -> bool:
    if relation == SAME_ROW:
        return x.row == y.row
    if relation == SAME_COLUMN:
        return x.column == y.column
    if relation == SAME_COLOR:
        return x.color == y.color
    if relation == SAME_SHAPE:
        return x.shape == y.shape
    if relation == SAME_SIZE:
        return x.size == y.size
    covers = 0 <= x.row - y.row < y.size and 0 <= x.column - y.column < y.size
    return covers and y.shape == A_BOX


@compilable
def _can_serve(phrases: Any, things: Any, chosen: np.ndarray, p: int) -> bool:
    """Whether `chosen[p]` fits its phrase and clause, and serves no earlier phrase."""
    thing = things[chosen[p]]
    if not thing.fits & (1 << p):
        return False
    for earlier in range(p):
        if chosen[earlier] == chosen[p]:
            return False
    return p == 0 or _holds(phrases[p].relation, things[chosen[phrases[p].parent]], thing)


@compilable
def assign(phrases: Any, things: Any, head: int, chosen: np.ndarray) -> bool:
    """Give each phrase a different thing, the first one `head`, so that every clause holds."""
    chosen[0], chosen[1], p, count = head, -1, 1, phrase_count(phrases)
    if not _can_serve(phrases, things, chosen, 0):
        return False
    while 0 < p < count:
        chosen[p] += 1
        if chosen[p] == len(things):
            p -= 1
        elif _can_serve(phrases, things, chosen, p):
            p += 1
            chosen[p] = -1
    return p > 0


@compilable
def _listed(codes: np.ndarray, size: int, things: Any, places: np.ndarray) -> int:
    count = 0
    for place in range(len(codes)):
        code = codes[place]
        if code:
            thing = things[count]
            thing.shape, thing.color, thing.size = SHAPE_OF[code], COLOR_OF[code], SIZE_OF[code]
            thing.row, thing.column = place // size % size, place % size
            places[count] = place
            count += 1
    return count


@compiled
def find_targets(commands: Any, which: Any, codes: Any, size: int, known: Any) -> Any:
    """The place of an object that fits, `known` if that does, and how many. No box fits."""
    targets, matches = np.zeros(len(codes), np.int64), np.zeros(len(codes), np.int64)
    room, places = np.zeros(codes.shape[1], THING), np.zeros(codes.shape[1], np.int64)
    chosen = np.zeros(MOST_PHRASES + 1, np.int64)
    for i in range(len(codes)):
        phrases, things = commands[which[i]], room[: _listed(codes[i], size, room, places)]
        mark_fits(phrases, things)
        for head in range(len(things)):
            if things[head].shape != A_BOX and assign(phrases, things, head, chosen):
                if not matches[i] or places[head] == known[i]:
                    targets[i] = places[head]
                matches[i] += 1
    return targets, matches


@compiled
def find_references(commands: Any, which: Any, codes: Any, size: int, given: Any) -> np.ndarray:
    """`given` has the place of each target, then places that are kept if they make it fit."""
    references = np.full((len(codes), MOST_PHRASES - 1), -1, np.int16)
    room, places = np.zeros(codes.shape[1], THING), np.zeros(codes.shape[1], np.int64)
    chosen = np.zeros(MOST_PHRASES + 1, np.int64)
    for i in range(len(codes)):
        phrases, things = commands[which[i]], room[: _listed(codes[i], size, room, places)]
        mark_fits(phrases, things)
        kept = True
        for p in range(max(phrase_count(phrases), 1)):
            chosen[p] = np.searchsorted(places[: len(things)], given[i, p])
            kept = kept and given[i, p] >= 0 and _can_serve(phrases, things, chosen, p)
        if kept or assign(phrases, things, chosen[0], chosen):
            for p in range(1, phrase_count(phrases)):
                references[i, p - 1] = places[chosen[p]]
    return references
