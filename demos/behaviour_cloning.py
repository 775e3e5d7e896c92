"""Behaviour cloning from plain arrays, in a loop that you can change.

Usage: python demos/behaviour_cloning.py [UPDATES]
`gscan train imitation` is the finished version.
"""

import sys

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.policies import MultiInputActorCriticPolicy

import gscan_env
from gscan_agents.sb3 import POLICY_KWARGS, SB3Policy

updates = int(sys.argv[1]) if len(sys.argv) > 1 else 3000
data, env = gscan_env.load(), gym.make("gSCAN-v0")
arrays = gscan_env.demonstration_arrays(data["train"].sample(5 * updates))

# An episode has one observation more than it has actions: drop each one's last.
acted_on = np.delete(np.arange(len(arrays["grid"])), np.cumsum(arrays["lengths"] + 1) - 1)

torch.manual_seed(0)
policy = MultiInputActorCriticPolicy(
    env.observation_space, env.action_space, lambda _: 3e-3, **POLICY_KWARGS
)
for _ in range(updates):
    batch = torch.randint(len(acted_on), (512,)).numpy()
    observation = {key: torch.tensor(arrays[key][acted_on[batch]]) for key in env.observation_space}
    loss = (
        -policy.get_distribution(observation)
        .log_prob(torch.tensor(arrays["actions"][batch]))
        .mean()
    )
    policy.optimizer.zero_grad()
    loss.backward()
    policy.optimizer.step()

scores = gscan_env.evaluate(SB3Policy(policy), data, "A", limit=2000)
print("exact match on a sample of A:", scores["splits"]["random"]["exact_match"])
