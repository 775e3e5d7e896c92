"""Conditions on examples, as plain data. Filters, breakdowns and hold-outs all use them.

A condition is a table whose keys must all hold. A key takes one value, or a list of which one must
hold. `any` and `all` take lists of conditions.
"""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol

import numpy as np

from gscan_env.core.world import (
    ALL_SHAPES,
    COLOR_OF,
    COLORS,
    SHAPE_OF,
    SHAPES,
    SIZE_OF,
    SIZES,
    THING_TYPES,
)
from gscan_env.language.command_list import NONE, CommandList
from gscan_env.language.commands import PATTERNS
from gscan_env.language.vocabulary import SIZE_WORDS, VERBS
from gscan_env.utils.errors import GscanError, brief, unknown, whole_number

SHOTS = "shots"
_DIRECTIONS = np.array(["nw", "n", "ne", "w", "here", "e", "sw", "s", "se"])
_COMMAND_PARTS = ("verb", "adverb", "phrase", "color", "size", "shape", "relation", "pattern")
_TARGET_PARTS = {
    "target_shape": (np.array(SHAPES), SHAPE_OF),
    "target_color": (np.array(COLORS), COLOR_OF),
    "target_size": (np.array(SIZES), SIZE_OF - 1),
}
_NUMBERS = ("distance", "length")
_BOUNDS = tuple(f"{end}_{number}" for number in _NUMBERS for end in ("min", "max"))
_JOINS = {"any": np.any, "all": np.all}
ATTRIBUTES = (*_COMMAND_PARTS, *_TARGET_PARTS, "direction", *_NUMBERS)
"""Keys of which each example has one value."""
KEYS = (*ATTRIBUTES, *_BOUNDS, "mentions", "involves", *_JOINS)


class Described(Protocol):
    """Examples, or a generator's drafts of them."""

    @property
    def commands(self) -> CommandList: ...
    @property
    def command_ids(self) -> np.ndarray: ...
    @property
    def target_codes(self) -> np.ndarray: ...
    @property
    def offsets(self) -> np.ndarray: ...


def attribute(examples: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The values that one of `ATTRIBUTES` can take here, and which one each example has."""
    if name in _COMMAND_PARTS:
        values, of_command = examples.commands.part(name)
        return values, of_command[examples.command_ids]
    if name in _TARGET_PARTS:
        values, of_code = _TARGET_PARTS[name]
        return values, of_code[examples.target_codes]
    if name == "direction":
        down, right = np.sign(examples.offsets).T
        return _DIRECTIONS, 3 * down + right + 4
    if name not in _NUMBERS:
        raise GscanError(unknown("attribute", name, ATTRIBUTES))
    numbers = examples.lengths if name == "length" else np.abs(examples.offsets).sum(1)
    return np.arange(numbers.max(initial=0) + 1), numbers


def clause_attributes(examples: Described) -> tuple[str, ...]:
    """The attributes that only tell examples apart in a benchmark with clauses."""
    return ("relation", "pattern") if examples.commands.grammar.relations else ()


def _choices(wanted: Any) -> list[Any]:
    many = isinstance(wanted, Iterable) and not isinstance(wanted, str | Mapping)
    return list(wanted) if many else [wanted]


def _known_words(commands: CommandList, key: str) -> Iterable[str]:
    """What a key may ask for, even where no example has it."""
    words = {
        "verb": VERBS,
        "adverb": (*commands.language.adverbs, NONE),
        "color": (*COLORS, NONE),
        "size": (*SIZE_WORDS, NONE),
        "shape": commands.grammar.nouns,
        "relation": (*commands.grammar.relations, NONE),
        "pattern": PATTERNS,
    }
    return words.get(key, ())


def _words(commands: CommandList, key: str, choices: list[Any], present: list[str]) -> list[str]:
    """The choices as this data spells them. A phrase's words may come in any order."""

    def order_free(text: str) -> tuple[str, ...]:
        return tuple(sorted(text.lower().split()))

    known = list(dict.fromkeys([*present, *_known_words(commands, key)]))
    spellings = {order_free(text): text for text in known}
    for alias, text in commands.grammar.aliases.items():
        if text in known:
            spellings[order_free(alias)] = text
    words = []
    for choice in (NONE if choice in (None, "") else choice for choice in choices):
        if not isinstance(choice, str) or order_free(choice) not in spellings:
            raise GscanError(unknown(key, choice, known))
        words.append(choice if choice in known else spellings[order_free(choice)])
    return words


def _descriptions(key: str, choices: list[Any], known: Iterable[str]) -> list[set[str]]:
    for choice in choices:
        for word in (isinstance(choice, str) and choice.split()) or [choice]:
            if word not in known:
                raise GscanError(unknown(f"word in {key}", word, known))
    return [set(choice.split()) for choice in choices]


def _mentioning(examples: Described, choices: list[Any]) -> np.ndarray:
    commands = examples.commands
    wanted = _descriptions("mentions", choices, (*COLORS, *SIZE_WORDS, *commands.grammar.nouns))
    phrases = {phrase for command in commands.outlines for phrase in command.phrases}
    fitting = {phrase for phrase in phrases if any(words <= set(phrase) for words in wanted)}
    said = [not fitting.isdisjoint(command.phrases) for command in commands.outlines]
    return np.array(said, bool)[examples.command_ids]


def _involving(examples: Any, choices: list[Any]) -> np.ndarray:
    wanted = _descriptions("involves", choices, (*COLORS, *ALL_SHAPES))
    fits = np.array([False] + [any(words <= set(t) for words in wanted) for t in THING_TYPES])
    return fits[examples.target_codes] | fits[examples.reference_codes].any(1)


def _relating(examples: Described, choices: list[Any]) -> np.ndarray:
    values, which = attribute(examples, "relation")
    wanted = set(_words(examples.commands, "relation", choices, []))
    return np.array([bool(wanted & set(text.split(" & "))) for text in values.tolist()])[which]


def _matching(examples: Described, key: str, wanted: Any) -> np.ndarray:
    choices = _choices(wanted)
    if key in _JOINS:
        if not choices:
            raise GscanError(f"{key} takes a list of conditions, and this one is empty")
        return np.asarray(_JOINS[key]([matches(examples, each) for each in choices], axis=0))
    if key in _BOUNDS:
        end, _, name = key.partition("_")
        numbers, limit = attribute(examples, name)[1], whole_number(key, wanted, 0)
        return numbers >= limit if end == "min" else numbers <= limit
    if key in _OF_SEVERAL:
        return _OF_SEVERAL[key](examples, choices)
    values, which = attribute(examples, key)
    if key in _NUMBERS:
        choices = [whole_number(key, choice, 0) for choice in choices]
    elif key == "target_size":
        choices = [whole_number(key, choice, min(SIZES), max(SIZES)) for choice in choices]
    else:
        choices = _words(examples.commands, key, choices, values.tolist())
    return np.isin(values, choices)[which]


_OF_SEVERAL = {"relation": _relating, "mentions": _mentioning, "involves": _involving}
"""Keys that hold if any of a command's clauses, phrases or objects fits."""


def check_keys(condition: Any, also: tuple[str, ...] = ()) -> None:
    """Refuse a mistyped key. Values can be checked only against data."""
    if not isinstance(condition, Mapping):
        raise GscanError(
            f"a condition is a table such as {{'verb': 'walk'}}, not {brief(condition)}"
        )
    for key, wanted in condition.items():
        if key not in (*KEYS, *also):
            raise GscanError(unknown("filter", key, (*KEYS, *also)))
        for part in _choices(wanted) if key in _JOINS else ():
            check_keys(part)


def matches(examples: Described, condition: Mapping[str, Any]) -> np.ndarray:
    """Which examples meet a condition. Its `shots` play no part."""
    check_keys(condition, (SHOTS,))
    met = np.ones(len(examples.command_ids), bool)
    for key, wanted in condition.items():
        if key != SHOTS:
            met &= _matching(examples, key, wanted)
    return met


def without_shots(condition: Mapping[str, Any]) -> dict[str, Any]:
    return {key: wanted for key, wanted in sorted(condition.items()) if key != SHOTS}


def spelled_alike(condition: Mapping[str, Any]) -> str:
    """One text for a condition, whatever the order of its keys and values, or their case."""
    parts = []
    for key, wanted in without_shots(condition).items():
        spell: Any = spelled_alike if key in _JOINS else lambda value: str(value).lower()
        parts.append(f"{key}={' or '.join(sorted(map(spell, _choices(wanted))))}")
    return ", ".join(parts)


def values_of(condition: Mapping[str, Any]) -> Iterable[tuple[str, Any]]:
    """Every key with each of its values, at any depth."""
    for key, wanted in condition.items():
        for choice in _choices(wanted):
            yield from values_of(choice) if key in _JOINS else [(key, choice)]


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
_COMPASS = {"n": "north", "e": "east", "s": "south", "w": "west"}


def in_words(condition: Mapping[str, Any]) -> str:
    """Such as "the verb is pull, and the target is green"."""
    parts = []
    for key, wanted in condition.items():
        choices = _choices(wanted)
        if key in _JOINS:
            parts.append((", or " if key == "any" else ", and ").join(map(in_words, choices)))
        elif key != SHOTS:
            texts = [NONE if choice is None else str(choice) for choice in choices]
            if key == "direction":
                texts = [
                    "-".join(_COMPASS.get(c, c) for c in t) if t[2:] == "" else t for t in texts
                ]
            parts.append(_SENTENCES[key].format(" or ".join(texts)))
    return ", and ".join(parts)
