"""Every optimiser and every learner, on a problem that is small enough to be learned at once."""

import pytest
import torch

import gscan_env
from gscan_agents import GradientConfig, train
from gscan_agents.layers import Descent
from gscan_agents.lookup.kinds import find_kind
from gscan_agents.training.loop import take_step


@pytest.mark.parametrize("optimizer", ["adam", "adamw", "muon"])
@pytest.mark.parametrize("shape", [(16, 32), (32, 16), (132, 130), (130, 528)])
def test_an_optimiser_descends(optimizer, shape):
    """A lone matrix, so that no Adam on the side can make up for a broken Muon."""
    torch.manual_seed(0)
    layer, wanted = torch.nn.Linear(*shape, bias=False), 0.2 * torch.randn(shape[::-1])
    descent = Descent(layer, GradientConfig(optimizer=optimizer, learning_rate=0.05))
    losses = [descent.step((layer.weight - wanted).square().mean(), i, 0) for i in range(40)]
    assert losses[-1] < losses[0] / 5


SMALL = {"hidden": 32, "learning_rate": 0.02, "schedule": "paper"}
LEARNERS = {
    "seq2seq": SMALL | {"channels": 8},
    "modular-gru-5": SMALL | {"channels": 8},
    "pipeline": SMALL,
    "pipeline-original": SMALL | {"channels": 8, "shares": {}},
    "transformer": {"width": 32, "layers": 1, "decoder_layers": 1, "schedule": "paper"},
    "imitation": {"width": 32, "learning_rate": 0.02, "schedule": "paper"},
}


@pytest.mark.parametrize("name", LEARNERS)
def test_a_learner_learns_a_few_examples_by_heart(name, data):
    examples = data["dev"].filter(min_length=3, max_length=5, verb="pull")[:4]
    kind, task = find_kind(name), gscan_env.Task.of(data, max_steps=8)
    config = kind.config("cpu", LEARNERS[name])
    torch.manual_seed(0)
    model = kind.model(config, task)
    learner = kind.agent.learner(config, model, examples)

    def right():
        return gscan_env.roll_out(
            model.eval().policy(task), examples, max_steps=8
        ).exact_match.sum()

    assert right() == 0
    for number in range(60):
        take_step(model, learner, 0, number, 0.0)
    assert right() == 4


@pytest.mark.parametrize("reward", ["dense", "exact"])
def test_ppo_learns_from_reward(reward, data, tmp_path):
    near = data["train"].filter(verb="walk", adverb=None, direction="e", distance=1)[:30]
    splits = {"train": list(near), "dev": list(near)}
    gscan_env.write_dataset(gscan_env.Dataset.from_examples(splits), tmp_path / "d.txt")
    settings = {"steps": 8, "envs": 64, "batch_size": 128, "width": 32, "evaluations": 1}
    run = train(
        "ppo", tmp_path / "run", data={"dataset": tmp_path / "d.txt"}, reward=reward, **settings
    )
    assert run["progress"]["best_dev"] == 100
