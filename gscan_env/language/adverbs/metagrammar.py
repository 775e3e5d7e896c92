"""The space of adverb programs (Ruis and Lake 2022), and how to tell its members apart."""

import itertools

from gscan_env.core.adverbs import (
    COMPASS,
    GESTURES,
    WILDCARDS,
    Program,
    Rule,
    rotation,
    steps_of,
    straight_route,
)
from gscan_env.core.world import EAST, PULL, PUSH

_LONGEST_RUN = 4
WRAPPING_TYPES = {"spinning": "Move", "cautious": "move"}


def gesture_runs(adverb_type: str) -> list[tuple[str, ...]]:
    """What a spinning or a cautious rule may put beside its symbol."""
    runs = [run for n in range(_LONGEST_RUN) for run in itertools.product(GESTURES, repeat=n + 1)]
    if adverb_type == "cautious":
        return [run for run in runs if not rotation(tuple(GESTURES[name] for name in run))]
    return runs


def _wrapping_rules(adverb_type: str, symbol: str) -> list[Rule]:
    runs = gesture_runs(adverb_type)
    return [Rule((symbol,), right) for run in runs for right in ((*run, symbol), (symbol, *run))]


def rule_choices(adverb_type: str, vertical_first: bool = False) -> list[list[Rule]]:
    """For each left side of a type, the rules among which a program picks one or none."""
    if adverb_type in WRAPPING_TYPES:
        return [_wrapping_rules(adverb_type, s) for s in WILDCARDS[WRAPPING_TYPES[adverb_type]]]
    if adverb_type == "zigzag":
        first, second = (
            (COMPASS[1::2], COMPASS[::2]) if vertical_first else (COMPASS[::2], COMPASS[1::2])
        )
        return [[Rule((a, b), (b, a))] for a in first for b in second]
    return [
        [
            Rule((COMPASS[i],), (COMPASS[(i + side) % 4], COMPASS[i], COMPASS[(i - side) % 4]))
            for side in (1, -1)
        ]
        for i in range(4)
    ]


def regular_programs(adverb_type: str, vertical_first: bool = False) -> list[Program]:
    """Every zigzag or detour, or every program that wraps all moves alike, as official ones do."""
    if adverb_type in WRAPPING_TYPES:
        return [
            Program((rule,)) for rule in _wrapping_rules(adverb_type, WRAPPING_TYPES[adverb_type])
        ]
    picks = itertools.product(
        *([None, *rules] for rules in rule_choices(adverb_type, vertical_first))
    )
    return [Program(tuple(filter(None, pick))) for pick in picks if any(pick)]


def behaviour(program: Program, vertical_first: bool = False) -> bytes:
    """What a program does on routes in every direction; equal for programs that act alike."""
    record = bytearray()
    for down, right, verb in itertools.product((-2, 0, 2), (-2, 0, 2), (PUSH, PULL)):
        moves = program.reroute(straight_route(down, right, vertical_first), (3, 3), 7)
        steps = steps_of(moves, EAST, verb, 2)
        record += bytes([*program.perform(steps, EAST), 255])
    return bytes(record)
