"""What the commands write in an own world states that world, and is read back in it."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from shared import SMALL_OWN_WORLD

from gscan_agents import load_agent, open_run, train
from gscan_agents.experiments.groups import grouped, read_results
from gscan_agents.experiments.report.curves import score_curves
from gscan_agents.experiments.sweeps.plan import read_sweep
from gscan_agents.training.flags import data_flags
from gscan_env import GscanError, Oracle, Result, evaluate, load, score_predictions, write_dataset
from gscan_env.data.formats.world_entry import world_entry

FLAGS = shlex.split(
    "--colors purple --colors 'ochre=rgb(204, 119, 34)' --shapes 8 --walls 6 --resampling 1 "
    "--verbs tug=pull --verbs nudge=push:1"
)
SMALL = {"grid_size": 4, "resampling": 1}

# A model that works with any number of channels.
MODEL = """
import gscan_agents
from torch import nn

class Mine(gscan_agents.SequenceModel):
    def __init__(self, task):
        super().__init__()
        self.cells, self.actions = nn.Linear(task.grid_shape[2], 7), nn.Embedding(8, 7)

    def forward(self, grid, command, previous):
        return self.actions(previous) + self.cells(grid.float()).mean((1, 2))[:, None]
"""
QUICKLY = {"steps": 2, "evaluations": 1}


@pytest.fixture(autouse=True)
def _in_a_folder(here):
    Path("mine.py").write_text(MODEL)


def test_the_recorded_command_gives_the_same_data(gscan, own_data):
    gscan("evaluate", "oracle", *FLAGS, "--split", "A", "--limit", 5, "--json", "first.json")
    first = Result.read("first.json")
    assert (first.fingerprint, first.world) == (own_data.fingerprint, own_data.world)
    assert "--verbs nudge=push:1" in first.command
    assert first.examples("random").digest == own_data["A"].sample(5).digest

    gscan(*shlex.split(first.command)[1:], "--json", "again.json")
    assert Result.read("again.json") == first


@pytest.mark.parametrize("colors", [6, ["teal", "pink"], {"red": "#800000"}], ids=str)
def test_each_way_to_give_colours_has_flags(gscan, colors):
    data = load(colors=colors, **SMALL)
    assert data.fingerprint in gscan("stats", *data_flags(data.source))


def test_generate_and_stats(gscan, own_data):
    gscan("generate", *FLAGS, "--limit", 20, "--out", "own.txt")
    shown = gscan("stats", "own.txt", "--json", "stats.json")
    assert own_data.sample(20).fingerprint in shown
    assert re.search("ochre.*nudge and walls.*blocked: .*Audit: passed", shown, re.DOTALL)
    assert json.loads(Path("stats.json").read_text())["own_world"] == world_entry(own_data.world)


def test_predictions_are_scored_with_and_without_their_data(gscan, own_data):
    gscan("evaluate", "oracle", *FLAGS, "--split", "A", "--limit", 20, "--predictions", "p.json")
    for dataset in (None, own_data):
        result = score_predictions("p.json", dataset)
        assert result.world == own_data.world
        assert result.splits["random"]["exact_match"] == 100
        assert not result.splits["random"]["caveats"]
    assert "random by blocked" in gscan("score", "p.json", "--by", "blocked")
    assert "fingerprint" in gscan("score", "p.json", "--dataset", "compositional", fails=True)

    records = json.loads(Path("p.json").read_text())
    bare = [{key: each[key] for key in ("input", "situation", "prediction")} for each in records]
    Path("bare.json").write_text(json.dumps(bare))
    assert "does not fit this data's world" in gscan("score", "bare.json", "--k", 1, fails=True)
    assert "under 'rules'" in gscan("score", "bare.json", fails=True)


def test_exported_arrays_name_their_channels(gscan, own_data):
    gscan("export", *FLAGS, "--split", "dev", "--limit", 3, "--out", "own.npz")
    with np.load("own.npz") as arrays:
        assert arrays["version"] == 3
        assert json.loads(str(arrays["own_world"])) == world_entry(own_data.world)
        walls = arrays["grid"][..., arrays["channels"].tolist().index("wall")]
        assert set(walls.sum(axis=(1, 2))) == {6}

    gscan("export", "--split", "dev", "--limit", 3, "--out", "official.npz")
    with np.load("official.npz") as arrays:
        assert arrays["version"] == 2


def test_exported_chats_are_scored(gscan, own_data):
    gscan("export", *FLAGS, "--split", "A", "--limit", 10, "--out", "chats.jsonl")
    lines = [json.loads(line) for line in Path("chats.jsonl").read_text().splitlines()]
    assert '"nudge" means' in lines[0]["prompt"][0]["content"]
    replies = [line | {"reply": line["completion"][0]["content"]} for line in lines]
    Path("replies.json").write_text(json.dumps(replies))
    assert score_predictions("replies.json", own_data).splits["random"]["exact_match"] == 100


def test_worlds_that_differ_only_in_a_shade_are_not_averaged(gscan):
    for seed, shade in enumerate(["#cc7722", "#aa5500"]):
        data = load(colors={"ochre": shade}, **SMALL)
        evaluate(Oracle(), data, "A", limit=5, label="x", training_seed=seed).save(f"r/{seed}.json")
    assert len(grouped(read_results(Path("r")).values())) == 2
    assert "different data" in gscan("compare", "r/0.json", "r/1.json", fails=True)


def test_published_scores_do_not_stand_beside_an_own_world(gscan, data, own_data):
    # A file has no options that would give its world away.
    for name, dataset in {"official": data, "own": own_data}.items():
        write_dataset(dataset.sample(5), f"{name}.txt")
        evaluate(Oracle(), load(f"{name}.txt"), "A", label="x").save(f"{name}.json")
        gscan("report", f"{name}.json", "--out", f"{name}.md", "--out", f"{name}.csv")
    for ending in ("md", "csv"):
        assert "published" in Path(f"official.{ending}").read_text("utf-8")
        assert "published" not in Path(f"own.{ending}").read_text("utf-8")
        assert "the verb nudge" in Path(f"own.{ending}").read_text("utf-8")


def test_the_page_plays_failures_between_walls(gscan, own_data):
    gscan("evaluate", "random", *FLAGS, "--split", "A", "--limit", 50, "--json", "r.json")
    gscan("report", "r.json", "--out", "r.html")
    page = json.loads(re.search('id="data">(.*?)</script>', Path("r.html").read_text("utf-8"))[1])
    assert page["shades"] == [dict(own_data.world.palette)]
    for failure in page["failures"][0]:
        assert len(failure["walls"]) == 6
        assert not any(step[1:3] in failure["walls"] for step in failure["tracks"][0])


def test_a_result_with_a_damaged_world_is_refused(own_data):
    result = evaluate(Oracle(), own_data, "A", limit=2).to_json()
    result["own_world"]["colors"][-1]["shade"] = "url(x)"
    Path("r.json").write_text(json.dumps(result))
    with pytest.raises(GscanError, match=r"damaged \(own_world"):
        Result.read("r.json")


def test_a_run_keeps_its_world(gscan, own_data):
    gscan("train", "mine.py:Mine", "--out", "run", *FLAGS, "--steps", 2, "--set", "evaluations=1")
    run = open_run("run")
    assert (run.task.world, run.fingerprint) == (own_data.world, own_data.fingerprint)
    assert own_data.fingerprint in gscan("evaluate", "run", "--split", "A", "--limit", 2)
    assert train("mine.py:Mine", "run", steps=3).progress.step == 3

    other_meaning = SMALL_OWN_WORLD | {"verbs": SMALL_OWN_WORLD["verbs"] | {"nudge": "push:2"}}
    with pytest.raises(GscanError, match=r"training data .*'cells': 1.*not .*'cells': 2"):
        train("mine.py:Mine", "run", data=other_meaning, steps=4)
    assert "same colors, shapes and walls" in gscan("evaluate", "run", "--walls", 0, fails=True)


def test_a_model_is_scored_in_any_world_with_its_channels():
    train("mine.py:Mine", "run", data={"verbs": {"nudge": "push:1"}, **SMALL}, **QUICKLY)
    official = load(**SMALL)
    assert evaluate(load_agent("run", official), official, "A", limit=2).own_world is None

    train("mine.py:Mine", "pink", data={"colors": ["pink"], **SMALL}, **QUICKLY)
    with pytest.raises(GscanError, match=r"with teal.*with pink"):
        load_agent("pink", load(colors=["teal"], **SMALL))


def test_a_run_keeps_data_from_memory(own_data):
    walks = own_data["train"].filter(verb="walk").sample(3)
    derived = own_data.sample(30).with_train([each.edited(walls=each.walls[1:]) for each in walks])
    train("mine.py:Mine", "run", data=derived, **QUICKLY)
    assert Path("run/examples.txt.gz").exists()
    kept = open_run("run").data_spec({}).load()
    assert (kept.world, kept.fingerprint) == (derived.world, derived.fingerprint)


def sweep_of(data, kind="oracle", more=""):
    Path("s.toml").write_text(
        f"[defaults]\nlimit = 3\nsplits = ['A']\ndata = {{ grid_size = 4, resampling = 1 }}\n"
        f"[[runs]]\nkind = '{kind}'\ndata = {{ {data} }}\n{more}"
    )
    return Path("s.toml")


@pytest.mark.parametrize(
    ("data", "labels"),
    [
        ("colors = { ochre = '#cc7722' }, verbs = { tug = { action = 'pull' } }", [""]),
        ("colors = [4, ['teal', 'pink']]", [" colors=4", " colors=teal+pink"]),
        (
            "verbs = [{}, { nudge = 'push:1' }, { nudge = { action = 'push', cells = 2 } }]",
            [" verbs=none", " verbs=nudge:push:1", " verbs=nudge:push:2"],
        ),
    ],
)
def test_a_sweep_names_its_worlds(data, labels):
    assert [job.label for job in read_sweep(sweep_of(data)).jobs] == [f"oracle{x}" for x in labels]


def test_a_sweep_does_not_reuse_a_result_from_another_world(gscan, jobs_in_this_process):
    gscan("sweep", sweep_of("colors = { ochre = '#cc7722' }"))
    assert "already finished" in gscan("sweep", "s.toml")
    assert "#aa5500" in gscan("sweep", sweep_of("colors = { ochre = '#aa5500' }"), fails=True)


def test_a_sweep_refuses_test_data_with_other_channels_before_training():
    with pytest.raises(GscanError, match="its test_data has 4 colours, 3 shapes and walls"):
        read_sweep(sweep_of("", "mine.py:Mine", "test_data = { walls = 2 }"))


@pytest.mark.parametrize(
    ("key", "values"), [("colors", [4, 6]), ("walls", [0, 5]), ("extra_adverbs", [0, 1])]
)
def test_a_curve_starts_at_the_official_world(gscan, jobs_in_this_process, key, values):
    gscan("sweep", sweep_of(f"{key} = {values}"))
    figure = score_curves(grouped(read_results(Path("runs")).values()), key)
    assert figure.axes[0].lines[0].get_xdata().tolist() == values
