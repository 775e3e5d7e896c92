"""Conditions on examples, as plain data. Filters, breakdowns and hold-outs all use them.

`{"verb": "pull", "target_color": ["red", "green"]}` is met by the examples that pull a red or a
green object. All of a condition's keys must hold. A key takes one value, or a list of which one
must hold. The keys `any` and `all` take lists of conditions.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Protocol

import numpy as np

from gscan_env.core.world import BOX, SIZE_OF, SIZES, World
from gscan_env.data.routes import blocked_by_walls
from gscan_env.language.command_list import NONE, CommandList
from gscan_env.language.commands import PATTERNS
from gscan_env.language.vocabulary import SIZE_WORDS
from gscan_env.utils.errors import GscanError, brief, unknown, whole_number, within

Condition = dict[str, Any]

SHOTS = "shots"
"""In a hold-out, this key gives the number of its examples that stay in train."""

_COMMAND_PARTS = ("verb", "adverb", "phrase", "color", "size", "shape", "relation", "pattern")
_TARGET_PARTS = ("target_shape", "target_color", "target_size")
_DIRECTIONS = np.array([["nw", "n", "ne"], ["w", "here", "e"], ["sw", "s", "se"]])
_NUMBERS = ("distance", "length")
_BOUNDS = ("min_distance", "max_distance", "min_length", "max_length")
_COMBINATIONS = ("any", "all")

ATTRIBUTES = (*_COMMAND_PARTS, *_TARGET_PARTS, "direction", *_NUMBERS, "blocked")
"""The keys of which each example has exactly one value."""
KEYS = (*ATTRIBUTES, *_BOUNDS, "mentions", "involves", *_COMBINATIONS)
KEYS_NEEDING_SCENES = ("length", "min_length", "max_length", "involves", "blocked")
"""The keys that depend on more than the command, the target and the agent's place."""


class Described(Protocol):
    """What most conditions need of examples. `Examples` explains each array.

    A generator has these before it has drawn the distractors. The `KEYS_NEEDING_SCENES` also need
    `lengths`, `reference_codes` and `scenes`.
    """

    @property
    def commands(self) -> CommandList:
        """The distinct commands."""

    @property
    def command_ids(self) -> np.ndarray:
        """`[example]`, each example's position in `commands`."""

    @property
    def target_codes(self) -> np.ndarray:
        """`[example]`, the code of each target."""

    @property
    def offsets(self) -> np.ndarray:
        """`[example, 2]`, the rows and columns from the agent to the target."""


# Attributes.


def attribute(examples: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the values of one of the `ATTRIBUTES`, and each example's position among them."""
    if name in _COMMAND_PARTS:
        values, of_command = examples.commands.part(name)
        return values, of_command[examples.command_ids]
    if name in _TARGET_PARTS:
        values, of_code = _target_part(examples.commands.world, name)
        return np.array(values), of_code[examples.target_codes]
    if name == "blocked":
        is_blocked = blocked_by_walls(examples.scenes, examples.language.vertical_first)
        return np.array([False, True]), is_blocked.astype(np.int64)
    if name == "direction":
        # The signs -1, 0 and 1 become a row and a column of `_DIRECTIONS`.
        rows, columns = np.sign(examples.offsets).T + 1
        return _DIRECTIONS.reshape(-1), rows * len(_DIRECTIONS) + columns

    if name == "length":
        numbers = examples.lengths
    elif name == "distance":
        numbers = np.abs(examples.offsets).sum(axis=1)
    else:
        raise GscanError(unknown("attribute", name, ATTRIBUTES))
    return np.arange(numbers.max(initial=0) + 1), numbers


def _target_part(world: World, name: str) -> tuple[tuple[Any, ...], np.ndarray]:
    """Return the values of an object's attribute, and each code's position among them."""
    if name == "target_shape":
        return world.shapes, world.shape_of
    if name == "target_color":
        return world.colors, world.color_of
    return SIZES, SIZE_OF - 1


def extra_attributes(examples: Described) -> tuple[str, ...]:
    """Return the attributes that tell examples apart only where there are clauses or walls."""
    if examples.commands.grammar.relations:
        return "relation", "pattern"
    return ("blocked",) if examples.commands.world.has_walls else ()


# The values that a condition asks for.


def _as_list(wanted: Any) -> list[Any]:
    if isinstance(wanted, Iterable) and not isinstance(wanted, str | Mapping):
        return list(wanted)
    return [wanted]


def _known_words(commands: CommandList, key: str) -> Iterable[str]:
    """Return what a key may ask for, even if no example has it."""
    words = {
        "verb": commands.world.verbs_by_name,
        "adverb": (*commands.language.adverbs, NONE),
        "color": (*commands.world.colors, NONE),
        "size": (*SIZE_WORDS, NONE),
        "shape": commands.grammar.nouns,
        "relation": (*commands.grammar.relations, NONE),
        "pattern": PATTERNS,
    }
    return words.get(key, ())


def _unordered(text: str) -> tuple[str, ...]:
    return tuple(sorted(text.lower().split()))


def _as_spelled_here(
    commands: CommandList, key: str, choices: list[Any], present: list[str]
) -> list[str]:
    """Return the choices as this data spells them: "small red circle" finds "red small circle"."""
    known = list(dict.fromkeys([*present, *_known_words(commands, key)]))
    spellings = {_unordered(text): text for text in known}
    for alias, text in commands.grammar.aliases.items():
        if text in known:
            spellings[_unordered(alias)] = text

    spelled = []
    for choice in choices:
        if choice in (None, ""):
            choice = NONE
        if not isinstance(choice, str) or _unordered(choice) not in spellings:
            raise GscanError(unknown(key, choice, known))
        spelled.append(choice if choice in known else spellings[_unordered(choice)])
    return spelled


def _word_sets(key: str, choices: list[Any], known: tuple[str, ...]) -> list[set[str]]:
    """Return each description, such as "yellow square", as a set of known words."""
    word_sets = []
    for choice in choices:
        words = choice.split() if isinstance(choice, str) and choice.strip() else [choice]
        for word in words:
            if word not in known:
                raise GscanError(unknown(f"word in {key}", word, known))
        word_sets.append(set(words))
    return word_sets


# Matching. Each of these functions returns `[example]` flags.


def _mentions(examples: Described, choices: list[Any]) -> np.ndarray:
    """Test whether any phrase of the command has all the words of a description."""
    commands = examples.commands
    wanted = _word_sets(
        "mentions", choices, (*commands.world.colors, *SIZE_WORDS, *commands.grammar.nouns)
    )
    phrases = {phrase for command in commands.outlines for phrase in command.phrases}
    fitting = {phrase for phrase in phrases if any(words <= set(phrase) for words in wanted)}
    by_command = [not fitting.isdisjoint(command.phrases) for command in commands.outlines]
    return np.array(by_command, bool)[examples.command_ids]


def _involves(examples: Any, choices: list[Any]) -> np.ndarray:
    """Test whether the target, or an object that a clause refers to, fits a description."""
    world = examples.commands.world
    wanted = _word_sets("involves", choices, (*world.colors, *world.shapes, BOX))
    by_type = [any(words <= set(thing) for words in wanted) for thing in world.thing_types]
    by_code = np.array([False, *by_type])  # Code 0 is no object.
    return by_code[examples.target_codes] | by_code[examples.reference_codes].any(axis=1)


def _has_relation(examples: Described, choices: list[Any]) -> np.ndarray:
    """Test whether any clause of the command has one of the relations."""
    values, which = attribute(examples, "relation")
    wanted = set(_as_spelled_here(examples.commands, "relation", choices, []))
    # The attribute joins the relations of several clauses, as in "same color & same row".
    by_value = [not wanted.isdisjoint(text.split(" & ")) for text in values.tolist()]
    return np.array(by_value)[which]


def _has_value(examples: Described, key: str, choices: list[Any]) -> np.ndarray:
    values, which = attribute(examples, key)
    if key in _NUMBERS:
        choices = [whole_number(key, choice, 0) for choice in choices]
    elif key == "blocked":
        for choice in choices:
            if not isinstance(choice, bool | np.bool_):
                raise GscanError(f"blocked is true or false, not {brief(choice)}")
    elif key == "target_size":
        choices = [whole_number(key, choice, min(SIZES), max(SIZES)) for choice in choices]
    else:
        choices = _as_spelled_here(examples.commands, key, choices, values.tolist())
    return np.isin(values, choices)[which]


def _matches_key(examples: Described, key: str, wanted: Any) -> np.ndarray:
    if key in _BOUNDS:
        side, name = key.split("_")
        _, numbers = attribute(examples, name)
        bound = whole_number(key, wanted, 0)
        return numbers >= bound if side == "min" else numbers <= bound

    choices = _as_list(wanted)
    if key in _COMBINATIONS:
        if not choices:
            raise GscanError(f"{key} takes a list of conditions, and this one is empty")
        met = np.array([matches(examples, condition) for condition in choices])
        return np.asarray(met.any(axis=0) if key == "any" else met.all(axis=0))
    if key == "mentions":
        return _mentions(examples, choices)
    if key == "involves":
        return _involves(examples, choices)
    if key == "relation":
        return _has_relation(examples, choices)
    return _has_value(examples, key, choices)


def matches(examples: Described, condition: Mapping[str, Any]) -> np.ndarray:
    """Return `[example]` flags for the examples that meet a condition. Its shots play no part."""
    check_keys(condition, (SHOTS,))
    met = np.ones(len(examples.command_ids), bool)
    for key, wanted in condition.items():
        if key != SHOTS:
            met &= _matches_key(examples, key, wanted)
    return met


def match_each(examples: Described, held_out: Mapping[str, Condition]) -> np.ndarray:
    """Return `[hold-out, example]` flags for the examples that meet each of several hold-outs."""
    met = np.zeros((len(held_out), len(examples.command_ids)), bool)
    for row, (name, condition) in enumerate(held_out.items()):
        with within(f"the hold-out {name!r}"):
            met[row] = matches(examples, condition)
    return met


def meets_any(examples: Described, held_out: Mapping[str, Condition]) -> np.ndarray:
    """Return `[example]` flags for the examples that meet at least one of several hold-outs."""
    return np.asarray(match_each(examples, held_out).any(axis=0))


# Conditions by themselves, without examples.


def check_keys(condition: Any, also: tuple[str, ...] = ()) -> None:
    """Refuse a key that is neither in `KEYS` nor in `also`. Values are checked against data."""
    if not isinstance(condition, Mapping):
        raise GscanError(
            f"a condition is a table such as {{'verb': 'walk'}}, not {brief(condition)}"
        )
    for key, wanted in condition.items():
        if key not in (*KEYS, *also):
            raise GscanError(unknown("filter", key, (*KEYS, *also)))
        if key in _COMBINATIONS:
            for part in _as_list(wanted):
                check_keys(part)


def without_shots(condition: Mapping[str, Any]) -> Condition:
    """Return a copy of a condition without its shots, and with its keys sorted."""
    return {key: wanted for key, wanted in sorted(condition.items()) if key != SHOTS}


def values_of(condition: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield every key with each of its values, also from within `any` and `all`."""
    for key, wanted in condition.items():
        for choice in _as_list(wanted):
            if key in _COMBINATIONS:
                yield from values_of(choice)
            else:
                yield key, choice


def canonical_text(condition: Mapping[str, Any]) -> str:
    """Return a text for comparing conditions. It ignores order, letter case and shots."""
    parts = []
    for key, wanted in without_shots(condition).items():
        if key in _COMBINATIONS:
            texts = [canonical_text(part) for part in _as_list(wanted)]
        else:
            texts = [str(value).lower() for value in _as_list(wanted)]
        parts.append(f"{key}={' or '.join(sorted(texts))}")
    return ", ".join(parts)


_SENTENCES = {
    "verb": "the verb is {}",
    "adverb": "the adverb is {}",
    "phrase": 'the target is called "{}"',
    "color": "the colour word is {}",
    "size": "the size word is {}",
    "shape": "the noun is {}",
    "relation": 'a clause says "{}"',
    "pattern": "the command has the pattern {}",
    "target_shape": "the target is a {}",
    "target_color": "the target is {}",
    "target_size": "the target has size {}",
    "direction": "the target lies to the {}",
    "distance": "the target is {} steps away",
    "min_distance": "the target is at least {} steps away",
    "max_distance": "the target is at most {} steps away",
    "length": "the answer has {} actions",
    "min_length": "the answer has at least {} actions",
    "max_length": "the answer has at most {} actions",
    "mentions": 'a phrase says "{}"',
    "involves": "the target or a reference is a {}",
}
_DIRECTION_NAMES = {
    "n": "north",
    "ne": "north-east",
    "e": "east",
    "se": "south-east",
    "s": "south",
    "sw": "south-west",
    "w": "west",
    "nw": "north-west",
}


def in_words(condition: Mapping[str, Any]) -> str:
    """Return a condition in English, such as "the verb is pull, and the target is green"."""
    parts = []
    for key, wanted in condition.items():
        choices = _as_list(wanted)
        if key in _COMBINATIONS:
            conjunction = ", or " if key == "any" else ", and "
            parts.append(conjunction.join(in_words(part) for part in choices))
        elif key == "blocked":
            walls = " or ".join("a wall" if choice else "no wall" for choice in choices)
            parts.append(f"{walls} is in the way of the official route")
        elif key != SHOTS:
            texts = [NONE if choice is None else str(choice) for choice in choices]
            if key == "direction":
                texts = [_DIRECTION_NAMES.get(text, text) for text in texts]
            parts.append(_SENTENCES[key].format(" or ".join(texts)))
    return ", and ".join(parts)
