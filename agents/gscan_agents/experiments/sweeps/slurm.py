"""Runs jobs on Slurm. submitit submits and requeues them; whether one has ended is asked here.

submitit's own answer needs `sacct`, takes a suspended job as ended, and comes as a pickle.
"""

import os
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from gscan_agents.experiments.sweeps.job import Endings, Job, last_line
from gscan_agents.experiments.sweeps.plan import SlurmOptions
from gscan_agents.experiments.sweeps.slurm_states import ENDED, UNKNOWN, states
from gscan_agents.training.start import LOCK_FILE
from gscan_env.utils.errors import GscanError
from gscan_env.utils.extras import require_extra
from gscan_env.utils.files import read_json, write_json

_LEDGER, _FORMAT, _VERSION = "slurm-jobs.json", "gscan-env slurm jobs", 1
_MAX_REQUEUES = 100
_MAX_ARRAY = 1000
"""Slurm's default MaxArraySize allows no more."""
_FIRST_WAIT, _LONGEST_WAIT = 1.0, 30.0
_POLLS_TO_BE_SURE = 3
"""A requeued job looks ended for a moment, and a shared disk may show a result late."""
_SILENT_POLLS = 40
_OF_A_JOB = ("SLURM_", "SLURMD_", "SRUN_", "SUBMITIT_")
_OF_THE_CLUSTER = ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT")


def check_slurm() -> None:
    require_extra("slurm", "gscan sweep --slurm")
    if not shutil.which("sbatch"):
        raise GscanError("sbatch is not on the PATH; run this on a cluster, or without --slurm")


class _Requeued:
    """submitit calls `checkpoint` on pre-emption or time-out. A job resumes by itself."""

    def __init__(self, job: Job, failure: Path) -> None:
        self.job, self.failure = job, failure

    def __call__(self) -> None:
        try:
            # Slurm runs a job once at a time, but on a shared disk a dead one's lock may remain.
            Path(self.job.folder, LOCK_FILE).unlink(missing_ok=True)
            self.job()
        except Exception as error:
            kind = "" if isinstance(error, GscanError) else f"{type(error).__name__}: "
            self.failure.write_text(f"{kind}{error}", "utf-8", "replace")
            raise

    def checkpoint(self) -> Any:
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)


def _failure_file(job: Job, logs: Path) -> Path:
    return logs.resolve() / f"{job.name}.failure"


@contextmanager
def _outside_any_job() -> Iterator[None]:
    """sbatch passes the environment on, and srun would take a parent job's limits for its own."""
    names = [n for n in os.environ if n.startswith(_OF_A_JOB) and n not in _OF_THE_CLUSTER]
    hidden = {name: os.environ.pop(name) for name in names}
    try:
        yield
    finally:
        os.environ.update(hidden)


def _submit(jobs: list[Job], logs: Path, at_once: int | None, options: SlurmOptions) -> list[str]:
    import submitit

    places = {
        name: getattr(options, name) for name in ("partition", "account", "qos", "constraint")
    }
    places["gpus_per_node"] = options.gpus
    for job in jobs:
        _failure_file(job, logs).unlink(missing_ok=True)
    with _outside_any_job():
        executor = submitit.SlurmExecutor(logs, max_num_timeout=_MAX_REQUEUES)
        executor.update_parameters(
            job_name="gscan",
            time=options.minutes,
            mem=f"{options.memory_gb}G",
            cpus_per_task=max(job.threads for job in jobs),
            additional_parameters={"requeue": True},
            array_parallelism=at_once or len(jobs),
            **{name: value for name, value in places.items() if value},
        )
        try:
            handles = executor.submit_array([_Requeued(j, _failure_file(j, logs)) for j in jobs])
        except submitit.core.utils.FailedJobError as error:
            raise GscanError(
                f"Slurm refused the jobs: {last_line(str(error))}. Check [slurm]"
            ) from None
    return [str(handle.job_id) for handle in handles]


def _started(
    jobs: list[Job],
    logs: Path,
    at_once: int | None,
    options: SlurmOptions,
    tell: Callable[[str], None],
) -> dict[str, Job]:
    """By Slurm's ids. A job that an earlier call has left in the queue is not submitted again."""
    ledger = logs / _LEDGER
    with FileLock(logs / ".lock"):
        ids = read_json(ledger, _FORMAT, _VERSION).get("jobs", {}) if ledger.exists() else {}
        earlier = states([ids[job.name] for job in jobs if job.name in ids])
        new = []
        for job in jobs:
            if (
                job.name not in ids
                or earlier[ids[job.name]] in ENDED
                or _failure_file(job, logs).exists()
            ):
                new.append(job)
            else:
                tell(f"{job.name}: still with Slurm, as job {ids[job.name]}")
        for first in range(0, len(new), _MAX_ARRAY):
            part = new[first : first + _MAX_ARRAY]
            submitted = _submit(part, logs, at_once, options)
            ids.update(zip((job.name for job in part), submitted, strict=True))
            write_json(ledger, {"format": _FORMAT, "version": _VERSION, "jobs": ids})
    return {ids[job.name]: job for job in jobs}


def on_slurm(
    jobs: list[Job],
    logs: Path,
    at_once: int | None,
    options: SlurmOptions,
    tell: Callable[[str], None],
) -> Endings:
    waiting, wait = _started(jobs, logs, at_once, options, tell), _FIRST_WAIT
    ended: Counter[str] = Counter()
    silent = 0
    while waiting:
        now = states(waiting)
        silent = silent + 1 if set(now.values()) == {UNKNOWN} else 0
        for number, job in list(waiting.items()):
            ended[number] = ended[number] + 1 if now[number] in ENDED else 0
            failure, log = _failure_file(job, logs), logs / f"{number}_0_log.err"
            if Path(job.result).exists():
                yield waiting.pop(number), None
            elif failure.exists() and (reason := failure.read_text("utf-8")):
                yield waiting.pop(number), f"{last_line(reason)} (see {log})"
            elif ended[number] >= _POLLS_TO_BE_SURE:
                how = "left the queue" if now[number] == "GONE" else f"ended as {now[number]}"
                yield waiting.pop(number), f"job {number} {how} without a result (see {log})"
        if waiting and silent >= _SILENT_POLLS:
            raise GscanError(
                f"neither squeue nor sacct answers, so the state of {len(waiting)} jobs is "
                "unknown. Run the sweep again to go on waiting; if they are dead, remove "
                f"{logs / _LEDGER} first"
            )
        if waiting:
            time.sleep(wait)
            wait = min(1.15 * wait, _LONGEST_WAIT)
