import ast
import json
import shutil
from importlib import import_module
from importlib.metadata import EntryPoint
from pathlib import Path

import numpy as np
import pytest
import torch
from shared import MODEL

import gscan_agents
import gscan_env
from gscan_agents import check_agent, data_loader, load_agent, open_run, train
from gscan_agents.lookup import own_code, registry
from gscan_env import GscanError, Planner, evaluate

AGENT = """
import torch, gscan_agents as ga, gscan_env

class Settings(ga.Config):
    rate: float = ga.bounded(0.1, 0, 1)

class Constant(ga.Model):
    def __init__(self, config, task):
        super().__init__()
        self.logits = torch.nn.Parameter(torch.zeros(7))

    def policy(self, task):
        return self

    def act(self, observation):
        return [int(self.logits.argmax())] * len(observation["grid"])

class Stopping(ga.Learner):
    def __init__(self, config, model, train):
        self.model, self.optimizer = model, torch.optim.Adam(model.parameters(), config.rate)
        self.optimizers = [self.optimizer]

    def step(self, number, spent):
        self.optimizer.zero_grad()
        (-self.model.logits.log_softmax(0)[6 - number % 2]).backward()
        self.optimizer.step()
        return {}

AGENT = ga.Agent(Settings, {}, Constant, Stopping)
"""


@pytest.fixture
def mine(here, saved, gscan, small_file):
    saved(MODEL, "mine.py")

    def run(name="mine.py:Mine", out="run", *more, **options):
        budget = "--steps", 4, "--set", "evaluations=1", "--dataset", small_file
        return gscan("train", name, "--out", out, *budget, *more, **options)

    return run


@pytest.mark.parametrize("name", ["mine.py:Mine", "mine:Mine", "plugged"])
def test_a_model_is_trained_resumed_watched_and_reported(name, mine, gscan, here, monkeypatch):
    entry = EntryPoint("plugged", "mine:Mine", "gscan.agents")
    monkeypatch.setattr(registry, "entry_points", lambda group: [entry][: group == entry.group])
    monkeypatch.syspath_prepend(here)
    monkeypatch.delitem(own_code.sys.modules, "mine", raising=False)
    mine(name, "run", "--set", "width=12", "--set", "learning_rate=0.01")
    assert "6 steps" in gscan("train", name, "--out", "run", "--steps", 6)
    assert open_run("run").best_model().network.out.in_features == 12
    gscan("watch", "run", "--save", "a.png")
    gscan("evaluate", "run", "--split", "A", "--json", "r.json")
    gscan("report", "r.json", "--out", "r.md")
    assert f"| {name} |" in Path("r.md").read_text()


def test_arguments_are_checked_as_settings(mine):
    assert "Did you mean 'width'" in mine("mine.py:Mine", "run", "--set", "widht=3", fails=True)
    assert "whole number" in mine("mine.py:Mine", "run", "--set", "width=wide", fails=True)


def test_a_strangers_run_imports_nothing(mine, gscan, here, monkeypatch):
    mine()
    gscan("evaluate", "run", "--split", "A", "--json", "r.json")
    theirs = shutil.copytree("run", "theirs")
    (here / "theirs/mine.py").write_text(MODEL)
    about = json.loads((here / "theirs/run.json").read_text())
    about["source"]["file"] = str(here / "theirs/mine.py")
    (here / "theirs/run.json").write_text(json.dumps(about))
    (here / "imported").unlink()
    assert "--code" in gscan("evaluate", theirs, fails=True)
    gscan("report", "r.json", "--out", "r.html")
    assert not (here / "imported").exists()
    gscan("evaluate", theirs, "--split", "A", "--code", "theirs/mine.py")
    assert (here / "imported").exists()


def test_an_error_in_the_users_code_shows_their_line(mine, saved):
    saved(MODEL.replace("        x = self", "        open('nowhere')\n        x = self"), "mine.py")
    assert "open('nowhere')" in mine(fails=True)


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (MODEL, "(width, 7)", "(width, 6)", r"shape \[batch, step, 7\]"),
        (MODEL, "self.gru(x)[0]", "self.gru(x.flip(1))[0].flip(1)", "sees later actions"),
        (MODEL, "self.gru(x)[0]", "self.gru(x)[0] + x.mean(0)", "other rows"),
        (MODEL, "= nn.Linear(width, width)", "= nn.Linear(width, width).forward", "not saved"),
        (MODEL, "[0])\n", "[0]).softmax(2)\n", "probabilities"),
        (AGENT, "self.optimizers = [self.optimizer]", "", "not saved"),
        (AGENT, "self.optimizer.step()", "", "changed nothing"),
    ],
    ids=range(7),
)
def test_check_agent_names_the_mistake(here, saved, small_file, text, old, new, message):
    name = "Mine" if text is MODEL else "AGENT"
    check_agent(f"{saved(text, 'good.py')}:{name}", data={"dataset": small_file})
    with pytest.raises(GscanError, match=message):
        check_agent(
            f"{saved(text.replace(old, new), 'bad.py')}:{name}", data={"dataset": small_file}
        )


@pytest.mark.parametrize("recipe", ["cpu", "reascan", "paper"])
def test_the_transformer_keeps_the_contract(small_file, recipe):
    sizes = {"width": 16, "layers": 1, "decoder_layers": 2, "batch_size": 4}
    check_agent("transformer", recipe=recipe, data={"dataset": small_file}, **sizes)


def test_an_own_learning_rule(here, saved, small_file):
    saved(AGENT, "rule.py")
    run = train("rule.py:AGENT", "run", data={"dataset": small_file}, steps=1, rate=0.5)
    assert run["settings"]["rate"] == 0.5
    data = gscan_env.load(small_file)
    assert not gscan_env.roll_out(load_agent("run", data), data["A"]).actions.lengths.any()


def test_loaders(data):
    examples = data["dev"][:50]
    plain = next(iter(torch.utils.data.DataLoader(examples, 5)))
    ours = next(iter(data_loader(examples, 5, shuffle=False)))
    assert all(torch.equal(plain[key], ours[key]) for key in ours)
    answer = [*examples[0].actions, 6]
    assert ours["actions"][0, : len(answer)].tolist() == answer
    assert ours["previous"][0, : len(answer)].tolist() == [7, *answer[:-1]]
    orders = [
        torch.cat([batch["command"] for batch in data_loader(examples, 16, seed, num_workers=n)])
        for seed, n in ((0, 0), (0, 1), (1, 0))
    ]
    assert torch.equal(orders[0], orders[1])
    assert not torch.equal(orders[0], orders[2])


def test_a_planner_and_the_seeds_of_a_model_from_elsewhere(data, here):
    class Ahead(Planner):
        def plan(self, observation):
            return [["walk", 2]] * len(observation["grid"])

    examples = data["A"].filter(verb="walk", adverb=None, direction="e")
    for seed in (3, 4):
        result = evaluate(Ahead(), examples, label="ahead", training_seed=seed)
        result.save(f"{seed}.json")
    share = 100 * np.mean(examples.lengths == 2)
    gscan_agents.write_report(".", "r.md")
    assert f"| ahead | {share:.2f} ± 0.00 <sup>[1,2]</sup> | seeds 3, 4 | not recorded |" in Path(
        "r.md"
    ).read_text("utf-8")


def test_the_zoo_uses_the_public_interface_alone():
    for path in Path(gscan_agents.__file__).parent.glob("zoo/*/*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            module = getattr(node, "module", None) or ""
            own = module.startswith(f"gscan_agents.zoo.{path.parent.name}")
            if module.startswith("gscan_") and not own:
                assert module.count(".") <= 1, path
                assert {name.name for name in node.names} <= set(import_module(module).__all__), (
                    path
                )
