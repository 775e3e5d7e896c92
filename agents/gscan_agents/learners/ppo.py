"""Proximal policy optimisation (Schulman et al. 2017), with generalised advantage estimation.

An episode that reaches the step limit has failed, so it ends like any other. The critic's value is
not added to its reward.
"""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gscan_agents.api.config import bounded
from gscan_agents.learners.from_reward import RewardConfig, RewardLearner
from gscan_agents.learners.model import ObservationBuffer, StepModel, sample_actions
from gscan_env.data.selection import Examples

_CLIP_RANGE = 0.2
_VALUE_WEIGHT = 0.5


@dataclass(frozen=True)
class PpoConfig(RewardConfig):
    """The settings of `PpoLearner`. It has those of `GradientConfig`, and these.

    One of its `steps` is a rollout of `envs` x `rollout` actions, and the updates that follow it.

    Args:
        reward: The environment's reward.
        verb, adverb: Keep only the commands with this word. "none" keeps those without an adverb.
        max_steps: The step limit in training.
        endless: Draw a new scene for each episode, in place of those of train.
        envs: The number of environments that act at once.
        rollout: The number of actions that each environment takes between updates.
        batch_size: The number of actions in a minibatch.
        epochs: The number of passes over each rollout.
        gamma: The discount.
        gae_lambda: The lambda of generalised advantage estimation.
        entropy: The weight of the entropy bonus.
        entropy_decay: The share of that weight that is gone by the end of training.

    Example:
        >>> PpoConfig(reward="command", gamma=0.99).epochs
        2
    """

    endless: bool = False
    batch_size: int = bounded(1024, 2)
    epochs: int = bounded(2, 1)
    gamma: float = bounded(0.9, 0, 1)
    gae_lambda: float = bounded(0.8, 0, 1)
    entropy: float = bounded(0.02)
    entropy_decay: float = bounded(0.0, 0, 1)

    # Other defaults than those of `GradientConfig`.
    evaluations: int = bounded(10, 1)
    learning_rate: float = bounded(3e-3)
    schedule: Literal["paper", "linear", "staircase"] = "linear"
    decay_share: float = bounded(1.0, 0.01, 1)
    clip_norm: float | None = bounded(0.5)


class Rollout(NamedTuple):
    """What PPO learns from. The tensors are `[step x env]`, in the order of the observations."""

    observations: ObservationBuffer
    actions: Tensor
    log_probs: Tensor
    advantages: Tensor
    value_targets: Tensor


class PpoLearner(RewardLearner):
    """Trains a `StepModel` from a reward, by PPO.

    Example:
        ```python
        AGENT = gscan_agents.Agent(PpoConfig, {"cpu": {"steps": 300}}, LastActions, PpoLearner)
        ```
    """

    def __init__(self, config: PpoConfig, model: StepModel, train: Examples) -> None:
        super().__init__(config, model, train, config.endless)
        self._config = config

    def step(self, number: int, spent: float) -> dict[str, float]:
        """Collect one rollout, and learn from it."""
        config = self._config
        rollout, returns = self._collect()

        size = len(rollout.actions)
        update = number * config.epochs * math.ceil(size / config.batch_size)
        entropy_weight = config.entropy * (1 - config.entropy_decay * spent)
        self._model.train()
        for _ in range(config.epochs):
            for rows in torch.randperm(size).split(config.batch_size):
                loss, entropy = self._loss(rollout, rows, entropy_weight)
                self._descent.step(loss + self._model.penalty(spent), update, spent)
                update += 1

        return self._progress((number + 1) * size, returns) | {"entropy": entropy.item()}

    @torch.no_grad()
    def _collect(self) -> tuple[Rollout, list[np.ndarray]]:
        """Let the policy act. Return the rollout, and the returns of the episodes that ended."""
        model, envs, steps = self._model.eval(), self.envs, self._config.rollout
        observations = model.new_buffer((steps + 1) * envs.count)
        actions = torch.zeros(steps, envs.count, dtype=torch.int64, device=model.device)
        log_probs = torch.zeros(steps, envs.count, device=model.device)
        values = torch.zeros(steps + 1, envs.count, device=model.device)
        rewards = np.zeros((steps, envs.count), np.float32)
        goes_on = np.ones((steps, envs.count), np.float32)

        returns = []
        for t in range(steps):
            logits, values[t] = model(envs.observe(observations))
            actions[t] = sample_actions(logits)
            log_probs[t] = logits.log_softmax(1).gather(1, actions[t, :, None])[:, 0]

            rewards[t], ended = envs.step(actions[t].cpu().numpy())
            goes_on[t, ended] = 0
            returns.append(envs.returns[ended])
            envs.start(ended)
        _, values[steps] = model(envs.observe(observations))

        advantages = generalized_advantages(
            model.tensor(rewards),
            model.tensor(goes_on),
            values,
            self._config.gamma,
            self._config.gae_lambda,
        )
        value_targets = advantages + values[:steps]
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-6)
        tensors = (actions, log_probs, advantages, value_targets)
        return Rollout(observations, *(each.flatten() for each in tensors)), returns

    def _loss(self, rollout: Rollout, rows: Tensor, entropy_weight: float) -> tuple[Tensor, Tensor]:
        """Return the loss of one minibatch, and the policy's mean entropy in it."""
        logits, values = self._model(rollout.observations[rows.numpy()])
        log_probs = logits.log_softmax(1)  # [row, action]
        taken = log_probs.gather(1, rollout.actions[rows, None])[:, 0]

        # The policy gains nothing by moving an action's probability beyond the clip range.
        ratios = (taken - rollout.log_probs[rows]).exp()
        clipped_ratios = ratios.clamp(1 - _CLIP_RANGE, 1 + _CLIP_RANGE)
        advantages = rollout.advantages[rows]
        policy_loss = -torch.min(ratios * advantages, clipped_ratios * advantages).mean()

        value_loss = (values - rollout.value_targets[rows]).square().mean()
        entropy = -(log_probs.exp() * log_probs).sum(1).mean()
        loss = policy_loss + _VALUE_WEIGHT * value_loss - entropy_weight * entropy
        return loss, entropy


def generalized_advantages(
    rewards: Tensor, goes_on: Tensor, values: Tensor, gamma: float, gae_lambda: float
) -> Tensor:
    """Return each action's advantage, `[step, env]` (Schulman et al. 2016).

    Args:
        rewards: `[step, env]`.
        goes_on: `[step, env]`: 0 where the action ended its episode, and otherwise 1.
        values: `[step + 1, env]`: the critic's value before each action, and after the last.
        gamma, gae_lambda: The discount, and how far later errors are trusted.
    """
    td_errors = rewards + gamma * goes_on * values[1:] - values[:-1]
    advantages = td_errors.clone()
    for t in reversed(range(len(rewards) - 1)):
        advantages[t] += gamma * gae_lambda * goes_on[t] * advantages[t + 1]
    return advantages
