"""Which combinations of phrases and relations ReaSCAN allows, and uniform draws from them."""

import bisect
import itertools
from collections.abc import Iterator
from functools import cache

from gscan_env.core.world import BOX, COLORS, SHAPES
from gscan_env.datasets.reascan.meaning import RELATIONS
from gscan_env.language.commands import Clause, Command, Phrase
from gscan_env.language.vocabulary import ADVERBS, SIZE_WORDS, VERBS
from gscan_env.utils.rng import Stream

_OBJECT, _MANNERS = "object", ("", *ADVERBS)


def _phrases(*nouns: str) -> list[Phrase]:
    return list(
        itertools.starmap(Phrase, itertools.product(("", *COLORS), ("", *SIZE_WORDS), nouns))
    )


HEADS = _phrases(*SHAPES, _OBJECT)


def _allowed(head: Phrase, relation: str, other: Phrase) -> bool:
    if other == head or not (other.color or other.size):
        return False
    if (other.shape == BOX) != (relation == "inside of"):
        return False
    if relation == "same shape":
        return head.shape == other.shape == _OBJECT
    if relation == "same color" and (head.color or other.color):
        return False
    if relation == "same size" and (head.size or other.size):
        return False
    return other.shape not in (head.shape, _OBJECT)


@cache
def clauses_for(head: Phrase) -> list[Clause]:
    pairs = itertools.product(RELATIONS, [*HEADS, *_phrases(BOX)])
    return [Clause(relation, other) for relation, other in pairs if _allowed(head, relation, other)]


def repeats_nothing(clauses: tuple[Clause, ...]) -> bool:
    return len({c.relation for c in clauses}) == len({c.reference for c in clauses}) == len(clauses)


def simple_commands() -> list[Command]:
    """All of P1."""
    parts = itertools.product(VERBS, _phrases(*SHAPES), _MANNERS)
    return [Command(verb, *phrase, adverb) for verb, phrase, adverb in parts]


def drawn_commands(count: int, stream: Stream) -> Iterator[Command]:
    """Distinct combinations with `count` clauses, each with a verb and an adverb or none.

    It never ends, so take far fewer than there are.
    """
    bounds = list(itertools.accumulate(len(clauses_for(head)) ** count for head in HEADS))
    seen = set()
    while True:
        head = HEADS[bisect.bisect_right(bounds, stream.below(bounds[-1]))]
        options = clauses_for(head)
        clauses = tuple(options[stream.below(len(options))] for _ in range(count))
        if repeats_nothing(clauses) and (head, clauses) not in seen:
            seen.add((head, clauses))
            verb, adverb = VERBS[stream.below(len(VERBS))], _MANNERS[stream.below(len(_MANNERS))]
            yield Command(verb, *head, adverb, clauses)
