"""Which combinations of phrases and relations ReaSCAN allows, and uniform draws from them."""

import bisect
import itertools
from collections.abc import Iterator
from functools import cache

from gscan_env.core.official import SHAPES
from gscan_env.core.world import BOX
from gscan_env.datasets.gscan.grammar import phrases_with
from gscan_env.datasets.reascan.meaning import ANY_NOUN, RELATIONS
from gscan_env.language.commands import Clause, Command, Phrase
from gscan_env.language.vocabulary import ADVERBS, VERBS
from gscan_env.utils.rng import Stream

HEADS = phrases_with([*SHAPES, ANY_NOUN])
"""The phrases that can describe the target of a command with clauses."""


def _is_allowed(head: Phrase, relation: str, reference: Phrase) -> bool:
    has_adjective = reference.color or reference.size
    if reference == head or not has_adjective:
        return False
    # "box" is the noun after "inside of", and nowhere else.
    if (reference.shape == BOX) != (relation == "inside of"):
        return False

    # Neither phrase may name the attribute that the two objects share.
    if relation == "same shape":
        return head.shape == ANY_NOUN and reference.shape == ANY_NOUN
    if relation == "same color" and (head.color or reference.color):
        return False
    if relation == "same size" and (head.size or reference.size):
        return False
    return reference.shape not in (head.shape, ANY_NOUN)


@cache
def clauses_for(head: Phrase) -> list[Clause]:
    """Return every clause that may modify a phrase."""
    references = [*HEADS, *phrases_with([BOX])]
    return [
        Clause(relation, reference)
        for relation, reference in itertools.product(RELATIONS, references)
        if _is_allowed(head, relation, reference)
    ]


def repeats_nothing(clauses: tuple[Clause, ...]) -> bool:
    """Say whether the clauses differ in their relations, and in their references."""
    relations = {clause.relation for clause in clauses}
    references = {clause.reference for clause in clauses}
    return len(relations) == len(clauses) and len(references) == len(clauses)


def drawn_commands(clause_count: int, stream: Stream) -> Iterator[Command]:
    """Yield random commands with that many clauses, no two of which have the same head and clauses.

    It never ends, so take far fewer than there are.
    """
    # Weighting each head by its number of combinations makes all combinations equally likely.
    weights = [len(clauses_for(head)) ** clause_count for head in HEADS]
    cumulative_weights = list(itertools.accumulate(weights))

    seen = set()
    while True:
        head = HEADS[bisect.bisect_right(cumulative_weights, stream.below(cumulative_weights[-1]))]
        clauses = tuple(stream.choice(clauses_for(head)) for _ in range(clause_count))
        if repeats_nothing(clauses) and (head, clauses) not in seen:
            seen.add((head, clauses))
            verb = stream.choice(VERBS)
            adverb = stream.choice(("", *ADVERBS))
            yield Command(verb, *head, adverb, clauses)
