"""Deals examples to splits by their conditions: the benchmarks' own, an exam's, and a user's."""

import warnings
from collections.abc import Mapping

import numpy as np

from gscan_env.data.benchmark import DEV, ORDINARY_SPLITS, RANDOM, TRAIN, Condition
from gscan_env.data.conditions import SHOTS, Described, in_words, matches, values_of
from gscan_env.data.dataset import Dataset
from gscan_env.data.selection import Examples
from gscan_env.data.storage import Table
from gscan_env.utils.arrays import among
from gscan_env.utils.errors import GscanError, within
from gscan_env.utils.rng import Stream

HeldOut = Mapping[str, Condition]
TEST_PERCENT = 10


def meeting(examples: Described, held_out: HeldOut) -> np.ndarray:
    """`[condition, example]`: which examples meet which conditions."""
    met = np.zeros((len(held_out), len(examples.command_ids)), bool)
    for row, (name, condition) in zip(met, held_out.items(), strict=True):
        with within(f"the hold-out {name!r}"):
            row[:] = matches(examples, condition)
    return met


def decided_by_draft(held_out: HeldOut) -> HeldOut:
    """The conditions that need only a command, a target and its place, but not the whole scene."""
    return {
        name: condition
        for name, condition in held_out.items()
        if not any(key.endswith("length") or key == "involves" for key, _ in values_of(condition))
    }


def deal(examples: Examples, held_out: HeldOut) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The rows for each split, and the rows that meet no condition.

    An example that meets several tests none of them cleanly, so most benchmarks drop it.
    """
    met = meeting(examples, held_out)
    counts = met.sum(0)
    kept = met if examples.table.benchmark.splits_overlap else met & (counts == 1)
    rows = {name: examples.rows[mask] for name, mask in zip(held_out, kept, strict=True)}
    return rows, examples.rows[counts == 0]


def divide(
    table: Table, rows: np.ndarray, seed: int, test_percent: float, dev_percent: float = 1
) -> dict[str, np.ndarray]:
    """Shuffle ordinary rows into train, dev and the random split."""
    rows = rows[Stream(seed, "division").permutation(len(rows))]
    tests = int(len(rows) * test_percent // 100)
    devs = int((len(rows) - tests) * dev_percent // 100)
    return {TRAIN: rows[tests + devs :], DEV: rows[tests : tests + devs], RANDOM: rows[:tests]}


def dealt(examples: Examples, held_out: HeldOut, seed: int, test_percent: int) -> Dataset:
    """gSCAN's way to make splits, which keeps the equivalents of other examples out of A."""
    table = examples.table
    rows, ordinary = deal(examples, held_out)
    rows |= divide(table, ordinary, seed, test_percent)
    seen = Examples(table, np.concatenate([rows[TRAIN], rows[DEV]])).equivalence_keys()
    rows[RANDOM] = rows[RANDOM][~among(Examples(table, rows[RANDOM]).equivalence_keys(), seen)]
    return Dataset(table, rows, held_out=held_out)


def dealt_anew(dataset: Dataset, held_out: HeldOut, seed: int) -> Dataset:
    """Pool the ordinary and the held-out splits of a file, and deal them by other conditions."""
    table, rows = dataset.table, dataset.rows
    pooled = [rows.pop(name) for name in (*ORDINARY_SPLITS, *dataset.held_out) if name in rows]
    pool = np.concatenate([np.zeros(0, np.int64), *pooled])
    pool = pool[np.sort(np.unique(table.digests[pool], return_index=True)[1])]
    others = {name: each for name, each in rows.items() if len(each)}
    new = dealt(Examples(table, pool), held_out, seed, TEST_PERCENT)
    return Dataset(table, others | new.rows, dataset.source, held_out)


def hold_out(dataset: Dataset, held_out: HeldOut) -> Dataset:
    """Move what meets new conditions out of train, dev and A. Other test splits stay whole."""
    rows = dataset.rows
    gathered: dict[str, list[np.ndarray]] = {name: [np.zeros(0, np.int64)] for name in held_out}
    for name in held_out:
        if len(dataset.get(name, ())):
            raise GscanError(f"the data has a split {dataset[name].name!r}; rename the hold-out")
    for split in filter(rows.__contains__, ORDINARY_SPLITS):
        moved, rows[split] = deal(dataset[split], held_out)
        for name, each in moved.items():
            gathered[name].append(each)
    rows |= {name: np.concatenate(parts) for name, parts in gathered.items()}
    return Dataset(dataset.table, rows, dataset.source, dataset.held_out | dict(held_out))


def _why_empty(dataset: Dataset, name: str, own: HeldOut) -> str:
    everything = Examples(dataset.table, np.arange(len(dataset.table)))
    meeting_it = everything[everything.matches(own[name])]
    if not len(meeting_it):
        return f"it matches no example ({in_words(own[name])}). Loosen it"
    others = [n for n, c in dataset.held_out.items() if n != name and meeting_it.matches(c).any()]
    if not others:
        return "it matches no example of train, dev or the random split. Loosen it"
    way_out = "Change one" if set(others) & set(own) else "Drop those with benchmark_splits=False"
    return f"all that it matches is also held out by {', '.join(others)}. {way_out}"


def finish_own(dataset: Dataset, own: HeldOut, seed: int) -> Dataset:
    """Refuse a user's hold-outs if they leave nothing to test or to train on; move their shots."""
    for name, condition in own.items():
        with within(f"the hold-out {name!r}"):
            if not len(dataset[name]):
                raise GscanError(_why_empty(dataset, name, own))
            if condition.get(SHOTS, 0) >= len(dataset[name]):
                raise GscanError(
                    f"it has only {len(dataset[name]):,} examples, so its shots would leave none"
                )
    if own and not len(dataset.get(TRAIN, ())):
        raise GscanError(f"holding out {', '.join(own)} leaves train empty. Narrow the conditions")
    for name, condition in own.items():
        if condition.get(SHOTS):
            dataset = dataset.with_shots(name, condition[SHOTS], seed)
    return dataset


def warn_of_lost_words(dataset: Dataset, own: HeldOut) -> None:
    observed = dataset.benchmark.grammar.observed
    known = observed(tuple(dataset[TRAIN].words)) if own else ()
    for name in own:
        if lost := sorted(set(observed(tuple(dataset[name].words))).difference(known)):
            warnings.warn(
                f"the split {name} uses {', '.join(map(repr, lost))}, which train no longer has, "
                "so no agent can know it. Narrow the condition, or give it shots",
                stacklevel=4,
            )
