"""Reasons why a score is not what its label says."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from gscan_env.data.benchmark import DEV, TRAIN, Condition
from gscan_env.data.conditions import SHOTS, in_words, spelled_alike
from gscan_env.data.dataset import Dataset, as_examples
from gscan_env.data.example import Example
from gscan_env.data.selection import Choice, Examples, part_caveat
from gscan_env.loading.spec import DataSpec
from gscan_env.records.training import Held, TrainingData
from gscan_env.utils.arrays import among
from gscan_env.utils.errors import GscanError

# Scenes are drawn at random, so in true data a few in a hundred thousand come out alike.
_CHANCE_SHARE = 0.01
_CHANCE_COPIES = 3
UNKNOWN_DATA = "The agent's training data has changed or gone, and may have held this split."


def _share(count: Any, total: int) -> str:
    return f"{count:,} of the {total:,} examples"


def _of_the_examples(examples: Examples, condition: Condition | None) -> Iterator[str]:
    total = len(examples)
    if not examples.table.generated:
        wrong = examples.oracle_answers()[1].hashes() != examples.actions.hashes()
        if wrong.any():
            yield f"In {_share(wrong.sum(), total)}, the target actions are not the oracle's."
        if (misnamed := examples.misnamed()).any():
            yield f"In {_share(misnamed.sum(), total)}, the target does not fit the command."
    if condition and (unfit := ~examples.matches(condition)).any():
        yield (
            f"{_share(unfit.sum(), total)} do not meet this split's condition: "
            f"{in_words(condition)}."
        )
    # A generator's own chance copies belong to its distribution.
    copies = examples.rows if examples.table.generated else examples.question_keys()
    ordered = np.sort(copies)
    surplus = int((ordered[1:] == ordered[:-1]).sum())
    most = int(np.unique(ordered, return_counts=True)[1].max()) if surplus else 1
    if surplus > _CHANCE_SHARE * total or most > _CHANCE_COPIES:
        yield f"{_share(surplus, total)} are repeated; one is there {most:,} times."


class Learned:
    """A data set that an agent learned from: what its record says, and it itself if it is at hand.

    Args:
        questions: the `questions_of` it, where a run folder keeps them.
    """

    def __init__(
        self, record: TrainingData, dataset: Dataset | None = None, questions: Any = None
    ) -> None:
        self.record, self._given, self._kept = record, dataset, questions

    @classmethod
    def of(cls, data: Dataset | Sequence[Example]) -> "Learned":
        if not isinstance(data, Dataset):
            data = Dataset((part := as_examples(data)).table, {TRAIN: part.rows})
        return cls(TrainingData.of(data), data)

    @cached_property
    def _dataset(self) -> Dataset | None:
        with suppress(GscanError):  # its file has gone
            dataset = self._given or DataSpec.of(self.record.data).load(quiet=True)
            return dataset if dataset.fingerprint == self.record.fingerprint else None
        return None

    @cached_property
    def _questions(self) -> np.ndarray | None:
        return questions_of(self._dataset) if self._kept is None and self._dataset else self._kept

    def _held(self, condition: Condition) -> Held | None:
        for held in self.record.held:
            if spelled_alike(held.condition) == spelled_alike(condition):
                return held
        return Held.of(self._dataset, condition) if self._dataset else None

    def caveats(self, examples: Examples, scored: Dataset) -> Iterator[str]:
        if condition := scored.held_out.get(examples.name):
            held, allowed = self._held(condition), condition.get(SHOTS, 0)
            hidden = f"examples in which {in_words(condition)}; this split allows {allowed:,}."
            if held is None:
                yield UNKNOWN_DATA
            if held and held.train > allowed:
                yield f"The agent was trained on {held.train:,} {hidden}"
            if held and held.dev > allowed:
                yield f"The agent's checkpoint was picked on {held.dev:,} {hidden}"
        apart = scored.table.generated and scored.fingerprint == self.record.fingerprint
        if apart or examples.name in (TRAIN, DEV):
            return
        if self._questions is None:
            yield UNKNOWN_DATA
        elif (seen := among(examples.question_keys(), self._questions)).mean() > _CHANCE_SHARE:
            yield f"The agent's train or dev had {_share(seen.sum(), len(examples))} of this split."


def questions_of(dataset: Dataset) -> np.ndarray:
    """A hash of each question that training sees."""
    keys = [dataset[split].question_keys() for split in (TRAIN, DEV) if split in dataset]
    return np.concatenate([np.zeros(0, np.uint64), *keys])


def caveats(examples: Examples, dataset: Dataset, learned: Sequence[Learned] = ()) -> list[str]:
    """Sentences about the score on some examples of one split. None means that it is clean."""
    found = [text for data in learned for text in data.caveats(examples, dataset)]
    choice = examples.choice or Choice()
    open_to_it = examples.whole.filter(**choice.filter) if examples.choice else examples
    if not np.isin(examples.whole.rows, open_to_it.rows).all():
        found.append(part_caveat(choice.filter))
    found += _of_the_examples(examples, dataset.held_out.get(examples.name))
    return list(dict.fromkeys(found))
