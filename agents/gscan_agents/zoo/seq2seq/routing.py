"""Which experts the modular GRU picks for which commands (Locatelli 2020, section 7.3)."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gscan_env.toolkit import Command

Routing = Mapping[Command, frozenset[int]]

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
