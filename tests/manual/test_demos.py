"""The demos run, on tiny budgets. Those for language models are in test_llm_demos.py."""

import ast
import json
import runpy
import sys
from functools import partial

import gymnasium as gym
import pytest
import torch
from shared import ROOT

import gscan_env
from gscan_agents import train

DEMOS = ROOT / "demos"
# For each script: its arguments, and a text that it must print.
RUNS = {
    "behaviour_cloning": (["5"], "exact match on a sample of A"),
    "corner_walking": ([".", "12"], "walks into a wall"),
    "meta_learning": (["2"], "With 0 solved examples"),
    "study": (["out", "1"], "page.tex"),
    "own_agent": ([], "red_squares"),
    "own_loop": (["3"], "exact match on a sample of A"),
    "own_split": (["out", "30"], "tugs holds out: the verb is pull"),
    "own_ppo": (["1"], "exact match on plain walks"),
    "ppo_in_twenty_lines": (["100", "5"], "novel_direction"),
    "record_video": ([], "frames to expert.gif"),
    "teach_an_adverb": ([], "pull a big cylinder warily: exact match True"),
    "text_agent": (["20"], "exact match in 20 of 20"),
}
# These define a model for `gscan train`, and do nothing when they are run.
MODELS = {DEMOS / "own_model.py", DEMOS / "closed_loop.py"}
SCRIPTS = [*sorted(set(DEMOS.glob("*.py")) - MODELS), DEMOS / "rl/own_ppo.py"]


@pytest.mark.parametrize("path", SCRIPTS, ids=lambda path: path.stem)
def test_demo(path, tmp_path, monkeypatch, capsys):
    # These two have no argument that makes their data or their scoring small.
    if path.stem == "study":
        monkeypatch.setattr(gscan_env, "load", partial(gscan_env.load, resampling=1))
    if path.stem in ("study", "own_split"):
        sample = gscan_env.Examples.sample
        monkeypatch.setattr(gscan_env.Examples, "sample", lambda self, *_: sample(self, 4))
    arguments, expected = RUNS[path.stem]
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(path.parent)
    monkeypatch.setattr(sys, "argv", [str(path), *arguments])
    runpy.run_path(str(path), run_name="__main__")
    assert expected in capsys.readouterr().out


def test_the_recipes_read_the_flat_observation_in_its_order(data):
    network = runpy.run_path(str(DEMOS / "rl/common.py"))["Network"](gscan_env.Task.of(data), 7)
    flat, plain = (
        gym.make_vec("gSCAN-Manner-v0", 4, observation=form).reset(seed=0)[0]
        for form in ("flat", "grid")
    )
    wanted = network.head(network.body.features(plain))
    assert torch.equal(network(torch.from_numpy(flat)), wanted)


def test_the_closed_loop_model_keeps_the_contract(gscan, here):
    assert "passed every check" in gscan("check", f"{DEMOS / 'closed_loop.py'}:Watcher")


def test_the_own_model_keeps_the_contract_and_learns(gscan, here):
    assert "passed every check" in gscan("check", f"{DEMOS / 'own_model.py'}:Pointer")
    plain_walks = {"held_out": {"rest": {"min_length": 5}}, "benchmark_splits": False}
    settings = {"steps": 150, "evaluations": 1, "dev_examples": 200, "batch_size": 64}
    run = train(
        f"{DEMOS / 'own_model.py'}:Pointer", "run", data=plain_walks | {"resampling": 1}, **settings
    )
    assert run.progress.best_dev > 10  # the untrained model has 0


def test_the_notebook_has_no_outputs_and_every_cell_shows_something(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for cell in json.loads((DEMOS / "tour.ipynb").read_text())["cells"]:
        if cell["cell_type"] == "code":
            assert (cell["outputs"], cell["execution_count"]) == ([], None)
            source = "".join(cell["source"]).replace("1000, 500", "20, 10")  # a tiny budget
            # As in a notebook, the value of the last line is what the cell shows.
            *lines, last = ast.parse(source).body
            exec(ast.unparse(ast.Module(lines, [])), names)
            shown = eval(ast.unparse(last), names)
            if hasattr(shown, "_repr_png_"):
                assert shown._repr_png_().startswith(b"\x89PNG")
            else:
                assert "<table" in shown._repr_html_()
    assert (tmp_path / "runs/tour.pdf").read_bytes().startswith(b"%PDF")
