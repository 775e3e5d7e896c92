"""Draws new adverbs from the meta-grammar of Ruis and Lake (2022)."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from gscan_env.errors import GscanError, unknown, whole_number
from gscan_env.language.adverbs import (
    ADVERB_TYPES,
    COMPASS,
    GESTURES,
    OFFICIAL_PROGRAMS,
    PLAIN,
    WILDCARDS,
    Program,
    Rule,
    rotation,
    straight_route,
)
from gscan_env.rng import Stream
from gscan_env.world.state import EAST, PULL, PUSH, WALK

MAX_ADVERBS = 10_000
_LONGEST_RUN = 4
_WILDCARD_OF = {"spinning": "Move", "cautious": "move"}


def _wrapping_rules(adverb_type: str, symbol: str) -> list[Rule]:
    runs = [run for n in range(_LONGEST_RUN) for run in itertools.product(GESTURES, repeat=n + 1)]
    if adverb_type == "cautious":
        runs = [run for run in runs if not rotation(tuple(GESTURES[name] for name in run))]
    return [Rule((symbol,), right) for run in runs for right in ((*run, symbol), (symbol, *run))]


def rule_choices(adverb_type: str, vertical_first: bool = False) -> list[list[Rule]]:
    """For each left side of a type, the rules among which a program picks one or none."""
    if adverb_type in _WILDCARD_OF:
        return [_wrapping_rules(adverb_type, s) for s in WILDCARDS[_WILDCARD_OF[adverb_type]]]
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
    """Every zigzag or detour program, or every one that wraps all moves alike, as official ones do."""
    if adverb_type in _WILDCARD_OF:
        return [
            Program((rule,)) for rule in _wrapping_rules(adverb_type, _WILDCARD_OF[adverb_type])
        ]
    picks = itertools.product(
        *([None, *rules] for rules in rule_choices(adverb_type, vertical_first))
    )
    return [Program(tuple(filter(None, pick))) for pick in picks if any(pick)]


def _candidates(adverb_type: str, vertical_first: bool, stream: Stream) -> Iterator[Program]:
    """The regular programs first; when they run out, ones that treat each move in its own way."""
    yield from stream.shuffled(regular_programs(adverb_type, vertical_first))
    choices = rule_choices(adverb_type, vertical_first)
    while adverb_type in _WILDCARD_OF:
        yield Program(tuple(rules[stream.below(len(rules))] for rules in choices))


def behaviour(program: Program, vertical_first: bool = False) -> bytes:
    """What a program does on routes in every direction; equal for programs that act alike."""
    record = bytearray()
    for down, right, verb in itertools.product((-2, 0, 2), (-2, 0, 2), (PUSH, PULL)):
        moves = program.reroute(straight_route(down, right, vertical_first), (3, 3), 7)
        steps = [(move, WALK) for move in moves] + [((moves or [EAST])[-1], verb)] * 2
        record += bytes([*program.perform(steps, EAST), 255])
    return bytes(record)


def edit_distance(first: Program, second: Program) -> int:
    """Insertions, deletions and changes of symbols between two right sides, taking Move for move."""
    a, b = ([s.lower() for rule in p.shortest_rules() for s in rule.right] for p in (first, second))
    row = list(range(len(b) + 1))
    for i, symbol in enumerate(a, start=1):
        above, row = row, [i]
        for j, other in enumerate(b):
            row.append(min(above[j + 1] + 1, row[j] + 1, above[j] + (symbol != other)))
    return row[-1]


def sample_adverbs(
    count: int,
    seed: int = 0,
    types: Sequence[str] | str = ADVERB_TYPES,
    *,
    unlike: Iterable[Program] = (),
    vertical_first: bool = False,
) -> list[Program]:
    """`count` programs, taking the types in turn for as long as each has any left.

    None behaves like an official adverb, like no adverb, like one of `unlike` or like another.
    A smaller count gives the first of the same programs.

    Args:
        types: some of "spinning", "cautious", "zigzag" and "detour".
        vertical_first: draw zigzags for routes that start with their vertical moves.
    """
    whole_number("the number of adverbs", count, 0, MAX_ADVERBS)
    types = types.replace(",", " ").split() if isinstance(types, str) else types
    for name in types:
        if name not in ADVERB_TYPES:
            raise GscanError(unknown("adverb type", name, ADVERB_TYPES))
    seen = {behaviour(p, vertical_first) for p in (PLAIN, *OFFICIAL_PROGRAMS.values(), *unlike)}

    def novel(name: str) -> Iterator[Program]:
        for program in _candidates(name, vertical_first, Stream(seed, "adverbs", name)):
            if (acts := behaviour(program, vertical_first)) not in seen:
                seen.add(acts)
                yield program

    rounds = itertools.zip_longest(*(novel(name) for name in ADVERB_TYPES if name in types))
    drawn = list(itertools.islice(filter(None, itertools.chain.from_iterable(rounds)), count))
    if len(drawn) < count:
        raise GscanError(
            f"the types {list(types)} have only {len(drawn)} new adverbs, not {count}. "
            "Ask for fewer, or add the spinning or cautious type"
        )
    return drawn
