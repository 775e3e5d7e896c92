import json
from pathlib import Path

import pytest
import torch

import gscan_env
from gscan_agents import load_agent, open_run, train
from gscan_agents.layers import Descent
from gscan_agents.lookup.kinds import find_kind
from gscan_agents.zoo.transformer.biases import SteeredBias, WordDistanceBias, offsets_between
from gscan_agents.zoo.transformer.blocks import BlockConfig
from gscan_agents.zoo.transformer.encoders import LightEncoder

BLOCKS = BlockConfig(width=4, heads=2, feed_forward=4, dropout=0.0, norm_first=True)


def test_a_cell_steers_its_attention_to_an_offset():
    steered = SteeredBias(3, width=4, heads=2)
    with torch.no_grad():
        steered.scores.bias.zero_()
        # The first feature sends the second head one row down and no column aside.
        weights = steered.scores.weight.zero_().view(2, 2, 5, 4)
        weights[1, 0, 3, 0] = weights[1, 1, 2, 0] = 1
    cells = torch.zeros(1, 9, 4)
    cells[0, 1, 0] = 1
    bias = steered(cells, offsets_between(torch.arange(9)[None], 3))[0]
    assert bias[1, 1].view(3, 3).tolist() == [[0, 2, 0], [2, 4, 2], [0, 2, 0]]
    assert bias.sum() == bias[1, 1].sum()


def test_words_start_by_looking_left_and_right():
    left, right = WordDistanceBias(10, heads=2)(torch.zeros(1, 5, 4))[:, 2]
    assert left.tolist() == right.flip(0).tolist() == [-2, -1, 0, -4, -5]


@pytest.mark.parametrize("by_channel", [True, False])
def test_by_channel_the_command_acts_on_each_channel_alone(small_file, by_channel):
    torch.manual_seed(0)
    task = gscan_env.Task.of(gscan_env.load(small_file))
    encoder, entered = LightEncoder(task, BLOCKS, 1, 0, False, by_channel), []
    encoder.among_cells[0].register_forward_pre_hook(lambda _, given: entered.append(given[0]))
    grid = torch.zeros(4, *task.grid_shape)
    for row, channels in enumerate([[0, 4], [1, 5], [0, 5], [1, 4]]):
        grid[row, 0, 0, channels] = 1
    for command in ([1, 2], [3, 4]):
        encoder(grid, torch.tensor([command] * 4))
    effect = entered[0] - entered[1]
    assert not torch.allclose(effect[0], effect[1], atol=1e-5)
    assert torch.allclose(effect[:2].sum(0), effect[2:].sum(0), atol=1e-5) == by_channel


@pytest.mark.parametrize(("recipe", "ours"), [("cpu", True), ("spatial", True), ("paper", False)])
def test_scores_say_whose_design_it_is(small_file, tmp_path, recipe, ours):
    source = {"dataset": small_file}
    train("transformer", tmp_path / "run", recipe=recipe, data=source, steps=1, width=8, layers=1)
    data = gscan_env.load(**source)
    result = gscan_env.evaluate(load_agent(tmp_path / "run", data), data, "A", limit=1)
    assert len(result["sections"]) == ours
    notes = " ".join(result.notes)
    assert ("not Qiu et al.'s" in notes) == ours
    assert ("scores those offsets itself" in notes) == (recipe == "spatial")


@pytest.mark.parametrize(("design", "count"), [("paper", 3_395_327), ("plain", 2_896_253)])
def test_the_paper_recipe_has_the_parameters_of_qius_code(data, design, count):
    kind = find_kind("transformer")
    model = kind.model(config := kind.config("paper", {"design": design}), gscan_env.Task.of(data))
    assert sum(p.numel() for p in model.parameters()) == count
    spread = model.network.decoder[0].back.query.weight.std().item()
    assert (spread == pytest.approx(0.01, rel=0.05)) == (design == "paper")
    (optimizer,) = Descent(model, config).optimizers
    decays = {(p.ndim > 1, g["weight_decay"]) for g in optimizer.param_groups for p in g["params"]}
    assert decays == {(True, 0.01), (False, 0.0)}


def test_a_released_run_of_the_paper_recipe_keeps_its_design(small_file, here):
    sizes = {"width": 8, "layers": 1, "decoder_layers": 1, "design": "plain"}
    train("transformer", "run", recipe="paper", data={"dataset": small_file}, steps=1, **sizes)
    saved = json.loads(Path("run/run.json").read_text())
    saved["settings"]["design"], saved["version"] = "paper", 2
    saved["task"]["vocabulary"], saved["code"] = saved["task"]["vocabulary"]["words"], None
    Path("run/run.json").write_text(json.dumps(saved))
    assert "ordinary blocks" in open_run("run").best_model().built_in
