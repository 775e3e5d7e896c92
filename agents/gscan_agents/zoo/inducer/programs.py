"""Finds the habits of route, and for each adverb the shortest program that explains it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import product

from gscan_agents.zoo.inducer.evidence import Case
from gscan_agents.zoo.inducer.rules import Habits, perform, route
from gscan_env import Action, Program
from gscan_env.toolkit import (
    ACTION_NAMES,
    ADVERB_TYPES,
    COMPASS,
    WRAPPING_TYPES,
    Rule,
    behaviour,
    regular_programs,
    rule_choices,
    steps_of,
)

_PLAIN = Program()

_CASES_A_WORD = 150
_GOOD_ENOUGH = 0.8
"""If a regular program explains this share, the wider search is skipped."""
_RESTARTS, _BEAM = 4, 30


def _route(program: Program, habits: Habits, case: Case) -> tuple[int, ...]:
    return route(habits, program, *case.start[:2], *case.target, len(case.cells))


def explains(program: Program, habits: Habits, case: Case) -> bool:
    moves = _route(program, habits, case)
    return (
        perform(habits, program, moves, case.start.heading, case.verb, case.repeats) == case.actions
    )


def learn_habits(cases: Sequence[Case]) -> Habits:
    choices = [
        Habits(*choice) for choice in product((False, True), (Action.TURN_LEFT, Action.TURN_RIGHT))
    ]
    return max(choices, key=lambda habits: sum(explains(_PLAIN, habits, case) for case in cases))


@cache
def _regular(vertical_first: bool) -> list[Program]:
    """Shortest first. Between equals, the type with fewer programs, each of which is likelier."""
    types = sorted((regular_programs(name, vertical_first) for name in ADVERB_TYPES), key=len)
    programs = [program for members in types for program in members]
    return sorted(
        programs, key=lambda p: sum(len(left + right) for left, right in p.shortest_rules())
    )


def _completions(
    adverb_type: str, partial: dict[str, Rule | None], habits: Habits, case: Case
) -> Iterator[dict[str, Rule | None]]:
    """Every way to give rules to the case's other symbols so that it is explained."""

    def program(rules: dict[str, Rule | None]) -> Program:
        return Program(tuple(filter(None, rules.values())))

    steps = steps_of(_route(_PLAIN, habits, case), case.start.heading, case.verb, case.repeats)
    for i, (direction, action) in enumerate(steps):
        symbol = (
            COMPASS[direction]
            if (action, adverb_type) == (Action.WALK, "spinning")
            else ACTION_NAMES[action]
        )
        if symbol not in partial:
            rules = next(rules for rules in rule_choices(adverb_type) if rules[0].left == (symbol,))
            for rule in (None, *rules):
                trial = partial | {symbol: rule}
                begun = program(trial).perform(steps[: i + 1], case.start.heading, habits.half_turn)
                if case.actions.startswith(bytes(begun)):
                    yield from _completions(adverb_type, trial, habits, case)
            return
    if explains(program(partial), habits, case):
        yield partial


def _irregular(habits: Habits, cases: Sequence[Case]) -> Iterator[Program]:
    """Programs with a rule for each symbol, built case by case; misfit cases are passed by.

    A wrong first case would mislead all that follows, so the search starts from several.
    """
    for adverb_type, first in product(WRAPPING_TYPES, range(min(_RESTARTS, len(cases)))):
        beam: list[dict[str, Rule | None]] = [{}]
        for tried, case in enumerate(
            cases[first::_RESTARTS] if len(cases) > 40 else [*cases[first:], *cases[:first]]
        ):
            grown = [
                full
                for partial in beam
                for full in _completions(adverb_type, partial, habits, case)
            ]
            beam = (
                sorted(grown, key=lambda rules: sum(len(r.right) for r in rules.values() if r))[
                    :_BEAM
                ]
                or beam
            )
            if beam == [{}] and tried >= 2:
                break
        yield Program(tuple(filter(None, beam[0].values())))


def _best(
    programs: Sequence[Program], habits: Habits, cases: Sequence[Case]
) -> tuple[int, list[Program]]:
    """The most cases that any program explains, if that is half or more, and all that do."""
    fewest = len(cases) // 2
    best: list[Program] = []
    for program in programs:
        misses = 0
        for case in cases:
            misses += not explains(program, habits, case)
            if misses > fewest:
                break
        else:
            best, fewest = [*best, program] if misses == fewest else [program], misses
    return (len(cases) - fewest if best else 0), best


def learn_adverbs(
    cases: Sequence[Case], habits: Habits, known: Collection[str], taken: Collection[str]
) -> dict[str, list[Program]]:
    """For each adverb that is not `known` from earlier rules, its best program and its rivals.

    Words that are `taken`, as verbs or to pick objects, get no program. They can still be the
    better explanation of another word's cases, since few examples can give an adverb a sense.

    An adverb's cases are set aside once it is found, so its neighbours in those commands get no
    credit for them. The costly wide search is kept for words that remain mostly unexplained.
    """
    plain = [explains(_PLAIN, habits, case) for case in cases]
    uses: dict[str, list[int]] = defaultdict(list)
    for i, case in enumerate(cases):
        for word in set(case.words).difference(known):
            uses[word].append(i)
    adverbs: dict[str, list[Program]] = {}

    def open_cases(word: str) -> list[int]:
        return [i for i in uses[word] if adverbs.keys().isdisjoint(cases[i].words)][:_CASES_A_WORD]

    def evidence(word: str, program: Program) -> int:
        """The word's cases that need the program, less those that go against it."""
        return sum(
            int(not plain[i]) if explains(program, habits, cases[i]) else -1 for i in uses[word]
        )

    def is_the_cause(word: str, program: Program) -> bool:
        """A word may only happen to stand beside the adverb, whose evidence is then as strong."""
        changed = {
            i for i in open_cases(word) if not plain[i] and explains(program, habits, cases[i])
        }
        beside = [w for w in uses if w != word and 2 * len(changed & {*uses[w]}) >= len(changed)]
        # The word's few cases may show only a part of the real adverb's program.
        wholes = [
            each
            for each in {program, *_regular(habits.vertical_first)}
            if all(explains(each, habits, cases[i]) for i in changed)
        ]
        own = evidence(word, program)
        return own > 0 and all(evidence(other, each) < own for other in beside for each in wholes)

    for widely in (False, True):
        # Rare words first: one that is in most commands says little about any of them.
        for word in sorted(uses.keys() - taken, key=lambda word: (len(uses[word]), word)):
            chosen = open_cases(word)
            group, without = [cases[i] for i in chosen], sum(plain[i] for i in chosen)
            if without == len(group) or (widely and without >= _GOOD_ENOUGH * len(group)):
                continue
            programs = _regular(habits.vertical_first)
            if widely:
                programs = [*programs, *dict.fromkeys(_irregular(habits, group))]
            count, best = _best(programs, habits, group)
            enough = count > without and (widely or count >= _GOOD_ENOUGH * len(group))
            if enough and is_the_cause(word, best[0]):
                distinct = {
                    behaviour(program, habits.vertical_first): program for program in reversed(best)
                }
                adverbs[word] = sorted(distinct.values(), key=best.index)
    return adverbs
