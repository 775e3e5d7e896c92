"""Draws new adverbs from the meta-grammar."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from gscan_env.core.adverb_rules import ADVERB_TYPES, WILDCARDS, Rule
from gscan_env.core.adverbs import PLAIN, Program
from gscan_env.language.adverbs.metagrammar import (
    WRAPPING_TYPES,
    behaviour,
    gesture_runs,
    regular_programs,
    rule_choices,
    short_answers,
)
from gscan_env.language.commands import OFFICIAL_PROGRAMS
from gscan_env.utils.errors import GscanError, unknown, whole_number
from gscan_env.utils.rng import Stream

MAX_ADVERBS = 10_000
DEFAULT_SAMPLER = "uniform"
SAMPLERS = (DEFAULT_SAMPLER, "original", "distinct")


def _uniform_candidates(
    adverb_type: str, vertical_first: bool, stream: Stream
) -> Iterator[Program]:
    """Yield the regular programs in a random order, and then ones with a rule for each move."""
    yield from stream.shuffled(regular_programs(adverb_type, vertical_first))

    # Every zigzag and every detour is regular, so those types have no more.
    if adverb_type in WRAPPING_TYPES:
        choices = rule_choices(adverb_type, vertical_first)
        while True:
            yield Program(tuple(stream.choice(rules) for rules in choices))


def _original_candidates(adverb_type: str, stream: Stream) -> Iterator[Program]:
    """Yield Ruis and Lake's programs in a random order.

    Each has one run of gestures, which every symbol takes before it, after it or not at all.
    """
    symbols = WILDCARDS[WRAPPING_TYPES[adverb_type]]
    runs = gesture_runs(adverb_type)
    placements = list(itertools.product((None, "before", "after"), repeat=len(symbols)))
    del placements[0]  # That one has no rules.

    for number in stream.permutation(len(runs) * len(placements)).tolist():
        run_number, placement_number = divmod(number, len(placements))
        run = runs[run_number]
        rules = []
        for symbol, side in zip(symbols, placements[placement_number], strict=True):
            if side == "before":
                rules.append(Rule((symbol,), (*run, symbol)))
            elif side == "after":
                rules.append(Rule((symbol,), (symbol, *run)))
        yield Program(tuple(rules))


def _distinct_candidates(
    adverb_type: str, vertical_first: bool, stream: Stream, excluded: Sequence[Program]
) -> Iterator[Program]:
    """Yield the regular programs that never give an answer that one of `excluded` gives."""
    if adverb_type not in WRAPPING_TYPES:
        return  # Every zigzag and every detour leaves some routes as they are.
    taken = [short_answers(program, vertical_first) for program in excluded]
    for program in stream.shuffled(regular_programs(adverb_type, vertical_first)):
        answers = short_answers(program, vertical_first)
        if not any(
            ours == theirs for each in taken for ours, theirs in zip(answers, each, strict=True)
        ):
            yield program


def _round_robin(sources: Iterable[Iterator[Program]]) -> Iterator[Program]:
    """Take one program from each source in turn, and skip the sources that have run out."""
    for one_of_each in itertools.zip_longest(*sources):
        for program in one_of_each:
            if program is not None:
                yield program


def sample_adverbs(
    count: int,
    seed: int = 0,
    types: Sequence[str] | str = ADVERB_TYPES,
    *,
    unlike: Iterable[Program] = (),
    vertical_first: bool = False,
    sampler: str = DEFAULT_SAMPLER,
) -> list[Program]:
    """Draw new adverbs for data augmentation, taking the types in turn.

    No two of them act alike, and none acts like an official adverb or like no adverb at all.

    Args:
        count: how many to draw. A smaller count gives the first of the same programs.
        seed: the same seed gives the same programs.
        types: some of "spinning", "cautious", "zigzag" and "detour".
        unlike: further programs that none may act like.
        vertical_first: draw zigzags for routes that start with their vertical moves.
        sampler: "uniform" wraps every move in the same gestures, as official adverbs do. With
            "original", each move takes them before, after or not at all, as in Ruis and Lake.
            "distinct" draws only programs that wrap every move alike, and that answer no command
            as an official adverb does. There are 260 of them.

    Returns:
        The programs.

    Example:
        >>> [program.type for program in gscan_env.sample_adverbs(4)]
        ['spinning', 'cautious', 'zigzag', 'detour']
    """
    whole_number("the number of adverbs", count, 0, MAX_ADVERBS)
    if isinstance(types, str):
        types = types.replace(",", " ").split()
    for name in types:
        if name not in ADVERB_TYPES:
            raise GscanError(unknown("adverb type", name, ADVERB_TYPES))
    if sampler not in SAMPLERS:
        raise GscanError(unknown("sampler", sampler, SAMPLERS))

    excluded = (PLAIN, *OFFICIAL_PROGRAMS.values(), *unlike)
    seen = {behaviour(program, vertical_first) for program in excluded}

    def new_programs(adverb_type: str) -> Iterator[Program]:
        stream = Stream(seed, "adverbs", adverb_type)
        if sampler == "distinct":
            candidates = _distinct_candidates(adverb_type, vertical_first, stream, excluded)
        elif sampler == "original" and adverb_type in WRAPPING_TYPES:
            candidates = _original_candidates(adverb_type, stream)
        else:
            candidates = _uniform_candidates(adverb_type, vertical_first, stream)
        for program in candidates:
            actions = behaviour(program, vertical_first)
            if actions not in seen:
                seen.add(actions)
                yield program

    sources = [new_programs(name) for name in ADVERB_TYPES if name in types]
    drawn = list(itertools.islice(_round_robin(sources), count))
    if len(drawn) < count:
        raise GscanError(
            f"the types {list(types)} have only {len(drawn)} new adverbs, not {count}. "
            "Ask for fewer, or draw the spinning or cautious type with sampler='uniform'"
        )
    return drawn
