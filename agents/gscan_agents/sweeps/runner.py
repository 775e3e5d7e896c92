"""Runs a sweep's jobs in local processes or on Slurm."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

from gscan_agents.sweeps.job import Job
from gscan_agents.sweeps.plan import Sweep
from gscan_env.errors import GscanError
from gscan_env.extras import require_extra

Endings = Iterator[tuple[Job, str | None]]
"""Each job as it ends, with the reason if it failed."""
_MAX_REQUEUES = 100


def _last_line(text: str) -> str:
    return (text.strip().splitlines() or ["no output"])[-1]


def _locally(jobs: list[Job], logs: Path, at_once: int | None) -> Endings:
    """A process for each job, so that not even a crash takes the others along."""

    def run(job: Job) -> tuple[Job, str | None]:
        log = logs / f"{job.name}.log"
        with log.open("a") as file:
            code = subprocess.call(
                job.command(), stdin=subprocess.DEVNULL, stdout=file, stderr=file
            )
        reason = (
            f"ended by signal {-code}" if code < 0 else _last_line(log.read_text(errors="replace"))
        )
        return job, f"{reason} (see {log})" if code else None

    pool = ThreadPoolExecutor(
        at_once or max((os.cpu_count() or 1) // max(j.threads for j in jobs), 1)
    )
    try:
        for future in as_completed([pool.submit(run, job) for job in jobs]):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


class _Requeued:
    """submitit calls `checkpoint` on pre-emption or time-out. A job resumes by itself."""

    def __init__(self, job: Job) -> None:
        self.job = job

    def __call__(self) -> None:
        self.job()

    def checkpoint(self) -> Any:
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)


def _on_slurm(jobs: list[Job], logs: Path, at_once: int | None, options: dict[str, Any]) -> Endings:
    import submitit

    executor = submitit.SlurmExecutor(logs, max_num_timeout=_MAX_REQUEUES)
    parameters: dict[str, Any] = {
        k: options[k] for k in ("partition", "account", "qos", "constraint") if k in options
    }
    parameters |= {"gpus_per_node": options["gpus"]} if options.get("gpus") else {}
    executor.update_parameters(
        job_name="gscan",
        time=options.get("minutes", 240),
        mem=f"{options.get('memory_gb', 4)}G",
        cpus_per_task=max(job.threads for job in jobs),
        array_parallelism=at_once or len(jobs),
        **parameters,
    )
    try:
        submitted = executor.submit_array([_Requeued(job) for job in jobs])
    except submitit.core.utils.FailedJobError as error:
        raise GscanError(
            f"Slurm refused the jobs: {_last_line(str(error))}. Check [slurm]"
        ) from None
    for handle in submitit.helpers.as_completed(submitted, poll_frequency=2):
        job, failure = jobs[submitted.index(handle)], handle.exception()
        lines = [line for line in str(failure).splitlines() if "Error" in line or "state" in line]
        yield job, failure and f"{_last_line(chr(10).join(lines))} (see {handle.paths.stderr})"


def run_sweep(
    sweep: Sweep, at_once: int | None, slurm: bool, tell: Callable[[str], None]
) -> dict[str, str]:
    """Run what is not finished, one stage after another; return the failures with their reasons."""
    if slurm:
        require_extra("slurm", "gscan sweep --slurm")
        if not shutil.which("sbatch"):
            raise GscanError("sbatch is not on the PATH; run this on a cluster, or without --slurm")
    failures, waiting = {}, []
    for job in sweep.jobs:
        try:
            if job.finished():
                tell(f"{job.name}: already finished")
            else:
                waiting.append(job)
        except GscanError as error:
            failures[job.name] = str(error)
    logs = sweep.out / "logs"
    for stage in sorted({job.stage for job in waiting}):
        logs.mkdir(parents=True, exist_ok=True)
        jobs = [job for job in waiting if job.stage == stage]
        tell(f"Starting {len(jobs)} runs; logs are in {logs}")
        endings = (
            _on_slurm(jobs, logs, at_once, sweep.slurm) if slurm else _locally(jobs, logs, at_once)
        )
        for job, reason in endings:
            tell(f"{job.name}: {'FAILED' if reason else 'finished'}")
            if reason:
                failures[job.name] = reason
    return failures
