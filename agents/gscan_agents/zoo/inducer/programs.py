"""The candidate programs for an adverb, and how well a program explains demonstrations.

A regular program is a zigzag, a detour, or one that adds the same gestures to every move. They are
few enough to be tried one by one. An irregular program has different gestures for each symbol, as
in `walk -> stay walk; push -> push stay`. Those are too many to list, so a beam search builds them.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

from gscan_agents.zoo.inducer.evidence import Demonstration
from gscan_agents.zoo.inducer.plans import NO_ADVERB, Habits, plan_actions, plan_route
from gscan_env import Action, Program
from gscan_env.toolkit import (
    ACTION_NAMES,
    ADVERB_TYPES,
    COMPASS,
    WRAPPING_TYPES,
    Rule,
    regular_programs,
    rule_choices,
    steps_of,
)

_BEAM_WIDTH = 30
_SEARCH_STARTS = 4
_FEW_DEMONSTRATIONS = 40
"""With up to this many, each start of the beam search reads them all. More are divided up."""
_ATTEMPTS_TO_BEGIN = 3
"""A beam search gives up if it cannot explain any of its first this many demonstrations."""

PartialProgram = dict[str, Rule | None]
"""The rule for each symbol that has been decided. None means that the symbol is left as it is."""


def _route_of(program: Program, habits: Habits, demonstration: Demonstration) -> tuple[int, ...]:
    start = (demonstration.start.row, demonstration.start.column)
    return plan_route(habits, program, start, demonstration.target, len(demonstration.cells))


def explains(program: Program, habits: Habits, demonstration: Demonstration) -> bool:
    """Return whether a program gives exactly the demonstrated actions.

    The target, the verb and its repeats are taken from the replay, so an error in the lexicon
    cannot count against a program.
    """
    route = _route_of(program, habits, demonstration)
    heading, verb, repeats = demonstration.start.heading, demonstration.verb, demonstration.repeats
    return plan_actions(habits, program, route, heading, verb, repeats) == demonstration.actions


def learn_habits(demonstrations: Sequence[Demonstration]) -> Habits:
    """Return the habits that explain the most demonstrations without any adverb."""

    def explained_count(habits: Habits) -> int:
        return sum(explains(NO_ADVERB, habits, each) for each in demonstrations)

    choices = product((False, True), (Action.TURN_LEFT, Action.TURN_RIGHT))
    return max((Habits(*choice) for choice in choices), key=explained_count)


def best_programs(
    programs: Sequence[Program], habits: Habits, demonstrations: Sequence[Demonstration]
) -> tuple[list[Program], int]:
    """Return the programs that explain the most demonstrations, in order, and how many that is.

    A program must explain at least half. If none does, the list is empty and the number is 0.
    """
    best: list[Program] = []
    fewest_misses = len(demonstrations) // 2
    for program in programs:
        misses = 0
        for demonstration in demonstrations:
            if not explains(program, habits, demonstration):
                misses += 1
            if misses > fewest_misses:
                break
        if misses < fewest_misses:
            best, fewest_misses = [program], misses
        elif misses == fewest_misses:
            best.append(program)
    if not best:
        return [], 0
    return best, len(demonstrations) - fewest_misses


@cache
def regular_candidates(vertical_first: bool) -> list[Program]:
    """Return every regular program, the shortest first.

    Of two equally short programs, the one whose type has fewer programs comes first. If all types
    are equally probable, that one has the higher prior probability.
    """

    def length(program: Program) -> int:
        return sum(len(rule.left) + len(rule.right) for rule in program.shortest_rules())

    by_type = [regular_programs(adverb_type, vertical_first) for adverb_type in ADVERB_TYPES]
    small_types_first = [program for programs in sorted(by_type, key=len) for program in programs]
    return sorted(small_types_first, key=length)


def irregular_candidates(habits: Habits, demonstrations: Sequence[Demonstration]) -> list[Program]:
    """Return the distinct programs that beam searches build from the demonstrations.

    A wrong first demonstration would mislead a whole search, so there are several starts.
    """
    programs = []
    for adverb_type in WRAPPING_TYPES:
        for first in range(min(_SEARCH_STARTS, len(demonstrations))):
            if len(demonstrations) > _FEW_DEMONSTRATIONS:
                in_order = demonstrations[first::_SEARCH_STARTS]
            else:
                in_order = [*demonstrations[first:], *demonstrations[:first]]
            programs.append(_beam_search(adverb_type, habits, in_order))
    return list(dict.fromkeys(programs))


def _to_program(partial: PartialProgram) -> Program:
    return Program(tuple(rule for rule in partial.values() if rule is not None))


def _partial_length(partial: PartialProgram) -> int:
    return sum(len(rule.right) for rule in partial.values() if rule is not None)


def _beam_search(
    adverb_type: str, habits: Habits, demonstrations: Sequence[Demonstration]
) -> Program:
    """Extend partial programs to explain one demonstration after another, keeping the shortest."""
    nothing_decided: list[PartialProgram] = [{}]
    beam = nothing_decided
    for attempts, demonstration in enumerate(demonstrations, start=1):
        extended: list[PartialProgram] = []
        for partial in beam:
            extended.extend(_extensions(adverb_type, partial, habits, demonstration))
        if extended:  # a demonstration that nothing explains is skipped as noise
            beam = sorted(extended, key=_partial_length)[:_BEAM_WIDTH]
        if beam == nothing_decided and attempts >= _ATTEMPTS_TO_BEGIN:
            break
    return _to_program(beam[0])


def _symbol_of(adverb_type: str, direction: int, action: int) -> str:
    """Return the left side of the rule that rewrites a step, in a program of the given type."""
    if adverb_type == "spinning" and action == Action.WALK:
        return COMPASS[direction]
    return ACTION_NAMES[action]


def _extensions(
    adverb_type: str, partial: PartialProgram, habits: Habits, demonstration: Demonstration
) -> Iterator[PartialProgram]:
    """Yield every extension of a partial program that explains a demonstration.

    This is a depth-first search over the undecided symbols, in the order in which they occur.
    """
    heading = demonstration.start.heading
    route = _route_of(NO_ADVERB, habits, demonstration)
    steps = steps_of(route, heading, demonstration.verb, demonstration.repeats)
    symbols = [_symbol_of(adverb_type, direction, action) for direction, action in steps]
    undecided = [index for index, symbol in enumerate(symbols) if symbol not in partial]
    if not undecided:
        if explains(_to_program(partial), habits, demonstration):
            yield partial
        return

    symbol = symbols[undecided[0]]
    steps_so_far = steps[: undecided[0] + 1]
    rules = next(rules for rules in rule_choices(adverb_type) if rules[0].left == (symbol,))
    for rule in (None, *rules):
        trial = partial | {symbol: rule}
        # A rule is dropped as soon as the actions up to its symbol differ from the demonstration.
        prefix = _to_program(trial).perform(steps_so_far, heading, habits.half_turn)
        if demonstration.actions.startswith(bytes(prefix)):
            yield from _extensions(adverb_type, trial, habits, demonstration)
