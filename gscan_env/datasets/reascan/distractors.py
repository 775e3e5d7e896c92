"""The kinds of distractors in a ReaSCAN scene, by the names that Wu et al. (2021) give them."""

from typing import Any

import numpy as np

from gscan_env.datasets.gscan.distractors import COLOR_COUNT, SHAPE_COUNT
from gscan_env.datasets.reascan.meaning import (
    ANY,
    BIG,
    BOX_SHAPE,
    MOST_PHRASES,
    NO_RELATION,
    NO_SIZE_WORD,
    count_phrases,
    has_color,
)
from gscan_env.datasets.reascan.placement import (
    NO_PHRASE,
    Workspace,
    add_group,
    draw_attributes,
    place_thing,
    size_from_pair,
)
from gscan_env.utils.jit import kernel
from gscan_env.utils.rng import below

# The word of a phrase that the attribute distractor changes.
NOTHING_CHANGED, SIZE_CHANGED, COLOR_CHANGED, SHAPE_CHANGED = range(4)
_WORDS_IN_A_PHRASE = 3

_FEWEST_THINGS = 13
"""Random objects fill a scene up to this many things."""


@kernel
def add_relation_distractors(work: Workspace, phrases: np.ndarray, copy_sizes: bool) -> None:
    """For each clause, add a group that lacks it, so that the clause is needed.

    In a nested command, only the last clause can be left out, because it depends on the first.
    """
    phrase_count = count_phrases(phrases)
    is_nested = phrases[2]["parent"] > 0
    first = phrase_count - 1 if is_nested else 1
    for left_out in range(first, phrase_count):
        add_group(work, phrases, left_out, copy_sizes)


@kernel
def _copy_into(copy: np.ndarray, phrases: np.ndarray) -> np.ndarray:
    # Numba takes far longer to compile `copy[:] = phrases` than this loop.
    for p in range(MOST_PHRASES):
        copy[p] = phrases[p]
    return copy


@kernel
def add_attribute_distractor(work: Workspace, phrases: np.ndarray, scene: Any) -> bool:
    """Add a group for the command with one word changed, and note that word in the `SCENE` record.

    Returns False if every phrase says "object" or "box", or if the group finds no place.
    """
    rng = work.rng
    candidates = 0
    for p in range(count_phrases(phrases)):
        if phrases[p]["shape"] != ANY and phrases[p]["shape"] != BOX_SHAPE:
            # Reservoir sampling: taking the nth candidate with probability 1/n is a uniform draw.
            candidates += 1
            if below(rng, 0, candidates) == 0:
                scene["changed_phrase"] = p
    if candidates == 0:
        return False

    changed = _copy_into(work.changed_phrases, phrases)
    phrase = changed[scene["changed_phrase"]]
    original = work.things[scene["changed_phrase"]]
    while True:  # Draw until the word is one that the phrase has.
        word = SIZE_CHANGED + below(rng, 0, _WORDS_IN_A_PHRASE)
        if word == SIZE_CHANGED and phrase["size_word"] != NO_SIZE_WORD:
            phrase["size_word"] = -phrase["size_word"]  # SMALL and BIG are opposite numbers.
            break
        if word == COLOR_CHANGED and phrase["color"] != ANY:
            phrase["color"] = (original["color"] + 1 + below(rng, 0, COLOR_COUNT - 1)) % COLOR_COUNT
            phrase["size_word"] = NO_SIZE_WORD
            break
        if word == SHAPE_CHANGED:
            phrase["shape"] = (original["shape"] + 1 + below(rng, 0, SHAPE_COUNT - 1)) % SHAPE_COUNT
            phrase["color"] = original["color"]
            phrase["size_word"] = NO_SIZE_WORD
            break

    scene["changed_word"] = word
    return add_group(work, changed, NO_PHRASE, word == SIZE_CHANGED)


@kernel
def _has_thing_like(things: np.ndarray, phrase: Any, size: int) -> bool:
    for thing in things:
        if thing["shape"] == phrase["shape"] and thing["size"] == size and has_color(phrase, thing):
            return True
    return False


@kernel
def add_size_contrasts(work: Workspace, phrases: np.ndarray, scene: Any, earlier: int) -> None:
    """For each size word, add a thing of the opposite size, so that the word is true.

    None is added if the attribute distractor is one, or one of the first `earlier` things.
    """
    for p in range(count_phrases(phrases)):
        phrase = phrases[p]
        if phrase["size_word"] == NO_SIZE_WORD:
            continue
        if scene["changed_word"] == SIZE_CHANGED and scene["changed_phrase"] == p:
            continue
        needs_smaller = phrase["size_word"] == BIG
        size = size_from_pair(work, work.things[p], needs_smaller)
        if _has_thing_like(work.things[:earlier], phrase, size):
            continue

        thing = work.things[work.placed[0]]
        draw_attributes(work, thing, phrase["shape"], phrase["color"], NO_SIZE_WORD)
        # The new thing may be of a kind that has a pair of sizes of its own, which then wins.
        thing["size"] = size
        thing["size"] = size_from_pair(work, thing, needs_smaller)
        place_thing(work, thing, NO_RELATION, thing)


@kernel
def add_isomorphism_distractor(work: Workspace, phrases: np.ndarray) -> None:
    """Add a group for a command with the same words in another order, so that the order matters.

    The two references swap their colours, or else their size words and their nouns.
    """
    changed = _copy_into(work.changed_phrases, phrases)
    first, second = changed[1], changed[2]
    if first["shape"] == BOX_SHAPE or second["shape"] == BOX_SHAPE:
        return

    has_color_word = first["color"] != ANY or second["color"] != ANY
    if has_color_word and below(work.rng, 0, 2) == 1:
        first["color"], second["color"] = second["color"], first["color"]
    else:
        first["size_word"], second["size_word"] = second["size_word"], first["size_word"]
        first["shape"], second["shape"] = second["shape"], first["shape"]
    add_group(work, changed, NO_PHRASE, False)


@kernel
def _resembles_named_thing(work: Workspace, phrases: np.ndarray, thing: Any) -> bool:
    phrase_count = count_phrases(phrases)
    if phrase_count == 1 and work.things[0]["shape"] == thing["shape"]:
        return True
    for p in range(phrase_count):
        named = work.things[p]
        if named["shape"] == thing["shape"] and named["color"] == thing["color"]:
            return True
        if phrases[p]["shape"] == ANY and phrases[p]["color"] == thing["color"]:
            return True
    return False


@kernel
def add_random_distractors(work: Workspace, phrases: np.ndarray) -> None:
    """Fill the scene up with objects that are unlike the target and its references.

    None has the shape and the colour of one of those, or the colour of a phrase such as "red
    object". If the command has no clause, none has the target's shape.
    """
    while work.placed[0] < _FEWEST_THINGS:
        thing = work.things[work.placed[0]]
        draw_attributes(work, thing, ANY, ANY, NO_SIZE_WORD)
        if not _resembles_named_thing(work, phrases, thing):
            thing["size"] = size_from_pair(work, thing, below(work.rng, 0, 2) == 0)
            place_thing(work, thing, NO_RELATION, thing)
