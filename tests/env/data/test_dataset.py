"""Datasets that are derived from another: samples, fractions and own training data."""

import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gscan_agents
import gscan_env
from gscan_agents import compare, load_agent, train
from gscan_env import Dataset, GscanError, Oracle, evaluate, load, roll_out

TINY = {"steps": 2, "evaluations": 1, "dev_examples": 4, "width": 16}


def turned(dataset, count=20):
    some = dataset["train"].sample(count)
    return dataset.with_train([e.edited(agent=e.agent._replace(heading=1)) for e in some])


def test_a_fraction_lies_inside_a_larger_one_and_changes_nothing_else():
    whole, tenth, hundredth = (load(k=5, train_fraction=f) for f in (1, 0.1, 0.01))
    assert len(tenth["train"]) == pytest.approx(len(whole["train"]) / 10, abs=6)
    assert np.isin(hundredth["train"].rows, tenth["train"].rows).all()
    assert (hundredth.k, hundredth.vocabulary) == (5, whole.vocabulary)
    assert all(hundredth[name].digest == whole[name].digest for name in ("dev", "A", "G"))
    gap = compare(*(evaluate(Oracle(), each, "A", limit=9) for each in (whole, tenth)))
    assert gap.fingerprint == whole.fingerprint


def test_with_train_keeps_every_hold_out(data):
    fresh = data["train"][0].edited(agent=data["train"][0].agent._replace(heading=2))
    with pytest.warns(UserWarning, match="4 of the 5 examples: 2 meet a hold-out, and 2 more"):
        more = data.with_train([data["C"][0], data["G"][0], fresh, data["A"][0], data["dev"][0]])
    assert (len(more["train"]) - len(data["train"]), more["train"][-1]) == (1, fresh)
    other = load(extra_adverbs=1, per_adverb=5, grid_size=4)
    with pytest.raises(GscanError, match="grid of 4 cannot join"):
        data.with_train(other["train"][:1])
    wider = load(grid_size=4).with_train(other["train"].filter(adverb="manner1"))
    assert wider["train"].filter(adverb="manner1").oracle_answers()[0].tolist() == [True] * 5


@pytest.mark.parametrize("own", [False, True])
def test_a_run_keeps_its_data_compactly_and_resumes(data, here, gscan, own):
    dataset = Dataset.from_examples({k: list(data[k][:30]) for k in ("train", "dev", "random")})
    dataset = dataset if own else turned(data)
    train("imitation", "run", data=dataset, **TINY)
    assert (
        sum(Path("run", name).stat().st_size for name in ("data.npz", "examples.txt.gz")) < 50_000
    )
    shutil.move("run", "moved")
    assert "4 steps" in gscan("train", "imitation", "--out", "moved", "--steps", 4)
    gscan("evaluate", "moved", "--split", "A", "--limit", 9, "--json", "r.json")
    result = gscan_env.Result.read("r.json")
    assert (result.training.fingerprint, result.remarks("random")) == (dataset.fingerprint, [])
    assert result.fingerprint == (dataset if own else data).fingerprint
    with pytest.raises(GscanError, match="training data"):
        train("imitation", "moved", data=turned(data, 9), steps=4)
    Path("moved/examples.txt.gz").unlink()
    assert "cannot be rebuilt" in gscan("evaluate", "moved", fails=True)


def test_a_sweep_derives_its_data_and_tells_its_cost(
    here, saved, gscan, small_file, jobs_in_this_process
):
    code = "def more(data):\n    return data.with_train(data['train'][:5])\n"
    saved(code, "aug.py")
    run = (
        f"kind = 'imitation'\nderive = 'aug.py:more'\ndata.dataset = '{small_file}'\nsplits = ['A']"
    )
    saved(f"[[runs]]\n{run}\nsettings = {{steps = 2, evaluations = 1}}", "s.toml")
    gscan("sweep", "s.toml")
    assert "already finished" in gscan("sweep", "s.toml")
    saved(code.replace(":5", ":6"), "aug.py")
    assert "training data" in gscan("sweep", "s.toml", fails=True)
    saved("[[runs]]\nkind = ['composer', 'ppo']\nsettings.steps = 130_000", "t.toml")
    out = gscan("sweep", "t.toml", "--dry-run")
    minutes = 100 * gscan_agents.open_run("composer").progress.cpu_seconds / 60
    assert f"take {minutes:.0f} core-minutes" in out
    assert "no estimate for 1 of the runs" in out


def test_only_the_words_that_are_scored_must_be_known(data, here, gscan):
    plain = {k: list(data[k].filter(adverb=[None, "hesitantly"])[:200]) for k in ("train", "dev")}
    train("imitation", "run", data=Dataset.from_examples(plain), **TINY)
    scored = "evaluate", "run", "--dataset", "compositional", "--limit", 9
    gscan(*scored, "--split", "A", "--filter", "adverb=hesitantly")
    assert "['cautiously']" in gscan(*scored, "--split", "G", fails=True)
    with pytest.raises(GscanError, match="cautiously"):
        roll_out(load_agent("run", data), data["G"][:2])


def test_a_sampled_dataset_says_so(data):
    sample = data.sample(50, seed=3)
    derived = [sample.with_fraction(0.5), turned(sample), sample.with_k(2, seed=0)]
    for each in (sample, *derived, pickle.loads(pickle.dumps(sample))):
        assert each.sampled == (50, 3)
    assert data.sampled is data.sample(None).sampled is data.sample(10**7).sampled is None


def test_reading_a_cached_example_imports_nothing_slow(data):
    code = "import sys, gscan_env; gscan_env.load()['A'][0].grid; print(*sys.modules)"
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    slow = {"numba", "pydantic", "rich", "pygame", "matplotlib", "pandas", "scipy", "torch"}
    assert not slow.intersection(ran.stdout.split())
