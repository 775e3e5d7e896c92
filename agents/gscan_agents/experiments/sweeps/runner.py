"""Runs the jobs of a sweep that are not finished, on this machine or on Slurm."""

from collections.abc import Callable

from gscan_agents.experiments.named import needs_training
from gscan_agents.experiments.sweeps.job import Job
from gscan_agents.experiments.sweeps.local import run_locally
from gscan_agents.experiments.sweeps.plan import Sweep
from gscan_agents.experiments.sweeps.slurm import check_slurm, run_on_slurm
from gscan_agents.experiments.sweeps.staleness import set_aside, stale_places
from gscan_env.utils.errors import GscanError


def run_sweep(
    sweep: Sweep, at_once: int | None, slurm: bool, redo: bool, tell: Callable[[str], None]
) -> dict[str, str]:
    """Run what is not finished, one stage after another.

    Args:
        at_once: how many jobs run at a time.
        slurm: submit the jobs to Slurm, and wait for them.
        redo: set stale runs and results aside. Without it, they are an error.
        tell: is given a line on each thing that happens.

    Returns:
        The reason for each job that failed, by its name.
    """
    if slurm:
        check_slurm(sweep)
    stale = stale_places(sweep.jobs)
    reasons = [f"\n  {place} {why}" for each in stale.values() for place, why in each.items()]
    if reasons and not redo:
        raise GscanError(
            f"some stored runs differ from what the file asks for:{''.join(reasons)}\nUndo the "
            "change, leave those runs out with --only, or add --redo to set them aside and run "
            "them again"
        )
    set_aside(sweep.jobs, stale, tell)

    waiting = []
    for job in sweep.jobs:
        if job.state() == "finished":
            tell(_already_finished(job))
        else:
            waiting.append(job)

    logs, failures = sweep.out / "logs", {}
    for stage in sorted({job.stage for job in waiting}):
        jobs = [job for job in waiting if job.stage == stage]
        logs.mkdir(parents=True, exist_ok=True)
        count = "1 run" if len(jobs) == 1 else f"{len(jobs)} runs"
        tell(f"Starting {count}; logs are in {logs}")
        if slurm:
            endings = run_on_slurm(jobs, logs, at_once, sweep.slurm, tell)
        else:
            endings = run_locally(jobs, logs, at_once)
        for job, reason in endings:
            tell(f"{job.name}: {'FAILED' if reason else 'finished'}")
            if reason:
                failures[job.name] = reason
    return failures


def _already_finished(job: Job) -> str:
    line = f"{job.name}: already finished"
    factory = None if needs_training(job.kind) else job.agent().factory
    if factory and factory.is_costly:
        line += f". Its model was not asked again; if that has changed, remove {job.result}"
    return line
