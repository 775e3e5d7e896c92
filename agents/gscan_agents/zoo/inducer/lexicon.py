"""Finds the words that pick the target, the verbs, and the heavy objects, by greedy search."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from gscan_agents.zoo.inducer.evidence import OBJECT_ACTIONS, Demonstration
from gscan_agents.zoo.inducer.rules import Command
from gscan_agents.zoo.inducer.senses import ATTRIBUTE_COUNT, SENSE_NAMES, referents
from gscan_env import Action
from gscan_env.toolkit import OBJECT_BITS

_NOISE = 0.05
"""The assumed probability that a demonstration goes to an arbitrary object."""
_SENSE_PENALTY = 3.0
"""The description length of one sense, in nats. A sense must gain more likelihood than this."""
_SMALLEST_GAIN = 1e-6
"""A smaller gain in log-likelihood is taken for a rounding error."""
_LOWEST_PRECISION = 0.7
"""A rule is accepted only if it is right for this share of the demonstrations that it decides."""

Key = TypeVar("Key")
Lexicon = Mapping[str, int | None]
"""The sense of each word. A word that is missing, or has None, says nothing about the target."""


class _TargetLikelihood:
    """The log-likelihood of the demonstrated targets under a lexicon.

    A target is modelled as a uniform draw from the objects that fit its command, or with the
    probability `_NOISE` as a uniform draw from all the objects.
    """

    def __init__(self, demonstrations: Sequence[Demonstration]) -> None:
        by_command: dict[Command, list[Demonstration]] = defaultdict(list)
        for demonstration in demonstrations:
            if demonstration.cells[demonstration.target] != 0:  # an empty cell is no target
                by_command[demonstration.command].append(demonstration)

        self._cells = {}  # [scene, cell], for each command
        self._targets = {}  # [scene], for each command
        self.commands_with: dict[str, list[Command]] = defaultdict(list)
        for command, group in by_command.items():
            self._cells[command] = np.stack([each.cells.reshape(-1) for each in group])
            targets = [np.ravel_multi_index(each.target, each.cells.shape) for each in group]
            self._targets[command] = np.array(targets)
            for word in dict.fromkeys(command):
                self.commands_with[word].append(command)
        self._cache: dict[tuple[Command, frozenset[int]], float] = {}

    def of_word(self, word: str, lexicon: Lexicon) -> float:
        """Return the log-likelihood of the targets of all the commands that have a word."""
        return sum(self._of_command(command, lexicon) for command in self.commands_with[word])

    def _of_command(self, command: Command, lexicon: Lexicon) -> float:
        senses = frozenset(sense for sense in map(lexicon.get, command) if sense is not None)
        if (command, senses) not in self._cache:
            cells, targets = self._cells[command], self._targets[command]
            fits = referents(senses, cells)  # [scene, cell]
            if_obeyed = fits[np.arange(len(fits)), targets] / np.maximum(fits.sum(1), 1)
            object_counts = (cells != 0).sum(1)
            probabilities = (1 - _NOISE) * if_obeyed + _NOISE / object_counts
            self._cache[command, senses] = np.log(probabilities).sum()
        return self._cache[command, senses]


def learn_senses(demonstrations: Sequence[Demonstration]) -> dict[str, int]:
    """Return the sense of each word that has one, found by hill climbing.

    Each round makes the one change to one word's sense that raises the penalised likelihood of the
    targets the most. The search ends when no change raises it.
    """
    likelihood = _TargetLikelihood(demonstrations)
    lexicon: dict[str, int | None] = {}

    def score(word: str, sense: int | None) -> float:
        log_likelihood = likelihood.of_word(word, lexicon | {word: sense})
        return log_likelihood if sense is None else log_likelihood - _SENSE_PENALTY

    while True:
        best_change = None
        best_gain = _SMALLEST_GAIN
        for word in likelihood.commands_with:
            present_score = score(word, lexicon.get(word))
            for sense in (None, *range(len(SENSE_NAMES))):
                gain = score(word, sense) - present_score
                if gain > best_gain:
                    best_change, best_gain = {word: sense}, gain
        if best_change is None:
            return {word: sense for word, sense in lexicon.items() if sense is not None}
        lexicon.update(best_change)


class _Candidate(NamedTuple):
    """A rule that could join a decision list. Both fields are `[demonstration]`."""

    applies: np.ndarray
    is_right: np.ndarray


def _decision_list(candidates: Mapping[Key, _Candidate], default_is_right: np.ndarray) -> list[Key]:
    """Choose rules greedily, each for how many more demonstrations it gets right than the default.

    The first chosen rule that applies to a demonstration decides it.

    Args:
        candidates: The rules to choose from.
        default_is_right: `[demonstration]`, whether each is right when no rule applies.
    """
    chosen: list[Key] = []
    undecided = np.ones(len(default_is_right), bool)
    while candidates:
        gains = {}
        for key, candidate in candidates.items():
            decided = candidate.applies & undecided
            gains[key] = candidate.is_right[decided].sum() - default_is_right[decided].sum()
        best = max(gains, key=lambda key: gains[key])
        decided = candidates[best].applies & undecided
        if gains[best] <= 0 or candidates[best].is_right[decided].mean() < _LOWEST_PRECISION:
            break
        chosen.append(best)
        undecided &= ~decided
    return chosen


def _agrees_with_verb(demonstration: Demonstration, action: int) -> bool:
    """Return whether a demonstration could answer a command to push, or one to pull."""
    if demonstration.verb == Action.WALK:
        return demonstration.room[action] == 0  # a target that is blocked is only walked to
    return demonstration.verb == action


def learn_verbs(demonstrations: Sequence[Demonstration]) -> dict[str, int]:
    """Return the action of each word that asks for a push or a pull."""
    agrees = {
        action: np.array([_agrees_with_verb(each, action) for each in demonstrations])
        for action in OBJECT_ACTIONS
    }
    candidates: dict[tuple[str, int], _Candidate] = {}
    for word in sorted({word for each in demonstrations for word in each.command}):
        has_word = np.array([word in each.command for each in demonstrations])
        for action in OBJECT_ACTIONS:
            candidates[word, action] = _Candidate(applies=has_word, is_right=agrees[action])
    only_walks = np.array([each.verb == Action.WALK for each in demonstrations])
    return dict(_decision_list(candidates, default_is_right=only_walks))


def learn_heavy_attributes(demonstrations: Sequence[Demonstration]) -> list[int]:
    """Return the attributes of the objects that take two pushes or pulls to move one cell."""
    moved = [
        each for each in demonstrations if each.verb != Action.WALK and each.room[each.verb] > 0
    ]
    actions_per_cell = np.array([each.repeats / each.room[each.verb] for each in moved])
    target_codes = [each.cells[each.target] for each in moved]
    attributes = OBJECT_BITS[target_codes].astype(bool)  # [demonstration, channel]
    candidates = {
        attribute: _Candidate(applies=attributes[:, attribute], is_right=actions_per_cell == 2)
        for attribute in range(ATTRIBUTE_COUNT)
    }
    return sorted(_decision_list(candidates, default_is_right=actions_per_cell == 1))
