import json
from pathlib import Path

import numpy as np
import pytest

from gscan_agents import open_run, train
from gscan_env import GscanError, audit, load, write_dataset

TUGS = {"verb": "pull", "target_color": "green", "target_shape": "circle"}
OWN = {"held_out": {"tugs": TUGS | {"shots": 3}}}
SMALL = {"resampling": 1}
TOML = "[tugs]\nverb = 'pull'\ntarget_color = 'green'\ntarget_shape = 'circle'\nshots = 3\n"


def is_tug(example):
    (target,) = (o for o in example.objects if (o.row, o.column) == example.target)
    return (example.command[0], target.color, target.shape) == ("pull", "green", "circle")


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("file") / "dataset.txt"
    write_dataset(load(**SMALL).sample(600), path)
    return path


@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.parametrize(
    "more", [{}, {"benchmark_splits": False}, {"extra_adverbs": 3, "per_adverb": 300}, {"k": 4}]
)
def test_only_the_shots_stay(file, from_file, more):
    data = load(**({"dataset": file} if from_file else SMALL), **OWN, **more)
    assert [data[name].matches(TUGS).sum() for name in ("train", "dev", "A")] == [3, 0, 0]
    assert all(map(is_tug, data["tugs"].sample(30)))
    assert sum(map(is_tug, data["train"].filter(verb="pull", target_color="green"))) == 3
    assert ("red_squares" in data) == more.get("benchmark_splits", True)
    assert audit(data.sample(500))["passed"]


def test_conditions_travel_and_the_audit_checks_them(here, saved, gscan, file):
    options = "--dataset", file, "--held-out", saved(TOML, "tugs.toml")
    assert "tugs: the verb is pull, and the target is green" in gscan("stats", *options)
    gscan("generate", *options, "--out", "d.txt")
    assert load("d.txt").held_out == load(file, **OWN).held_out
    train("imitation", "run", data={"dataset": "d.txt"}, steps=1, dev_examples=2)
    assert open_run("run").held_out["tugs"] == OWN["held_out"]["tugs"]
    document = json.loads(Path("d.txt").read_text())
    document["examples"]["train"].append(document["examples"]["tugs"].pop())
    assert audit(load(saved(document, "leaky.txt")))["leaks"]["tugs"]["examples"] == 1


def test_a_sweep_takes_the_same_key(here, saved, gscan):
    saved(TOML, "tugs.toml")
    text = "[[runs]]\nkind = 'oracle'\nheld_out = 'tugs.toml'\nsplits = ['tug']"
    assert "Did you mean 'tugs'" in gscan("sweep", saved(text, "s.toml"), "--dry-run", fails=True)


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ({"target_colour": "green"}, "Did you mean 'target_color'"),
        ({"verb": "pul"}, "Did you mean 'pull'"),
        ({"color": "red", "target_color": "green"}, "matches no example"),
        ({"min_length": 1}, "leaves train empty"),
        ({"direction": "sw"}, "also held out by novel_direction"),
        ({"verb": "pull", "shots": -1}, "shots must be"),
        ({}, "needs a condition"),
    ],
)
def test_refusals(condition, message):
    with pytest.raises(GscanError, match=message):
        load(**SMALL, held_out={"mine": condition})


def test_a_lost_word_gets_a_warning():
    with pytest.warns(UserWarning, match="'hesitantly', which train no longer has"):
        load(**SMALL, held_out={"slow": {"adverb": "hesitantly"}})


def test_the_benchmarks_own_are_plain_data(data):
    for name, condition in json.loads(json.dumps(data.held_out)).items():
        assert data[name].matches(condition).all()
        assert data["train"].matches(condition).sum() == condition.get("shots", 0)


@pytest.mark.parametrize("seed", range(3))
def test_an_exam_is_new_and_learnable(seed, data):
    exam = load(exam=seed, k=2, grid_size=4, **SMALL)
    assert list(exam.held_out) == [f"exam_{letter}" for letter in "BCDEFGH"]
    assert exam.held_out != load(exam=seed + 1, k=2, grid_size=4, **SMALL).held_out
    assert not [c for c in exam.held_out.values() if c in data.held_out.values()]
    assert (exam.k, audit(exam.sample(500))["passed"]) == (2, True)
    words = set(np.unique(exam["train"].tokens))
    assert all(set(np.unique(exam[name].tokens)) <= words for name in exam)
