"""Assigns examples to splits by their conditions, whether official, an exam's or a user's."""

import warnings
from collections.abc import Mapping

import numpy as np

from gscan_env.data.benchmark import DEV, ORDINARY_SPLITS, RANDOM, TRAIN
from gscan_env.data.conditions import (
    KEYS_NEEDING_SCENES,
    SHOTS,
    Condition,
    in_words,
    match_each,
    values_of,
)
from gscan_env.data.dataset import NO_ROWS, Dataset
from gscan_env.data.selection import Examples
from gscan_env.data.storage import Table
from gscan_env.utils.arrays import among
from gscan_env.utils.errors import GscanError, within
from gscan_env.utils.rng import Stream

HeldOut = Mapping[str, Condition]
"""The condition of each held-out split, by its name."""
TEST_PERCENT = 10


def independent_of_distractors(held_out: HeldOut) -> HeldOut:
    """Return the hold-outs that depend only on the command, the target and the agent's place."""
    return {
        name: condition
        for name, condition in held_out.items()
        if not any(key in KEYS_NEEDING_SCENES for key, _ in values_of(condition))
    }


def assign_splits(
    examples: Examples, held_out: HeldOut
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Return the rows for each held-out split, and the rows that meet no condition.

    An example that meets several conditions tests none of them cleanly, so it is dropped, unless
    the benchmark lets its splits overlap.
    """
    met = match_each(examples, held_out)  # [hold-out, example]
    conditions_met = met.sum(axis=0)
    if not examples.benchmark.splits_overlap:
        met &= conditions_met == 1
    rows = {name: examples.rows[flags] for name, flags in zip(held_out, met, strict=True)}
    return rows, examples.rows[conditions_met == 0]


def divide(
    table: Table, rows: np.ndarray, seed: int, test_percent: float, dev_percent: float = 1
) -> dict[str, np.ndarray]:
    """Shuffle rows into the random split, dev and train. Dev's share is of what the test leaves."""
    rows = rows[Stream(seed, "division").permutation(len(rows))]
    test_size = int(len(rows) * test_percent // 100)
    dev_size = int((len(rows) - test_size) * dev_percent // 100)
    test, dev, train = np.split(rows, [test_size, test_size + dev_size])
    return {TRAIN: train, DEV: dev, RANDOM: test}


def make_splits(examples: Examples, held_out: HeldOut, seed: int, test_percent: int) -> Dataset:
    """Split examples as gSCAN's authors do. The random split keeps no near-copy of train or dev."""
    table = examples.table
    rows, ordinary = assign_splits(examples, held_out)
    rows |= divide(table, ordinary, seed, test_percent)

    seen = Examples(table, np.concatenate([rows[TRAIN], rows[DEV]]))
    test = Examples(table, rows[RANDOM])
    rows[RANDOM] = test.rows[~among(test.near_copy_keys(), seen.near_copy_keys())]
    return Dataset(table, rows, held_out=held_out)


def remake_splits(dataset: Dataset, held_out: HeldOut, seed: int) -> Dataset:
    """Pool a file's ordinary and held-out splits, and split them again by other conditions."""
    table, rows = dataset.table, dataset.rows
    pooled = [rows.pop(name) for name in (*ORDINARY_SPLITS, *dataset.held_out) if name in rows]
    pool = np.concatenate([NO_ROWS, *pooled])

    # A file may have one example in several splits. Only its first place is kept.
    _, first_places = np.unique(table.digests[pool], return_index=True)
    pool = pool[np.sort(first_places)]

    new = make_splits(Examples(table, pool), held_out, seed, TEST_PERCENT)
    untouched = {name: each for name, each in rows.items() if len(each)}
    return Dataset(table, untouched | new.rows, dataset.source, held_out)


def hold_out(dataset: Dataset, held_out: HeldOut) -> Dataset:
    """Make new splits of the examples in train, dev and the random split that meet new conditions.

    The other test splits stay whole.
    """
    for name in held_out:
        if len(dataset.get(name, ())):
            raise GscanError(f"the data has a split {dataset[name].name!r}; rename the hold-out")

    rows = dataset.rows | dict.fromkeys(held_out, NO_ROWS)
    for split in ORDINARY_SPLITS:
        if split in dataset.rows:
            moved, rows[split] = assign_splits(dataset[split], held_out)
            for name in held_out:
                rows[name] = np.concatenate([rows[name], moved[name]])
    return Dataset(dataset.table, rows, dataset.source, dataset.held_out | dict(held_out))


def _why_empty(dataset: Dataset, name: str, own: HeldOut) -> str:
    everything = Examples(dataset.table, np.arange(len(dataset.table)))
    matching = everything.take(everything.matches(own[name]))
    if len(matching) == 0:
        return f"it matches no example ({in_words(own[name])}). Loosen it"

    overlapping = [
        other
        for other, condition in dataset.held_out.items()
        if other != name and matching.matches(condition).any()
    ]
    if not overlapping:
        return "it matches no example of train, dev or the random split. Loosen it"
    if any(other in own for other in overlapping):
        way_out = "Change one"
    else:
        way_out = "Drop those with benchmark_splits=False"
    return f"all that it matches is also held out by {', '.join(overlapping)}. {way_out}"


def finish_own(dataset: Dataset, own: HeldOut, seed: int) -> Dataset:
    """Move the shots of a user's hold-outs into train.

    Hold-outs that leave nothing to test on, or nothing to train on, are refused.
    """
    for name, condition in own.items():
        size = len(dataset[name])
        with within(f"the hold-out {name!r}"):
            if size == 0:
                raise GscanError(_why_empty(dataset, name, own))
            if condition.get(SHOTS, 0) >= size:
                raise GscanError(
                    f"it has only {size:,} examples, so none would be left to test. Lower its shots"
                )
    if own and len(dataset.get(TRAIN, ())) == 0:
        raise GscanError(f"holding out {', '.join(own)} leaves train empty. Narrow the conditions")

    for name, condition in own.items():
        if condition.get(SHOTS):
            dataset = dataset.with_shots(name, condition[SHOTS], seed)
    return dataset


def warn_of_lost_words(dataset: Dataset, own: HeldOut) -> None:
    """Warn if a user's hold-out has taken every use of a word out of train."""
    if not own:
        return
    observed = dataset.benchmark.grammar.observed
    known = set(observed(tuple(dataset[TRAIN].words)))
    for name in own:
        lost = sorted(set(observed(tuple(dataset[name].words))) - known)
        if lost:
            warnings.warn(
                f"the split {name} uses {', '.join(map(repr, lost))}, which train no longer has, "
                "so no agent can know it. Narrow the condition, or give it shots",
                stacklevel=4,
            )
