"""PPO on the native batch with no library, in the manner of CleanRL."""

from collections import defaultdict

import gymnasium as gym
import torch
from common import ACTIONS, ENVIRONMENT, Greedy, Network, main
from torch.distributions import Categorical

ENVS = 256
ROLLOUT_STEPS = 16
EPOCHS = 2
BATCH_SIZE = 1024
LEARNING_RATE = 3e-3
GAMMA = 0.9
GAE_LAMBDA = 0.8
CLIP_RANGE = 0.2
ENTROPY_WEIGHT = 0.02
VALUE_WEIGHT = 0.5
MAX_GRADIENT_NORM = 0.5


def policy_and_value(network, observations):
    """Return the distribution of the actions, and the critic's values, `[batch]`."""
    outputs = network(observations)  # [batch, ACTIONS + 1]
    return Categorical(logits=outputs[:, :ACTIONS]), outputs[:, ACTIONS]


@torch.no_grad()
def collect(envs, network, observation):
    """Act for some steps. Return tensors `[step, env, ...]` by name, and the next observation."""
    steps = defaultdict(list)
    for _ in range(ROLLOUT_STEPS):
        policy, value = policy_and_value(network, observation)
        action = policy.sample()
        next_observation, reward, terminated, truncated, _ = envs.step(action.numpy())

        steps["observation"].append(observation)
        steps["action"].append(action)
        steps["log_prob"].append(policy.log_prob(action))
        steps["value"].append(value)
        steps["reward"].append(torch.tensor(reward).float())
        steps["goes_on"].append(torch.tensor(~(terminated | truncated)))
        observation = torch.from_numpy(next_observation)

    rollout = {name: torch.stack(tensors) for name, tensors in steps.items()}
    _, last_value = policy_and_value(network, observation)
    rollout["advantage"] = advantages_of(rollout, last_value)
    return rollout, observation


def advantages_of(rollout, last_value):
    """Return the generalised advantage estimates, `[step, env]`."""
    advantages = torch.zeros_like(rollout["value"])
    next_value, next_advantage = last_value, 0
    for t in reversed(range(ROLLOUT_STEPS)):
        goes_on, value = rollout["goes_on"][t], rollout["value"][t]
        td_error = rollout["reward"][t] + GAMMA * goes_on * next_value - value
        advantages[t] = td_error + GAMMA * GAE_LAMBDA * goes_on * next_advantage
        next_value, next_advantage = value, advantages[t]
    return advantages


def ppo_loss(network, batch):
    """Return the clipped objective, the entropy bonus and the critic's error, as one loss."""
    policy, value = policy_and_value(network, batch["observation"])
    advantage = batch["advantage"]
    normalized = (advantage - advantage.mean()) / (advantage.std() + 1e-8)

    ratio = (policy.log_prob(batch["action"]) - batch["log_prob"]).exp()
    clipped_ratio = ratio.clamp(1 - CLIP_RANGE, 1 + CLIP_RANGE)
    policy_loss = -torch.min(ratio * normalized, clipped_ratio * normalized)
    value_loss = (value - batch["value"] - advantage) ** 2
    return (policy_loss - ENTROPY_WEIGHT * policy.entropy() + VALUE_WEIGHT * value_loss).mean()


def trained(task, train_split, seed: int = 0, actions: int = 400_000):
    """Return a policy that has learned plain walks from the dense reward."""
    envs = gym.make_vec(
        "gSCAN-v0",
        ENVS,
        dataset=train_split,
        reward="dense",
        observation="flat",
        autoreset_mode="SameStep",  # The step that ends an episode returns the next one's start.
        **ENVIRONMENT,
    )
    torch.manual_seed(seed)
    network = Network(task, ACTIONS + 1)  # The logits come first, and then the value.
    optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE)

    observation = torch.from_numpy(envs.reset(seed=seed)[0])
    rollout_size = ENVS * ROLLOUT_STEPS
    for _ in range(max(actions // rollout_size, 1)):
        rollout, observation = collect(envs, network, observation)
        samples = {name: tensor.flatten(0, 1) for name, tensor in rollout.items()}
        for _ in range(EPOCHS):
            for rows in torch.randperm(rollout_size).split(BATCH_SIZE):
                batch = {name: tensor[rows] for name, tensor in samples.items()}
                optimizer.zero_grad()
                ppo_loss(network, batch).backward()
                torch.nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT_NORM)
                optimizer.step()

    return Greedy(lambda flat: network(flat)[:, :ACTIONS], f"torch {torch.__version__}", actions)


if __name__ == "__main__":
    main(trained)
