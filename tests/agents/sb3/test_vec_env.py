"""`GscanVecEnv` behaves as Stable-Baselines3's own batches of single environments do."""

from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor

from gscan_agents.sb3 import POLICY_KWARGS, GscanVecEnv
from gscan_env import Action


def assert_same_episodes(ours, *others):
    """Step all batches with the same actions, most of them the expert's, and compare the steps."""
    envs = [ours, *map(VecMonitor, others)]
    for env in envs:
        env.seed(4)
    first_observations = [env.reset() for env in envs]
    for observation in first_observations[1:]:
        np.testing.assert_equal(observation, first_observations[0])

    rng = np.random.default_rng(0)
    for _ in range(80):
        actions = np.where(rng.random(ours.num_envs) < 0.8, ours.expert_actions(), Action.STAY)
        steps = [env.step(actions) for env in envs]
        for *_, infos in steps:
            for info in infos:
                if "episode" in info:  # Leave out the time, and the rounding of the return.
                    info["episode"] = round(float(info["episode"]["r"]), 4), info["episode"]["l"]
        for observation, rewards, done, infos in steps[1:]:
            np.testing.assert_equal((observation, done, list(infos)), (steps[0][0], *steps[0][2:]))
            np.testing.assert_allclose(rewards, steps[0][1], rtol=1e-6)
    assert ours.get_attr("mission") == others[0].get_attr("mission")


@pytest.mark.filterwarnings("ignore:max_steps=4 is too few")
def test_it_equals_sb3s_own_batches():
    arguments = {"split": "A", "reward": "dense", "max_steps": 4}
    make = partial(gym.make, "gscan_env:gSCAN-v0", **arguments)
    workers = SubprocVecEnv([make] * 2, "spawn")
    assert_same_episodes(GscanVecEnv(2, **arguments), DummyVecEnv([make] * 2), workers)
    workers.close()


def test_it_takes_the_egocentric_view_and_the_command_reward():
    arguments = {"split": "A", "reward": "command", "view": "egocentric", "view_size": 5}
    ours = GscanVecEnv(2, **arguments)
    assert ours.observation_space["grid"].shape[:2] == (5, 5)
    assert_same_episodes(ours, DummyVecEnv([partial(gym.make, "gSCAN-v0", **arguments)] * 2))


def test_sb3_gets_returns_and_success():
    env = GscanVecEnv(16, reward="dense")
    model = PPO("MultiInputPolicy", env, n_steps=8, n_epochs=1, policy_kwargs=POLICY_KWARGS)
    model.learn(1)
    assert len(model.ep_info_buffer) == len(model.ep_success_buffer) > 10

    env.reset()
    done = np.zeros(env.num_envs, bool)
    while not done.any():
        _, _, done, infos = env.step(env.expert_actions())
    info = infos[done.argmax()]
    assert (info["episode"]["r"], info["is_success"]) == (pytest.approx(1), True)
