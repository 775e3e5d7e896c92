"""Edits that no reading of the code finds: the behaviour on fixed inputs shows them."""

import ast
import json
import shutil
import sys
from pathlib import Path

import pytest

from gscan_agents import load_agent, open_run, train
from gscan_agents.experiments.groups import grouped, read_results
from gscan_env import GscanError, evaluate, load
from gscan_env.records.code import syntax_tree, text_digest

pytestmark = pytest.mark.usefixtures("jobs_in_this_process")

POLICY = """
import importlib, json, numpy as np, gscan_env
AT_IMPORT = json.load(open("config.json"))

class Walker(gscan_env.Planner):
    def __init__(self, folder: str = "weights"):
        self.steps = {steps}

    def plan(self, observation):
        return [["walk"] * ({each}) for _ in observation["command"]]
"""
MODEL = """
import json, torch, gscan_agents
CONFIG = json.load(open("config.json"))

class Mine(gscan_agents.SequenceModel):
    def __init__(self, task):
        super().__init__()
        self.table = torch.nn.Embedding(8, 7)

    def forward(self, grid, command, previous):
        return CONFIG["scale"] * self.table(previous) + 99 * (torch.arange(7) == CONFIG["action"])

    def loss(self, batch):
        return CONFIG["weight"] * super().loss(batch)

    def as_policy(self, task):
        return self if CONFIG["stays"] else super().as_policy(task)

    def act(self, observation):
        return [6 if row[-1] == 5 else 5 for row in observation["history"]]
"""
CONFIG = {"scale": 1, "action": 6, "weight": 1, "stays": False}


def write(name, content):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content))


def sweep_of(kind, more=""):
    run = f"name = 'a'\nkind = '{kind}'\nsplits = ['A']\ndata.dataset = 'data.txt'"
    write("s.toml", f"[[runs]]\n{run}\n{more}")


def rows():
    return [(group.label, group.seeds) for group in grouped(read_results(Path()).values())]


def trained(kind="mine.py:Mine", out="run", **settings):
    return train(kind, out, data={"dataset": "data.txt"}, **{"steps": 2} | settings)


def caveats(run="run"):
    data = load("data.txt")
    return evaluate(load_agent(run, data), data, "A")["splits"]["random"]["caveats"]


@pytest.fixture(autouse=True)
def project(here, small_file, monkeypatch):
    shutil.copy(small_file, "data.txt")
    write("mine.py", MODEL)
    write("config.json", CONFIG)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)


@pytest.mark.parametrize(
    ("steps", "file", "text"),
    [
        ("AT_IMPORT", "config.json", "{}"),
        ("int(open(folder + '/steps').read())", "weights/steps", "{}"),
        ("importlib.import_module('late_helper').N", "late_helper.py", "N = {}"),
    ],
    ids=["a configuration file", "a folder that a setting names", "a module imported late"],
)
def test_a_sweep_runs_a_policy_before_it_calls_it_finished(gscan, steps, file, text):
    write("mine.py", POLICY.format(steps=steps, each="self.steps"))
    write(file, text.format(1))
    sweep_of("mine.py:Walker")
    gscan("sweep", "s.toml")
    assert "already finished" in gscan("sweep", "s.toml")
    write(file, text.format(3))
    sys.modules.pop("late_helper", None)  # as in a new process
    assert "other actions on 40 of 40 fixed examples" in gscan("sweep", "s.toml", fails=True)
    assert "a.json is set aside" in gscan("sweep", "s.toml", "--redo")
    assert "already finished" in gscan("sweep", "s.toml")


@pytest.mark.parametrize(
    ("steps", "each"),
    [("0", "np.random.default_rng().integers(4)"), ("np.random.default_rng()", "self.steps")],
    ids=["at each episode", "when it is made"],
)
def test_a_policy_that_is_random_is_not_taken_as_edited(gscan, steps, each):
    if each == "self.steps":
        steps, each = steps + ".integers(9, size=40).tolist() * 9", "self.steps[hash(str(_)) % 40]"
    write("mine.py", POLICY.format(steps=steps, each=each))
    sweep_of("mine.py:Walker")
    gscan("sweep", "s.toml")
    assert "already finished" in gscan("sweep", "s.toml")


def test_a_costly_policy_is_run_for_its_score_alone(gscan):
    source = POLICY.format(steps="open('made', 'a').write('x')", each=1)
    write("mine.py", source + "\n    costly = True")
    sweep_of("mine.py:Walker")
    gscan("sweep", "s.toml")
    assert "Its model was not asked again" in gscan("sweep", "s.toml")
    assert Path("made").read_text() == "x"


def test_a_result_is_not_replaced_by_that_of_an_edited_policy(gscan):
    write("mine.py", POLICY.format(steps="json.load(open('config.json'))", each="self.steps"))
    command = "evaluate", "mine.py:Walker", "--dataset", "data.txt", "--json", "r.json"
    write("config.json", "1")
    gscan(*command)
    gscan(*command)
    write("config.json", "2")
    assert "when the agent behaved otherwise" in gscan(*command, fails=True)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"scale": 1.5}, "first steps of training now give other logits"),
        ({"weight": 2}, "other loss at step 0"),
        ({"stays": True}, "its model now gives other actions"),
    ],
    ids=["the network", "the loss", "the policy"],
)
def test_a_run_is_neither_returned_nor_resumed_after_an_edit(gscan, edit, cause):
    sweep_of("mine.py:Mine", "settings.steps = 2")
    gscan("sweep", "s.toml")
    assert trained(out="runs/s/a").progress.step == 2
    record = Path("runs/s/a/run.json").read_bytes()
    write("config.json", CONFIG | edit)
    for steps in (2, 3):
        with pytest.raises(GscanError, match=cause):
            trained(out="runs/s/a", steps=steps)
    assert cause in gscan("sweep", "s.toml", fails=True)
    assert Path("runs/s/a/run.json").read_bytes() == record
    write("config.json", CONFIG)
    assert "already finished" in gscan("sweep", "s.toml")
    assert trained(out="runs/s/a", steps=3).progress.step == 3


def test_a_result_whose_run_is_gone_is_checked_too(gscan):
    sweep_of("mine.py:Mine", "settings.steps = 2")
    gscan("sweep", "s.toml")
    shutil.rmtree("runs/s/a")
    assert "already finished" in gscan("sweep", "s.toml")
    write("config.json", CONFIG | {"weight": 2})
    assert "other loss" in gscan("sweep", "s.toml", fails=True)


def test_a_model_that_behaves_otherwise_has_a_caveat_and_a_row_of_its_own():
    data = load("data.txt")
    for seed in (0, 1):
        trained(out=f"run{seed}", seed=seed)
    evaluate(load_agent("run0", data), data, "A", label="m").save("0.json")
    assert caveats("run1") == []
    write("config.json", CONFIG | {"scale": 1.5})
    with pytest.warns(UserWarning, match="does not behave as it did"):
        assert "it gives other logits" in caveats("run1")[0]
        evaluate(load_agent("run1", data), data, "A", label="m").save("1.json")
    assert rows() == [("m", ["0"]), ("m, behaviour changed", ["1"])]


def test_seeds_from_before_and_after_an_edit_are_not_averaged():
    data = load("data.txt")
    for seed, weight in enumerate([1, 1, 2]):
        write("config.json", CONFIG | {"weight": weight})
        trained(out=f"run{seed}", seed=seed)
        evaluate(load_agent(f"run{seed}", data), data, "A", label="m").save(f"{seed}.json")
    assert [seeds for _, seeds in rows()] == [["0", "1"], ["2"]]
    assert all(label.startswith("m, behaviour ") for label, _ in rows())


def test_a_file_that_was_edited_after_its_import(here, monkeypatch):
    monkeypatch.syspath_prepend(here)
    write("edited_late.py", MODEL)
    imported = __import__("edited_late").Mine
    write("edited_late.py", MODEL.replace('CONFIG["scale"] *', "-"))
    trained(imported)
    with pytest.raises(GscanError, match="behaved otherwise"):
        trained("edited_late:Mine")
    with pytest.warns(UserWarning):
        assert "does not behave as it did" in caveats()[0]


def test_a_layer_or_a_constant_that_was_edited_in_a_notebook():
    cell = {"__name__": "cell"}
    exec(
        MODEL.replace('CONFIG["scale"] * self.table(previous)', "layer(self.table(previous))"), cell
    )
    exec("def layer(x): return torch.nn.functional.relu(x)", cell)
    trained(cell["Mine"])
    exec("def layer(x): return torch.nn.functional.gelu(x)", cell)
    with pytest.raises(GscanError, match="other logits"):
        trained(cell["Mine"])
    exec("def layer(x): return x.relu()", cell)
    assert trained(cell["Mine"]).progress.step == 2
    cell["CONFIG"]["weight"] = 0.5
    with pytest.raises(GscanError, match="other loss"):
        trained(cell["Mine"])


def test_training_that_no_seed_fixes_can_be_resumed():
    noise = '(1 + __import__("numpy").random.default_rng().random()) * super()'
    write("mine.py", MODEL.replace('CONFIG["weight"] * super()', noise))
    assert list(trained().trial.measurements) == ["initial weights", "logits"]
    assert trained(steps=3).progress.step == 3


def test_a_score_says_when_the_check_could_not_be_made(data):
    trained()
    Path("data.txt").unlink()
    result = evaluate(load_agent("run", data), data, "C", limit=2)
    assert "was not checked" in result["splits"]["red_squares"]["caveats"][0]


def test_the_files_of_another_run_are_refused(gscan):
    sweep_of("imitation", "settings = { steps = 2, width = 4 }")
    gscan("sweep", "s.toml")
    trained("imitation", "other", width=4, seed=1)
    own = Path("runs/s/a/model.safetensors").read_bytes()
    shutil.copy("other/model.safetensors", "runs/s/a")
    for command in (["evaluate", "runs/s/a"], ["train", "imitation", "--out", "runs/s/a"]):
        assert "copied from another run" in gscan(*command, fails=True)
    assert "holds another model.safetensors" in gscan("sweep", "s.toml", fails=True)

    Path("runs/s/a/model.safetensors").unlink()
    gscan("train", "imitation", "--out", "runs/s/a")
    assert Path("runs/s/a/model.safetensors").read_bytes() == own
    shutil.copy("other/checkpoint.safetensors", "runs/s/a")
    with pytest.raises(GscanError, match="not the checkpoint that this run wrote"):
        trained("imitation", "runs/s/a", steps=4)


def test_a_sweep_of_version_3_is_still_finished_and_resumes(gscan):
    sweep_of("mine.py:Mine", "settings.steps = 2")
    gscan("sweep", "s.toml")
    code = {"mine.py": text_digest(ast.unparse(syntax_tree(MODEL.encode())))}
    old = {"version": 3, "code": code, "trial": None, "behaviour": None}
    run, result = (
        json.loads(Path("runs/s", f).read_text()) for f in ("a/run.json", "results/a.json")
    )
    write("runs/s/a/run.json", run | old | {"model_checksum": None})
    write("runs/s/results/a.json", result | old | {"training": result["training"] | old})
    assert "already finished" in gscan("sweep", "s.toml")
    assert caveats("runs/s/a") == []
    assert trained(out="runs/s/a", steps=3).progress.step == 3
    assert open_run("runs/s/a").code == run["code"]
