"""Runs a sweep's jobs in local processes or on Slurm."""

import os
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from queue import PriorityQueue
from typing import Any

from gscan_agents.experiments.sweeps.job import Endings, Job, last_line, set_aside
from gscan_agents.experiments.sweeps.plan import Sweep
from gscan_agents.experiments.sweeps.slurm import check_slurm, on_slurm
from gscan_env.utils.errors import GscanError

_ANY_GPU = ("cuda", "auto")


def _cores() -> int:
    """Those that this process may use, which in a container or a Slurm job are not all."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _gpus() -> list[str]:
    import torch

    count, visible = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    return visible.split(",")[:count] if visible else list(map(str, range(count)))


def _locally(jobs: list[Job], logs: Path, at_once: int | None) -> Endings:
    """A process for each job, so that not even a crash takes the others along."""
    at_once = at_once or max(_cores() // max(job.threads for job in jobs), 1)
    gpus = _gpus() if any(job.device in _ANY_GPU for job in jobs) else []
    slots = PriorityQueue[int]()
    for slot in range(at_once):
        slots.put(slot)

    def run(job: Job) -> tuple[Job, str | None]:
        log, slot, env = logs / f"{job.name}.log", slots.get(), dict(os.environ)
        if gpus and job.device in _ANY_GPU:
            env["CUDA_VISIBLE_DEVICES"] = gpus[slot % len(gpus)]
        try:
            with log.open("ab") as file:
                streams: Any = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file}
                code = subprocess.call(job.command(), env=env, **streams)
        finally:
            slots.put(slot)
        said = last_line(log.read_text("utf-8", errors="replace"))
        reason = f"ended by signal {-code}" if code < 0 else said
        return job, f"{reason} (see {log})" if code else None

    pool = ThreadPoolExecutor(at_once)
    try:
        for future in as_completed([pool.submit(run, job) for job in jobs]):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def stale_places(jobs: list[Job]) -> dict[str, dict[str, str]]:
    """What is stored for each job and is not what the file now asks for, with the reasons."""
    found: dict[str, dict[str, str]] = {}
    for job in sorted(jobs, key=lambda job: job.stage):
        reasons = job.stale()
        earlier = [Path(place) for each in found.values() for place in each]
        sources = [v for v in job.settings.values() if isinstance(v, str) and Path(v) in earlier]
        if sources or job.folder in reasons:
            because = f"comes from {(sources or [job.folder])[0]}."
            stored = (place for place in (job.folder, job.result) if Path(place).exists())
            reasons = dict.fromkeys(stored, because) | reasons
        found[job.name] = reasons
    return found


def run_sweep(
    sweep: Sweep, at_once: int | None, slurm: bool, redo: bool, tell: Callable[[str], None]
) -> dict[str, str]:
    """Run what is not finished, one stage after another; return the failures with their reasons."""
    if slurm:
        check_slurm()
        if sweep.slurm.gpus and all(job.device == "cpu" for job in sweep.jobs):
            raise GscanError('[slurm] asks for a GPU, and no run uses one; set device = "cuda"')
    stale = {k: v for reasons in stale_places(sweep.jobs).values() for k, v in reasons.items()}
    if stale and not redo:
        listed = "".join(f"\n  {place} {reason}" for place, reason in stale.items())
        raise GscanError(
            f"what is stored is not what the file now asks for:{listed}\nUndo the change, leave "
            "those runs out with --only, or add --redo to set them aside and run them again"
        )
    for place in stale:
        tell(f"{place} is set aside as {set_aside(Path(place)).name}")
    failures, waiting = {}, [job for job in sweep.jobs if job.state() != "finished"]
    for job in sweep.jobs:
        if job not in waiting:
            tell(f"{job.name}: already finished")
    logs = sweep.out / "logs"
    for stage in sorted({job.stage for job in waiting}):
        logs.mkdir(parents=True, exist_ok=True)
        jobs = [job for job in waiting if job.stage == stage]
        tell(f"Starting {len(jobs)} runs; logs are in {logs}")
        endings = (
            on_slurm(jobs, logs, at_once, sweep.slurm, tell)
            if slurm
            else _locally(jobs, logs, at_once)
        )
        for job, reason in endings:
            tell(f"{job.name}: {'FAILED' if reason else 'finished'}")
            if reason:
                failures[job.name] = reason
    return failures
