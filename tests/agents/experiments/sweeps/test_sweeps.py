import json
import re
from functools import cache
from pathlib import Path

import pytest
from filelock import FileLock
from shared import ROOT

from gscan_agents import train
from gscan_agents.experiments.sweeps import plan
from gscan_agents.experiments.sweeps.plan import read_sweep
from gscan_agents.experiments.sweeps.staleness import stale_reasons
from gscan_env import GscanError, Result


def test_a_sweep_resumes_skips_and_goes_past_a_failure(
    gscan, saved, small_file, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    text = f"""
        [defaults]
        splits = ["A"]
        data = {{ dataset = {json.dumps(str(small_file))} }}
        [[runs]]
        name = "broken"
        kind = "oracle"
        data = {{ k = 9999 }}
        [[runs]]
        kind = "imitation"
        settings = {{ steps = 4, evaluations = 1 }}
        [[runs]]
        kind = "random"
        seeds = [0, 1]
        filter = {{ verb = "walk" }}
    """
    file = saved(text, "s.toml")
    train("imitation", "runs/s/imitation", data={"dataset": small_file}, steps=2, evaluations=1)
    rows = gscan("sweep", file, "--dry-run").splitlines()
    assert [row.split()[2] for row in rows[3:6]] == ["interrupted", "new", "new"]
    error = gscan("sweep", file, "--jobs", 2, fails=True)
    assert "1 of 4 runs failed:\n  broken: k is 9,999" in error
    result = json.loads(Path("runs/s/results/imitation.json").read_text())
    assert [point["step"] for point in result["training"]["progress"]["curve"]] == [2, 4]
    walks = json.loads(Path("runs/s/results/random-seed1.json").read_text())["splits"]["random"]
    assert list(walks["breakdowns"]["verb"]) == ["walk"]
    assert gscan("sweep", file, "--only", "r*", "--only", "im*").count("already finished") == 3
    saved(text.replace("steps = 4", "steps = 5"), "s.toml")
    assert "steps 4, not 5" in gscan("sweep", file, "--only", "im*", fails=True)
    assert json.loads(Path("runs/s/results/imitation.json").read_text()) == result


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[run]]\nkind = 'oracle'", "Did you mean 'runs'"),
        ("[[runs]]\nkind = 'ppo'\nseed = [1]", "Did you mean 'seeds'"),
        ("[[runs]]\nkind = 'ppo'\nsettings = {stpes = 1}", "Did you mean 'steps'"),
        ("[[runs]]\nkind = 'ppo'\nsettings = {steps = [1, 'x']}", "whole number"),
        ("[[runs]]\nkind = 'oracle'\ndata = {grid = 4}", "Did you mean 'grid_size'"),
        ("[[runs]]\nkind = 'oracle'\nsplits = ['red_square']", "Did you mean 'red_squares'"),
        ("[[runs]]\nkind = 'oracle'\nfilter = {verbs = 'walk'}", "Did you mean 'verb'"),
        ("[[runs]]\nkind = 'oracle'\nview = 'egocentirc'", "Did you mean 'egocentric'"),
        ("[[runs]]\nkind = 'oracle'\nview_size = 4", "an odd number"),
        ("[[runs]]\nkind = 'seq2sec'", "Did you mean 'seq2seq'"),
        ("[slurm]\npartiton = 'x'", "Did you mean 'partition'"),
        ("[[runs]]\nkind = 'oracle'\n[[runs]]\nkind = 'oracle'", "its own name"),
        ("[[runs]]\nkind = 'oracle'\nseeds = []", "is empty"),
        ("[[runs]]\nkind = 'oracle'\nname = ''", "needs a letter"),
        ("kind = ", "not valid TOML"),
        ("", "1 to 10,000 runs"),
    ],
)
def test_mistakes_are_refused_before_anything_runs(
    gscan, saved, tmp_path, monkeypatch, text, message
):
    monkeypatch.chdir(tmp_path)
    assert message in gscan("sweep", saved(text, "s.toml"), fails=True)
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("demos/sweeps/*.toml")), ids=lambda path: path.name
)
def test_committed_results_come_from_the_shipped_sweeps(path, monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(plan, "_splits_of", cache(lambda _: (None, [])))  # it generates each exam
    sweep = read_sweep(path)
    finished = [job for job in sweep.jobs if job.state() == "finished"]
    assert {Path(job.result) for job in finished} == set(sweep.results.glob("*.json"))
    usual = [job for job in finished if job.data.keys() <= {"k"}]  # other data takes long to make
    one_seed = {job.label: job for job in usual}.values()
    reasons = [reason for job in one_seed for reason in stale_reasons(job).values()]
    # A result keeps the digest of the script that made it, which may have been tidied up since.
    assert [each for each in reasons if not re.fullmatch(r"has code [^;]*", each)] == []


@pytest.fixture
def edited_sweep(here, saved, small_file, gscan, jobs_in_this_process):
    """Two finished runs, both of which the file no longer asks for."""
    text = f"""
        [[runs]]
        kind = "imitation"
        seeds = [0, 1]
        limit = 1
        data.dataset = {json.dumps(str(small_file))}
        settings = {{ steps = 1, width = 4 }}
    """
    gscan("sweep", saved(text, "s.toml"))
    return read_sweep(saved(text.replace("width = 4", "width = 8"), "s.toml"))


@pytest.mark.parametrize("holder", ["a job", "gscan train"])
def test_redo_moves_nothing_while_another_process_holds_one_run(edited_sweep, gscan, holder):
    job = edited_sweep.jobs[1]
    with FileLock(job.lock_file if holder == "a job" else Path(job.folder, ".lock")):
        assert "another process is working on" in gscan("sweep", "s.toml", "--redo", fails=True)
    assert not list(Path("runs").rglob("*.old*"))
    assert gscan("sweep", "s.toml", "--redo").count("set aside") == 4


def test_a_job_writes_neither_without_its_lock_nor_over_a_result(here, saved):
    (job,) = read_sweep(saved("[[runs]]\nkind = 'oracle'\nlimit = 1", "s.toml")).jobs
    job.lock_file.parent.mkdir(parents=True)
    with FileLock(job.lock_file), pytest.raises(GscanError, match="another process is working"):
        job()
    assert job.state() == "new"
    job()
    with pytest.raises(GscanError, match="another process has written"):
        job()


SEES = """
import gscan_env

class Sees(gscan_env.Planner):
    def __init__(self, task):
        self.result_entries = {"made for": task.grid_shape}

    def plan(self, observation):
        self.result_entries["shown"] = observation["grid"].shape[1:]
        return [[] for _ in observation["grid"]]
"""


def test_a_view_reaches_the_policy_and_the_record(here, saved, gscan, jobs_in_this_process):
    saved(SEES, "mine.py")
    text = "[[runs]]\nname = 'a'\nkind = 'mine.py:Sees'\nlimit = 1\nsplits = ['A']\n"
    gscan("sweep", saved(text + "view = 'egocentric'\nview_size = 5", "s.toml"))
    result = Result.read("runs/s/results/a.json")
    assert (result.view, result.view_size) == ("egocentric", 5)
    assert result["made for"] == result["shown"] == [5, 5, 12]
    assert "--view egocentric --view-size 5" in result.command
    error = gscan("sweep", saved(text, "s.toml"), fails=True)
    assert "grid in the egocentric view of size 5, not grid" in error
