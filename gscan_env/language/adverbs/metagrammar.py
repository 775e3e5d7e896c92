"""The space of adverb programs (Ruis and Lake 2022), and how to tell its members apart.

A gesture is a turn or a stay. The spinning and cautious types wrap moves in gestures, and the
zigzag and detour types change the route.
"""

import itertools

from gscan_env.core.actions import PULL, PUSH
from gscan_env.core.adverb_rules import COMPASS, GESTURES, WILDCARDS, Rule, rotation
from gscan_env.core.adverbs import Program
from gscan_env.core.routes import steps_of, straight_route
from gscan_env.core.world import EAST

WRAPPING_TYPES = {"spinning": "Move", "cautious": "move"}
"""The types that put gestures around moves, each with the wildcard for the symbols it rewrites."""

_MOST_GESTURES = 4

# `behaviour` tries a program from the middle of a grid, so that no side step meets the edge.
_PROBE_GRID_SIZE = 7
_PROBE_START = (3, 3)
_PROBE_OFFSETS = (-2, 0, 2)
_PROBE_INTERACTIONS = 2
_SEPARATOR = 255

_SHORT_OFFSETS = range(-2, 3)
_SHORT_COUNTS = range(3)


def gesture_runs(adverb_type: str) -> list[tuple[str, ...]]:
    """Return every run of gestures that a spinning or a cautious rule may put beside its symbol."""
    runs = []
    for length in range(1, _MOST_GESTURES + 1):
        for run in itertools.product(GESTURES, repeat=length):
            # A cautious run comes after the turn towards its move, so it must keep the heading.
            changes_heading = rotation(tuple(GESTURES[name] for name in run)) != 0
            if adverb_type == "spinning" or not changes_heading:
                runs.append(run)
    return runs


def _wrapping_rules(adverb_type: str, symbol: str) -> list[Rule]:
    """Return every rule that puts a run of gestures before a symbol, or after it."""
    rules = []
    for run in gesture_runs(adverb_type):
        rules.append(Rule((symbol,), (*run, symbol)))
        rules.append(Rule((symbol,), (symbol, *run)))
    return rules


def _zigzag_rules(vertical_first: bool) -> list[Rule]:
    """Return the rules that swap a move along the route's first axis with one along the other."""
    first_axis, second_axis = WILDCARDS["Horizontal"], WILDCARDS["Vertical"]
    if vertical_first:
        first_axis, second_axis = second_axis, first_axis
    pairs = itertools.product(first_axis, second_axis)
    return [Rule((first, second), (second, first)) for first, second in pairs]


def _detour_rules(heading: int) -> list[Rule]:
    """Return the two rules that step aside before a move, and back after it."""
    move = COMPASS[heading]
    right = COMPASS[(heading + 1) % len(COMPASS)]
    left = COMPASS[(heading - 1) % len(COMPASS)]
    return [Rule((move,), (right, move, left)), Rule((move,), (left, move, right))]


def rule_choices(adverb_type: str, vertical_first: bool = False) -> list[list[Rule]]:
    """Return a list of rules for each left side of a type. A program has at most one of each."""
    if adverb_type in WRAPPING_TYPES:
        symbols = WILDCARDS[WRAPPING_TYPES[adverb_type]]
        return [_wrapping_rules(adverb_type, symbol) for symbol in symbols]
    if adverb_type == "zigzag":
        return [[rule] for rule in _zigzag_rules(vertical_first)]
    return [_detour_rules(heading) for heading in range(len(COMPASS))]


def regular_programs(adverb_type: str, vertical_first: bool = False) -> list[Program]:
    """Return every zigzag, every detour, or every program that wraps all moves alike."""
    if adverb_type in WRAPPING_TYPES:
        rules = _wrapping_rules(adverb_type, WRAPPING_TYPES[adverb_type])
        return [Program((rule,)) for rule in rules]

    one_or_none = [[None, *rules] for rules in rule_choices(adverb_type, vertical_first)]
    programs = []
    for choice in itertools.product(*one_or_none):
        chosen = tuple(rule for rule in choice if rule is not None)
        if chosen:
            programs.append(Program(chosen))
    return programs


def behaviour(program: Program, vertical_first: bool = False) -> bytes:
    """Return a program's actions on routes in all directions. Equivalent programs give the same."""
    actions = bytearray()
    for down, right, verb in itertools.product(_PROBE_OFFSETS, _PROBE_OFFSETS, (PUSH, PULL)):
        route = straight_route(down, right, vertical_first)
        route = program.reroute(route, _PROBE_START, _PROBE_GRID_SIZE)
        actions.extend(program.perform(steps_of(route, EAST, verb, _PROBE_INTERACTIONS), EAST))
        actions.append(_SEPARATOR)
    return bytes(actions)


def short_answers(program: Program, vertical_first: bool = False) -> list[tuple[int, ...]]:
    """Return the answers of a program that adds gestures, to every short command with a move.

    Such a program treats each move alike. So if two of them give the same answer to any command,
    they do so to one of these too.
    """
    answers = []
    offsets = itertools.product(_SHORT_OFFSETS, _SHORT_OFFSETS)
    for (down, right), verb, count in itertools.product(offsets, (PUSH, PULL), _SHORT_COUNTS):
        steps = steps_of(straight_route(down, right, vertical_first), EAST, verb, count)
        if steps:
            answers.append(tuple(program.perform(steps, EAST)))
    return answers
