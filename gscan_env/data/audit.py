"""Describes a data set, and looks for what would make its scores untrustworthy."""

from typing import Any

import numpy as np

from gscan_env.core.world import ACTION_NAMES, DONE
from gscan_env.data.benchmark import DEV, RANDOM, TRAIN, Condition
from gscan_env.data.conditions import SHOTS, clause_attributes
from gscan_env.data.dataset import Dataset
from gscan_env.data.holdouts import meeting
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
FINDINGS = FAULTS | {
    "equivalents": "same command, actions and target cell as a train example",
    "ambiguous": "several objects fit, so the file's target stands",
    "unanswerable": "the oracle cannot check",
}
STATISTICS_FORMAT = "gscan-env statistics"
_LISTED = 5


def describe(examples: Examples) -> dict[str, Any]:
    counts = {}
    for name in (*DISTRIBUTIONS, *clause_attributes(examples)):
        values, which = examples.attribute(name)
        counts[name] = {str(values[i]): int(n) for i, n in enumerate(np.bincount(which)) if n}
    tokens = np.bincount(examples.actions.values, minlength=DONE).tolist()
    return {
        "examples": len(examples),
        "commands": len(np.unique(examples.command_ids)),
        "mean_length": round(float(examples.lengths.mean()), 2),
        "longest": int(examples.lengths.max()),
        "tokens": dict(zip(ACTION_NAMES[:DONE], tokens, strict=True)),
        "distributions": counts,
    }


def _finding(mask: np.ndarray) -> dict[str, Any]:
    return {"examples": int(mask.sum()), "first": np.flatnonzero(mask)[:_LISTED].tolist()}


def _leaks(dataset: Dataset, condition: Condition) -> np.ndarray:
    """The train examples that meet a condition, beyond its shots."""
    met = dataset[TRAIN].matches(condition)
    return met & (np.cumsum(met) > condition.get(SHOTS, 0))


def _misplaced(dataset: Dataset, name: str) -> np.ndarray:
    held_out = dataset.held_out
    if name in held_out:
        return ~dataset[name].matches(held_out[name])
    return meeting(dataset[name], held_out if name in (DEV, RANDOM) else {}).sum(0) > 0


def audit(dataset: Dataset) -> dict[str, Any]:
    """Look for leaks, misplaced or repeated examples, and wrong targets and answers.

    The entry `passed` sums up. Each other is a kind of finding, with a count and the first indices
    for each split.
    """
    masks: dict[str, dict[str, np.ndarray]] = {kind: {} for kind in FINDINGS}
    if len(dataset.get(TRAIN, ())):
        for name, condition in dataset.held_out.items():
            masks["leaks"][name] = _leaks(dataset, condition)
        questions, keys = dataset[TRAIN].question_keys(), dataset[TRAIN].equivalence_keys()
        for name in dataset.test_splits:
            masks["repeats"][name] = among(dataset[name].question_keys(), questions)
            masks["equivalents"][name] = among(dataset[name].equivalence_keys(), keys)
    for name, examples in dataset.items():
        if len(examples):
            commands = examples.commands
            able, answers = examples.oracle_answers()
            fits = commands.grammar.resolve(commands.outlines, examples.scenes).matches
            ambiguous = (fits > 1) & commands.understood[examples.command_ids]
            masks["wrong_answers"][name] = answers.hashes() != examples.actions.hashes()
            masks["wrong_targets"][name] = misnamed = examples.misnamed()
            masks["ambiguous"][name] = ambiguous & ~misnamed
            masks["unanswerable"][name] = ~able & ~ambiguous & ~misnamed
            masks["misplaced"][name] = _misplaced(dataset, name)
    findings = {
        kind: {name: _finding(mask) for name, mask in by_split.items() if mask.any()}
        for kind, by_split in masks.items()
    }
    return {"passed": not any(findings[kind] for kind in FAULTS), **findings}


def statistics(dataset: Dataset) -> dict[str, Any]:
    return {
        "format": STATISTICS_FORMAT,
        "version": 2,
        "benchmark": dataset.benchmark.name,
        "data": dataset.source,
        "fingerprint": dataset.fingerprint,
        "grid_size": dataset.grid_size,
        "k": dataset.k,
        "held_out": dataset.held_out,
        "splits": {name: describe(examples) for name, examples in dataset.items() if len(examples)},
        "audit": audit(dataset),
    }
