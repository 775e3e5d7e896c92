"""Runs jobs on Slurm.

submitit submits them and puts them back in the queue. Whether one has ended is asked here, because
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
from gscan_agents.experiments.sweeps.plan import SlurmOptions, Sweep
from gscan_agents.experiments.sweeps.slurm_states import ENDED, UNKNOWN, states
from gscan_agents.experiments.sweeps.staleness import stale_reasons
from gscan_env.utils.errors import GscanError
from gscan_env.utils.extras import require_extra
from gscan_env.utils.files import read_json, write_json

_LEDGER = "slurm-jobs.json"
"""The file that lists Slurm's id for each job that was submitted."""
_FORMAT = "gscan-env slurm jobs"
_VERSION = 1
_MAX_REQUEUES = 100
_MAX_ARRAY = 1000
"""Slurm's default MaxArraySize allows no more."""
_LOCK_WAIT = 300.0
"""In seconds. A shared disk takes a while to release the locks of a job on a node that died."""
_FIRST_WAIT = 1.0
_WAIT_GROWTH = 1.15
_LONGEST_WAIT = 30.0
_POLLS_TO_BE_SURE = 3
"""A requeued job looks ended for a moment, and a shared disk may show a result late."""
_MOST_SILENT_POLLS = 40
_VARIABLES_OF_A_JOB = ("SLURM_", "SLURMD_", "SRUN_", "SUBMITIT_")
_VARIABLES_OF_THE_CLUSTER = ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT")


def check_slurm(sweep: Sweep) -> None:
    """Raise an error if a sweep cannot be submitted, or would ask for a GPU in vain."""
    require_extra("slurm", "gscan sweep --slurm")
    if not shutil.which("sbatch"):
        raise GscanError("sbatch is not on the PATH; run this on a cluster, or without --slurm")
    if sweep.slurm.gpus and all(job.device == "cpu" for job in sweep.jobs):
        raise GscanError('[slurm] asks for a GPU, and no run uses one; set device = "cuda"')


class _Requeued:
    """A job as submitit runs it. It writes the reason for a failure to a file."""

    def __init__(self, job: Job, failure: Path) -> None:
        self.job, self.failure = job, failure

    def __call__(self) -> None:
        try:
            self.job(_LOCK_WAIT)
        except Exception as error:
            kind = "" if isinstance(error, GscanError) else f"{type(error).__name__}: "
            self.failure.write_text(f"{kind}{error}", "utf-8", "replace")
            raise

    def checkpoint(self) -> Any:
        """submitit calls this on pre-emption or at the time limit. The job resumes by itself."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)


def _failure_file(job: Job, logs: Path) -> Path:
    return logs.resolve() / f"{job.name}.failure"


@contextmanager
def _outside_any_job() -> Iterator[None]:
    """Hide a parent job's variables, whose limits srun would take for those of the new job."""
    names = [
        name
        for name in os.environ
        if name.startswith(_VARIABLES_OF_A_JOB) and name not in _VARIABLES_OF_THE_CLUSTER
    ]
    hidden = {name: os.environ.pop(name) for name in names}
    try:
        yield
    finally:
        os.environ.update(hidden)


def _submit(jobs: list[Job], logs: Path, at_once: int | None, options: SlurmOptions) -> list[str]:
    """Submit jobs as one array, and return Slurm's id for each."""
    import submitit

    optional = {
        "partition": options.partition,
        "account": options.account,
        "qos": options.qos,
        "constraint": options.constraint,
        "gpus_per_node": options.gpus,
    }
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
            **{name: value for name, value in optional.items() if value},
        )
        try:
            handles = executor.submit_array([_Requeued(j, _failure_file(j, logs)) for j in jobs])
        except submitit.core.utils.FailedJobError as error:
            raise GscanError(
                f"Slurm refused the jobs: {last_line(str(error))}. Check [slurm]"
            ) from None
    return [str(handle.job_id) for handle in handles]


def _submit_unless_queued(
    jobs: list[Job], logs: Path, at_once: int | None, options: SlurmOptions
) -> tuple[dict[str, str], list[Job]]:
    """Return Slurm's id for each job's name, and the jobs that an earlier call left with Slurm."""
    ledger = logs / _LEDGER
    with FileLock(logs / ".lock"):
        ids = read_json(ledger, _FORMAT, _VERSION).get("jobs", {}) if ledger.exists() else {}
        known = states([ids[job.name] for job in jobs if job.name in ids])
        queued, new = [], []
        for job in jobs:
            is_alive = job.name in ids and known[ids[job.name]] not in ENDED
            if is_alive and not _failure_file(job, logs).exists():
                queued.append(job)
            else:
                new.append(job)
        for first in range(0, len(new), _MAX_ARRAY):
            array = new[first : first + _MAX_ARRAY]
            submitted = _submit(array, logs, at_once, options)
            ids.update(zip((job.name for job in array), submitted, strict=True))
            write_json(ledger, {"format": _FORMAT, "version": _VERSION, "jobs": ids})
    return ids, queued


def _wait_for(waiting: dict[str, Job], logs: Path) -> Endings:
    """Ask Slurm about some jobs, by their ids, until each has ended."""
    polls_ended: Counter[str] = Counter()
    silent_polls, wait = 0, _FIRST_WAIT
    while True:
        now = states(waiting)
        for slurm_id, job in list(waiting.items()):
            state = now[slurm_id]
            polls_ended[slurm_id] = polls_ended[slurm_id] + 1 if state in ENDED else 0
            failure, log = _failure_file(job, logs), logs / f"{slurm_id}_0_log.err"
            if Path(job.result).exists():
                yield waiting.pop(slurm_id), None
            elif failure.exists() and (reason := failure.read_text("utf-8")):
                yield waiting.pop(slurm_id), f"{last_line(reason)} (see {log})"
            elif polls_ended[slurm_id] >= _POLLS_TO_BE_SURE:
                how = "left the queue" if state == "GONE" else f"ended as {state}"
                yield waiting.pop(slurm_id), f"job {slurm_id} {how} without a result (see {log})"
        if not waiting:
            return

        silent_polls = silent_polls + 1 if set(now.values()) == {UNKNOWN} else 0
        if silent_polls >= _MOST_SILENT_POLLS:
            raise GscanError(
                f"neither squeue nor sacct answers, so the state of {len(waiting)} jobs is "
                "unknown. Run the sweep again to go on waiting; if they are dead, remove "
                f"{logs / _LEDGER} first"
            )
        time.sleep(wait)
        wait = min(_WAIT_GROWTH * wait, _LONGEST_WAIT)


def run_on_slurm(
    jobs: list[Job],
    logs: Path,
    at_once: int | None,
    options: SlurmOptions,
    tell: Callable[[str], None],
) -> Endings:
    """Submit the jobs that Slurm does not have yet, and yield each job as it ends."""
    ids, queued = _submit_unless_queued(jobs, logs, at_once, options)
    for job in queued:
        tell(f"{job.name}: still with Slurm, as job {ids[job.name]}")
    for job, failure in _wait_for({ids[job.name]: job for job in jobs}, logs):
        # The file may have been edited since an earlier call submitted the job.
        stale = stale_reasons(job) if job in queued and failure is None else {}
        if stale:
            place, reason = next(iter(stale.items()))
            failure = f"it was submitted before an edit, and {place} {reason} Add --redo"
        yield job, failure
