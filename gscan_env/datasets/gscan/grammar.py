"""gSCAN's commands, and the object that each picks."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

import numpy as np

from gscan_env.core.world import COLORS, OBJECT_TYPES, SHAPES, Scenes
from gscan_env.language.commands import Command, Phrase, Words
from gscan_env.language.grammar import Grammar, Referents, first_of, verb_words
from gscan_env.language.vocabulary import SIZE_WORDS, VERBS
from gscan_env.utils.jit import compiled

PHRASES = tuple(
    itertools.starmap(Phrase, itertools.product(("", *COLORS), ("", *SIZE_WORDS), SHAPES))
)


def all_commands(adverbs: Sequence[str]) -> Iterator[Command]:
    for verb, phrase, adverb in itertools.product(VERBS, PHRASES, ("", *adverbs)):
        yield Command(verb, *phrase, adverb)


@lru_cache(maxsize=256)
def _scores(phrase: Phrase) -> bytes:
    scores = [0]
    for shape, color, size in OBJECT_TYPES:
        fits = shape == phrase.shape and phrase.color in ("", color)
        scores.append(fits * {"": 1, "big": size, "small": 5 - size}[phrase.size])
    return bytes(scores)


def preferences(phrases: Sequence[Phrase]) -> np.ndarray:
    """A score for each phrase and object code: 0 where it is excluded, else higher is better."""
    scores = bytearray().join(map(_scores, phrases))
    return np.frombuffer(scores, np.uint8).reshape(-1, len(OBJECT_TYPES) + 1)


@compiled
def _best_cells(
    scores: np.ndarray, which: np.ndarray, cells: np.ndarray, known: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    targets = np.zeros((len(cells), 2), np.int64)
    matches = np.zeros(len(cells), np.int64)
    for i in range(len(cells)):
        best = 1
        for row in range(cells.shape[1]):
            for column in range(cells.shape[2]):
                score = scores[which[i], cells[i, row, column]]
                if score > best:
                    best, matches[i] = score, 0
                if score == best:
                    if not matches[i] or (row, column) == (known[i, 0], known[i, 1]):
                        targets[i, 0], targets[i, 1] = row, column
                    matches[i] += 1
    return targets, matches


class GscanGrammar(Grammar):
    summary = "'walk to a | push a | pull a', then '[colour] [small | big] shape [adverb]'"
    longest = 7

    def outline(self, english: Words, adverbs: Collection[str]) -> Command:
        return Command(english[0], *self.read_phrase(english), first_of(adverbs, english[-1:]))

    def spell(self, command: Command) -> Words:
        return *verb_words(command.verb), "a", *filter(None, (*command.head, command.adverb))

    def resolve(self, commands: Sequence[Command], scenes: Scenes) -> Referents:
        scores = preferences([command.head for command in commands])
        which, known = scenes.command_ids.astype(np.int64), scenes.targets.astype(np.int64)
        return Referents(*_best_cells(scores, which, np.array(scenes.cells), known))


GRAMMAR = GscanGrammar()
