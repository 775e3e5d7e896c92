"""Each agent trains in an own world, or refuses by name before any work."""

import numpy as np
import pytest
import torch
from shared import OWN_WORLD

import gscan_env
from gscan_agents import load_agent, train
from gscan_agents.layers import GridEncoder, GroundedFeatures
from gscan_agents.lookup import registry
from gscan_env import GscanError, Task
from gscan_env.evaluation.rollout import insight_into
from gscan_env.toolkit import first_observation

DATA = OWN_WORLD | {"resampling": 1}
REFUSING = sorted(name for name in registry.kinds() if name.startswith(("inducer", "pipeline")))


@pytest.fixture(scope="module")
def own(_own_cache):
    return gscan_env.load(**DATA)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("seq2seq", {}),
        ("seq2seq", {"captions": "full"}),
        ("modular-gru", {}),
        ("transformer", {"batch_size": 8}),
        ("composer", {"starts": 0}),
        ("imitation", {"batch_size": 4, "dagger": 0.5}),
        ("ppo", {"reward": "command", "envs": 4, "batch_size": 16}),
    ],
)
def test_it_trains_and_is_scored(own, tmp_path, kind, settings):
    small = own.sample(60)
    train(kind, tmp_path / "run", data=small, steps=2, evaluations=1, **settings)
    policy = load_agent(tmp_path / "run", small)
    rollouts = gscan_env.roll_out(policy, small["train"][:3])
    assert len(rollouts.exact_match) == 3
    insight = insight_into(policy, small["train"][:1])
    assert insight.reading or insight.grid_attention.shape[1:] == (6, 6)
    with pytest.raises(GscanError, match="same colors, shapes and walls"):
        load_agent(tmp_path / "run", gscan_env.load(resampling=1))


@pytest.mark.parametrize("kind", REFUSING)
def test_it_refuses_by_name(tmp_path, kind):
    with pytest.raises(GscanError, match=f"{kind} is built for the official world"):
        train(kind, tmp_path / "run", data=DATA)
    assert not (tmp_path / "run").exists()


def test_composer_learns_new_colours_and_shapes(tmp_path):
    data = gscan_env.load(colors=12, shapes=8, resampling=1)
    train("composer", tmp_path / "run", data=data, steps=200, evaluations=1, starts=0)
    walks = data["A"].filter(verb="walk", adverb=None).sample(200)
    assert gscan_env.roll_out(load_agent(tmp_path / "run", data), walks).exact_match.mean() > 0.9


def test_twelve_colours_are_not_taken_for_reascans_boxes():
    """Both worlds have 24 channels."""
    grids = gscan_env.load(colors=12, resampling=1)["dev"].sample(20).grids
    encoder = GridEncoder(grids.shape[1:], channels=4, dropout=0)
    assert torch.allclose(encoder(grids), encoder(grids, dense=True), atol=1e-5)


def test_the_pointer_network_refuses_grids_that_it_would_misread(own):
    observation = first_observation(own["dev"][:2])
    words = len(Task.of(own).vocabulary)
    official, fitting = GroundedFeatures(words, 8), GroundedFeatures(words, 8, world=own.world)
    assert fitting(*fitting.prepare(observation)).shape == (2, 8)
    with pytest.raises(GscanError, match=r"world=task\.world"):
        official(*official.prepare(observation))
    with pytest.raises(GscanError, match="egocentric"):
        fitting.prepare(observation | {"heading": np.zeros(2)})
