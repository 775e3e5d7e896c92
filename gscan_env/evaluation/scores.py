"""Scores a policy: from its rollouts to a result, with breakdowns, failures and caveats."""

from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np

from gscan_env.data.benchmark import TRAIN
from gscan_env.data.conditions import extra_attributes
from gscan_env.data.dataset import Dataset, as_examples
from gscan_env.data.example import Example
from gscan_env.data.formats.world_entry import world_entry
from gscan_env.data.selection import Examples
from gscan_env.evaluation.caveats import UNKNOWN_DATA, Learned, caveats
from gscan_env.evaluation.endings import endings, paths
from gscan_env.evaluation.failures import FAILURE_KINDS, failure_kinds
from gscan_env.evaluation.outcomes import BREAKDOWNS, pack_outcomes
from gscan_env.evaluation.policy import Origin, Policy, PolicyParts
from gscan_env.evaluation.results import METRICS, Result, chosen_examples
from gscan_env.evaluation.rollout import Rollouts, roll_out
from gscan_env.evaluation.views import ObservationLike, observation_for, view_for
from gscan_env.records.hardware import hardware
from gscan_env.rendering.frame import ACTION_LETTERS
from gscan_env.task import Task
from gscan_env.utils.errors import GscanError, whole_number
from gscan_env.utils.progress import progress_bar
from gscan_env.utils.rng import Stream
from gscan_env.utils.validation import as_json_value

_SAMPLES_OF_A_FAILURE = 2
_MOST_ACTIONS_IN_A_SAMPLE = 500
_DECIMALS = 4


def _averages(
    metrics: Mapping[str, np.ndarray], labels: Iterable[Any], groups: np.ndarray
) -> dict[str, dict[str, Any]]:
    """Average each metric, in percent, over each group that has examples.

    `groups` gives each example's place in `labels`. A metric that is not given becomes None.
    """
    counts = np.bincount(groups)
    sums = {name: np.bincount(groups, weights=values) for name, values in metrics.items()}
    averages = {}
    for i, (label, count) in enumerate(zip(labels, counts.tolist(), strict=False)):
        if count:
            means = {name: round(100 * float(sums[name][i]) / count, _DECIMALS) for name in sums}
            averages[str(label)] = {"examples": count, **dict.fromkeys(METRICS), **means}
    return averages


def _letters(actions: Iterable[int]) -> str:
    return "".join(ACTION_LETTERS[action] for action in actions)


def _failure_sample(rollouts: Rollouts, i: int) -> dict[str, Any]:
    """Return what a report needs to draw one failed episode."""
    example = rollouts.examples[i]
    sample = {
        "command": example.command,
        "grid_size": example.grid_size,
        "agent": example.agent,
        "objects": example.objects,
        "target": example.target,
        "expert": _letters(example.actions or ()),
        "prediction": _letters(rollouts.actions[i][:_MOST_ACTIONS_IN_A_SAMPLE]),
    }
    if example.walls:
        sample["walls"] = example.walls
    return sample


def _failures(rollouts: Rollouts, kinds: np.ndarray) -> dict[str, Any]:
    """Count each kind of failure, and draw a few samples of it."""
    failures = {}
    for number, kind in enumerate(FAILURE_KINDS):
        failed = np.flatnonzero(kinds == number)
        drawn = failed[Stream(kind).permutation(len(failed))[:_SAMPLES_OF_A_FAILURE]]
        samples = [_failure_sample(rollouts, i) for i in drawn.tolist()]
        failures[kind] = {"examples": len(failed), "samples": samples}
    return failures


def summarize(rollouts: Rollouts, reasons: list[str], checked: bool = False) -> Any:
    """Return one split's `Scores`, with `reasons` as its caveats."""
    examples = rollouts.examples
    # An episode that was cut at its first wrong action tells nothing but its exact match.
    names = ["exact_match"] if rollouts.cut_short else METRICS
    metrics = {name: getattr(rollouts, name) for name in names}
    scores = _averages(metrics, ["all"], np.zeros(len(examples), np.int64))["all"]
    scores["caveats"] = reasons
    scores["checked"] = checked
    scores["breakdowns"] = {
        attribute: _averages(metrics, *examples.attribute(attribute))
        for attribute in (*BREAKDOWNS, *extra_attributes(examples))
    }
    if rollouts.cut_short:
        outcomes = pack_outcomes(examples, rollouts.exact_match, None)
        return scores | {"failures": {}, "endings": {}, "paths": {}, "outcomes": outcomes}

    kinds = failure_kinds(rollouts)  # negative for an exact match
    return scores | {
        "failures": _failures(rollouts, kinds),
        "endings": endings(rollouts),
        "paths": paths(rollouts),
        "outcomes": pack_outcomes(examples, rollouts.exact_match, kinds[kinds >= 0]),
    }


def _fields_of_the_agent(origin: Origin) -> dict[str, Any]:
    training = origin.training
    of_the_run = [each.fingerprint for each in (training, *training.builds_on)] if training else []
    learned = [each.record for each in origin.learned or ()]
    return {
        "code": origin.code,
        "training": training,
        "weights": origin.weights,
        "training_seed": origin.seed,
        "trained_on": [each for each in learned if each.fingerprint not in of_the_run],
    }


def _fields_of_the_data(
    dataset: Dataset, chosen: Mapping[str, Examples], has_a_run: bool
) -> dict[str, Any]:
    fields = {
        "benchmark": dataset.benchmark.name,
        "data": dataset.source,
        "data_sample": dataset.sampled._asdict() if dataset.sampled else None,
        "fingerprint": dataset.fingerprint,
        "held_out": dataset.held_out,
    }
    if dataset.benchmark.own_world is not None:
        fields["own_world"] = world_entry(dataset.world)
    if dataset.original and TRAIN not in chosen:
        # Only train was changed, so these scores belong in one table with the original's.
        fields["data"] = {k: v for k, v in dataset.source.items() if k != "train_fraction"}
        fields["fingerprint"] = dataset.original
        fields["train_at_scoring"] = None if has_a_run else dataset.fingerprint

    # A split that is smaller than the limit is taken whole, so only the others know the limit.
    choices = [examples.choice for examples in chosen.values()]
    choice = next((each for each in choices if each and each.limit), choices[0])
    if choice:
        return fields | choice._asdict()
    return fields | {"subset": next(iter(chosen.values())).digest}


def plan_result(
    dataset: Dataset, chosen: Mapping[str, Examples], origin: Origin, **about: Any
) -> Result:
    """Return a result's record, before any work. Its splits have their names and no scores.

    `about` has further fields of the result. One that is None keeps its default.
    """
    given = {key: value for key, value in {**origin.about, **about}.items() if value is not None}
    if "label" in given and not str(given["label"]).strip():
        raise GscanError("the label is empty; give the agent a name")
    default_label = origin.training.kind if origin.training else given.get("agent", "")

    fields = {"release": version("gscan-env"), "hardware": hardware()}
    fields |= _fields_of_the_agent(origin) | given
    fields |= _fields_of_the_data(dataset, chosen, has_a_run=origin.training is not None)
    fields["label"] = str(given.get("label", default_label))
    seed = given.get("training_seed", origin.seed)
    checked = {"training_seed": None if seed is None else whole_number("training_seed", seed, 0)}
    plan = Result.model_validate(fields | checked)
    return plan.changed(splits=dict.fromkeys(chosen)).with_examples(chosen)


def _name_of(observation: ObservationLike) -> str:
    return observation if isinstance(observation, str) else getattr(observation, "__name__", "own")


def score_policy(
    plan: Result,
    policy: Policy,
    origin: Origin,
    chosen: Mapping[str, Examples],
    dataset: Dataset,
    progress: bool,
    observation: ObservationLike = None,
    batch_size: int | None = None,
) -> tuple[Result, dict[str, Rollouts]]:
    """Roll a policy out on the chosen examples, and fill the scores of a planned result in."""
    total = sum(map(len, chosen.values()))
    PolicyParts(policy).expect(total)
    task = Task.of(dataset, None, *view_for(policy, plan.view_asked, plan.view_size_asked))
    view: Any = {"view": task.view, "view_size": task.view_size}
    options = view | {"observation": observation, "batch_size": batch_size, "quick": plan.quick}
    with progress_bar("rolling out", total, progress) as advance:
        rollouts = {
            name: roll_out(policy, examples, advance=advance, **options)
            for name, examples in chosen.items()
        }

    # The policy's attributes are read only now, since acting may have changed them.
    parts = PolicyParts(policy)
    learned = [*(origin.learned or ()), *map(Learned.of, parts.shown)]
    splits = {}
    for name, each in rollouts.items():
        reasons = [*origin.caveats, *caveats(each.examples, dataset, learned)]
        checked = origin.learned is not None and UNKNOWN_DATA not in reasons
        diagnosis = as_json_value("diagnose", parts.diagnose(each))
        reasons += diagnosis.pop("caveats", [])
        splits[name] = summarize(each, reasons, checked) | diagnosis

    own = as_json_value(
        "result_entries", {**parts.result_entries, "analysis": parts.analyze(dataset)}
    )
    reported = {"identity": parts.identity, "usage": parts.usage, "answers_id": parts.answers_id}
    own |= as_json_value("what the policy reports of its scoring", reported)
    # A policy may add to the record, but not rewrite it.
    own = {key: value for key, value in own.items() if key not in plan.model_fields_set}
    shown = view | {"observation": _name_of(observation_for(policy, observation))}
    result = Result.model_validate({**plan, **own, **shown, "splits": splits})
    result.sections = list(parts.report_sections(result))
    return result.with_examples(chosen), rollouts


def evaluate(
    policy: Policy,
    dataset: Dataset | Sequence[Example],
    splits: Iterable[str] | str | None = None,
    *,
    limit: int | None = None,
    seed: int = 0,
    batch_size: int | None = None,
    progress: bool = False,
    observation: ObservationLike = None,
    view: str | None = None,
    view_size: int | None = None,
    label: str | None = None,
    training_seed: int | None = None,
    trained_on: Dataset | Sequence[Example] | None = None,
    quick: bool = False,
) -> Result:
    """Give a policy its benchmark score, by rolling each example out once.

    Args:
        policy: any object with a method `act(observation)`.
        dataset: a whole dataset, one split or a part of it, or a list of examples.
        splits: the splits to score. By default these are all test splits that have examples.
        limit: score a random sample of this size from each split.
        seed: draws that sample.
        batch_size: how many episodes the policy acts in at once.
        progress: show a progress bar.
        observation: a value of the environment's argument, or a wrapper of one environment. By
            default it is the policy's attribute `observation`, or else "grid".
        view: "world" or "egocentric". By default it is the policy's attribute `view`, or "world".
        view_size: the side of the egocentric view. By default it is the policy's attribute too.
        label: what a report calls the agent.
        training_seed: the seed with which a model from elsewhere was trained. A report averages
            the results that have one label and different training seeds.
        trained_on: the examples that your own loop trained on, so that leaks can be looked for.
        quick: end each rollout at its first wrong action, and give `exact_match` alone.

    Returns:
        The scores of each split in percent, with the record of what made them.

    Example:
        ```python
        result = gscan_env.evaluate(gscan_env.RandomPolicy(), gscan_env.load(), ["A", "C"])
        print(result["splits"]["red_squares"]["exact_match"])
        ```
    """
    if isinstance(dataset, Dataset):
        chosen = chosen_examples(dataset, splits, limit, seed)
    else:
        part = as_examples(dataset)
        dataset = part.dataset or Dataset(part.table, {part.name: part.rows})
        if list(chosen_examples(dataset, splits or part.name)) != [part.name]:
            raise GscanError(f"these examples are of {part.name} alone; leave splits out")
        chosen = {part.name: part.sample(limit, seed)}

    origin = PolicyParts(policy).origin
    if trained_on is not None:
        origin = origin._replace(learned=[*(origin.learned or ()), Learned.of(trained_on)])
    task = Task.of(dataset, None, *view_for(policy, view, view_size))
    plan = plan_result(
        dataset,
        chosen,
        origin,
        label=label,
        training_seed=training_seed,
        observation_asked=_name_of(observation_for(policy, observation)),
        view_asked=task.view,
        view_size_asked=task.view_size,
        quick=quick,
    )
    result, _ = score_policy(
        plan, policy, origin, chosen, dataset, progress, observation, batch_size
    )
    return result
