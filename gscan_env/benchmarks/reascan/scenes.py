"""One scene for a command, by the authors' recipe: the objects that it names, then distractors."""

from typing import Any, NamedTuple

import numpy as np

from gscan_env.benchmarks.reascan.meaning import (
    A_BOX,
    ANY,
    INSIDE,
    MOST_PHRASES,
    PHRASE,
    SAME_COLOR,
    SAME_COLUMN,
    SAME_ROW,
    SAME_SHAPE,
    SAME_SIZE,
    THING,
    assign,
    mark_fits,
    phrase_count,
)
from gscan_env.support.jit import compiled, kernel
from gscan_env.support.rng import below
from gscan_env.world.rules import inside
from gscan_env.world.state import COLOR_OF, COLORS, SHAPE_OF, SHAPES, SIZE_OF, SIZES

SIZE, _AREA = 6, 36
_N_SHAPES, _N_COLORS, _N_SIZES = len(SHAPES), len(COLORS), len(SIZES)
_FILLED_TO, _MOST_THINGS = 13, 32
_PATIENCE = 500
"""A command is given up after this many draws in a row without a unique target."""
_PLACINGS = 50
NOTHING, ITS_SIZE, ITS_COLOR, ITS_SHAPE = range(4)

SCENE = np.dtype(
    [
        ("codes", "u1", 2 * _AREA),  # the cells, then the boxes
        ("places", "i2", MOST_PHRASES),  # of the target and the references
        ("agent", "i2"),
        ("definite", "u1"),  # a bit for each reference that just one thing fits
        ("changed_phrase", "u1"),  # in the attribute distractor
        ("changed_word", "u1"),
        ("drawn", "?"),
    ],
    align=True,
)
ORDER = np.dtype(
    [(name, "i8") for name in ("command", "scenes", "code", "down", "right", "definite")]
)
"""Scenes to draw from one random state. A code of 0 leaves all that follows it to chance."""


class _Draft(NamedTuple):
    """A scene under way. Arrays of one entry stand for numbers that change."""

    things: np.ndarray
    filled: np.ndarray
    codes: np.ndarray
    sizes: np.ndarray
    """`[shape, colour]`: the two sizes to which a size word has bound that kind, or zeros."""
    altered: np.ndarray
    """Room for a changed copy of the phrases."""
    members: np.ndarray
    """Room for the thing of each phrase."""
    spoiled: np.ndarray
    rng: np.ndarray


@kernel
def _covers(phrase: Any, shape: int, color: int) -> bool:
    kind = shape != A_BOX if phrase.shape == ANY else shape == phrase.shape
    return kind and (phrase.color == ANY or phrase.color == color)


@kernel
def _bind_sizes(draft: _Draft, phrase: Any) -> None:
    """Two sizes for the kinds that a phrase covers: those of an earlier phrase, where they meet."""
    pairs, low, high = draft.sizes, 0, 0
    for shape in range(len(pairs)):
        for color in range(_N_COLORS):
            if _covers(phrase, shape, color) and pairs[shape, color, 0]:
                low, high = pairs[shape, color, 0], pairs[shape, color, 1]
    if not low:
        first = below(draft.rng, 0, _N_SIZES)
        second = (first + 1 + below(draft.rng, 0, _N_SIZES - 1)) % _N_SIZES
        low, high = 1 + min(first, second), 1 + max(first, second)
    for shape in range(len(pairs)):
        for color in range(_N_COLORS):
            if _covers(phrase, shape, color) and not pairs[shape, color, 0]:
                pairs[shape, color, 0], pairs[shape, color, 1] = low, high


@kernel
def _size_for(draft: _Draft, thing: Any, sign: int) -> int:
    pair = draft.sizes[thing.shape, thing.color]
    if not pair[0]:
        return 1 + below(draft.rng, 0, _N_SIZES)
    return pair[int(sign > 0) if sign else below(draft.rng, 0, 2)]


@kernel
def _place_of(thing: Any) -> int:
    return thing.row * SIZE + thing.column + _AREA * (thing.shape == A_BOX)


@kernel
def _put(draft: _Draft, thing: Any, row: int, column: int) -> bool:
    reach = thing.size - 1 if thing.shape == A_BOX else 0
    thing.row, thing.column = row, column
    if not (inside(SIZE - reach, row, column) and draft.codes[_place_of(thing)] == 0):
        return False
    kind = thing.shape * _N_COLORS + thing.color
    draft.codes[_place_of(thing)] = kind * _N_SIZES + thing.size
    return True


@kernel
def _place(draft: _Draft, thing: Any, relation: int, parent: Any) -> None:
    """A reference in a row or a column takes the first free cell; a box any covering place."""
    rng = draft.rng
    for attempt in range(_PLACINGS):
        if relation == SAME_ROW:
            row, column = parent.row + 0, attempt
        elif relation == SAME_COLUMN:
            row, column = attempt, parent.column + 0
        elif relation == INSIDE:
            row = parent.row - below(rng, 0, thing.size)
            column = parent.column - below(rng, 0, thing.size)
        else:
            row, column = below(rng, 0, SIZE), below(rng, 0, SIZE)
        if _put(draft, thing, row, column):
            return
    draft.spoiled[0] = True


@kernel
def _new_thing(draft: _Draft, shape: int, color: int) -> Any:
    thing = draft.things[draft.filled[0]]
    draft.filled[0] += 1
    thing.shape = below(draft.rng, 0, _N_SHAPES) if shape == ANY else shape
    thing.color = below(draft.rng, 0, _N_COLORS) if color == ANY else color
    return thing


@kernel
def _add_group(draft: _Draft, phrases: Any, without: int, code: int) -> None:
    """A thing for each phrase but `without`. The first group's target has `code`, unless it is 0.

    The authors' copies leave the same colour and the same shape to chance.
    """
    things, members, is_first = draft.things, draft.members, draft.filled[0] == 0
    for p in range(phrase_count(phrases)):
        if p != without:
            phrase, members[p] = phrases[p], draft.filled[0]
            thing = _new_thing(draft, phrase.shape, phrase.color)
            if code and p == 0:
                thing.shape, thing.color = SHAPE_OF[code], COLOR_OF[code]
            if is_first and phrase.relation == SAME_COLOR:
                thing.color = things[members[phrase.parent]].color
            if is_first and phrase.relation == SAME_SHAPE:
                thing.shape = things[members[phrase.parent]].shape
            if phrase.sign:
                _bind_sizes(draft, phrase)
    for p in range(phrase_count(phrases)):
        if p != without:
            phrase, thing = phrases[p], things[members[p]]
            parent = things[members[max(phrase.parent, 0)]]
            same = phrase.relation == SAME_SIZE
            thing.size = parent.size if same else _size_for(draft, thing, phrase.sign)
            _place(draft, thing, phrase.relation, parent)


@kernel
def _copied(phrases: Any, room: Any) -> Any:
    for p in range(MOST_PHRASES):
        room[p] = phrases[p]
    return room


@kernel
def _add_attribute_distractor(draft: _Draft, phrases: Any, scene: Any) -> None:
    """A copy with one word changed, in a phrase that has neither "object" nor "box"."""
    rng, boxes, seen = draft.rng, 0, 0
    for thing in draft.things[: draft.filled[0]]:
        boxes += thing.shape == A_BOX
    for p in range(phrase_count(phrases) if boxes < 2 else 0):
        if 0 <= phrases[p].shape < A_BOX:
            seen += 1
            if below(rng, 0, seen) == 0:
                scene.changed_phrase = p
    if not seen:
        return
    altered = _copied(phrases, draft.altered)
    phrase = altered[scene.changed_phrase]
    while not scene.changed_word:
        word = 1 + below(rng, 0, 3)
        if word == ITS_SIZE and phrase.sign:
            phrase.sign, scene.changed_word = -phrase.sign, word
        elif word == ITS_COLOR and phrase.color != ANY:
            phrase.color = (phrase.color + 1 + below(rng, 0, _N_COLORS - 1)) % _N_COLORS
            scene.changed_word = word
        elif word == ITS_SHAPE:
            phrase.shape = (phrase.shape + 1 + below(rng, 0, _N_SHAPES - 1)) % _N_SHAPES
            scene.changed_word = word
    _add_group(draft, altered, -1, 0)


@kernel
def _add_size_contrasts(draft: _Draft, phrases: Any) -> None:
    for p in range(phrase_count(phrases)):
        phrase, own = phrases[p], draft.things[p]
        lacking = phrase.sign != 0
        for thing in draft.things[: draft.filled[0]]:
            alike = thing.shape == own.shape
            alike &= (phrase.color == ANY) | (phrase.color == thing.color)
            lacking &= not (alike and phrase.sign * (own.size - thing.size) > 0)
        if lacking:
            thing = _new_thing(draft, own.shape, phrase.color)
            thing.size = _size_for(draft, thing, -phrase.sign)
            _place(draft, thing, ANY, thing)


@kernel
def _add_isomorphism_distractor(draft: _Draft, phrases: Any) -> None:
    """A copy in which the two references have swapped their colours, or their sizes and shapes."""
    altered = _copied(phrases, draft.altered)
    a, b = altered[1], altered[2]
    if a.shape == A_BOX or b.shape == A_BOX:
        return
    same_otherwise = a.sign == b.sign and a.shape == b.shape
    if a.color != b.color and (same_otherwise or below(draft.rng, 0, 2)):
        a.color, b.color = b.color, a.color
    else:
        a.sign, b.sign, a.shape, b.shape = b.sign, a.sign, b.shape, a.shape
    _add_group(draft, altered, -1, 0)


@kernel
def _add_random_objects(draft: _Draft, named: int) -> None:
    while draft.filled[0] < _FILLED_TO:
        thing, taken = _new_thing(draft, ANY, ANY), False
        for own in draft.things[:named]:
            taken |= own.shape == thing.shape and (named == 1 or own.color == thing.color)
        if taken:
            draft.filled[0] -= 1
        else:
            thing.size = _size_for(draft, thing, 0)
            _place(draft, thing, ANY, thing)


@kernel
def _start(draft: _Draft, phrases: Any, order: Any) -> int:
    """The named objects. Returns the agent's place if the order fixes it, and else -1."""
    while True:
        draft.filled[0], draft.spoiled[0] = 0, False
        draft.codes[:] = 0
        draft.sizes[:] = 0
        _add_group(draft, phrases, -1, order.code)
        target = draft.things[0]
        row, column = target.row - order.down, target.column - order.right
        if not order.code:
            return -1
        if target.size == SIZE_OF[order.code] and inside(SIZE, row, column):
            return row * SIZE + column


@kernel
def _try(draft: _Draft, phrases: Any, order: Any, scene: Any) -> bool:
    agent, named = _start(draft, phrases, order), phrase_count(phrases)
    nested = named == 3 and phrases[2].parent > 0
    for without in range(2 if nested else 1, named):
        _add_group(draft, phrases, without, 0)
    scene.changed_phrase = scene.changed_word = NOTHING
    if named < MOST_PHRASES:
        _add_attribute_distractor(draft, phrases, scene)
    _add_size_contrasts(draft, phrases)
    if named == 3:
        _add_isomorphism_distractor(draft, phrases)
    _add_random_objects(draft, named)
    if draft.spoiled[0] or (agent >= 0 and draft.codes[agent]):
        return False
    things = draft.things[: draft.filled[0]]
    mark_fits(phrases, things)
    for head in range(len(things)):
        if assign(phrases, things, head, draft.members) != (head == 0):
            return False
    scene.definite = 0
    for p in range(named):
        fitting = 0
        for thing in things:
            fitting += (thing.fits >> p) & 1
        if not (things[p].fits >> p) & 1:
            return False
        scene.definite |= (fitting == 1 and p > 0) << p
    if order.code and scene.definite != order.definite:
        return False
    for p in range(MOST_PHRASES):
        scene.places[p] = _place_of(things[p]) if p < named else -1
    while agent < 0 or draft.codes[agent]:
        agent = below(draft.rng, 0, _AREA)
    scene.agent = agent
    for place in range(len(draft.codes)):
        scene.codes[place] = draft.codes[place]
    return True


@compiled
def draw(orders: np.ndarray, commands: np.ndarray, states: np.ndarray) -> np.ndarray:
    """The `SCENE` records of each order in turn. Those after a command was given up stay blank."""
    scenes, first = np.zeros(orders["scenes"].sum(), SCENE), 0
    draft = _Draft(
        np.zeros(_MOST_THINGS, THING),
        np.zeros(1, np.int64),
        np.zeros(2 * _AREA, np.uint8),
        np.zeros((_N_SHAPES + 1, _N_COLORS, 2), np.int64),
        np.zeros(MOST_PHRASES, PHRASE),
        np.zeros(MOST_PHRASES + 1, np.int64),
        np.zeros(1, np.bool_),
        np.zeros(1, np.uint64),
    )
    for i in range(len(orders)):
        order, draft.rng[0] = orders[i], states[i]
        for scene in scenes[first : first + order.scenes]:
            for _ in range(_PATIENCE):
                if _try(draft, commands[order.command], order, scene):
                    scene.drawn = True
                    break
            if not scene.drawn:
                break
        first, states[i] = first + order.scenes, draft.rng[0]
    return scenes
