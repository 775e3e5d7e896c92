"""Describes a data set, and looks for what would make its scores untrustworthy."""

from typing import Any

import numpy as np

from gscan_env.data.dataset import Dataset
from gscan_env.data.examples import Examples
from gscan_env.data.splits import LONGEST_IN_LENGTH_TRAINING
from gscan_env.ragged import Ragged, combine_hashes
from gscan_env.world.state import ACTION_NAMES, DONE

DISTRIBUTIONS = ("verb", "adverb", "color", "size", "shape", "direction", "distance", "length")
_LISTED = 5


def describe(examples: Examples) -> dict[str, Any]:
    counts = {}
    for name in DISTRIBUTIONS:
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


def _questions(examples: Examples) -> np.ndarray:
    worlds = Ragged.from_rows(examples.cells).hashes()
    return combine_hashes(examples.command_ids, worlds, *examples.poses.T)


def _leaks(dataset: Dataset, train: Examples) -> dict[str, np.ndarray]:
    """A condition is held out only where the data set has its split."""
    conditions = train.conditions() | {"length": train.lengths > LONGEST_IN_LENGTH_TRAINING}
    del conditions["cautiously"]  # these are the k shots, which are meant to be there
    return {name: met for name, met in conditions.items() if name in dataset.test_splits}


def audit(dataset: Dataset) -> dict[str, Any]:
    """Findings by kind and split, each with a count and the first indices.

    `leaks`: train examples that meet a test split's condition. `repeats`: test examples whose
    command and scene are in train. `equivalents`: those with the command, actions and target cell
    of a train example, which the recipe removes from split A alone. `wrong_answers`: actions that
    differ from the oracle's. `unanswerable`: where the oracle cannot tell.
    """
    kinds = ("leaks", "repeats", "equivalents", "wrong_answers", "unanswerable")
    masks: dict[str, dict[str, np.ndarray]] = {kind: {} for kind in kinds}
    if len(train := dataset.get("train", ())) and isinstance(train, Examples):
        masks["leaks"] = _leaks(dataset, train)
        questions, keys = _questions(train), train.equivalence_keys()
        for name in dataset.test_splits:
            masks["repeats"][name] = np.isin(_questions(dataset[name]), questions)
            masks["equivalents"][name] = np.isin(dataset[name].equivalence_keys(), keys)
    for name, examples in dataset.items():
        if len(examples):
            able, answers = examples.oracle_answers()
            masks["wrong_answers"][name] = answers.hashes() != examples.actions.hashes()
            masks["unanswerable"][name] = ~able
    findings = {
        kind: {name: _finding(mask) for name, mask in by_split.items() if mask.any()}
        for kind, by_split in masks.items()
    }
    faults = findings["leaks"] or findings["repeats"] or findings["wrong_answers"]
    return {"passed": not faults, **findings}


def statistics(dataset: Dataset) -> dict[str, Any]:
    return {
        "format": "gscan-env statistics",
        "version": 1,
        "data": dataset.source,
        "fingerprint": dataset.fingerprint,
        "grid_size": dataset.grid_size,
        "k": dataset.k,
        "splits": {name: describe(examples) for name, examples in dataset.items() if len(examples)},
        "audit": audit(dataset),
    }
