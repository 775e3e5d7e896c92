"""Evaluating an agent by name, with the record of how the result came about."""

import shlex
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from gscan_agents.loading import find_run, load_agent
from gscan_agents.training import data_flags
from gscan_env.data.dataset import Dataset
from gscan_env.data.loading import default_dataset, load
from gscan_env.data.splits import split_name
from gscan_env.evaluation.rollout import Rollouts
from gscan_env.evaluation.scores import roll_out_splits, score_rollouts
from gscan_env.extras import require_extra


def dataset_for(agent: str, data: Mapping[str, Any], splits: Sequence[str] = ()) -> Dataset:
    """Unless told otherwise, a model meets the data set that it was trained on."""
    run = find_run(agent)
    own = run.data if run else {"dataset": "compositional"}
    name = data.get("dataset", own["dataset"])
    if "dataset" not in data and name == "compositional":
        name = default_dataset(*splits)
    return load(**(own if name == own["dataset"] else {"dataset": name}) | dict(data))


def threads_for(agent: str, threads: int) -> AbstractContextManager[None]:
    if (run := find_run(agent)) is None:
        return nullcontext()
    require_extra("agents", f"the model {run.folder.name}")
    from gscan_agents.trainer import using_threads

    return using_threads(threads)


def evaluate_agent(
    agent: str,
    data: Mapping[str, Any],
    splits: Sequence[str] = (),
    *,
    limit: int | None = None,
    seed: int = 0,
    filter: Mapping[str, Any] | None = None,
    device: str = "cpu",
    threads: int = 1,
    progress: bool = False,
) -> tuple[dict[str, Any], dict[str, Rollouts]]:
    """The result document, and the rollouts behind it."""
    dataset, run = dataset_for(agent, data, splits), find_run(agent)
    name = Path(agent).resolve().name if run else agent
    words = ["gscan", "evaluate", name, *data_flags(dataset.source)]
    words += [word for split in splits for word in ("--split", split_name(split))]
    words += ["--limit", str(limit)] * (limit is not None) + ["--seed", str(seed)] * (seed != 0)
    words += data_flags({"filter": filter})
    about: dict[str, Any] = {
        "agent": name,
        "command": shlex.join(words),
        "limit": limit,
        "seed": seed,
    }
    about |= {"filter": dict(filter)} if filter else {}
    with threads_for(agent, threads):
        policy = load_agent(agent, dataset, device=device, seed=seed)
        rollouts = roll_out_splits(
            policy, dataset, splits, limit=limit, seed=seed, progress=progress, filter=filter
        )
        training = run and run.describe()
        return score_rollouts(policy, dataset, rollouts, **about, training=training), rollouts
