"""Behaviour cloning from plain arrays, in a loop that you can change.

`gscan train imitation` is the finished version.
"""

import argparse

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.policies import MultiInputActorCriticPolicy

import gscan_env
from gscan_agents.sb3 import POLICY_KWARGS, SB3Policy

BATCH_SIZE = 512
EXAMPLES_PER_UPDATE = 5

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("updates", nargs="?", type=int, default=3000)
arguments = parser.parse_args()

data = gscan_env.load()
examples = data["train"].sample(EXAMPLES_PER_UPDATE * arguments.updates)
arrays = gscan_env.demonstration_arrays(examples)  # All the episodes, one after another.

# An episode has one observation more than it has actions: drop each one's last.
env = gym.make("gSCAN-v0")
last_observations = np.cumsum(arrays["lengths"] + 1) - 1
observations = {
    key: torch.tensor(np.delete(arrays[key], last_observations, axis=0))
    for key in env.observation_space
}
actions = torch.tensor(arrays["actions"])

torch.manual_seed(0)
policy = MultiInputActorCriticPolicy(
    env.observation_space, env.action_space, lr_schedule=lambda _: 3e-3, **POLICY_KWARGS
)
for _ in range(arguments.updates):
    rows = torch.randint(len(actions), (BATCH_SIZE,))
    batch = {key: part[rows] for key, part in observations.items()}
    loss = -policy.get_distribution(batch).log_prob(actions[rows]).mean()
    policy.optimizer.zero_grad()
    loss.backward()
    policy.optimizer.step()

scores = gscan_env.evaluate(SB3Policy(policy), data, "A", limit=2000)
print("exact match on a sample of A:", scores["splits"]["random"]["exact_match"])
