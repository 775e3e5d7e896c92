"""Finds the stored runs and results that are not what a sweep's file now asks for.

The records are compared first. If they agree, a user's code is also run on a few fixed inputs.
"""

import itertools
import math
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path

from gscan_agents.api.config import BUDGET
from gscan_agents.experiments.named import needs_training
from gscan_agents.experiments.sweeps.job import Job
from gscan_agents.lookup import trust
from gscan_agents.lookup.own_code import Code
from gscan_agents.runs.folder import MODEL_FILE, RUN_FILE, Run
from gscan_agents.runs.locks import LOCK_FILE, locked
from gscan_agents.runs.record import MAY_GROW, OF_PROGRESS
from gscan_env import Dataset, Result
from gscan_env.records.differences import (
    CODE,
    EARLIER_BUDGETS,
    Difference,
    differences,
    in_a_sentence,
)

Reasons = dict[str, str]
"""For the path of each stale run or result, a sentence without its subject that says why."""


def _reason_in(found: list[Difference], run: Run | None) -> str | None:
    # What a release never recorded is no reason to run again, unless it is the user's code.
    telling = [each for each in found if each.certain or each.what == CODE]
    if not telling:
        return None
    hint = trust.where_it_is_kept(run.code) if run and telling[0].what == CODE else ""
    return f"has {in_a_sentence(telling)}.{hint}"


def _behaviour_reason(run: Run, dataset: Dataset) -> str | None:
    if run.trial is None and run.behaviour is None:
        return None
    from gscan_agents.training.trial import behaviour_change_of  # it needs torch

    change = behaviour_change_of(run, dataset)
    return f"was made by code that behaved otherwise: {change}." if change else None


def _why_run_is_stale(run: Run, asked: Run, dataset: Dataset, has_result: bool) -> str | None:
    # A run that has not been scored may still be given a larger budget.
    is_no_smaller = all(
        (asked.settings[name] or math.inf) >= (run.settings[name] or math.inf) for name in BUDGET
    )
    ignored = MAY_GROW if is_no_smaller and not has_result else OF_PROGRESS
    if reason := _reason_in(differences(run, asked, ignoring=ignored), run):
        return reason
    if run.has_other_weights:
        return f"holds another {MODEL_FILE} than the one that it trained."
    return _behaviour_reason(run, dataset)


def _with_upgraded_code(result: Result, run: Run | None, code: Code | None) -> Result:
    """Return a result whose digests of the user's code can be compared with the present ones."""
    if code is None:
        return result
    training = result.training
    if training is None:
        return result.changed(code=code.upgraded(result.code))
    if training.code is None and run:  # an old result recorded no code, but its run may know it
        return result.changed(training=training.changed(code=run.code), code=run.code)
    training = training.changed(code=code.upgraded(training.code))
    return result.changed(training=training, code=code.upgraded(result.code))


def _why_result_is_stale(
    job: Job, result: Result, run: Run | None, asked: Run | None, dataset: Dataset | None
) -> str | None:
    evaluation = job.evaluation(asked, dataset)
    result = _with_upgraded_code(result, run, evaluation.agent.its_code)
    found = differences(result, evaluation.record, ignoring=[EARLIER_BUDGETS])
    if reason := _reason_in(found, run):
        return reason
    if asked and dataset and result.training and asked.weights is None:
        # The model is gone, but the result still has the trial of its training.
        return _behaviour_reason(asked.changed(trial=result.training.trial), dataset)
    change = evaluation.change_since(result)
    return f"was made by code that behaved otherwise: it now gives {change}." if change else None


def stale_reasons(job: Job) -> Reasons:
    """Say why a job's stored run and result are stale. If both are good, return nothing."""
    run = Run.at(Path(job.folder)) if Path(job.folder, RUN_FILE).exists() else None
    result = Result.read(job.result) if Path(job.result).exists() else None
    if run is None and result is None:
        return {}
    asked, dataset = job.asked_run() if needs_training(job.kind) else (None, None)

    if run and asked and dataset:
        kind = asked.trainable
        run = run.changed(given=kind, code=kind.upgraded_code(run.code))
        if reason := _why_run_is_stale(run, asked, dataset, has_result=result is not None):
            return _following_from(job, job.folder) | {job.folder: reason}
    if result and (reason := _why_result_is_stale(job, result, run, asked, dataset)):
        return {job.result: reason}
    return {}


def _following_from(job: Job, source: str) -> Reasons:
    """Call all that a job has stored stale, because it was made from a stale run."""
    stored = [place for place in (job.folder, job.result) if Path(place).exists()]
    return dict.fromkeys(stored, f"comes from {source}.")


def stale_places(jobs: Iterable[Job]) -> dict[str, Reasons]:
    """Return the reasons for each job, by its name. A job that builds on a stale run is stale."""
    found: dict[str, Reasons] = {}
    stale_paths: set[Path] = set()
    for job in sorted(jobs, key=lambda job: job.stage):
        named = [value for value in job.settings.values() if isinstance(value, str)]
        sources = [value for value in named if Path(value) in stale_paths]
        found[job.name] = _following_from(job, sources[0]) if sources else stale_reasons(job)
        stale_paths.update(map(Path, found[job.name]))
    return found


def set_aside(jobs: Iterable[Job], stale: dict[str, Reasons], tell: Callable[[str], None]) -> None:
    """Rename stale runs and results, so that neither a sweep nor a report takes them up.

    If another process is working on any of them, raise an error and move none.
    """
    places: list[Path] = []
    with ExitStack() as job_locks, ExitStack() as folder_locks:
        for job in jobs:
            if stale[job.name]:
                job_locks.enter_context(locked(job.lock_file, job.name))
                places += map(Path, stale[job.name])
        for folder in filter(Path.is_dir, places):  # `gscan train` takes this lock alone
            folder_locks.enter_context(locked(folder / LOCK_FILE, folder))
        if sys.platform == "win32":
            # Windows does not rename a folder in which any process has a file open, even this one.
            folder_locks.close()
        for place in places:
            names = (place.with_name(f"{place.name}.old{n}") for n in itertools.count(1))
            moved = place.rename(next(name for name in names if not name.exists()))
            tell(f"{place} is set aside as {moved.name}")
