"""From rollouts to scores, with their breakdowns, failures and caveats."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from gscan_env.data.conditions import clause_attributes
from gscan_env.data.dataset import Dataset
from gscan_env.data.selection import Examples
from gscan_env.display.frame import ACTION_LETTERS
from gscan_env.evaluation.caveats import TrainingData, caveats
from gscan_env.evaluation.endings import endings, paths
from gscan_env.evaluation.failures import FAILURE_KINDS, failure_kinds
from gscan_env.evaluation.policy import Policy
from gscan_env.evaluation.results import METRICS, Result, pack_outcomes
from gscan_env.evaluation.rollout import BATCH_SIZE, Rollouts, roll_out
from gscan_env.evaluation.views import ObservationLike, observation_for
from gscan_env.support.errors import GscanError
from gscan_env.support.progress import progress_bar
from gscan_env.support.rng import Stream

BREAKDOWNS = ("verb", "adverb", "phrase", "direction", "distance", "length")
"""A benchmark with clauses adds the relation and the pattern."""
_FAILURE_SAMPLES = 2
_SHOWN_ACTIONS = 500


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
        "prediction": "".join(
            ACTION_LETTERS[action] for action in rollouts.actions[i][:_SHOWN_ACTIONS]
        ),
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


def summarize(rollouts: Rollouts, reasons: list[str]) -> dict[str, Any]:
    """One split's scores in percent, overall and broken down, with `reasons` as its caveats."""
    metrics = {name: getattr(rollouts, name) for name in METRICS}
    examples = rollouts.examples
    attributes = (*BREAKDOWNS, *clause_attributes(examples))
    return _averages(metrics, ["all"], np.zeros(len(examples), np.int64))["all"] | {
        "caveats": reasons,
        "breakdowns": {name: _averages(metrics, *examples.attribute(name)) for name in attributes},
        "failures": _failures(rollouts),
        "endings": endings(rollouts),
        "paths": paths(rollouts),
        "outcomes": pack_outcomes(examples, rollouts.exact_match),
    }


def chosen_examples(
    dataset: Dataset,
    splits: Iterable[str] | str | None,
    limit: int | None = None,
    seed: int = 0,
    filter: Mapping[str, Any] | None = None,
) -> dict[str, Examples]:
    """What gets scored of each split."""
    names = [splits] if isinstance(splits, str) else list(splits or dataset.test_splits)
    if not names:
        filled = " or ".join(name for name in dataset if len(dataset[name]))
        raise GscanError(
            f"{dataset.source['dataset']} has no test examples; name a split: {filled}"
        )
    parts = (dataset.nonempty(name).filter(**(filter or {})) for name in names)
    return {part.name: part.sample(limit, seed) for part in parts}


def roll_out_splits(
    policy: Policy, chosen: Mapping[str, Examples], progress: bool, **options: Any
) -> dict[str, Rollouts]:
    with progress_bar("rolling out", sum(map(len, chosen.values())), progress) as advance:
        return {
            name: roll_out(policy, examples, advance=advance, **options)
            for name, examples in chosen.items()
        }


def score_rollouts(
    policy: Policy, dataset: Dataset, rollouts: Mapping[str, Rollouts], **about: Any
) -> Result:
    """The result, with what the policy's optional hooks add once all of its actions are fixed."""
    about = getattr(policy, "result_entries", {}) | about
    about["analysis"] = getattr(policy, "analyze", lambda _: {})(dataset)
    diagnose: Any = getattr(policy, "diagnose", lambda _: {})
    trained_on = [TrainingData(record, dataset) for record in getattr(policy, "trained_on", ())]
    splits = {
        name: summarize(each, caveats(each.examples, dataset.held_out, trained_on)) | diagnose(each)
        for name, each in rollouts.items()
    }
    result = Result.of(dataset, splits, **about)
    if hasattr(policy, "report_sections"):
        result["sections"] = [section.to_json() for section in policy.report_sections(result)]
    return result


def observation_entry(policy: Policy, observation: ObservationLike) -> dict[str, str]:
    if (observation := observation_for(policy, observation)) == "grid":
        return {}
    name = observation if isinstance(observation, str) else getattr(observation, "__name__", "own")
    return {"observation": name}


def evaluate(
    policy: Policy,
    dataset: Dataset | Examples,
    splits: Iterable[str] | str | None = None,
    *,
    limit: int | None = None,
    seed: int = 0,
    batch_size: int = BATCH_SIZE,
    progress: bool = False,
    observation: ObservationLike = None,
    label: str | None = None,
    training_seed: int | None = None,
) -> Result:
    """Give a policy its benchmark score: roll each example out once, and sum up.

    Args:
        dataset: a whole data set, or one split or part of it.
        splits: by default every test split that has examples.
        limit: score a random sample of this size from each split, drawn with `seed`.
        observation: a value of the environment's argument, or a wrapper of one environment. By
            default it is the policy's attribute `observation`, or else "grid".
        label: what a report calls the agent; results with one label are averaged.
        training_seed: the seed with which a model from elsewhere was trained.
    """
    if isinstance(dataset, Examples):
        examples, splits = dataset, splits or dataset.name
        held_out = examples.dataset.held_out if examples.dataset else None
        dataset = Dataset(examples.table, {examples.name: examples.rows}, held_out=held_out)
    chosen = chosen_examples(dataset, splits, limit, seed)
    about: dict[str, Any] = {"limit": limit, "seed": seed, **observation_entry(policy, observation)}
    about |= {"label": label, "training_seed": training_seed}
    Result.of(dataset, {}, **about)  # refuses a bad label before the work
    rollouts = roll_out_splits(
        policy, chosen, progress, batch_size=batch_size, observation=observation
    )
    return score_rollouts(policy, dataset, rollouts, **about)
