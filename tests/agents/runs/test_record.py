"""Edit something and run it again: the number is right, or the refusal names the cause."""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from shared import ROOT

import gscan_env
from gscan_agents import compare, load_agent, open_run, train, write_report
from gscan_agents.experiments.groups import grouped, read_results
from gscan_env import GscanError, Oracle, RandomPolicy, Result, evaluate, load, score_predictions

pytestmark = pytest.mark.usefixtures("jobs_in_this_process")
FIXTURES = ROOT / "tests/fixtures"
MODEL = """
import torch, gscan_agents
{top}

class Mine(gscan_agents.SequenceModel):
    def __init__(self, task, width: int = 2):
        super().__init__()
        self.bias = torch.nn.Parameter(torch.zeros(7))

    def forward(self, grid, command, previous):
        {late}
        action = torch.where(previous == 7, layers.FIRST, 6)
        return 9 * torch.nn.functional.one_hot(action, 7) + self.bias
"""
SWEEP = """
[[runs]]
name = "mine"
kind = "mine.py:Mine"
seeds = [0]
splits = ["A"]
held_out = "tugs.toml"
data = { dataset = "data.txt", k = 3 }
settings = { steps = 2, evaluations = 1 }
"""
QUICK = "--dataset", "data.txt", "--steps", 2, "--set", "evaluations=1"


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new, 1))


def rows(place="."):
    return {group.label: group.seeds for group in grouped(read_results(Path(place)).values())}


def contents(folder):
    return sorted(path.read_bytes() for path in Path(folder).rglob("*.safetensors"))


@pytest.fixture
def study(here, saved, small_file):
    shutil.copy(small_file, "data.txt")
    saved(MODEL.format(top="import layers", late=""), "mine.py")
    saved("FIRST = 2\n", "layers.py")
    saved('[tugs]\nverb = "pull"\n', "tugs.toml")
    saved(SWEEP, "s.toml")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("mine.py", "9 *", "8 *"), "code (mine.py"),
        (("layers.py", "2", "0"), "code (layers.py"),
        (("tugs.toml", "pull", "push"), "hold-out tugs [the verb is pull]"),
        (("data.txt", '"agent_direction": 0', '"agent_direction": 1'), "training data"),
        (("s.toml", ", k = 3", ""), "(k 3), not (no k)"),
        (("s.toml", "steps = 2", "steps = 2, width = 3"), "width 2, not 3"),
    ],
    ids=lambda value: value[0],
)
@pytest.mark.parametrize("has_result", [True, False])
def test_a_sweep_names_what_changed_and_redo_loses_nothing(study, gscan, change, cause, has_result):
    gscan("sweep", "s.toml")
    if not has_result:
        shutil.rmtree("runs/s/results")
    before = contents("runs")
    edit(*change)
    edit("s.toml", "[0]", "[0, 1]")
    assert cause in gscan("sweep", "s.toml", fails=True)
    assert "stale" in gscan("sweep", "s.toml", "--dry-run")
    assert contents("runs") == before
    assert "set aside" in gscan("sweep", "s.toml", "--redo")
    assert contents("runs/s/mine-seed0.old1") == before
    assert rows("runs") == {"mine": ["0", "1"]}


def test_comments_layout_and_a_moved_file_cost_no_run(study, gscan):
    gscan("sweep", "s.toml")
    edit("mine.py", "    def forward(", '    """Mine."""\n    # why\n    def  forward(')
    edit("layers.py", "FIRST", "# a walk\nFIRST")
    Path("data.txt").rename("moved.txt")
    edit("s.toml", "data.txt", "moved.txt")
    edit("s.toml", "[0]", "[0, 1]")
    assert "mine-seed0: already finished" in gscan("sweep", "s.toml")
    assert rows("runs") == {"mine": ["0", "1"]}


def test_other_splits_are_scored_again_without_training(study, gscan):
    gscan("sweep", "s.toml")
    edit("s.toml", '["A"]', '["A", "C"]')
    assert "splits random, not random red_squares" in gscan("sweep", "s.toml", fails=True)
    gscan("sweep", "s.toml", "--redo")
    assert [path.name for path in Path("runs").rglob("*.old*")] == ["mine-seed0.json.old1"]


def test_a_run_is_redone_with_the_one_that_it_builds_on(here, saved, small_file, gscan):
    shutil.copy(small_file, "data.txt")
    text = """
        defaults = { seeds = [0, 1], splits = ["A"], data = { dataset = "data.txt" } }
        [[runs]]
        kind = "imitation"
        settings = { steps = 2, width = 4 }
        [[runs]]
        kind = "ppo"
        stage = 2
        settings = { start_from = "{out}/imitation-seed{seed}", steps = 1, width = 4, envs = 64 }
    """
    gscan("sweep", saved(text, "s.toml"))
    assert rows("runs") == {"imitation": ["0", "1"], "ppo": ["0", "1"]}
    edit("s.toml", "steps = 2", "steps = 3")
    assert "ppo-seed1 comes from runs/s/imitation-seed1" in gscan("sweep", "s.toml", fails=True)


def test_a_resumed_run_says_what_it_takes_over(study, gscan):
    gscan("train", "mine.py:Mine", "--out", "run", *QUICK, "--k", 3, "--set", "width=5")
    said = gscan("train", "mine.py:Mine", "--out", "run", *QUICK)
    assert "stored options: --k 3 --set width=5\n" in said
    with pytest.raises(GscanError, match="past this budget"):
        train("mine.py:Mine", "run", steps=1)


@pytest.mark.parametrize("late", [False, True])
def test_each_model_gets_its_own_helper(here, small_file, late):
    places = {"late": "import layers", "top": ""} if late else {"top": "import layers", "late": ""}
    data = load(small_file)
    for name, first in (("a", 2), ("b", 5)):
        Path(name).mkdir()
        Path(name, "mine.py").write_text(MODEL.format(**places))
        Path(name, "layers.py").write_text(f"FIRST = {first}")
        train(f"{name}/mine.py:Mine", f"{name}/run", data={"dataset": small_file}, steps=1)
    policies = [load_agent(f"{name}/run", data) for name in "aba"]
    assert [gscan_env.roll_out(p, data["A"]).actions[0].tolist() for p in policies] == [
        [2],
        [5],
        [2],
    ]


@pytest.mark.parametrize("file", ["mine.py", "layers.py"])
def test_edited_code_is_a_caveat_and_the_old_code_is_kept(study, gscan, file):
    gscan("train", "mine.py:Mine", "--out", "run", *QUICK)
    gscan("evaluate", "run", "--split", "A", "--json", "before.json")
    record = Path("run/run.json").read_bytes()
    edit(file, *{"mine.py": ("FIRST, 6", "FIRST, 5"), "layers.py": ("2", "0")}[file])
    said = gscan("evaluate", "run", "--split", "A", "--json", "after.json")
    assert f"Caveat: The code has changed since training: ({file}" in said
    assert len(rows()) == 2
    error = gscan("train", "mine.py:Mine", "--out", "run", "--steps", 4, fails=True)
    assert f"code ({file}" in error
    assert Path("run/run.json").read_bytes() == record
    kept = error.partition("earlier code is in ")[2].partition(",")[0] + "/mine.py"
    gscan("evaluate", "run", "--split", "A", "--code", kept, "--json", "again.json")
    assert Result.read("again.json").splits == Result.read("before.json").splits
    assert "4 steps" in gscan("train", f"{kept}:Mine", "--out", "run", "--steps", 4)


def test_a_class_from_a_notebook_is_known_by_what_it_does(here, small_file):
    def defined(first):
        names = {"__name__": "cell"}
        exec(MODEL.format(top="", late="").replace("layers.FIRST", first), names)
        return names["Mine"]

    train(defined("2"), "run", data={"dataset": small_file}, steps=1)
    with pytest.raises(GscanError, match="holds a run with code that behaved otherwise"):
        train(defined("0"), "run", steps=2)
    assert train(defined("2"), "run", data={"dataset": small_file}, steps=2).progress.step == 2


def caveats(result, split):
    return " ".join(result["splits"][split]["caveats"])


def test_a_part_of_a_split_says_so(data, here, gscan, saved):
    whole, part = data["H"], data["H"].filter(verb="pull", max_length=12)
    assert "at most 12 actions" in caveats(evaluate(Oracle(), part), "pull_spinning")
    assert "only a part" in caveats(evaluate(Oracle(), whole[:50]), "pull_spinning")
    sampled = evaluate(Oracle(), whole.sample(20, seed=3))
    assert sampled.to_json() == evaluate(Oracle(), data, "H", limit=20, seed=3).to_json()
    assert not caveats(sampled, "pull_spinning")
    assert not caveats(evaluate(Oracle(), whole.filter(verb="pull"), limit=5), "pull_spinning")
    given = "evaluate", "oracle", "--split", "H", "--limit", 30, "--predictions"
    assert "only a part" in gscan(*given, "part.json", "--filter", "max_length=12")
    assert "only a part" in gscan("score", "part.json")
    assert "only a part" in gscan("score", "part.json", "--dataset", "compositional")
    gscan(*given, "sample.json")
    assert "Caveat" not in gscan("score", "sample.json")
    records = json.loads(Path("sample.json").read_text())
    assert "only a part" in gscan("score", saved(records[:9]))
    foreign = [{k: v for k, v in r.items() if k not in ("out_of", "fingerprint")} for r in records]
    assert "Nothing shows" in gscan("score", saved(foreign))


def test_a_hold_out_named_length_is_not_split_i(here, saved, gscan):
    saved("[length]\nmin_length = 40\n", "own.toml")
    gscan(
        "evaluate",
        "oracle",
        "--held-out",
        "own.toml",
        "--split",
        "length",
        "--limit",
        5,
        "--json",
        "r.json",
    )
    gscan("report", "r.json", "--out", "r.md", "--out", "r.csv")
    table = Path("r.md").read_text("utf-8")
    assert "| agent | length <sup>" in table
    assert "2.10" not in table + Path("r.csv").read_text("utf-8")
    with pytest.raises(GscanError, match="not the split I"):
        load(held_out="own.toml")["I"]


@pytest.mark.parametrize(("into", "words"), [("train", "trained on 40"), ("dev", "picked on 40")])
def test_what_training_saw_outlives_its_file(here, document, saved, data, small_file, into, words):
    examples = document["examples"]
    examples[into] += examples["visual"] + examples["test"]
    path = saved(document, "leaky.txt")
    train("imitation", "run", data={"dataset": path}, steps=1, width=4)
    path.rename("elsewhere.txt")
    result = evaluate(load_agent("run", data), data, "C", limit=5)
    assert words in caveats(result, "red_squares")
    assert result["splits"]["red_squares"]["checked"]
    small = load(small_file)
    assert "had 40 of the 40" in caveats(evaluate(load_agent("run", small), small, "A"), "random")
    new = load(held_out={"tugs": {"verb": "pull", "color": "green"}})
    assert not evaluate(load_agent("run", new), new, "tugs", limit=5)["splits"]["tugs"]["checked"]


def test_an_own_loop_is_unchecked_until_it_says_what_it_saw(data, here):
    class Mine:
        def act(self, observation):
            return np.full(len(observation["grid"]), 6)

    def scored(**more):
        return evaluate(Mine(), data, "C", limit=5, label="mine", **more)

    scored().save("r.json")
    write_report(".", ["r.md", "r.csv", "r.tex", "r.html"])
    assert all("Not checked" in path.read_text("utf-8") for path in Path().glob("r.[mcth]*"))
    clean, leaky = (
        scored(trained_on=data[name])["splits"]["red_squares"] for name in ("train", "C")
    )
    assert (clean["checked"], clean["caveats"]) == (True, [])
    assert "trained on 37,436" in leaky["caveats"][0]


def test_a_row_has_finished_runs_once_each(study, gscan, monkeypatch):
    from gscan_agents.training import loop

    step = loop.take_step
    for seed in (0, 1, 2):
        if seed == 2:
            monkeypatch.setattr(loop, "take_step", lambda *a: step(*a) if a[3] < 1 else exit(1))
        more = "--seed", seed, "--set", "evaluations=2"
        gscan("train", "mine.py:Mine", "--out", seed, *QUICK[:4], *more, fails=seed == 2)
        said = gscan("evaluate", seed, "--split", "A", "--label", "m", "--json", f"{seed}.json")
    assert "Training had not finished" in said
    shutil.copy("0.json", "0 copy.json")
    gscan("evaluate", 1, "--split", "C", "--label", "m", "--json", "1 on C.json")
    assert rows() == {"m, training finished": ["0", "1"], "m, training cut at 1": ["2"]}


def test_answers_for_other_data_are_refused(here, gscan, saved, data):
    gscan("evaluate", "oracle", "--k", 5, "--split", "G", "--limit", 3, "--predictions", "p.json")
    assert "fingerprint" in gscan("score", "p.json", "--dataset", "compositional", fails=True)
    gscan("export", "--k", 5, "--split", "G", "--limit", 9, "--out", "g.npz")
    arrays, five = np.load("g.npz"), load(k=5)
    assert np.array_equal(five["G"][arrays["index"]].lengths + 1, arrays["lengths"])
    about = {"split": str(arrays["split"]), "prediction": []}
    bare = [about | {"index": int(index)} for index in arrays["index"]]
    marked = [record | {"fingerprint": str(arrays["fingerprint"])} for record in bare]
    assert score_predictions(saved(marked), five)["splits"]["cautiously"]["examples"] == 9
    for records, cause in ((marked, "with the fingerprint"), (bare, "indices shift")):
        with pytest.raises(GscanError, match=cause):
            score_predictions(saved(records), data)


def test_a_report_has_no_stale_comparison_no_paths_and_every_count(study, gscan, here, saved):
    for agent in ("oracle", "random"):
        gscan("evaluate", agent, "--dataset", "data.txt", "--split", "A", "--json", f"{agent}.json")
    gscan("compare", "oracle.json", "random.json", "--json", "c.json")
    answers = saved([{"split": "A", "index": 0, "prediction": ["fly"]}], "p.txt")
    gscan("score", answers, "--dataset", "data.txt", "--json", "p.json")
    gscan("train", f"{here}/mine.py:Mine", "--out", here / "run", *QUICK)
    gscan("evaluate", here / "run", "--json", "run.json.json")
    outs = [Path(f"out.{suffix}") for suffix in ("md", "html", "csv", "tex")]
    write_report(here, outs)
    for text in (out.read_text("utf-8") for out in outs):
        assert here.name[:12].split("_")[-1] + "/" not in text
        assert str(here.parent) not in text
        assert "39 examples have no answer" in text
        assert "not an action, each counted as wrong: 1" in text
    assert "oracle less random" in outs[0].read_text("utf-8")
    again = "--dataset", "data.txt", "--split", "A", "--seed", 1, "--json", "random.json", "--force"
    gscan("evaluate", "random", *again)
    with pytest.warns(UserWarning, match="random has been scored again"):
        write_report(here, outs)
    assert "oracle less random" not in outs[0].read_text("utf-8")


@pytest.mark.parametrize("label", ["ours/large", "a//b/", "../up", "x.json"])
def test_any_label_can_be_compared(data, here, label, gscan):
    for name, policy in {label: Oracle(), "ours": RandomPolicy()}.items():
        evaluate(policy, data, "A", limit=9, label=name).save(f"results/ours/{len(name)}.json")
    assert compare(f"results/{label}", "results/ours/ours")["a"]["label"] == label
    assert "+100.00" in gscan("compare", f"results/{label}", "results/ours/ours")


def test_a_file_that_is_not_unicode_is_told_so(here, saved, gscan):
    saved('[caf\xe9]\nverb = "pull"'.encode("latin-1"), "own.toml")
    error = gscan("stats", "--held-out", "own.toml", fails=True)
    assert ("Save it as UTF-8" in error, "JSON" in error) == (True, False)


@pytest.fixture
def released(here):
    shutil.copy(FIXTURES / "v2/dataset.txt.gz", here)
    with tarfile.open(FIXTURES / "v2/sweep.tar.xz") as archive:
        archive.extractall(here, filter="data")


def test_a_released_sweep_goes_on(released, gscan):
    assert gscan("sweep", "study.toml").count("already finished") == 6
    write_report("study", "r.md")
    assert "mine less imitation" in Path("r.md").read_text("utf-8")
    found = rows("study")
    assert (found["imitation"], found["ppo"]) == (["0", "1"], ["0", "1"])
    assert train("mine.py:Mine", "study/mine-seed0", steps=6).progress.step == 6
    assert "Caveat" not in gscan("evaluate", "study/mine-seed1", "--code", "mine.py")


def test_what_a_release_never_recorded_matches_nothing(released, gscan):
    assert [seeds for label, seeds in rows("study").items() if "code unknown" in label] == [
        ["0"],
        ["1"],
    ]
    edit("mine.py", "self.out(self", "2 * self.out(self")
    assert "code unknown" in gscan("sweep", "study.toml", fails=True)
    assert "is unknown" in gscan("evaluate", "study/mine-seed1", "--code", "mine.py")
    assert train("mine.py:Mine", "study/mine-seed0", steps=6).code is None
    assert open_run("study/mine-seed0").code is None
