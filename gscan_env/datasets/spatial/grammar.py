"""Commands that pick an object by its neighbour, as in "push a circle north of a red square"."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from gscan_env.core.rules import inside
from gscan_env.core.world import Scenes
from gscan_env.datasets.gscan.grammar import preferences
from gscan_env.language.commands import Clause, Command, Phrase, Words
from gscan_env.language.grammar import Grammar, Referents, first_of, verb_words
from gscan_env.utils.jit import compilable, compiled

_SIDES = {
    "east of": (0, -1),
    "north of": (1, 0),
    "west of": (0, 1),
    "south of": (-1, 0),
    "north east of": (1, -1),
    "north west of": (1, 1),
    "south west of": (-1, 1),
    "south east of": (-1, -1),
}
RELATIONS = (*_SIDES, "next to")
NEXT_TO = RELATIONS.index("next to")
STEPS = np.array(list(_SIDES.values()))
"""For each side, the rows and columns from the target to its reference."""


@compilable
def neighbour(size: int, place: int, side: int) -> int:
    """The place of a reference on one side, or -1 off the grid."""
    row, column = place // size + STEPS[side, 0], place % size + STEPS[side, 1]
    return row * size + column if inside(size, row, column) else -1


@compilable
def best_scores(world: np.ndarray, head: np.ndarray, other: np.ndarray) -> tuple[int, int]:
    """The `preferences` of what each phrase picks. The reference picks among the rest."""
    first = second = 1
    for code in world:
        first = max(first, head[code])
    for code in world:
        if head[code] != first:
            second = max(second, other[code])
    return first, second


@compilable
def reference_of(
    world: Any, size: int, place: int, relation: int, phrases: Any, best: Any, liked: int
) -> int:
    """Where a reference makes the object at `place` fit, or -1. Of several, the `liked` place."""
    head, other = phrases
    found = -1
    for side in range(len(STEPS) if head[world[place]] == best[0] else 0):
        beside = neighbour(size, place, side)
        if beside >= 0 and (relation == side or relation == NEXT_TO):  # noqa: SIM109 (compiled)
            fits = head[world[beside]] != best[0] and other[world[beside]] == best[1]
            if fits and (found < 0 or beside == liked):
                found = beside
    return found


@compiled
def _search(
    encoded: Any, which: np.ndarray, cells: np.ndarray, known: np.ndarray, liked: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A place that fits, how many do, and the reference of the `known` target."""
    heads, others, relations = encoded
    size = cells.shape[1]
    targets, matches = np.zeros(len(cells), np.int64), np.zeros(len(cells), np.int64)
    references = np.full((len(cells), 1), -1, np.int16)
    for i in range(len(cells)):
        world, phrases = cells[i].reshape(-1), (heads[which[i]], others[which[i]])
        relation, best = relations[which[i]], best_scores(world, *phrases)
        for place in range(len(world)):
            found = reference_of(world, size, place, relation, phrases, best, liked[i])
            if found >= 0 or (relation < 0 and phrases[0][world[place]] == best[0]):
                if not matches[i] or place == known[i]:
                    targets[i] = place
                matches[i] += 1
                if place == known[i]:
                    references[i, 0] = found
    return targets, matches, references


def encode(commands: Sequence[Command]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `preferences` of each command's two phrases, and its relation's number or -1."""
    references = [c.clauses[0].reference if c.clauses else Phrase() for c in commands]
    relations = [RELATIONS.index(c.clauses[0].relation) if c.clauses else -1 for c in commands]
    heads = preferences([command.head for command in commands])
    return heads, preferences(references), np.array(relations, np.int64)


def _searched(commands: Sequence[Command], scenes: Scenes) -> Any:
    used, which = np.unique(scenes.command_ids, return_inverse=True)
    known = scenes.targets.astype(np.int64) @ [scenes.grid_size, 1]
    liked = scenes.references[:, :1].astype(np.int64).sum(1)
    return _search(encode([commands[i] for i in used]), which, np.array(scenes.cells), known, liked)


class SpatialGrammar(Grammar):
    summary = (
        "'walk to a | push a | pull a', a phrase, a relation such as 'north of', 'a' and a phrase; "
        "a phrase is '[colour] [small | big] shape'"
    )
    longest = 13
    most_clauses = 1
    relations = extra_words = RELATIONS

    def outline(self, english: Words, adverbs: Collection[str]) -> Command:
        relation, adverb = first_of(RELATIONS, english), first_of(adverbs, english[-1:])
        if not relation:
            return Command(english[0], *self.read_phrase(english), adverb)
        at = english.index(relation)
        clause = Clause(relation, self.read_phrase(english[at:]))
        return Command(english[0], *self.read_phrase(english[:at]), adverb, (clause,))

    def spell(self, command: Command) -> Words:
        words = [*verb_words(command.verb), "a", *command.head]
        for clause in command.clauses:
            words += [clause.relation, "a", *clause.reference]
        return tuple(filter(None, (*words, command.adverb)))

    def tokenize(self, words: Words) -> Words:
        for first in range(len(words)):
            for last in (first + 2, first + 3):
                if (relation := " ".join(words[first:last])) in RELATIONS:
                    return *words[:first], relation, *words[last:]
        return words

    def observed(self, words: Words, known: Collection[str] = ()) -> Words:
        """A relation is shown word by word, or nothing in train would teach those of V and VI."""
        parts = (w.split() if w in RELATIONS and w not in known else [w] for w in words)
        return tuple(token for part in parts for token in part)

    def resolve(self, commands: Sequence[Command], scenes: Scenes) -> Referents:
        places, matches, _ = _searched(commands, scenes)
        return Referents(np.stack(np.divmod(places, scenes.grid_size), axis=1), matches)

    def bind(self, commands: Sequence[Command], scenes: Scenes) -> np.ndarray:
        return _searched(commands, scenes)[2]


GRAMMAR = SpatialGrammar()
