"""What earlier releases stored must still open. Never regenerate these fixtures; add new ones."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from shared import ROOT

import gscan_env
from gscan_agents import load_agent, open_run, train
from gscan_agents.experiments.groups import grouped, read_results
from gscan_agents.lookup.registry import shipped_models
from gscan_agents.zoo.seq2seq.config import Seq2SeqConfig
from gscan_env.data.audit import statistics

V1 = ROOT / "tests/fixtures/v1"
RESULT = json.loads((V1 / "result.json").read_text())
SMALL = {"reascan": {"resampling": 4}, "spatial": {"resampling": 1}}


@pytest.fixture
def stored():
    return gscan_env.load(V1 / "dataset.txt.gz")


def test_dataset(stored):
    assert stored.fingerprint == RESULT["fingerprint"]
    assert str(stored.language.adverbs["warily"]) == "move -> stay move"
    then, now = json.loads((V1 / "statistics.json").read_text()), statistics(stored)
    assert all(now[key] == then[key] for key in ("fingerprint", "grid_size", "k", "splits"))
    assert then["audit"].items() <= now["audit"].items()


def test_run_folder(stored, tmp_path, gscan):
    result = gscan_env.evaluate(load_agent(V1 / "run", stored), stored, "A")
    assert (
        result["splits"]["random"]["token_accuracy"]
        == RESULT["splits"]["random"]["token_accuracy"]
        > 0
    )
    copy = shutil.copytree(V1 / "run", tmp_path / "run")
    resumed = train("modular-gru", copy, data={"dataset": V1 / "dataset.txt.gz"}, steps=41)
    assert [point["step"] for point in resumed["progress"]["curve"]] == [40, 41]
    assert "Collapsed (never picked)" in gscan("experts", copy)


def test_result_and_predictions():
    (group,) = grouped(read_results(V1 / "result.json").values())
    scores = gscan_env.score_predictions(V1 / "predict.json")["splits"]["random"]
    assert group.scores("random", "token_accuracy") == [scores["token_accuracy"]]


def test_arrays(stored):
    saved = np.load(V1 / "demonstrations.npz")
    for key, array in gscan_env.demonstration_arrays(stored["dev"]).items():
        assert np.array_equal(saved[key], array)


@pytest.fixture(scope="module")
def committed():
    return read_results(V1.parents[2] / "benchmarks/results").values()


@pytest.mark.parametrize("name", shipped_models())
def test_shipped_models_score_as_their_results_say(name, committed):
    run = open_run(name)
    own = (r for r in committed if r.training and r.training.command == run.command)
    # Designs that were dropped have the same command. The oldest results record no weights.
    own = (r for r in own if r.weights in (None, run.weights))
    recorded = next(r for r in own if not r.filter and r.fingerprint == run.fingerprint)
    # A small draw by the same recipe saves generating all of ReaSCAN.
    data = gscan_env.load(**run.data | SMALL.get(run.task.benchmark, {}))
    split = next(iter(recorded.splits))
    result = gscan_env.evaluate(load_agent(name, data), data, split, limit=300, quick=True)
    assert result.splits[split]["exact_match"] == pytest.approx(
        recorded.splits[split]["exact_match"], abs=5
    )


def test_shipped_models_are_small():
    files = [path for folder in shipped_models().values() for path in folder.iterdir()]
    assert 0 < sum(path.stat().st_size for path in files) < 26e6


V2 = V1.with_name("v2")


def test_the_formats_with_hold_outs_checksums_and_outcomes(here, gscan):
    shutil.copytree(V2, here, dirs_exist_ok=True)
    data, then = gscan_env.load("dataset.txt.gz"), gscan_env.Result.read("result.json")
    assert data.held_out["tugs"] == then["held_out"]["tugs"] == {"verb": "pull", "color": "green"}
    audit = json.loads(Path("statistics.json").read_text())["audit"]
    assert audit.items() <= statistics(data)["audit"].items()
    now = gscan_env.evaluate(load_agent("run", data), data, "A")
    assert 0 < then.outcomes("random").sum() < len(data["A"])
    assert np.array_equal(now.outcomes("random"), then.outcomes("random"))
    resumed = train("imitation", "run", data={"dataset": "dataset.txt.gz"}, steps=61)
    assert [point["step"] for point in resumed["progress"]["curve"]] == [60, 61]
    gscan("report", ".", "--out", "report.md")
    assert "imitation less oracle" in Path("report.md").read_text("utf-8")


def test_a_released_modular_run_keeps_its_routing():
    assert open_run(V1 / "run").settings["routing"] == "command"
    assert open_run("seq2seq").settings["routing"] == Seq2SeqConfig().routing == "words"
