"""Runs jobs on this machine, each in a process of its own, so that a crash ends only one."""

import json
import os
import subprocess
import sys
import time
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from gscan_agents.experiments.sweeps import worker
from gscan_agents.experiments.sweeps.job import Endings, Job, last_line
from gscan_env.utils.files import errors_naming

_SECONDS_BETWEEN_POLLS = 0.05
_APPLE_GPU = "mps"


class _Running(NamedTuple):
    job: Job
    gpu: str | None
    process: "subprocess.Popen[bytes]"


def _cores() -> int:
    """Count the cores that this process may use. In a container these are not all."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _gpus_for(device: str) -> list[str]:
    """Return the GPUs that a job may run on. A CUDA one is named as CUDA_VISIBLE_DEVICES does."""
    if device == "cpu":
        return []
    import torch

    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    count = torch.cuda.device_count()
    cuda = visible.split(",")[:count] if visible else [str(i) for i in range(count)]
    if device == "auto":
        return cuda or ([_APPLE_GPU] if torch.backends.mps.is_available() else [])
    if device == "cuda":
        return cuda
    for number, name in enumerate(cuda):
        if device == f"cuda:{number}":
            return [name]
    return [device]


def _log_of(job: Job, logs: Path) -> Path:
    return logs / f"{job.name}.log"


def _start(job: Job, gpu: str | None, logs: Path) -> _Running:
    environment = dict(os.environ)
    if gpu not in (None, _APPLE_GPU) and job.device in ("cuda", "auto"):
        environment["CUDA_VISIBLE_DEVICES"] = str(gpu)
    log = _log_of(job, logs)
    with errors_naming(log):
        file = log.open("ab")
    with file:
        process = subprocess.Popen(
            [sys.executable, "-m", worker.__name__, json.dumps(asdict(job))],
            env=environment,
            stdin=subprocess.PIPE,  # the worker ends when this closes
            stdout=file,
            stderr=file,
            start_new_session=True,  # so that it can take its own child processes along
        )
    return _Running(job, gpu, process)


def _end(running: _Running) -> int:
    """End a job if it is still running, and return its exit code."""
    assert running.process.stdin is not None
    running.process.stdin.close()
    return running.process.wait()


def _failure(running: _Running, logs: Path) -> str | None:
    code, log = _end(running), _log_of(running.job, logs)
    if code == 0:
        return None
    if code < 0:
        return f"ended by signal {-code} (see {log})"
    return f"{last_line(log.read_text('utf-8', errors='replace'))} (see {log})"


def run_locally(jobs: list[Job], logs: Path, at_once: int | None) -> Endings:
    """Run jobs, and yield each as it ends.

    By default, as many run at once as there are cores for, but only one on each GPU. With
    `at_once`, that many run, and they are spread evenly over the GPUs.
    """
    most = at_once or max(_cores() // max(job.threads for job in jobs), 1)
    gpus_for = {device: _gpus_for(device) for device in {job.device for job in jobs}}
    waiting = list(jobs)
    running: list[_Running] = []
    try:
        while waiting or running:
            for job in list(waiting):
                if len(running) == most:
                    break
                in_use = [each.gpu for each in running if each.gpu is not None]
                gpu = min(gpus_for[job.device], key=in_use.count, default=None)
                if at_once or gpu not in in_use:
                    waiting.remove(job)
                    running.append(_start(job, gpu, logs))

            time.sleep(_SECONDS_BETWEEN_POLLS)
            for each in [each for each in running if each.process.poll() is not None]:
                running.remove(each)
                yield each.job, _failure(each, logs)
    finally:  # as after Ctrl-C
        for each in running:
            _end(each)
