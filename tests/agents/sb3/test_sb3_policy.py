"""`SB3Policy` shows a model the observations that it saw in training."""

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from gscan_agents.sb3 import POLICY_KWARGS, GscanVecEnv, SB3Policy
from gscan_env import Action, GscanError, load, roll_out


class Recorder:
    """Stands in for a model. It always takes one action, and keeps the observations."""

    def __init__(self, action):
        self.action, self.seen = action, []

    def predict(self, observation, state, deterministic):
        self.seen.append(observation)
        return np.full(1, self.action), None


@pytest.mark.parametrize("name", ["box", "flat"])
def test_stacked_frames_are_scored_as_they_were_trained(name, data):
    options = {"dataset": data["dev"][:1], "observation": name}
    single, stacked = GscanVecEnv(1, **options), VecFrameStack(GscanVecEnv(1, **options), 3)
    model = Recorder(Action.WALK)
    policy = SB3Policy(model, name, frames=3)

    frame, stack = single.reset(), stacked.reset()
    for _ in range(4):
        actions = policy.act(frame)
        assert data_equivalence(model.seen[-1], stack)
        frame, stack = single.step(actions)[0], stacked.step(actions)[0]


@pytest.mark.parametrize("order", ["alone", "stack first", "stack last"])
def test_the_normalisation_is_that_of_training(data, here, order):
    env = GscanVecEnv(8, dataset=data["dev"][:1], observation="flat")
    if order == "stack first":
        env = VecFrameStack(env, 2)
    env = normalize = VecNormalize(env)
    if order == "stack last":
        env = VecFrameStack(env, 2)
    model = PPO("MlpPolicy", env, n_steps=4, batch_size=32, n_epochs=1).learn(32)
    model.save("model.zip")
    normalize.training = False

    recorder = Recorder(Action.DONE)
    model.predict = recorder.predict
    roll_out(SB3Policy(model, "flat", frames=1 if order == "alone" else 2), data["dev"][:1])
    assert np.allclose(recorder.seen[0][0], env.reset()[0], atol=1e-5)

    with pytest.raises(GscanError, match="under VecNormalize"):
        SB3Policy(PPO.load("model.zip"), "flat")


def test_it_refuses_another_benchmark():
    model = PPO("MultiInputPolicy", GscanVecEnv(2), policy_kwargs=POLICY_KWARGS)
    with pytest.raises(GscanError, match="other sizes or words"):
        roll_out(SB3Policy(model), load("spatial", resampling=1)["dev"][:2])


def test_it_scores_a_model_in_the_view_of_its_training(data):
    view = {"view": "egocentric", "view_size": 5}
    model = PPO("MultiInputPolicy", GscanVecEnv(2, **view))
    assert len(roll_out(SB3Policy(model, **view), data["dev"][:2]).actions) == 2
    with pytest.raises(GscanError, match="`view`"):
        roll_out(SB3Policy(model), data["dev"][:2])
