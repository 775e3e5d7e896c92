"""From rollouts to scores, with their breakdowns, failures and caveats."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from gscan_env.data.conditions import clause_attributes
from gscan_env.data.dataset import Dataset, as_examples
from gscan_env.data.example import Example
from gscan_env.data.selection import Examples
from gscan_env.evaluation.caveats import UNKNOWN_DATA, Learned, caveats
from gscan_env.evaluation.endings import endings, paths
from gscan_env.evaluation.failures import FAILURE_KINDS, failure_kinds
from gscan_env.evaluation.policy import Origin, Policy, PolicyParts
from gscan_env.evaluation.results import BREAKDOWNS, METRICS, Result, chosen_examples, pack_outcomes
from gscan_env.evaluation.rollout import Rollouts, roll_out
from gscan_env.evaluation.views import ObservationLike, observation_for
from gscan_env.rendering.frame import ACTION_LETTERS
from gscan_env.utils.errors import GscanError
from gscan_env.utils.progress import progress_bar
from gscan_env.utils.rng import Stream
from gscan_env.utils.validation import plain

_FAILURE_SAMPLES = 2
_SHOWN_ACTIONS = 500


def _averages(
    metrics: Mapping[str, np.ndarray], labels: Iterable[Any], groups: np.ndarray
) -> dict[str, dict[str, Any]]:
    counts = np.bincount(groups)
    sums = {name: np.bincount(groups, values) for name, values in metrics.items()}
    return {
        str(label): {
            "examples": int(count),
            **dict.fromkeys((*METRICS, "obeyed", "command_reward")),
        }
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


def _failures(rollouts: Rollouts, kinds: np.ndarray) -> dict[str, Any]:
    failures = {}
    for number, kind in enumerate(FAILURE_KINDS):
        failed = np.flatnonzero(kinds == number)
        picked = failed[Stream(kind).permutation(len(failed))[:_FAILURE_SAMPLES]].tolist()
        failures[kind] = {
            "examples": len(failed),
            "samples": [_sample(rollouts, i) for i in picked],
        }
    return failures


def summarize(rollouts: Rollouts, reasons: list[str], checked: bool = False) -> Any:
    """One split's scores in percent, overall and broken down, with `reasons` as its caveats."""
    examples, whole = rollouts.examples, not rollouts.cut_short
    metrics = {name: getattr(rollouts, name) for name in (METRICS if whole else ["exact_match"])}
    kinds, columns = failure_kinds(rollouts), {"exact_match": np.packbits(rollouts.exact_match)}
    columns |= {"failure": kinds[kinds >= 0].astype(np.uint8)} if whole else {}
    attributes = (*BREAKDOWNS, *clause_attributes(examples))
    return _averages(metrics, ["all"], np.zeros(len(examples), np.int64))["all"] | {
        "caveats": reasons,
        "checked": checked,
        "breakdowns": {name: _averages(metrics, *examples.attribute(name)) for name in attributes},
        "failures": _failures(rollouts, kinds) if whole else {},
        "endings": endings(rollouts) if whole else {},
        "paths": paths(rollouts) if whole else {},
        "outcomes": pack_outcomes(examples, **columns),
    }


def plan_result(
    dataset: Dataset, chosen: Mapping[str, Examples], origin: Origin, **about: Any
) -> Result:
    """The record of a score, before any work. Its splits have their names and nothing else."""
    if about.get("label") is not None and not str(about["label"]).strip():
        raise GscanError("a label is a text that is not empty")
    # A split that is smaller than the limit is taken whole, so the others tell of the sample.
    choice = max((each.choice for each in chosen.values()), key=lambda c: bool(c and c.limit))
    about |= choice._asdict() if choice else {"subset": next(iter(chosen.values())).digest}
    training, about = origin.training, dict(origin.about) | about
    label = training.kind if training else about.get("agent", "")
    defaults = {"label": label, "training_seed": origin.seed}
    learned = (each.record for each in origin.learned or ())
    known = [each.fingerprint for each in (training, *training.builds_on)] if training else []
    about["trained_on"] = [each for each in learned if each.fingerprint not in known]
    about = defaults | {key: value for key, value in about.items() if value is not None}
    made = {"code": origin.code, "training": training, "weights": origin.weights}
    return Result.of(dataset, chosen, **made, **about).with_examples(chosen)


def score_policy(
    plan: Result,
    policy: Policy,
    origin: Origin,
    chosen: Mapping[str, Examples],
    dataset: Dataset,
    progress: bool,
    **options: Any,
) -> tuple[Result, dict[str, Rollouts]]:
    """Roll a policy out, and fill its scores in. `options` are those of `roll_out`."""
    options["quick"], total = plan.quick, sum(map(len, chosen.values()))
    PolicyParts(policy).expect(total)
    with progress_bar("rolling out", total, progress) as advance:
        rollouts = {k: roll_out(policy, v, advance=advance, **options) for k, v in chosen.items()}
    parts, splits = PolicyParts(policy), {}
    seen_data = [*(origin.learned or ()), *map(Learned.of, parts.shown)]
    for name, each in rollouts.items():
        reasons = [*origin.caveats, *caveats(each.examples, dataset, seen_data)]
        checked = origin.learned is not None and UNKNOWN_DATA not in reasons
        told = plain("diagnose", parts.diagnose(each))
        splits[name] = summarize(each, reasons + told.pop("caveats", []), checked) | told
    own = plain("result_entries", {**parts.result_entries, "analysis": parts.analyze(dataset)})
    reported = {"identity": parts.identity, "usage": parts.usage, "answers_id": parts.answers_id}
    own |= plain("what the policy reports of its scoring", reported)
    seen = _name_of(observation_for(policy, options["observation"]))
    own = {key: value for key, value in own.items() if key not in plan.model_fields_set}
    result = Result.model_validate({**plan, **own, "observation": seen, "splits": splits})
    result.sections = list(parts.report_sections(result))
    return result.with_examples(chosen), rollouts


def _name_of(observation: ObservationLike) -> str:
    return observation if isinstance(observation, str) else getattr(observation, "__name__", "own")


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
    label: str | None = None,
    training_seed: int | None = None,
    trained_on: Dataset | Sequence[Example] | None = None,
    quick: bool = False,
) -> Result:
    """Give a policy its benchmark score: roll each example out once, and sum up.

    Args:
        dataset: a whole data set, one split or part of it, or a list of examples.
        splits: by default every test split that has examples.
        limit: score a random sample of this size from each split, drawn with `seed`.
        observation: a value of the environment's argument, or a wrapper of one environment. By
            default it is the policy's attribute `observation`, or else "grid".
        label: what a report calls the agent; results with one label are averaged.
        training_seed: the seed with which a model from elsewhere was trained.
        trained_on: the examples that an own loop trained on, so that the score can be checked.
        quick: end each rollout at its first wrong action, and give `exact_match` alone.
    """
    if not isinstance(dataset, Dataset):
        part = as_examples(dataset)
        dataset = part.dataset or Dataset(part.table, {part.name: part.rows})
        if list(chosen_examples(dataset, splits or part.name)) != [part.name]:
            raise GscanError(f"these examples are of {part.name} alone; leave splits out")
        chosen = {part.name: part.sample(limit, seed)}
    else:
        chosen = chosen_examples(dataset, splits, limit, seed)
    origin = PolicyParts(policy).origin
    if trained_on is not None:
        origin = origin._replace(learned=[*(origin.learned or ()), Learned.of(trained_on)])
    seen = _name_of(observation_for(policy, observation))
    about = {"label": label, "training_seed": training_seed, "observation_asked": seen}
    about["quick"] = quick
    plan, options = plan_result(dataset, chosen, origin, **about), {"batch_size": batch_size}
    return score_policy(
        plan, policy, origin, chosen, dataset, progress, observation=observation, **options
    )[0]
