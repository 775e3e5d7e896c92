"""Which experts the modular GRU picks for which commands (Locatelli 2020, section 7.3)."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gscan_env.toolkit import Stream

Command = Any
"""An item of `commands.outlines`."""
Routing = Mapping[Command, frozenset[int]]

_SHUFFLES = 20
_PHRASES: dict[str, Callable[[Command], bool]] = {
    "shape alone": lambda c: not c.color and not c.size,
    "small shape": lambda c: not c.color and c.size == "small",
    "big shape": lambda c: not c.color and c.size == "big",
    "colour shape": lambda c: bool(c.color) and not c.size,
    "red shape": lambda c: c.color == "red" and not c.size,
    "colour size shape": lambda c: bool(c.color and c.size),
    "red small shape": lambda c: c.color == "red" and c.size == "small",
}


def _percent(flags: list[bool]) -> float | None:
    return round(100 * float(np.mean(flags)), 1) if flags else None


def _usage(choices: list[frozenset[int]], experts: int) -> dict[str, Any]:
    commonest = Counter(choices).most_common(1)[0][0]
    return {
        "commands": len(choices),
        "use": [_percent([expert in choice for choice in choices]) for expert in range(experts)],
        "commonest": sorted(commonest),
    }


def _union_test(routing: Routing, keep: Callable[[Command], bool]) -> dict[str, Any]:
    """Does colour plus size pick the union of what each picks alone, all else being equal?

    That is trivially so where the two pick the same experts, so those cases are also left out.
    """
    holds, telling = [], []
    for command in filter(keep, routing):
        parts = [routing.get(command._replace(color="")), routing.get(command._replace(size=""))]
        if parts[0] is not None and parts[1] is not None:
            holds.append(routing[command] == parts[0] | parts[1])
            telling += [holds[-1]] * (parts[0] != parts[1])
    return {
        "commands": len(holds),
        "union": _percent(holds),
        "commands_whose_parts_differ": len(telling),
        "union_where_parts_differ": _percent(telling),
    }


def analyze(routing: Routing, experts: int) -> dict[str, Any]:
    """Shares are percentages of distinct commands. Experts are numbered from 0."""
    groups = {name: [routing[c] for c in routing if fits(c)] for name, fits in _PHRASES.items()}
    for command, choice in routing.items():
        groups.setdefault(command.verb, []).append(choice)
    for command, choice in routing.items():
        groups.setdefault(command.adverb or "no adverb", []).append(choice)
    choices = list(routing.values())
    return {
        "experts": experts,
        "never_used": sorted(set(range(experts)).difference(*choices)),
        "always_used": sorted(set(range(experts)).intersection(*choices)),
        "distinct_choices": len(set(choices)),
        "groups": {name: _usage(group, experts) for name, group in groups.items() if group},
        "union": {
            name: _union_test(routing, _PHRASES[name])
            for name in ("red small shape", "colour size shape")
        },
    }


def _mutual_information(one: np.ndarray, other: np.ndarray) -> float:
    joint = np.zeros((one.max() + 1, other.max() + 1))
    np.add.at(joint, (one, other), 1 / len(one))
    apart, seen = np.outer(joint.sum(1), joint.sum(0)), joint > 0
    return max(float(joint[seen] @ np.log2(joint[seen] / apart[seen])), 0.0)


def information(words: np.ndarray, chosen: np.ndarray) -> dict[str, Any]:
    """In bits, between a word and the experts that are on for it; and with those shuffled."""
    sets = np.unique(chosen, axis=0, return_inverse=True)[1].reshape(-1)
    orders = (Stream("control", i).permutation(len(sets)) for i in range(_SHUFFLES))
    shuffled = np.mean([_mutual_information(words, sets[order]) for order in orders])
    bits = _mutual_information(words, sets)
    return {"information": {"bits": round(bits, 3), "shuffled": round(float(shuffled), 3)}}
