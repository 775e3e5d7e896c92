"""One scene for a command, by the authors' recipe: the objects that it names, then distractors."""

from typing import Any, NamedTuple

import numpy as np

from gscan_env.core.rules import inside
from gscan_env.core.world import COLOR_OF, COLORS, SHAPE_OF, SHAPES, SIZE_OF, SIZES
from gscan_env.datasets.reascan.meaning import (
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
from gscan_env.utils.jit import compiled, kernel
from gscan_env.utils.rng import below

SIZE, _AREA = 6, 36
_N_SHAPES, _N_COLORS, _N_SIZES = len(SHAPES), len(COLORS), len(SIZES)
_FILLED_TO, _MOST_THINGS = 13, 32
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
    [
        ("command", "i8"),
        ("scenes", "i8"),
        ("patience", "i8"),  # it is given up after this many draws in a row without a unique target
        ("copies", "?"),  # whether relation distractors have the sizes of what they copy
        *((name, "i8") for name in ("code", "down", "right", "definite")),
    ],
    align=True,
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
    rng: np.ndarray


@kernel
def _bind_sizes(draft: _Draft, phrases: Any) -> None:
    """Each size word draws two sizes for its thing's shape, or else for its colour and shape."""
    for by_shape in (False, True):
        for p in range(phrase_count(phrases)):
            if phrases[p].sign and (phrases[p].color == ANY) == by_shape:
                low = 1 + below(draft.rng, 0, _N_SIZES - 1)
                high = low + 1 + below(draft.rng, 0, _N_SIZES - low)
                thing = draft.things[p]
                for color in range(_N_COLORS):
                    if by_shape or color == thing.color:
                        pair = draft.sizes[thing.shape, color]
                        pair[0], pair[1] = low, high


@kernel
def _bound_size(draft: _Draft, thing: Any, small: bool) -> int:
    """Of a kind that is bound to two sizes, whatever is not called small has the larger."""
    return draft.sizes[thing.shape, thing.color, 1 - small] or thing.size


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
def _place(draft: _Draft, thing: Any, relation: int, parent: Any) -> bool:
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
            draft.filled[0] += 1
            return True
    return False


@kernel
def _describe(draft: _Draft, thing: Any, shape: int, color: int, sign: int) -> None:
    thing.shape = below(draft.rng, 0, _N_SHAPES) if shape == ANY else shape
    thing.color = below(draft.rng, 0, _N_COLORS) if color == ANY else color
    thing.size = 1 + (sign > 0) + below(draft.rng, 0, _N_SIZES - abs(sign))


@kernel
def _settle(draft: _Draft, phrases: Any, without: int) -> bool:
    """Give sizes and places to the things in `members`. A thing with no room ends the group."""
    things, members, count = draft.things, draft.members, phrase_count(phrases)
    for p in range(count):
        if p != without:
            things[members[p]].size = _bound_size(draft, things[members[p]], phrases[p].sign < 0)
    for p in range(count):
        if p != without and phrases[p].relation == SAME_SIZE:
            things[members[phrases[p].parent]].size = things[members[p]].size
    for p in range(count):
        parent = things[members[max(phrases[p].parent, 0)]]
        if p != without and not _place(draft, things[members[p]], phrases[p].relation, parent):
            return False
    return True


@kernel
def _add_copy(draft: _Draft, phrases: Any, without: int, same_sizes: bool) -> bool:
    """A new thing for each phrase but `without`. Same colour and shape are left to chance."""
    for p in range(phrase_count(phrases)):
        if p != without:
            draft.members[p] = draft.filled[0] + p - (0 <= without < p)
            thing = draft.things[draft.members[p]]
            _describe(draft, thing, phrases[p].shape, phrases[p].color, phrases[p].sign)
            if same_sizes:
                thing.size = draft.things[p].size
    return _settle(draft, phrases, without)


@kernel
def _copied(phrases: Any, room: Any) -> Any:
    for p in range(MOST_PHRASES):
        room[p] = phrases[p]
    return room


@kernel
def _add_attribute_distractor(draft: _Draft, phrases: Any, scene: Any) -> bool:
    """A copy with one word changed, in a phrase that has neither "object" nor "box"."""
    rng, seen = draft.rng, 0
    for p in range(phrase_count(phrases)):
        if 0 <= phrases[p].shape < A_BOX:
            seen += 1
            if below(rng, 0, seen) == 0:
                scene.changed_phrase = p
    if not seen:
        return False
    altered = _copied(phrases, draft.altered)
    phrase, own = altered[scene.changed_phrase], draft.things[scene.changed_phrase]
    while not scene.changed_word:
        word = 1 + below(rng, 0, 3)
        if word == ITS_SIZE and phrase.sign:
            phrase.sign, scene.changed_word = -phrase.sign, word
        elif word == ITS_COLOR and phrase.color != ANY:
            phrase.color = (own.color + 1 + below(rng, 0, _N_COLORS - 1)) % _N_COLORS
            phrase.sign, scene.changed_word = 0, word
        elif word == ITS_SHAPE:
            phrase.shape = (own.shape + 1 + below(rng, 0, _N_SHAPES - 1)) % _N_SHAPES
            phrase.color, phrase.sign, scene.changed_word = own.color, 0, word
    return _add_copy(draft, altered, -1, scene.changed_word == ITS_SIZE)


@kernel
def _add_size_contrasts(draft: _Draft, phrases: Any, scene: Any, earlier: int) -> None:
    """A thing of the other size for each size word, unless one of the `earlier` things is that."""
    for p in range(phrase_count(phrases)):
        phrase = phrases[p]
        size = _bound_size(draft, draft.things[p], phrase.sign > 0)
        lacking = phrase.sign != 0 and (scene.changed_word, scene.changed_phrase) != (ITS_SIZE, p)
        for thing in draft.things[:earlier]:
            alike = (phrase.color == ANY) | (phrase.color == thing.color)
            lacking &= not (alike and thing.shape == phrase.shape and thing.size == size)
        if lacking:
            thing = draft.things[draft.filled[0]]
            _describe(draft, thing, phrase.shape, phrase.color, 0)
            thing.size = size
            thing.size = _bound_size(draft, thing, phrase.sign > 0)
            _place(draft, thing, ANY, thing)


@kernel
def _add_isomorphism_distractor(draft: _Draft, phrases: Any) -> None:
    """A copy in which the two references have swapped their colours, or their sizes and shapes."""
    altered = _copied(phrases, draft.altered)
    a, b = altered[1], altered[2]
    if a.shape == A_BOX or b.shape == A_BOX:
        return
    if max(a.color, b.color) != ANY and below(draft.rng, 0, 2):
        a.color, b.color = b.color, a.color
    else:
        a.sign, b.sign, a.shape, b.shape = b.sign, a.sign, b.shape, a.shape
    _add_copy(draft, altered, -1, False)


@kernel
def _add_random_objects(draft: _Draft, phrases: Any) -> None:
    """None has the colour and shape of a named thing, or the colour of a named "object"."""
    named = phrase_count(phrases)
    while draft.filled[0] < _FILLED_TO:
        thing, taken = draft.things[draft.filled[0]], False
        _describe(draft, thing, ANY, ANY, 0)
        for p in range(named):
            own, phrase = draft.things[p], phrases[p]
            taken |= own.shape == thing.shape and (named == 1 or own.color == thing.color)
            taken |= phrase.shape == ANY and phrase.color == thing.color
        if not taken:
            thing.size = _bound_size(draft, thing, below(draft.rng, 0, 2) == 0)
            _place(draft, thing, ANY, thing)


@kernel
def _start(draft: _Draft, phrases: Any, order: Any) -> int:
    """The named things. Returns the agent's place if the order fixes it, and else -1."""
    things, target = draft.things, draft.things[0]
    while True:
        for p in range(phrase_count(phrases)):
            draft.members[p], phrase = p, phrases[p]
            _describe(draft, things[p], phrase.shape, phrase.color, phrase.sign)
            if phrase.relation == SAME_COLOR:
                things[phrase.parent].color = things[p].color
            if phrase.relation == SAME_SHAPE:
                things[phrase.parent].shape = things[p].shape
        kind = SHAPE_OF[order.code], COLOR_OF[order.code]
        if order.code and (target.shape, target.color) != kind:
            continue
        draft.filled[0] = 0
        draft.codes[:] = 0
        draft.sizes[:] = 0
        _bind_sizes(draft, phrases)
        _settle(draft, phrases, -1)
        row, column = target.row - order.down, target.column - order.right
        if not order.code:
            return -1
        if target.size == SIZE_OF[order.code] and inside(SIZE, row, column):
            return row * SIZE + column


@kernel
def _try(draft: _Draft, phrases: Any, order: Any, scene: Any) -> bool:
    agent, named = _start(draft, phrases, order), phrase_count(phrases)
    nested = phrases[2].parent > 0
    for without in range(named - 1 if nested else 1, named):
        _add_copy(draft, phrases, without, order.copies)
    scene.changed_phrase = scene.changed_word = NOTHING
    earlier, boxes = draft.filled[0], 0
    for thing in draft.things[:earlier]:
        boxes += thing.shape == A_BOX
    # Where the authors' attribute distractor finds no phrase or no room, no contrasts follow it.
    if named == MOST_PHRASES or boxes > 1 or _add_attribute_distractor(draft, phrases, scene):
        _add_size_contrasts(draft, phrases, scene, earlier)
    if named == 3:
        _add_isomorphism_distractor(draft, phrases)
    _add_random_objects(draft, phrases)
    if agent >= 0 and draft.codes[agent]:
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
        np.zeros(1, np.uint64),
    )
    for i in range(len(orders)):
        order, draft.rng[0] = orders[i], states[i]
        for scene in scenes[first : first + order.scenes]:
            for _ in range(order.patience):
                if _try(draft, commands[order.command], order, scene):
                    scene.drawn = True
                    break
            if not scene.drawn:
                break
        first, states[i] = first + order.scenes, draft.rng[0]
    return scenes
