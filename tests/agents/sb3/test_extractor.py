"""`GscanExtractor` works under SB3's algorithms, and refuses what it cannot read."""

from functools import partial

import pytest
import torch
from sb3_contrib import RecurrentPPO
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


def test_a2c_leaves_the_shared_arguments_alone():
    env, before = GscanVecEnv(8), dict(POLICY_KWARGS)
    models = [kind("MultiInputPolicy", env, policy_kwargs=POLICY_KWARGS) for kind in (A2C, PPO)]
    assert [type(model.policy.optimizer).__name__ for model in models] == ["RMSprop", "Adam"]
    assert before == POLICY_KWARGS
