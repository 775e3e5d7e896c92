"""ReaSCAN and the spatial-relation splits."""

import gzip
import itertools
import json
import shutil
import zipfile

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from shared import ROOT

import gscan_env
from gscan_agents import load_agent, train
from gscan_agents.experiments.groups import grouped
from gscan_agents.experiments.report.tables import by_data
from gscan_env import Dataset, Example, GscanError, Oracle, audit, evaluate, load, write_dataset
from gscan_env.datasets.reascan.commands import HEADS, clauses_for, repeats_nothing
from relation_features import features

OPTIONS = {"spatial": {"resampling": 1}, "reascan": {"resampling": 4}}
OFFICIAL_SIZES = {
    "spatial": (2, [259_088, 2617, 28_526, 62_250, 6285, 30_492, 41_576, 41_529]),
    "reascan": (45, [539_722, 29_920, 5753, 22_057, 81_349, 35_675, 10_002, 6660, 8375, 8003]),
}
FILES = [
    "generated/spatial-sample.txt.gz",
    "generated/reascan-sample.txt.gz",
    "public/ReaSCAN-compositional-demo.zip",
]


@pytest.fixture(scope="module", params=OPTIONS)
def made(request, _own_cache):
    return load(request.param, **OPTIONS[request.param])


def target_of(command, *objects):
    return Dataset.from_examples({"train": [Example(command, (5, 5), objects)]})["train"][0].target


def test_what_reascan_means():
    circles = [("circle", "red", size, size, 0) for size in (1, 2, 3)]
    square, box = ("square", "blue", 1, 2, 4), ("box", "green", 2, 3, 0)
    row = "that is in the same row as"
    assert target_of(f"walk to the small circle {row} a blue square", *circles, square) == (2, 0)
    assert target_of("push the circle that is inside of a green box", *circles, box) == (3, 0)
    with pytest.raises(GscanError, match="fits no object"):  # nothing is its own reference
        target_of(f"walk to the object {row} a blue square", circles[0], square)
    things = [*circles, square, ("square", "blue", 1, 1, 3), ("cylinder", "red", 1, 4, 4)]
    column = "in the same column as a red cylinder"
    assert target_of(f"pull the circle {row} a blue square that is {column}", *things) == (2, 0)
    with pytest.raises(GscanError, match="fits no object"):
        target_of(f"pull the circle {row} a blue square and {column}", *things)


def test_what_the_spatial_relations_mean():
    things = [("circle", "red", 1, 0, 0), ("circle", "red", 1, 2, 0), ("square", "red", 2, 3, 0)]
    assert target_of("walk to a circle north of a square", *things) == (2, 0)
    assert target_of("walk to a square next to a small circle", *things) == (3, 0)
    with pytest.raises(GscanError, match="fits no object"):
        target_of("walk to a circle north east of a square", *things)


def test_reascans_combinations():
    pairs = (p for head in HEADS for p in itertools.product(clauses_for(head), repeat=2))
    assert sum(len(clauses_for(head)) for head in HEADS) == 5050
    assert sum(map(repeats_nothing, pairs)) == 302_548


@pytest.mark.parametrize("name", FILES)
def test_the_oracle_needs_no_hint_from_the_authors_files(reference, name):
    data = load(reference / name)
    assert data.benchmark.name in name.lower()
    found = audit(data)
    assert found["passed"]
    assert not found["unanswerable"]
    ambiguous = sum(each["examples"] for each in found["ambiguous"].values())
    assert ambiguous == (14 if "spatial" in name else 0)


@pytest.mark.parametrize("name", FILES[:2])
def test_we_write_what_the_authors_write(reference, reference_json, name, tmp_path):
    write_dataset(load(reference / name), tmp_path / "d.txt")
    ours, theirs = json.loads((tmp_path / "d.txt").read_text()), reference_json(name)
    assert ours.keys() == theirs.keys()
    for key, records in theirs["examples"].items():
        for own, record in zip(
            ours["examples"].get(key) or ours["examples"].get(key.upper(), []), records, strict=True
        ):
            objects = [r.pop("situation")["placed_objects"]["1"]["object"] for r in (own, record)]
            assert own.items() <= record.items()
            assert objects[0] == objects[1] or key == "p1"


def test_the_authors_tensor(reference):
    with gzip.open(reference / "generated/reascan-grids.jsonl.gz") as file:
        records = [json.loads(line) for line in file]
    env = gym.make("gSCAN-v0", dataset=reference / FILES[1], split="p1").unwrapped
    for record in records:
        env.reset(options={"example": record})
        tensor = gscan_env.reascan_tensor(env.example)
        assert tensor.shape == (6, 6, 17)
        assert np.flatnonzero(tensor == 1).tolist() == record["grid_ones"]
        assert np.flatnonzero(tensor == 2).tolist() == record["grid_twos"]


def test_generated_data_has_the_official_sizes_and_passes_the_audit(made):
    scale, sizes = OFFICIAL_SIZES[made.benchmark.name]
    assert [scale * len(split) for split in made.values()] == pytest.approx(sizes, rel=0.2)
    assert audit(made)["passed"]
    known = set(np.unique(made["train"].tokens))
    assert all(set(np.unique(split.tokens)) <= known for split in made.values())


def test_the_same_seed_gives_the_same_data(made):
    assert (
        made.fingerprint
        == {"spatial": "896aa061f2c5c282", "reascan": "038ceaf2e50e1642"}[made.benchmark.name]
    )


def test_spatial_distractors_are_as_telling_as_the_authors():
    found = features(load("spatial", **OPTIONS["spatial"])["train"].sample(5000))
    assert np.nanmean(found["a copy has an object on the named side"]) == pytest.approx(
        0.39, abs=0.03
    )
    assert np.nanmean(found["that object is of the reference's kind"]) == pytest.approx(
        0.17, abs=0.03
    )


def test_reascans_commands_have_the_authors_shares():
    data = load("reascan", **OPTIONS["reascan"] | {"resampling": 40})
    hidden = [{"mentions": each} for each in ("yellow square", "red square", "small cylinder")]
    alike = {"relation": ["same shape", "same color", "same size"]}
    for examples, condition, share, reach in [
        (data["C1"], {"any": hidden}, 0.48, 0.06),
        (data["C1"], {"relation": "same shape"}, 0.21, 0.06),
        (data["C1"], {"relation": "inside of"}, 0.80, 0.06),
        (data["train"].filter(pattern="P2"), alike, 0.02, 0.02),  # 1 in their 200
        (data["train"].filter(pattern="P3"), {"relation": "same size"}, 0.01, 0.01),
    ]:
        assert examples.matches(condition).mean() == pytest.approx(share, abs=reach), condition


def test_scores_on_the_earlier_generators_data_open_and_stand_apart(tmp_path):
    old = gscan_env.Result.read(ROOT / "tests/fixtures/v2/spatial-result.json")
    new = old.changed(fingerprint="0" * 16, training_seed=1)
    assert old.splits["referent"]["exact_match"] == pytest.approx(85.46, abs=0.01)
    assert len(by_data(grouped([old, new]))) == 2


def test_each_clause_of_reascan_is_needed():
    examples = load("reascan", **OPTIONS["reascan"])["train"].filter(pattern="P3")
    commands, scenes = examples.commands, examples.scenes

    def fitting(clauses):
        cut = [c._replace(clauses=c.clauses[clauses]) for c in commands.outlines]
        return commands.grammar.resolve(cut, scenes).matches

    assert (fitting(slice(2)) == 1).all()
    assert ((fitting(slice(1)) > 1) & (fitting(slice(1, 2)) > 1)).mean() > 0.95


@pytest.mark.parametrize("name", ["d.txt", "d.zip"])
def test_files_keep_everything(made, tmp_path, name):
    few = made.sample(30)
    write_dataset(few, tmp_path / name)
    again = load(tmp_path / name)
    assert (again, again.held_out, again.benchmark) == (few, few.held_out, few.benchmark)
    assert audit(again)["passed"]


def test_reascans_folders(tmp_path):
    few = load("reascan", **OPTIONS["reascan"]).sample(5)
    write_dataset(few, tmp_path / "d.zip")
    with zipfile.ZipFile(tmp_path / "d.zip") as archive:
        archive.extractall(root := tmp_path / "ReaSCAN-v1.1")
    assert load(root) == few
    assert list(load(root / "ReaSCAN-compositional-a2")) == ["A2"]
    shutil.copytree(root / "ReaSCAN-compositional-a2", root / "ReaSCAN-compositional-p3-test")
    with pytest.warns(UserWarning, match="p3-test are left out: they overlap"):
        assert load(root) == few
    with pytest.warns(UserWarning, match="no fair test"):
        load(root / "ReaSCAN-compositional-p3-test")


@pytest.mark.parametrize("observation", ["grid", "box", "flat", "pixels", "captions", "text"])
def test_the_environment(made, observation):
    env = gym.make("gSCAN-v0", dataset=made, observation=observation, render_mode="rgb_array")
    check_env(env.unwrapped, skip_render_check=True)
    env.reset(seed=0)
    while not (step := env.step(env.unwrapped.expert_action()))[2]:
        assert step[0] in env.observation_space
    assert (step[1], env.render().ndim) == (1, 3)


def test_endless_scenes(made):
    envs = gym.make_vec("gSCAN-v0", 512, dataset=made, endless=True)
    envs.reset(seed=0)
    new = envs.episodes.current
    assert not any(new.matches(condition).any() for condition in made.held_out.values())
    assert np.isin(new.question_keys(), made["train"].question_keys()).mean() < 0.01
    assert new.oracle_answers()[0].mean() > 0.99


def test_hold_outs_and_breakdowns_know_relations(made):
    name = made.benchmark.name
    condition = {"relation": made.benchmark.grammar.relations[0], "verb": "pull"}
    data = load(name, **OPTIONS[name], held_out={"mine": condition})
    assert not data["train"].matches(condition).any()
    scores = evaluate(Oracle(), data, "mine", limit=50)["splits"]["mine"]
    assert scores["exact_match"] == 100
    assert all(condition["relation"] in each for each in scores["breakdowns"]["relation"])


def test_agents_and_reports(made, here, gscan):
    write_dataset(made.sample(8), "d.txt")
    data = load("d.txt")
    for kind, sizes in {"seq2seq": {"hidden": 8}, "transformer": {"width": 8}}.items():
        train(kind, kind + "-run", data={"dataset": "d.txt"}, steps=1, **sizes)
        evaluate(load_agent(kind + "-run", data), data, "random").save(f"{kind}.json")
    gscan("report", ".", "--out", "r.html")
    assert f"published: {next(iter(made.benchmark.published))}" in (here / "r.html").read_text(
        "utf-8"
    )
    assert "cannot take" in gscan(
        "train", "pipeline", "--dataset", "d.txt", "--out", "p", fails=True
    )
    assert "cannot take" in gscan("evaluate", "imitation", "--dataset", "d.txt", fails=True)
    assert not (here / "p").exists()
