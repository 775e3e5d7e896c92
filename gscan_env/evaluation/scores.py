"""Scores, their breakdowns, and the result document that holds them."""

import os
import platform
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from gscan_env.data.dataset import Dataset
from gscan_env.data.examples import Examples
from gscan_env.display.frame import ACTION_LETTERS
from gscan_env.errors import GscanError
from gscan_env.evaluation.failures import FAILURE_KINDS, failure_kinds
from gscan_env.evaluation.policy import Policy
from gscan_env.evaluation.rollout import BATCH_SIZE, Rollouts, roll_out
from gscan_env.progress import progress_bar
from gscan_env.rng import Stream

RESULT_FORMAT, RESULT_VERSION = "gscan-env result", 1
METRICS = ("exact_match", "token_accuracy", "goal_reached")
BREAKDOWNS = ("verb", "adverb", "phrase", "direction", "distance", "length")
_FAILURE_SAMPLES = 2


def hardware() -> str:
    name = platform.processor() or platform.machine()
    if (info := Path("/proc/cpuinfo")).is_file():
        models = [line for line in info.read_text().splitlines() if line.startswith("model name")]
        name = models[0].partition(":")[2].strip() if models else name
    return f"{name}, {os.cpu_count()} cores, {platform.system()}"


def _averages(
    metrics: Mapping[str, np.ndarray], labels: Iterable[Any], groups: np.ndarray
) -> dict[str, dict[str, Any]]:
    counts = np.bincount(groups)
    sums = {name: np.bincount(groups, values) for name, values in metrics.items()}
    return {
        str(label): {"examples": int(count)}
        | {name: round(100 * float(total[i]) / int(count), 4) for name, total in sums.items()}
        for i, (label, count) in enumerate(zip(labels, counts, strict=False))
        if count
    }


def _sample(rollouts: Rollouts, i: int) -> dict[str, Any]:
    example = rollouts.examples[i]
    return {
        "command": example.command,
        "grid_size": example.grid_size,
        "agent": example.agent,
        "objects": example.objects,
        "target": example.target,
        "expert": "".join(ACTION_LETTERS[action] for action in example.actions or ()),
        "prediction": "".join(ACTION_LETTERS[action] for action in rollouts.actions[i]),
    }


def _failures(rollouts: Rollouts) -> dict[str, Any]:
    kinds, failures = failure_kinds(rollouts), {}
    for number, kind in enumerate(FAILURE_KINDS):
        failed = np.flatnonzero(kinds == number)
        picked = failed[Stream(kind).permutation(len(failed))[:_FAILURE_SAMPLES]].tolist()
        failures[kind] = {
            "examples": len(failed),
            "samples": [_sample(rollouts, i) for i in picked],
        }
    return failures


def summarize(rollouts: Rollouts) -> dict[str, Any]:
    """One split's scores in percent, overall and broken down, and its failures by kind."""
    metrics = {name: getattr(rollouts, name) for name in METRICS}
    examples = rollouts.examples
    return _averages(metrics, ["all"], np.zeros(len(examples), np.int64))["all"] | {
        "breakdowns": {name: _averages(metrics, *examples.attribute(name)) for name in BREAKDOWNS},
        "failures": _failures(rollouts),
    }


def result_document(dataset: Dataset, splits: dict[str, Any], **about: Any) -> dict[str, Any]:
    return {
        "format": RESULT_FORMAT,
        "version": RESULT_VERSION,
        "release": version("gscan-env"),
        "hardware": hardware(),
        "data": dataset.source,
        "fingerprint": dataset.fingerprint,
        **about,
        "splits": splits,
    }


def roll_out_splits(
    policy: Policy,
    dataset: Dataset,
    splits: Iterable[str] | str | None = None,
    *,
    limit: int | None = None,
    seed: int = 0,
    batch_size: int = BATCH_SIZE,
    progress: bool = False,
    filter: Mapping[str, Any] | None = None,
) -> dict[str, Rollouts]:
    names = [splits] if isinstance(splits, str) else list(splits or dataset.test_splits)
    if not names:
        filled = " or ".join(name for name in dataset if len(dataset[name]))
        raise GscanError(
            f"{dataset.source['dataset']} has no test examples; name a split: {filled}"
        )
    parts = (dataset.nonempty(name).filter(**(filter or {})) for name in names)
    chosen = {part.name: part.sample(limit, seed) for part in parts}
    with progress_bar("rolling out", sum(map(len, chosen.values())), progress) as advance:
        return {
            name: roll_out(policy, examples, batch_size=batch_size, advance=advance)
            for name, examples in chosen.items()
        }


def score_rollouts(
    policy: Policy, dataset: Dataset, rollouts: Mapping[str, Rollouts], **about: Any
) -> dict[str, Any]:
    """The result document.

    A policy can add entries: to each split with a method `diagnose(rollouts)`, and under "analysis"
    with a method `analyze(dataset)`. Both are called only after all of its actions are fixed.
    """
    about["analysis"] = getattr(policy, "analyze", lambda _: {})(dataset)
    diagnose: Any = getattr(policy, "diagnose", lambda _: {})
    splits = {name: summarize(each) | diagnose(each) for name, each in rollouts.items()}
    return result_document(dataset, splits, **about)


def evaluate(
    policy: Policy,
    dataset: Dataset | Examples,
    splits: Iterable[str] | str | None = None,
    *,
    limit: int | None = None,
    seed: int = 0,
    batch_size: int = BATCH_SIZE,
    progress: bool = False,
) -> dict[str, Any]:
    """Roll each example out once, and return what `gscan evaluate --json` writes.

    Args:
        dataset: a whole data set, or one split or part of it.
        splits: by default every test split that has examples.
        limit: score a random sample of this size from each split, drawn with `seed`.
    """
    if isinstance(dataset, Examples):
        splits = splits or dataset.name
        dataset = Dataset(dataset.table, {dataset.name: dataset.rows})
    rollouts = roll_out_splits(
        policy, dataset, splits, limit=limit, seed=seed, batch_size=batch_size, progress=progress
    )
    return score_rollouts(policy, dataset, rollouts, limit=limit, seed=seed)
