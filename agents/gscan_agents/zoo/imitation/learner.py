"""Behaviour cloning and DAgger, for any network that acts on one observation at a time.

Each step plays a batch of examples to their ends, and has the expert label every state on the way.
In behaviour cloning the expert also takes every action. In DAgger the policy takes some of them, so
it learns to recover from its own mistakes. No state is kept for a later step.
"""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from gscan_agents import GradientConfig, Learner, Model, bounded
from gscan_agents.layers import Batches, Descent
from gscan_env import Examples, Task
from gscan_env.toolkit import Episodes, Observation, observer


@dataclass(frozen=True)
class ImitationLearnerConfig(GradientConfig):
    """The settings that do not depend on the network. `batch_size` counts whole episodes."""

    dagger: float = bounded(0.0, 0, 1)
    """The share of actions that the policy takes, rising from 0 to this. The expert labels all."""


class ImitationModel(Model):
    """What `ImitationLearner` needs of a model: a loss, and a policy without a memory."""

    @abstractmethod
    def loss(self, observations: Observation, labels: np.ndarray, examples: Examples) -> Tensor:
        """Return the loss of one batch, a scalar.

        Args:
            observations: Those of all the states that were visited, each part `[state, ...]`.
            labels: The expert's action in each state, `[state]`.
            examples: The examples that were played, for an auxiliary loss.
        """


class ImitationLearner(Learner):
    """Trains an `ImitationModel` on the expert's actions.

    Args:
        config: The optimiser's settings, and DAgger's share.
        model: The network.
        train: The examples to play.
        observation, view, view_size: What the network sees, as for the environment. The
            observation must be a dictionary of arrays.
    """

    def __init__(
        self,
        config: ImitationLearnerConfig,
        model: ImitationModel,
        train: Examples,
        observation: str = "grid",
        view: str = "world",
        view_size: int | None = None,
    ) -> None:
        self._config = config
        self._model = model
        self._train = train
        self._task = Task.of(train, view=view, view_size=view_size)
        self._observer = observer(observation, self._task)
        self._batches = Batches(len(train), config.batch_size, config.seed)
        self._descent = Descent(model, config)
        self.optimizers = self._descent.optimizers

    def step(self, number: int, spent: float) -> dict[str, float]:
        """Play one batch of examples, and take one gradient step on all the states in them."""
        examples = self._train[self._batches[number]]
        rng = np.random.default_rng([self._config.seed, number])
        observations, labels = self._labelled_states(examples, self._config.dagger * spent, rng)
        loss = self._model.loss(observations, labels, examples)
        return {"loss": self._descent.step(loss, number, spent)}

    def _labelled_states(
        self, examples: Examples, policy_share: float, rng: np.random.Generator
    ) -> tuple[Observation, np.ndarray]:
        """Play each example once, with the policy taking `policy_share` of the actions.

        Returns:
            The observation in every state on the way, and the expert's action there, `[state]`.
        """
        episodes = Episodes.on_each(examples, self._task)
        policy = self._model.policy(self._task)
        observations, labels = [], []
        while not episodes.over.all():
            running = ~episodes.over  # [example]
            observation = self._observer(episodes.observe())
            actions = episodes.expert_actions()
            observations.append({key: batch[running] for key, batch in observation.items()})
            labels.append(actions[running])

            if policy_share:
                policy_acts = rng.random(len(examples)) < policy_share  # [example]
                actions = np.where(policy_acts, policy.act(observation), actions)
            episodes.step(actions)

        joined = {
            key: np.concatenate([each[key] for each in observations]) for key in observations[0]
        }
        return joined, np.concatenate(labels)
