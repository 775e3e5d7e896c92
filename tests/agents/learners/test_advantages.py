"""The arithmetic of PPO. That it learns is tested with the agents."""

import torch
from gymnasium import spaces
from stable_baselines3.common.buffers import RolloutBuffer

from gscan_agents.learners.model import sample_actions
from gscan_agents.learners.ppo import generalized_advantages


def test_the_advantages_are_those_of_stable_baselines3():
    torch.manual_seed(0)
    steps, envs = 12, 5
    rewards, values = torch.rand(steps, envs), torch.rand(steps + 1, envs)
    ended = torch.rand(steps, envs) < 0.3

    space = spaces.Discrete(2)
    theirs = RolloutBuffer(steps, space, space, "cpu", gae_lambda=0.8, gamma=0.9, n_envs=envs)
    theirs.rewards[:], theirs.values[:] = rewards.numpy(), values[:-1].numpy()
    theirs.episode_starts[1:] = ended[:-1].numpy()
    theirs.compute_returns_and_advantage(values[-1], ended[-1].numpy())

    ours = generalized_advantages(rewards, (~ended).float(), values, 0.9, 0.8)
    assert torch.allclose(ours, torch.from_numpy(theirs.advantages), atol=1e-6)


def test_actions_are_drawn_as_often_as_their_probabilities_say():
    torch.manual_seed(0)
    chances = torch.tensor([0.1, 0.0, 0.2, 0.3, 0.0, 0.0, 0.4])
    drawn = sample_actions(chances.log().expand(20_000, -1))
    assert torch.allclose(drawn.bincount() / len(drawn), chances, atol=0.01)
