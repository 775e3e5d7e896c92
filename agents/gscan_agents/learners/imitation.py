"""Behaviour cloning, and DAgger (Ross et al. 2011).

Many episodes run at once, and the expert labels every state in them. In behaviour cloning the
expert also takes every action. In DAgger the policy takes some of them, so it learns to recover
from its own mistakes. Each state is learned from once, and is not kept.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from gscan_agents.api.agent import Learner
from gscan_agents.api.config import GradientConfig, bounded
from gscan_agents.layers.optimize import Descent
from gscan_agents.learners.environments import Environments
from gscan_agents.learners.model import StepModel
from gscan_env.data.selection import Examples


@dataclass(frozen=True)
class ImitationConfig(GradientConfig):
    """The settings of `ImitationLearner`. It has those of `GradientConfig`, and these.

    Args:
        batch_size: The number of episodes that run at once.
        rollout: The number of actions that each of them takes for one gradient step.
        dagger: The share of actions that the policy takes, which rises from 0 to this.

    Example:
        >>> ImitationConfig(dagger=0.2).rollout
        16
    """

    rollout: int = bounded(16, 1)
    dagger: float = bounded(0.0, 0, 1)


class ImitationLearner(Learner):
    """Trains a `StepModel` on the expert's actions.

    Example:
        ```python
        AGENT = gscan_agents.Agent(ImitationConfig, {}, LastActions, ImitationLearner)
        ```
    """

    def __init__(self, config: ImitationConfig, model: StepModel, train: Examples) -> None:
        self._config = config
        self._model = model
        self._envs = Environments(model, train, config.batch_size, config.seed)
        self._descent = Descent(model, config)
        self.optimizers = self._descent.optimizers

    def step(self, number: int, spent: float) -> dict[str, float]:
        """Act for some steps, and take one gradient step on the states that were visited."""
        config, model, envs = self._config, self._model, self._envs
        policy_share = config.dagger * spent
        buffer = model.new_buffer(config.rollout * envs.count)

        labels = []
        for _ in range(config.rollout):
            observations = envs.observe(buffer)
            actions = envs.episodes.expert_actions()
            labels.append(actions)

            if policy_share:
                with torch.no_grad():
                    logits, _ = model.eval()(observations)
                policy_acts = (torch.rand(envs.count) < policy_share).numpy()
                actions = np.where(policy_acts, logits.argmax(1).cpu().numpy(), actions)
            _, ended = envs.step(actions)
            envs.start(ended)

        logits, _ = model.train()(buffer[:])
        loss = cross_entropy(logits, model.tensor(np.concatenate(labels)))
        loss = loss + model.penalty(spent) + model.auxiliary_loss(envs.episodes.current)
        return {
            "loss": self._descent.step(loss, number, spent),
            "actions": (number + 1) * len(buffer),
            "episodes": envs.episodes_ended,
        }

    def state(self) -> dict[str, Tensor]:
        """Return the optimisers' state and the running episodes."""
        return super().state() | self._envs.state("episodes")

    def restore(self, state: Mapping[str, Tensor]) -> None:
        """Go on from what `state` returned."""
        super().restore(state)
        self._envs.restore("episodes", state)
