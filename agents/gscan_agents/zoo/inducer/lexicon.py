"""Finds the words that pick objects and the words that are verbs, by greedy search."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

from gscan_agents.zoo.inducer.evidence import Case
from gscan_agents.zoo.inducer.rules import SENSES, Words, candidates
from gscan_env import Action
from gscan_env.toolkit import AGENT_CHANNEL, OBJECT_BITS

K = TypeVar("K")
_NOISE = 0.05
"""The assumed chance that a demonstration goes to an arbitrary object."""
_COST_OF_A_SENSE = 3.0
"""In nats: about what it takes to name one of the senses."""


def learn_senses(cases: Sequence[Case]) -> dict[str, int]:
    """Change one word's sense at a time, for as long as that makes the targets likelier."""
    by_command: dict[Words, list[Case]] = defaultdict(list)
    for case in cases:
        if case.cells[case.target]:
            by_command[case.words].append(case)
    scenes = {
        words: (
            np.stack([case.cells.reshape(-1) for case in group]),
            np.array([np.ravel_multi_index(case.target, case.cells.shape) for case in group]),
        )
        for words, group in by_command.items()
    }
    known: dict[tuple[Words, frozenset[int]], float] = {}

    def likelihood(words: Words, senses: Mapping[str, int | None]) -> float:
        held = frozenset(sense for word in words if (sense := senses.get(word)) is not None)
        if (words, held) not in known:
            cells, targets = scenes[words]
            fits = candidates(list(held), cells)
            chance = fits[np.arange(len(fits)), targets] / np.maximum(fits.sum(1), 1)
            known[words, held] = np.log((1 - _NOISE) * chance + _NOISE / (cells != 0).sum(1)).sum()
        return known[words, held]

    uses: dict[str, list[Words]] = defaultdict(list)
    for words in scenes:
        for word in dict.fromkeys(words):
            uses[word].append(words)
    senses: dict[str, int | None] = {}

    def worth(word: str, sense: int | None) -> float:
        trial = senses | {word: sense}
        return sum(likelihood(w, trial) for w in uses[word]) - _COST_OF_A_SENSE * (
            sense is not None
        )

    while uses:
        now = {word: worth(word, senses.get(word)) for word in uses}
        gains = {(w, s): worth(w, s) - now[w] for w in uses for s in (None, *range(len(SENSES)))}
        word, sense = max(gains, key=gains.__getitem__)
        if gains[word, sense] < 1e-6:
            break
        senses[word] = sense
    return {word: sense for word, sense in senses.items() if sense is not None}


def _cover(options: Mapping[K, tuple[np.ndarray, np.ndarray]], right: np.ndarray) -> list[K]:
    """Greedily take the options that put more cases right than wrong.

    An option says to which cases it applies and which it would get right; `right` says which are
    right without any. The first option taken for a case decides it.
    """
    taken: list[K] = []
    undecided = np.ones(len(right), bool)
    while options:
        gains = {
            key: int(fits[applies & undecided].sum()) - int(right[applies & undecided].sum())
            for key, (applies, fits) in options.items()
        }
        best = max(gains, key=gains.__getitem__)
        applies, fits = options[best]
        if gains[best] <= 0 or fits[applies & undecided].mean() < 0.7:
            break
        taken.append(best)
        undecided &= ~applies
    return taken


def learn_verbs(cases: Sequence[Case]) -> dict[str, int]:
    fits = {
        verb: np.array(
            [c.verb == verb or (c.verb == Action.WALK and not c.room[verb]) for c in cases]
        )
        for verb in (Action.PUSH, Action.PULL)
    }
    words = sorted({word for case in cases for word in case.words})
    uses = {word: np.array([word in case.words for case in cases]) for word in words}
    options = {(word, verb): (uses[word], fits[verb]) for word in words for verb in fits}
    return dict(_cover(options, np.array([case.verb == Action.WALK for case in cases])))


def learn_doubled(cases: Sequence[Case]) -> list[int]:
    moved = [case for case in cases if case.verb != Action.WALK and case.room[case.verb]]
    per_cell = np.array([case.repeats / case.room[case.verb] for case in moved])
    bits = OBJECT_BITS[[case.cells[case.target] for case in moved]].astype(bool)
    return sorted(
        _cover({c: (bits[:, c], per_cell == 2) for c in range(AGENT_CHANNEL)}, per_cell == 1)
    )
