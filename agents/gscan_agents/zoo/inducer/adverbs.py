"""Decides which words are adverbs, and gives each the shortest program that explains it."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from gscan_agents.zoo.inducer.evidence import Demonstration
from gscan_agents.zoo.inducer.plans import NO_ADVERB, Habits
from gscan_agents.zoo.inducer.programs import (
    best_programs,
    explains,
    irregular_candidates,
    regular_candidates,
)
from gscan_env import Program
from gscan_env.toolkit import behaviour

_DEMONSTRATIONS_PER_WORD = 150
"""Candidate programs are compared on at most this many of a word's demonstrations."""
_GOOD_ENOUGH = 0.8
"""If this share of a word's demonstrations is explained, no irregular program is searched for."""


def learn_adverbs(
    demonstrations: Sequence[Demonstration],
    habits: Habits,
    known_words: Collection[str],
    other_meanings: Collection[str],
) -> dict[str, list[Program]]:
    """Return the best program of each new adverb, followed by any that do equally well.

    Args:
        demonstrations: The demonstrations to explain.
        habits: The habits of a route without an adverb.
        known_words: Words from earlier rules. The search ignores them.
        other_meanings: The verbs and the words that have a sense. They get no program. They can
            still be the better explanation of another word's demonstrations, because with few
            examples an adverb may have been given a sense by chance.
    """
    search = _AdverbSearch(demonstrations, habits, known_words)
    # Rare words come first, since a word that is in most commands says little about any of them.
    words = search.indices_with.keys() - other_meanings
    rarest_first = sorted(words, key=lambda word: (len(search.indices_with[word]), word))
    # The search for irregular programs is slow, so it waits until the regular ones are all found.
    for allow_irregular in (False, True):
        for word in rarest_first:
            search.try_word(word, allow_irregular)
    return search.adverbs


class _AdverbSearch:
    """The adverbs found so far, and the tests that a word must pass to join them."""

    def __init__(
        self, demonstrations: Sequence[Demonstration], habits: Habits, known_words: Collection[str]
    ) -> None:
        self._demonstrations = demonstrations
        self._habits = habits
        self._needs_no_adverb = [explains(NO_ADVERB, habits, each) for each in demonstrations]
        self.adverbs: dict[str, list[Program]] = {}
        self.indices_with: dict[str, list[int]] = defaultdict(list)
        """For each new word, the indices of the demonstrations that have it."""
        for index, demonstration in enumerate(demonstrations):
            for word in set(demonstration.command).difference(known_words):
                self.indices_with[word].append(index)

    def try_word(self, word: str, allow_irregular: bool) -> None:
        """Add a word to `adverbs` if some program explains its demonstrations better than none."""
        indices = self._without_an_adverb(word)
        demonstrations = [self._demonstrations[index] for index in indices]
        baseline_count = sum(self._needs_no_adverb[index] for index in indices)
        good_count = _GOOD_ENOUGH * len(indices)
        if baseline_count == len(indices):
            return
        if allow_irregular and baseline_count >= good_count:
            return

        candidates = regular_candidates(self._habits.vertical_first)
        if allow_irregular:
            candidates = [*candidates, *irregular_candidates(self._habits, demonstrations)]
        best, explained_count = best_programs(candidates, self._habits, demonstrations)
        if explained_count <= baseline_count:
            return
        if not allow_irregular and explained_count < good_count:
            return  # an irregular program may do better
        if self._is_the_cause(word, best[0], indices):
            self.adverbs[word] = self._with_distinct_behaviour(best)

    def _without_an_adverb(self, word: str) -> list[int]:
        """Return the indices of a word's demonstrations that have none of the adverbs found so far.

        Leaving the others out keeps "circle" from getting credit for "hesitantly".
        """
        indices = [
            index
            for index in self.indices_with[word]
            if self.adverbs.keys().isdisjoint(self._demonstrations[index].command)
        ]
        return indices[:_DEMONSTRATIONS_PER_WORD]

    def _explains(self, program: Program, index: int) -> bool:
        return explains(program, self._habits, self._demonstrations[index])

    def _support(self, word: str, program: Program) -> int:
        """Count the word's demonstrations that need a program, minus those that contradict it."""
        support = 0
        for index in self.indices_with[word]:
            if not self._explains(program, index):
                support -= 1
            elif not self._needs_no_adverb[index]:
                support += 1
        return support

    def _is_the_cause(self, word: str, program: Program, indices: list[int]) -> bool:
        """Return whether a word has more support for a program than any word that occurs with it.

        In a small sample, every "yellow" command may happen to end in "hesitantly". The real adverb
        then has at least as much support as "yellow", which is therefore rejected.
        """
        own_support = self._support(word, program)
        if own_support <= 0:
            return False

        need_it = {
            index
            for index in indices
            if not self._needs_no_adverb[index] and self._explains(program, index)
        }
        companions = [
            other
            for other, other_indices in self.indices_with.items()
            if other != word and len(need_it.intersection(other_indices)) >= len(need_it) / 2
        ]
        # These few demonstrations may show only a part of the real adverb's program. So each
        # companion is tried with every program that explains them all.
        for alternative in {program, *regular_candidates(self._habits.vertical_first)}:
            if not all(self._explains(alternative, index) for index in need_it):
                continue
            if any(self._support(other, alternative) >= own_support for other in companions):
                return False
        return True

    def _with_distinct_behaviour(self, programs: list[Program]) -> list[Program]:
        """Drop each program that always acts like an earlier one."""
        by_behaviour: dict[bytes, Program] = {}
        for program in programs:
            by_behaviour.setdefault(behaviour(program, self._habits.vertical_first), program)
        return list(by_behaviour.values())
