import ast
import json
import runpy
import sys
from pathlib import Path

import gymnasium as gym
import pytest
import torch

import gscan_env

DEMOS = Path(__file__).parent.parent / "demos"
RELEASED = Path(__file__).parent / "fixtures/v1/demos"
RUNS = {
    "corner_walking": ([".", "12"], "walks into a wall"),
    "own_loop": (["3"], "exact match on a sample of A"),
    "own_model": ([], ""),
    "own_split": (["out", "30"], "tugs holds out: the verb is pull"),
    "own_ppo": (["1"], "exact match on plain walks"),
}


def is_new(path):
    """The release's tests run the demos that have not changed."""
    then = RELEASED / path.name
    return not then.exists() or then.read_bytes() != path.read_bytes()


@pytest.mark.parametrize(
    "path",
    [*filter(is_new, sorted(DEMOS.glob("*.py"))), DEMOS / "rl/own_ppo.py"],
    ids=lambda p: p.stem,
)
def test_demo(path, tmp_path, monkeypatch, capsys):
    arguments, expected = RUNS[path.stem]
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(path.parent)
    monkeypatch.setattr(sys, "argv", [str(path), *arguments])
    runpy.run_path(str(path), run_name="__main__")
    assert expected in capsys.readouterr().out


def test_the_recipes_read_the_flat_observation_in_its_order(data):
    network = runpy.run_path(str(DEMOS / "rl/common.py"))["Network"](gscan_env.Task.of(data), 7)
    flat, plain = (
        gym.make_vec("gSCAN-v0", 4, observation=form).reset(seed=0)[0] for form in ("flat", "grid")
    )
    wanted = network.head(network.features(*network.features.prepare(plain)))
    assert torch.equal(network(torch.from_numpy(flat)), wanted)


def test_the_own_model_is_short_and_keeps_the_contract(gscan):
    assert len((DEMOS / "own_model.py").read_text().splitlines()) <= 40
    assert "keeps the contract" in gscan("check", f"{DEMOS / 'own_model.py'}:Pointer")


def test_the_notebook_has_no_outputs_and_every_cell_shows_something(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for cell in json.loads((DEMOS / "tour.ipynb").read_text())["cells"]:
        if cell["cell_type"] == "code":
            assert (cell["outputs"], cell["execution_count"]) == ([], None)
            *lines, last = ast.parse("".join(cell["source"]).replace("1000, 500", "20, 10")).body
            exec(ast.unparse(ast.Module(lines, [])), names)
            shown = eval(ast.unparse(last), names)
            if hasattr(shown, "_repr_png_"):
                assert shown._repr_png_().startswith(b"\x89PNG")
            else:
                assert "<table" in shown._repr_html_()
    assert (tmp_path / "runs/tour.pdf").read_bytes().startswith(b"%PDF")
