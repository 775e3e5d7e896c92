"""The sweep runner against stand-ins for sbatch, squeue and sacct."""

import json
import os
import stat
import threading
from pathlib import Path

import pytest
from filelock import FileLock

from gscan_agents.experiments.sweeps import slurm
from gscan_agents.experiments.sweeps.plan import read_sweep
from gscan_agents.experiments.sweeps.slurm_states import states
from gscan_env import GscanError

SWEEP = "[[runs]]\nkind = 'random'\nseeds = [0, 1]\nsplits = ['A']\nlimit = 2"
pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-ins are shell scripts")


@pytest.fixture
def cluster(here, saved, monkeypatch):
    """Returns a function that scripts the queue: one entry for each wait of the runner."""
    (here / "bin").mkdir()
    scripts = {
        "sbatch": "echo x >> submitted; export -p > environment; echo Submitted batch job 70",
        "squeue": 'while read -r line; do echo "$line"; done < queue',
        "srun": "",
    }
    for name, text in scripts.items():
        saved(f"#!/bin/sh\n{text}\n", f"bin/{name}").chmod(stat.S_IRWXU)
    monkeypatch.setenv("PATH", str(here / "bin"))
    saved(SWEEP, "s.toml")

    def script(*moments):
        waiting = list(moments)

        def advance(_=None):
            moment = waiting.pop(0)
            if callable(moment):
                return moment()
            return saved("".join(f"70_{i}|{moment}\n" for i in range(2) if moment), "queue")

        advance()
        monkeypatch.setattr(slurm, "time", type("Clock", (), {"sleep": staticmethod(advance)}))

    return script


def finish():
    for job in read_sweep(Path("s.toml")).jobs:
        job()


def interrupt():
    raise KeyboardInterrupt


def test_running_jobs_are_not_submitted_again(cluster, gscan):
    cluster("RUNNING", interrupt)
    gscan("sweep", "s.toml", "--slurm", fails=True)
    cluster("RUNNING", finish)
    assert gscan("sweep", "s.toml", "--slurm").count("still with Slurm") == 2
    assert Path("submitted").read_text() == "x\n"
    assert json.loads(Path("runs/s/logs/slurm-jobs.json").read_text())["version"] == 1


@pytest.mark.parametrize("state", ["SUSPENDED", "REQUEUED", "PENDING", "COMPLETING"])
def test_a_job_that_may_go_on_is_waited_for(cluster, gscan, state):
    cluster(*[state] * 8, finish)
    assert "All 2 runs are finished" in gscan("sweep", "s.toml", "--slurm")


def test_a_dead_job_is_noticed_without_sacct_and_submitted_again(cluster, gscan):
    cluster("RUNNING", *[""] * 5)
    assert gscan("sweep", "s.toml", "--slurm", fails=True).count("left the queue") == 2
    cluster("", finish)
    gscan("sweep", "s.toml", "--slurm")
    assert Path("submitted").read_text() == "x\nx\n"


def test_a_parent_jobs_variables_stay_behind(cluster, gscan, monkeypatch):
    for name in ("SLURM_JOB_ID", "SLURM_MEM_PER_NODE", "SLURM_CONF"):
        monkeypatch.setenv(name, "5")
    cluster("RUNNING", finish)
    gscan("sweep", "s.toml", "--slurm")
    passed = [line for line in Path("environment").read_text().splitlines() if "SLURM_" in line]
    assert ["SLURM_CONF=" in line for line in passed] == [True]
    assert os.environ["SLURM_JOB_ID"] == "5"


def test_waiting_tasks_share_a_line_and_silence_is_no_verdict(cluster, saved):
    saved("70_[1-2,4%2]|PENDING\n", "queue")
    assert list(states(["70_2", "70_3", "70_4"]).values()) == ["PENDING", "GONE", "PENDING"]
    saved("#!/bin/sh\necho Socket timed out >&2; exit 1\n", "bin/squeue")
    assert states(["70_2"]) == {"70_2": "UNKNOWN"}


def test_a_job_may_be_requeued_and_gets_the_gpu_that_it_asks_for(cluster, gscan, saved, here):
    cluster("RUNNING", finish)
    gscan("sweep", "s.toml", "--slurm")
    assert "#SBATCH --requeue" in next(here.rglob("*submission*.sh")).read_text()
    saved(f"{SWEEP}\n[slurm]\ngpus = 1", "s.toml")
    assert 'device = "cuda"' in gscan("sweep", "s.toml", "--slurm", fails=True)


def test_a_requeued_job_waits_for_a_lock_and_never_breaks_it(here, saved, small_file, monkeypatch):
    run = f"kind = 'imitation'\ndata.dataset = '{small_file}'\nsettings.steps = 1\nlimit = 1"
    (job,) = read_sweep(saved(f"[[runs]]\n{run}", "s.toml")).jobs
    Path(job.folder).mkdir(parents=True)
    lock = FileLock(Path(job.folder, ".lock"), thread_local=False)
    lock.acquire()
    with monkeypatch.context() as patch, pytest.raises(GscanError, match="another process"):
        patch.setattr(slurm, "_LOCK_WAIT", 0)
        slurm._Requeued(job, here / "failure")()
    assert job.state() == "new"
    threading.Timer(0.5, lock.release).start()
    slurm._Requeued(job, here / "failure")()
    assert job.state() == "finished"


def test_a_job_that_was_queued_before_an_edit_does_not_count_as_finished(cluster, gscan, saved):
    cluster("PENDING", interrupt)
    gscan("sweep", "s.toml", "--slurm", fails=True)
    queued = read_sweep(Path("s.toml")).jobs
    saved(SWEEP.replace("limit = 2", "limit = 3"), "s.toml")
    cluster("RUNNING", lambda: [job() for job in queued])
    assert gscan("sweep", "s.toml", "--slurm", fails=True).count("submitted before an edit") == 2
