"""Measures of which experts the modular GRU picks for which commands (Locatelli 2020, 7.3)."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gscan_env.toolkit import Stream

Command = Any
"""An item of `commands.outlines`: a named tuple with `verb`, `size`, `color` and `adverb`."""

Routing = Mapping[Command, frozenset[int]]
"""The experts that each command uses."""

_PHRASES: dict[str, Callable[[Command], bool]] = {
    "shape alone": lambda command: not command.color and not command.size,
    "small shape": lambda command: not command.color and command.size == "small",
    "big shape": lambda command: not command.color and command.size == "big",
    "colour shape": lambda command: bool(command.color) and not command.size,
    "red shape": lambda command: command.color == "red" and not command.size,
    "colour size shape": lambda command: bool(command.color and command.size),
    "red small shape": lambda command: command.color == "red" and command.size == "small",
}
"""The kinds of noun phrase that the thesis compares, each with its test of a command."""

_SHUFFLES = 20


def analyze(routing: Routing, experts: int) -> dict[str, Any]:
    """Return the thesis's measures. Percentages are of distinct commands; experts count from 0."""
    # Group the commands' sets of experts by noun phrase, then by verb, and then by adverb.
    groups: dict[str, list[frozenset[int]]] = {}
    for name, has_phrase in _PHRASES.items():
        groups[name] = [used for command, used in routing.items() if has_phrase(command)]
    for command, used in routing.items():
        groups.setdefault(command.verb, []).append(used)
    for command, used in routing.items():
        groups.setdefault(command.adverb or "no adverb", []).append(used)

    all_experts = set(range(experts))
    sets = list(routing.values())
    return {
        "experts": experts,
        "never_used": sorted(all_experts.difference(*sets)),
        "always_used": sorted(all_experts.intersection(*sets)),
        "distinct_choices": len(set(sets)),
        "groups": {name: _usage(group, experts) for name, group in groups.items() if group},
        "union": {
            name: _union_test(routing, _PHRASES[name])
            for name in ("red small shape", "colour size shape")
        },
    }


def _usage(sets: list[frozenset[int]], experts: int) -> dict[str, Any]:
    """Return how often a group of commands uses each expert, and its commonest set of experts."""
    [(commonest, _)] = Counter(sets).most_common(1)
    return {
        "commands": len(sets),
        "use": [_percent([expert in used for used in sets]) for expert in range(experts)],
        "commonest": sorted(commonest),
    }


def _union_test(routing: Routing, has_phrase: Callable[[Command], bool]) -> dict[str, Any]:
    """Test whether a colour and a size together use the union of the experts that each uses alone.

    For "a red small circle", the parts are "a small circle" and "a red circle", in the same
    command. The test says little where the parts use the same experts, so it is also given for the
    other commands alone.
    """
    is_union = []
    is_union_where_parts_differ = []
    for command in filter(has_phrase, routing):
        size_alone = routing.get(command._replace(color=""))
        color_alone = routing.get(command._replace(size=""))
        if size_alone is None or color_alone is None:
            continue

        holds = routing[command] == size_alone | color_alone
        is_union.append(holds)
        if size_alone != color_alone:
            is_union_where_parts_differ.append(holds)

    return {
        "commands": len(is_union),
        "union": _percent(is_union),
        "commands_whose_parts_differ": len(is_union_where_parts_differ),
        "union_where_parts_differ": _percent(is_union_where_parts_differ),
    }


def _percent(flags: list[bool]) -> float | None:
    if not flags:
        return None
    return round(100 * float(np.mean(flags)), 1)


def information(words: np.ndarray, picked: np.ndarray) -> dict[str, float]:
    """Return the mutual information between a word and the set of experts that it is sent to.

    Args:
        words: The token id of each occurrence of a word, `[occurrence]`.
        picked: Whether each expert is on for it, `[occurrence, expert]`.

    Returns:
        The information in "bits", and under "shuffled" what chance alone gives on this many words.
    """
    _, set_ids = np.unique(picked, axis=0, return_inverse=True)
    set_ids = set_ids.reshape(-1)

    by_chance = []
    for shuffle in range(_SHUFFLES):
        order = Stream("control", shuffle).permutation(len(set_ids))
        by_chance.append(_mutual_information(words, set_ids[order]))

    return {
        "bits": round(_mutual_information(words, set_ids), 3),
        "shuffled": round(float(np.mean(by_chance)), 3),
    }


def _mutual_information(first: np.ndarray, second: np.ndarray) -> float:
    """Return the mutual information, in bits, between two equally long arrays of labels."""
    joint = np.zeros((first.max() + 1, second.max() + 1))
    np.add.at(joint, (first, second), 1 / len(first))
    independent = np.outer(joint.sum(1), joint.sum(0))

    occurs = joint > 0
    bits = joint[occurs] @ np.log2(joint[occurs] / independent[occurs])
    return max(float(bits), 0.0)  # rounding can take it just below 0
