"""Caveats: sentences that say why a score is not what its label suggests.

Some concern the scored examples, such as answers that are not the oracle's. The others are leaks:
the agent learned from examples that the split holds out, or from copies of the split's examples.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from gscan_env.data.benchmark import DEV, TRAIN, generated_sets
from gscan_env.data.conditions import SHOTS, Condition, canonical_text, in_words
from gscan_env.data.dataset import Dataset, as_examples
from gscan_env.data.example import Example
from gscan_env.data.leaks import NO_KEYS
from gscan_env.data.selection import Examples, part_caveat
from gscan_env.loading.spec import DataSpec
from gscan_env.records.training import Held, TrainingData
from gscan_env.utils.arrays import among
from gscan_env.utils.errors import GscanError

UNKNOWN_DATA = "The agent's training data has changed or gone, so a leak cannot be ruled out."

# Scenes are drawn at random, so even in clean data a few come out alike.
_CHANCE_SHARE = 0.01
_CHANCE_COPIES = 3
_CHANCE_DEVIATIONS = 4


def _share(count: Any, total: int) -> str:
    return f"{count:,} of the {total:,} examples"


def questions_of(dataset: Dataset) -> np.ndarray:
    """Return `[2, example]` hashes of train and dev: their question keys and near-copy keys.

    These are enough to look for copies, so a run folder keeps them in case its data is deleted.
    """
    seen = [dataset[split] for split in (TRAIN, DEV) if split in dataset]
    questions = np.concatenate([NO_KEYS, *(split.question_keys() for split in seen)])
    near_copies = np.concatenate([NO_KEYS, *(split.near_copy_keys() for split in seen)])
    return np.stack([questions, near_copies])


@lru_cache(maxsize=1)
def _near_copy_keys_of(dataset: Dataset) -> np.ndarray:
    """This is cached because the splits of one dataset are scored one after another."""
    return questions_of(dataset)[1]


def _usual_share_of_near_copies(examples: Examples, dataset: Dataset) -> float | None:
    """Return the share of these examples that has a near-copy in train when nothing has leaked.

    For a split without a condition it is 0, since the recipe removes them. But a held-out split
    may differ from train only in what it holds out: "push a square" on a blue square is a near-copy
    of the same command on a red one. There the share is measured on the recipe's own train. For a
    file, which may have only a part of train, it is unknown, and None is returned.
    """
    if examples.name not in dataset.held_out and not dataset.benchmark.splits_overlap:
        return 0.0
    if dataset.source["dataset"] not in generated_sets():
        return None

    # The scored dataset may have a sampled, reduced or extended train, so it is loaded again.
    source = {key: value for key, value in dataset.source.items() if key != "train_fraction"}
    as_generated = DataSpec.of(source).load(quiet=True)
    keys = _near_copy_keys_of(as_generated)
    # A filter may pick examples with a higher share, and a small sample may miss it by chance.
    whole = as_generated.get(examples.name, examples)
    return max(float(among(each.near_copy_keys(), keys).mean()) for each in (examples, whole))


def _too_many_near_copies(count: int, examples: Examples, dataset: Dataset) -> bool:
    tolerated = _CHANCE_SHARE * len(examples)
    if count <= tolerated:
        return False
    usual_share = _usual_share_of_near_copies(examples, dataset)
    if usual_share is None:
        return False
    # Another seed's train has a similar number, with a standard deviation of at most its root.
    expected = usual_share * len(examples)
    return count > tolerated + expected + _CHANCE_DEVIATIONS * math.sqrt(expected)


class Learned:
    """One dataset that an agent learned from, which may have leaked a split.

    Args:
        record: what a run or a result stores about the dataset.
        dataset: the dataset, if it is at hand. Otherwise it is loaded when it is needed.
        questions: what `questions_of` returned for it, if a run folder has kept that. Older runs
            kept only its first row.
    """

    def __init__(
        self,
        record: TrainingData,
        dataset: Dataset | None = None,
        questions: np.ndarray | None = None,
    ) -> None:
        self.record = record
        self._given_dataset = dataset
        self._kept_keys = [] if questions is None else list(np.atleast_2d(questions))

    @classmethod
    def of(cls, data: Dataset | Sequence[Example]) -> "Learned":
        """Describe data that is in memory. All of a list or a split counts as train."""
        if not isinstance(data, Dataset):
            examples = as_examples(data)
            data = Dataset(examples.table, {TRAIN: examples.rows})
        return cls(TrainingData.of(data), data)

    @cached_property
    def _dataset(self) -> Dataset | None:
        """The dataset, or None if its file has changed or gone."""
        try:
            dataset = self._given_dataset or DataSpec.of(self.record.data).load(quiet=True)
        except GscanError:
            return None
        return dataset if dataset.fingerprint == self.record.fingerprint else None

    @cached_property
    def _keys(self) -> tuple[np.ndarray | None, np.ndarray | None]:
        """The question keys and the near-copy keys of train and dev. None means unknown."""
        keys = self._kept_keys
        if len(keys) < 2 and self._dataset is not None:
            keys = list(questions_of(self._dataset))
        questions = keys[0] if keys else None
        near_copies = keys[1] if len(keys) == 2 else None
        return questions, near_copies

    def _count_meeting(self, condition: Condition) -> Held | None:
        """Count the examples of train and of dev that meet a condition. None means unknown."""
        for held in self.record.held:
            if canonical_text(held.condition) == canonical_text(condition):
                return held
        if self._dataset is None:
            return None
        return Held.of(self._dataset, condition)

    def _leaks_of_condition(self, condition: Condition) -> Iterator[str]:
        held = self._count_meeting(condition)
        if held is None:
            yield UNKNOWN_DATA
            return
        allowed = condition.get(SHOTS, 0)
        which = f"examples in which {in_words(condition)}; this split allows {allowed:,}."
        if held.train > allowed:
            yield f"The agent was trained on {held.train:,} {which}"
        if held.dev > allowed:
            yield f"The agent's checkpoint was picked on {held.dev:,} {which}"

    def _leaks_of_examples(self, examples: Examples, scored: Dataset) -> Iterator[str]:
        total = len(examples)
        questions, near_copies = self._keys

        repeated = 0
        if questions is not None:
            count = int(among(examples.question_keys(), questions).sum())
            if count > _CHANCE_SHARE * total:
                repeated = count
                yield f"The agent's train or dev had {_share(count, total)} of this split."

        if near_copies is None:
            yield UNKNOWN_DATA
            return
        # A repeat is a near-copy too, and need not be reported twice.
        count = int(among(examples.near_copy_keys(), near_copies).sum())
        if count > repeated and _too_many_near_copies(count, examples, scored):
            yield (
                f"For {_share(count, total)}, the agent's train or dev had a near-copy, with the "
                "same command, actions and target cell."
            )

    def caveats(self, examples: Examples, scored: Dataset) -> Iterator[str]:
        """Yield a sentence for each way in which this data leaks some examples of `scored`."""
        condition = scored.held_out.get(examples.name)
        if condition:
            yield from self._leaks_of_condition(condition)

        # A generator keeps its own splits apart, and nobody takes train or dev for a test.
        kept_apart = scored.table.generated and scored.fingerprint == self.record.fingerprint
        if not kept_apart and examples.name not in (TRAIN, DEV):
            yield from self._leaks_of_examples(examples, scored)


def _part_of_split(examples: Examples) -> Iterator[str]:
    """Yield a caveat unless the examples are their whole split, or a seeded sample of it."""
    whole = examples.whole
    if examples.choice is None:
        if not np.isin(whole.rows, examples.rows).all():
            yield part_caveat({})
    elif not whole.matches(examples.choice.filter).all():
        yield part_caveat(examples.choice.filter)


def _wrong_answers(examples: Examples) -> Iterator[str]:
    _, answers = examples.oracle_answers()
    wrong = (answers.hashes() != examples.actions.hashes()).sum()
    if wrong:
        yield f"In {_share(wrong, len(examples))}, the target actions are not the oracle's."
    misnamed = examples.misnamed().sum()
    if misnamed:
        yield f"In {_share(misnamed, len(examples))}, the target does not fit the command."


def _misplaced(examples: Examples, condition: Condition) -> Iterator[str]:
    count = (~examples.matches(condition)).sum()
    if count:
        share = _share(count, len(examples))
        yield f"{share} do not meet this split's condition: {in_words(condition)}."


def _repeated(examples: Examples) -> Iterator[str]:
    # Equal scenes that a generator drew belong to its distribution. Only a row taken twice counts.
    keys = examples.rows if examples.table.generated else examples.question_keys()
    _, copies = np.unique(keys, return_counts=True)
    surplus = len(examples) - len(copies)
    most = int(copies.max(initial=0))
    if surplus > _CHANCE_SHARE * len(examples) or most > _CHANCE_COPIES:
        yield f"{_share(surplus, len(examples))} are repeated; one is there {most:,} times."


def caveats(examples: Examples, dataset: Dataset, learned: Sequence[Learned] = ()) -> list[str]:
    """Return the caveats of a score. A clean score has none.

    Args:
        examples: the scored examples, all from one split.
        dataset: the dataset that they were taken from.
        learned: every dataset that the agent is known to have learned from.
    """
    found: list[str] = []
    for data in learned:
        found += data.caveats(examples, dataset)
    found += _part_of_split(examples)
    if not examples.table.generated:
        found += _wrong_answers(examples)
    if examples.name in dataset.held_out:
        found += _misplaced(examples, dataset.held_out[examples.name])
    found += _repeated(examples)
    return list(dict.fromkeys(found))  # Several datasets may give the same sentence.
