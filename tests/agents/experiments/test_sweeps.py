import json
from functools import cache
from pathlib import Path

import pytest
from shared import ROOT

from gscan_agents import train
from gscan_agents.experiments.sweeps import plan
from gscan_agents.experiments.sweeps.plan import read_sweep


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
    assert [job.stale() for job in one_seed] == [{}] * len(one_seed)
