"""Describes a dataset, and looks for what would make its scores untrustworthy."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gscan_env.core.actions import ACTION_NAMES, DONE
from gscan_env.data.benchmark import DEV, RANDOM, TRAIN
from gscan_env.data.conditions import SHOTS, extra_attributes, meets_any
from gscan_env.data.dataset import Dataset
from gscan_env.data.formats.world_entry import world_entry
from gscan_env.data.selection import Examples
from gscan_env.utils.arrays import among

DISTRIBUTIONS = ("verb", "adverb", "color", "size", "shape", "direction", "distance", "length")
FAULTS = {
    "leaks": "held-out conditions that leak into train",
    "misplaced": "test or dev examples in a split whose condition they do not fit",
    "repeats": "test examples repeated in train",
    "wrong_targets": "targets that do not fit their command",
    "wrong_answers": "answers that differ from the oracle's",
}
"""The findings that fail the audit."""
FINDINGS = FAULTS | {
    "equivalents": "same command, actions and target cell as a train example",
    "ambiguous": "several objects fit, so the file's target is used",
    "unanswerable": "the oracle cannot check",
}
"""All findings. The official data has some of the last three, so those are only counted."""
STATISTICS_FORMAT = "gscan-env statistics"
_STATISTICS_VERSION = 2
_INDICES_LISTED = 5

_Finding = tuple[str, str, np.ndarray]
"""The kind of finding, the split that it concerns, and a flag for each example."""


def describe(examples: Examples) -> dict[str, Any]:
    """Return the size of a split, and how often each action and each attribute's value occurs."""
    distributions = {}
    for name in (*DISTRIBUTIONS, *extra_attributes(examples)):
        values, which = examples.attribute(name)
        counts = np.bincount(which).tolist()
        distributions[name] = {str(values[i]): count for i, count in enumerate(counts) if count}

    action_counts = np.bincount(examples.actions.values, minlength=DONE).tolist()
    return {
        "examples": len(examples),
        "commands": len(np.unique(examples.command_ids)),
        "mean_length": round(float(examples.lengths.mean()), 2),
        "longest": int(examples.lengths.max()),
        "tokens": dict(zip(ACTION_NAMES[:DONE], action_counts, strict=True)),
        "distributions": distributions,
    }


def _compare_with_train(dataset: Dataset) -> Iterator[_Finding]:
    train = dataset[TRAIN]
    for name, condition in dataset.held_out.items():
        # These flags are for the examples of train. The first few are the split's shots.
        met = train.matches(condition)
        yield "leaks", name, met & (np.cumsum(met) > condition.get(SHOTS, 0))

    questions, near_copies = train.question_keys(), train.near_copy_keys()
    for name in dataset.test_splits:
        yield "repeats", name, among(dataset[name].question_keys(), questions)
        yield "equivalents", name, among(dataset[name].near_copy_keys(), near_copies)


def _check_split(dataset: Dataset, name: str) -> Iterator[_Finding]:
    examples, held_out = dataset[name], dataset.held_out
    if name in held_out:
        yield "misplaced", name, ~examples.matches(held_out[name])
    elif name in (DEV, RANDOM):
        yield "misplaced", name, meets_any(examples, held_out)

    answerable, answers = examples.oracle_answers()
    yield "wrong_answers", name, answers.hashes() != examples.actions.hashes()

    commands = examples.commands
    fitting = commands.grammar.resolve(commands.outlines, examples.scenes).matches
    ambiguous = (fitting > 1) & commands.understood[examples.command_ids]
    wrong_target = examples.misnamed()
    yield "wrong_targets", name, wrong_target
    yield "ambiguous", name, ambiguous & ~wrong_target
    yield "unanswerable", name, ~answerable & ~ambiguous & ~wrong_target


def audit(dataset: Dataset) -> dict[str, Any]:
    """Look for leaks, misplaced or repeated examples, and wrong targets and answers.

    Args:
        dataset: what `load` returned, or your own.

    Returns:
        A dictionary whose entry `passed` sums up. Each other entry is a kind of finding, such as
        `leaks`. It gives a count and the first few indices for each split that has any.

    Example:
        >>> audit(gscan_env.load().sample(100))["passed"]
        True
    """
    found: list[_Finding] = []
    if len(dataset.get(TRAIN, ())):
        found += _compare_with_train(dataset)
    for name, examples in dataset.items():
        if len(examples):
            found += _check_split(dataset, name)

    findings: dict[str, dict[str, Any]] = {kind: {} for kind in FINDINGS}
    for kind, name, flags in found:
        indices = np.flatnonzero(flags)
        if len(indices):
            first = indices[:_INDICES_LISTED].tolist()
            findings[kind][name] = {"examples": len(indices), "first": first}
    return {"passed": not any(findings[kind] for kind in FAULTS), **findings}


def statistics(dataset: Dataset) -> dict[str, Any]:
    """Return all that `gscan stats` shows and stores: each split's description, and the audit."""
    own_world = dataset.benchmark.own_world
    return {
        "format": STATISTICS_FORMAT,
        "version": _STATISTICS_VERSION,
        "benchmark": dataset.benchmark.name,
        "data": dataset.source,
        "own_world": None if own_world is None else world_entry(own_world),
        "fingerprint": dataset.fingerprint,
        "grid_size": dataset.grid_size,
        "k": dataset.k,
        "held_out": dataset.held_out,
        "splits": {name: describe(examples) for name, examples in dataset.items() if len(examples)},
        "audit": audit(dataset),
    }
