"""Reasons why a score is not what its label says."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from gscan_env.data.benchmark import DEV, TRAIN, Condition
from gscan_env.data.conditions import SHOTS, in_words
from gscan_env.data.dataset import Dataset
from gscan_env.data.selection import Examples
from gscan_env.loading.spec import DataSpec
from gscan_env.support.errors import GscanError
from gscan_env.world.ragged import among

# Scenes are drawn at random, so in true data a few in a hundred thousand come out alike.
_CHANCE_SHARE = 0.01
_CHANCE_COPIES = 3


def _share(count: Any, total: int) -> str:
    return f"{count:,} of the {total:,} examples"


def _of_the_examples(examples: Examples, condition: Condition | None) -> Iterator[str]:
    total = len(examples)
    if not examples.table.generated:
        wrong = examples.oracle_answers()[1].hashes() != examples.actions.hashes()
        if wrong.any():
            yield f"In {_share(wrong.sum(), total)}, the target actions are not the oracle's."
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


class TrainingData:
    """One data set that an agent learned from, as its run folder records it."""

    def __init__(self, record: Mapping[str, Any], scored: Dataset) -> None:
        self._record = record
        self._train: Examples | None = None
        self._questions: np.ndarray | None = None
        try:
            same = record["fingerprint"] == scored.fingerprint
            dataset = scored if same else DataSpec.of(record["data"]).load(quiet=True)
            if dataset.fingerprint == record["fingerprint"]:
                self._train = dataset.nonempty(TRAIN)
        except GscanError:
            pass  # the file has gone; what the record says of its hold-outs must do
        self._apart = self._train is not None and same and scored.table.generated

    def _held(self, condition: Condition) -> Iterator[str]:
        allowed = condition.get(SHOTS, 0)
        if self._train is None:
            kept = [
                c
                for c in self._record.get("held_out", {}).values()
                if c | {SHOTS: 0} == condition | {SHOTS: 0}
            ]
            if not kept:
                yield (
                    f"The agent's training data, {self._record['data']['dataset']}, has changed or "
                    "gone, so it may have held what this split hides."
                )
                return
            seen = kept[0].get(SHOTS, 0)
        else:
            try:
                seen = int(self._train.matches(condition).sum())
            except GscanError:  # the condition has a word that the training data lacks
                seen = 0
        if seen > allowed:
            yield (
                f"The agent was trained on {seen:,} examples in which {in_words(condition)}; "
                f"this split allows {allowed:,}."
            )

    def caveats(self, examples: Examples, condition: Condition | None) -> Iterator[str]:
        if condition:
            yield from self._held(condition)
        if self._train is not None and not self._apart and examples.name not in (TRAIN, DEV):
            if self._questions is None:
                self._questions = self._train.question_keys()
            seen = int(among(examples.question_keys(), self._questions).sum())
            if seen > _CHANCE_SHARE * len(examples):
                yield f"The agent was trained on {_share(seen, len(examples))} of this split."


def caveats(
    examples: Examples, held_out: Mapping[str, Condition], trained_on: Sequence[TrainingData] = ()
) -> list[str]:
    """Sentences about the score on some examples of one split. None means that it is clean."""
    condition = held_out.get(examples.name)
    found = [text for data in trained_on for text in data.caveats(examples, condition)]
    return list(dict.fromkeys([*found, *_of_the_examples(examples, condition)]))
