"""`GscanExtractor` works under SB3's algorithms, and refuses what it cannot read."""

from functools import partial

import pytest
import torch
from sb3_contrib import RecurrentPPO
from shared import OWN_WORLD
from stable_baselines3 import A2C, DQN, PPO

import gscan_env
from gscan_agents.sb3 import POLICY_KWARGS, GscanVecEnv, SB3Policy


@pytest.mark.parametrize(
    "algorithm",
    [
        partial(PPO, "MultiInputPolicy", n_steps=16),
        partial(RecurrentPPO, "MultiInputLstmPolicy", n_steps=16, batch_size=64, n_epochs=1),
        partial(DQN, "MultiInputPolicy", buffer_size=500, learning_starts=16),
    ],
)
def test_it_learns_under_sb3s_algorithms(algorithm, data):
    env = GscanVecEnv(4, reward="dense")
    model = algorithm(env, policy_kwargs=POLICY_KWARGS, seed=0).learn(128)
    pointers = [weights for name, weights in model.policy.named_parameters() if "pointer" in name]
    assert pointers[0].abs().sum() > 0
    result = gscan_env.evaluate(SB3Policy(model), data, "A", limit=8)
    assert result["splits"]["random"]["examples"] == 8


def test_it_reads_boxes_as_it_reads_the_grid():
    values = []
    for observation in ("grid", "box"):
        env = GscanVecEnv(2, observation=observation)
        policy = PPO("MultiInputPolicy", env, policy_kwargs=POLICY_KWARGS, seed=0).policy
        values.append(policy.predict_values(policy.obs_to_tensor(env.reset())[0]))
    assert torch.equal(*values)


@pytest.mark.parametrize("observation", ["grid", "box"])
def test_it_refuses_the_egocentric_view_by_name(observation):
    env = GscanVecEnv(2, view="egocentric", observation=observation)
    with pytest.raises(gscan_env.GscanError, match="cannot read view='egocentric'"):
        PPO("MultiInputPolicy", env, policy_kwargs=POLICY_KWARGS)


def test_it_learns_in_an_own_world_and_can_be_saved(tmp_path):
    data = gscan_env.load(**OWN_WORLD, resampling=1)
    env = GscanVecEnv(4, dataset=data, reward="dense")
    of_world = {"features_extractor_kwargs": {"world": env.get_attr("task")[0].world}}
    model = PPO("MultiInputPolicy", env, n_steps=16, policy_kwargs=POLICY_KWARGS | of_world, seed=0)
    model.learn(128).save(tmp_path / "model.zip")

    loaded = PPO.load(tmp_path / "model.zip")
    pointer = loaded.policy.features_extractor.features.pointer.weight
    assert pointer[:, data.world.channels.index(data.world.colors[-1])].abs().sum() > 0
    assert len(gscan_env.roll_out(SB3Policy(loaded), data["dev"][:2])) == 2


def test_it_tells_reascan_from_an_own_world_with_as_many_channels():
    reascan = GscanVecEnv(2, dataset="reascan", resampling=1)
    PPO("MultiInputPolicy", reascan, policy_kwargs=POLICY_KWARGS).predict(reascan.reset())

    own = GscanVecEnv(2, colors=12, resampling=1)
    assert own.observation_space["grid"] == reascan.observation_space["grid"]
    with pytest.raises(gscan_env.GscanError, match="GscanExtractor expects grids of 16 channels"):
        PPO("MultiInputPolicy", own, policy_kwargs=POLICY_KWARGS)


def test_a2c_leaves_the_shared_arguments_alone():
    env, before = GscanVecEnv(8), dict(POLICY_KWARGS)
    models = [kind("MultiInputPolicy", env, policy_kwargs=POLICY_KWARGS) for kind in (A2C, PPO)]
    assert [type(model.policy.optimizer).__name__ for model in models] == ["RMSprop", "Adam"]
    assert before == POLICY_KWARGS
