"""Draws new adverbs from the meta-grammar."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from gscan_env.errors import GscanError, unknown, whole_number
from gscan_env.language.adverbs import (
    ADVERB_TYPES,
    PLAIN,
    Program,
)
from gscan_env.language.commands import OFFICIAL_PROGRAMS
from gscan_env.language.metagrammar import WRAPPING_TYPES, behaviour, regular_programs, rule_choices
from gscan_env.rng import Stream

MAX_ADVERBS = 10_000


def _candidates(adverb_type: str, vertical_first: bool, stream: Stream) -> Iterator[Program]:
    """The regular programs first; when they run out, ones that treat each move in its own way."""
    yield from stream.shuffled(regular_programs(adverb_type, vertical_first))
    choices = rule_choices(adverb_type, vertical_first)
    while adverb_type in WRAPPING_TYPES:
        yield Program(tuple(rules[stream.below(len(rules))] for rules in choices))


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
