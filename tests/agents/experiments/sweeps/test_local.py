"""The processes of a local sweep: how many run at once, where, and for how long."""

import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from filelock import FileLock

from gscan_agents.experiments.sweeps import local
from gscan_agents.experiments.sweeps.plan import read_sweep

NEVER_ENDS = """
import subprocess, sys, time

CHILD = '''
import filelock, pathlib, time
with filelock.FileLock("child.lock"):
    pathlib.Path("started").touch()
    time.sleep(300)
'''

class Waits:
    costly = True  # so that only the job itself makes one

    def act(self, observation):
        subprocess.Popen([sys.executable, "-c", CHILD])
        time.sleep(300)
"""


@pytest.mark.skipif(os.name == "nt", reason="there, a job's own child processes are not ended")
def test_a_job_and_its_children_end_with_a_sweep_that_is_killed(here, saved, small_file):
    saved(NEVER_ENDS, "mine.py")
    text = f"[[runs]]\nname = 'w'\nkind = 'mine.py:Waits'\ndata.dataset = '{small_file}'"
    (job,) = read_sweep(saved(text, "s.toml")).jobs
    with subprocess.Popen([sys.executable, "-m", "gscan_agents", "sweep", "s.toml"]) as sweep:
        while sweep.poll() is None and not Path("started").exists():
            time.sleep(0.05)
        sweep.kill()
    assert Path("started").exists()
    # A lock comes free only when the process that holds it has ended.
    with FileLock(job.lock_file, timeout=60), FileLock("child.lock", timeout=60):
        assert job.state() == "new"


@pytest.fixture
def batches(here, saved, monkeypatch):
    """Runs a sweep on a mock machine with 4 cores, and returns the GPUs of each batch of jobs."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {1, 5, 7, 9}, raising=False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    started = [[]]

    def start(command, env, **_):
        started[-1].append(env.get("CUDA_VISIBLE_DEVICES", "none"))
        ended = SimpleNamespace(poll=lambda: 0, wait=lambda: 0)
        ended.stdin = SimpleNamespace(close=lambda: None)
        return ended

    def run(devices, gpus, at_once=None):
        tables = (
            f"[[runs]]\nname = '{i}'\nkind = 'ppo'\ndevice = '{d}'" for i, d in enumerate(devices)
        )
        jobs = read_sweep(saved("\n".join(tables), "s.toml")).jobs
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(gpus))
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", ",".join(gpus))
        monkeypatch.setattr(local.subprocess, "Popen", start)
        monkeypatch.setattr(local, "time", SimpleNamespace(sleep=lambda _: started.append([])))
        endings = list(local.run_locally(jobs, here, at_once))
        assert [reason for _, reason in endings] == [None] * len(devices)
        return started[:-1]

    return run


def test_each_gpu_gets_one_run_at_a_time(batches):
    assert batches(["cuda"] * 3 + ["auto"] * 2, ["4", "6"]) == [["4", "6"], ["4", "6"], ["4"]]


def test_runs_on_the_cpu_go_on_beside_them(batches):
    assert [len(each) for each in batches(["cuda", "cuda:0", "cpu", "cpu"], ["3"])] == [3, 1]


def test_without_a_gpu_each_core_gets_one(batches):
    assert [len(each) for each in batches(["auto"] * 6, [])] == [4, 2]


def test_apples_gpu_gets_one_run_at_a_time(batches, monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert [len(each) for each in batches(["auto", "mps"], [])] == [1, 1]


def test_a_given_number_of_jobs_shares_the_gpus_evenly(batches):
    assert batches(["cuda"] * 5, ["4", "6"], at_once=4) == [["4", "6", "4", "6"], ["4"]]
