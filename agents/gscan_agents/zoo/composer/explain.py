"""Prints each word's large weights, for `gscan explain`.

The names of the attributes are used only here. The network never sees them.
"""

from collections.abc import Iterator, Sequence

from torch import Tensor

from gscan_agents.zoo.composer.features import GridReader
from gscan_agents.zoo.composer.manner import (
    MOMENTS,
    STOP,
    Manner,
    by_run_position,
    split_word_weights,
)
from gscan_agents.zoo.composer.pointer import HOP, KEEP, MAX_OFFSET, Pointer
from gscan_agents.zoo.composer.route import Route
from gscan_agents.zoo.composer.symbols import DIRECTED_ACTIONS, GESTURE_ACTIONS
from gscan_agents.zoo.composer.way import QUADRANTS, Way
from gscan_env import Action, Task
from gscan_env.toolkit import HEADINGS

_SMALLEST_SHOWN = 2.0
"""Weights of a smaller magnitude are left out."""
_OPEN_GATE = 0.5


def explain(task: Task, pointer: Pointer, way: Way, route: Route, manner: Manner) -> str:
    """Return a few lines on each word, and then a list of the words that do nothing."""
    words = task.vocabulary.words
    attributes = list(GridReader(task.world).attribute_names)
    width = max(len(text) for text in words) + 2

    lines = []
    idle_words = []
    for word, text in enumerate(words):
        # Where a dataset shows "while spinning" as two tokens, the joined token is never used.
        if " " in text and set(text.split()) <= set(words):
            continue
        effects = [
            *_in_pointer(pointer, word, attributes),
            *_in_way(way, word),
            *_in_route(route, word),
            *_in_manner(manner, word),
        ]
        if effects:
            lines.append(text.ljust(width) + effects[0])
            lines.extend(" " * width + effect for effect in effects[1:])
        elif not text.startswith("<"):  # special tokens such as <pad> are no words
            idle_words.append(text)
    return "\n".join([*lines, "", f"These words do nothing: {', '.join(idle_words) or 'none'}"])


def _large_weights(title: str, names: Sequence[str], weights: Tensor) -> Iterator[str]:
    """Yield one line on the large weights, if there are any. `names` has a name for each weight."""
    shown = []
    for name, weight in zip(names, weights.flatten().tolist(), strict=True):
        if abs(weight) >= _SMALLEST_SHOWN:
            shown.append(f"{name} {weight:+.0f}")
    if shown:
        yield f"{title} {', '.join(shown)}"


def _in_pointer(pointer: Pointer, word: int, attributes: list[str]) -> Iterator[str]:
    layers = ["the first layer", "the second layer"][: len(pointer.layers)]
    yield from _large_weights("points at", attributes + layers, pointer.queries[word])

    gates = pointer.gate_values()[word]
    if gates[HOP] > _OPEN_GATE:
        yield "hops to what stands in the relation"
    if gates[KEEP] > _OPEN_GATE:
        yield "keeps the belief for the end, and starts afresh"

    offsets: list[str] = []
    for axis in ("rows down", "columns right"):
        for offset in range(-MAX_OFFSET, MAX_OFFSET + 1):
            offsets.extend(f"{offset} {axis} of a {attribute}:" for attribute in attributes)
            offsets.append(f"{offset} {axis}:")
    relation = pointer.relation_weights[word]  # [offset or shared, attribute or constant]
    yield from _large_weights("relates by", offsets, relation[:-1])
    yield from _large_weights("relates by sharing", attributes, relation[-1, :-1])


def _in_way(way: Way, word: int) -> Iterator[str]:
    weights = way.word_weights[word]  # [constant or zigzag, action]
    yield from _large_weights("proposes", [action.text for action in DIRECTED_ACTIONS], weights[0])
    quadrants = ["any quarter", *(f"the {quadrant}" for quadrant in QUADRANTS)]
    for_zigzags = weights[1:, DIRECTED_ACTIONS.index(Action.WALK)]
    yield from _large_weights("changes direction at each step toward", quadrants, for_zigzags)


def _in_route(route: Route, word: int) -> Iterator[str]:
    sides = [f"{side} of {heading}" for heading in HEADINGS for side in ("right", "left")]
    for_side_steps = route.word_weights[word, :, 1:]  # the first column is for going straight
    yield from _large_weights("goes round by the", sides, for_side_steps)


def _in_manner(manner: Manner, word: int) -> Iterator[str]:
    for_moments, for_run = split_word_weights(manner.word_weights[word])
    if for_moments.max() >= _SMALLEST_SHOWN and for_run.max() >= _SMALLEST_SHOWN:
        run = _most_probable_run(by_run_position(for_run))
        yield "inserts " + ", ".join(Action(GESTURE_ACTIONS[gesture]).text for gesture in run)
    yield from _large_weights("begins to insert", MOMENTS, for_moments)


def _most_probable_run(logits: Tensor) -> list[int]:
    """Decode the gestures of a run greedily from its `[gestures so far, choice]` logits."""
    run = [int(logits[0, :STOP].argmax())]  # a run cannot stop before its first gesture
    for choice in logits[1:].argmax(1).tolist():
        if choice == STOP:
            break
        run.append(choice)
    return run
