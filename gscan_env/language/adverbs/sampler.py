"""Draws new adverbs from the meta-grammar."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from gscan_env.core.adverbs import (
    ADVERB_TYPES,
    PLAIN,
    WILDCARDS,
    Program,
    Rule,
)
from gscan_env.language.adverbs.metagrammar import (
    WRAPPING_TYPES,
    behaviour,
    gesture_runs,
    regular_programs,
    rule_choices,
)
from gscan_env.language.commands import OFFICIAL_PROGRAMS
from gscan_env.utils.errors import GscanError, unknown, whole_number
from gscan_env.utils.rng import Stream

MAX_ADVERBS = 10_000
SAMPLERS = ("uniform", "original")


def _candidates(adverb_type: str, vertical_first: bool, stream: Stream) -> Iterator[Program]:
    """The regular programs first; when they run out, ones that treat each move in its own way."""
    yield from stream.shuffled(regular_programs(adverb_type, vertical_first))
    choices = rule_choices(adverb_type, vertical_first)
    while adverb_type in WRAPPING_TYPES:
        yield Program(tuple(rules[stream.below(len(rules))] for rules in choices))


def _original_candidates(adverb_type: str, stream: Stream) -> Iterator[Program]:
    """Ruis and Lake's: one run of gestures, which each symbol takes before, after or not at all."""
    symbols = WILDCARDS[WRAPPING_TYPES[adverb_type]]
    runs = gesture_runs(adverb_type)
    places = [p for p in itertools.product(range(3), repeat=len(symbols)) if any(p)]
    for number in stream.permutation(len(runs) * len(places)).tolist():
        run, place = runs[number // len(places)], places[number % len(places)]
        rights = [(None, (*run, s), (s, *run))[p] for s, p in zip(symbols, place, strict=True)]
        yield Program(tuple(Rule((s,), r) for s, r in zip(symbols, rights, strict=True) if r))


def sample_adverbs(
    count: int,
    seed: int = 0,
    types: Sequence[str] | str = ADVERB_TYPES,
    *,
    unlike: Iterable[Program] = (),
    vertical_first: bool = False,
    sampler: str = SAMPLERS[0],
) -> list[Program]:
    """Draw `count` new adverbs for augmentation, taking the types in turn while each has any.

    None behaves like an official adverb, like no adverb, like one of `unlike` or like another.
    A smaller count gives the first of the same programs.

    Args:
        types: some of "spinning", "cautious", "zigzag" and "detour".
        vertical_first: draw zigzags for routes that start with their vertical moves.
        sampler: "uniform" wraps every move in the same gestures, as official adverbs do. With
            "original", each move takes them before, after or not at all, as Ruis and Lake's do.
    """
    whole_number("the number of adverbs", count, 0, MAX_ADVERBS)
    types = types.replace(",", " ").split() if isinstance(types, str) else types
    for name in types:
        if name not in ADVERB_TYPES:
            raise GscanError(unknown("adverb type", name, ADVERB_TYPES))
    if sampler not in SAMPLERS:
        raise GscanError(unknown("sampler", sampler, SAMPLERS))
    seen = {behaviour(p, vertical_first) for p in (PLAIN, *OFFICIAL_PROGRAMS.values(), *unlike)}

    def novel(name: str) -> Iterator[Program]:
        stream = Stream(seed, "adverbs", name)
        if sampler == "original" and name in WRAPPING_TYPES:
            candidates = _original_candidates(name, stream)
        else:
            candidates = _candidates(name, vertical_first, stream)
        for program in candidates:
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
