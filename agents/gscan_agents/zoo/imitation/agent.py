"""A closed-loop policy learned by behaviour cloning, or by DAgger."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn

from gscan_agents import Agent, GradientConfig, Learner, Model, bounded
from gscan_agents.layers import Batches, Descent, GroundedFeatures, ReactivePolicy
from gscan_env import Action, Examples, Task
from gscan_env.toolkit import Episodes, Observation, first_observation, trace


@dataclass(frozen=True)
class ImitationConfig(GradientConfig):
    width: int = bounded(128, 1)
    pointing: float = bounded(1.0)
    """The weight of the loss for pointing at the cell to which a demonstration walks."""
    sparsity: float = bounded(1e-3)
    """The weight of the pointer's L1 penalty, which keeps each word to its own attribute."""
    dagger: float = bounded(0.0, 0, 1)
    """The share of actions that the policy takes, rising from 0 to this; the expert labels all."""


RECIPES = {
    "cpu": {
        "steps": 2000,
        "evaluations": 10,
        "batch_size": 64,
        "learning_rate": 5e-3,
        "schedule": "linear",
    }
}


class Imitator(Model):
    built_in = (
        "Our design: a pointer matches words to an object's attributes and compares sizes, and the "
        "policy sees the way to that object from where it stands, at every step."
    )

    def __init__(self, config: ImitationConfig, task: Task) -> None:
        super().__init__()
        self.features = GroundedFeatures(len(task.vocabulary), config.width)
        self.head = nn.Linear(config.width, len(Action))

    def policy(self, task: Task) -> ReactivePolicy:
        return ReactivePolicy(self.features, self.head)


class ImitationLearner(Learner):
    def __init__(self, config: ImitationConfig, model: Imitator, train: Examples) -> None:
        self._config, self._model, self._train = config, model, train
        self._task = Task.of(train)
        self._batches = Batches(len(train), config.batch_size, config.seed)
        self._descent = Descent(model, config)
        self.optimizers = self._descent.optimizers

    def _experience(
        self, batch: Examples, own_share: float, number: int
    ) -> tuple[Observation, np.ndarray]:
        """Every state of one rollout of each example, with the expert's action in it."""
        episodes, policy = Episodes.on_each(batch, self._task), self._model.policy(self._task)
        rng, seen, labels = np.random.default_rng([self._config.seed, number]), [], []
        while (going := ~episodes.over).any():
            observation, actions = episodes.observe(), episodes.expert_actions()
            seen.append({key: rows[going] for key, rows in observation.items()})
            labels.append(actions[going])
            if own_share:
                actions = np.where(
                    rng.random(len(going)) < own_share, policy.act(observation), actions
                )
            episodes.step(actions)
        return {key: np.concatenate([s[key] for s in seen]) for key in seen[0]}, np.concatenate(
            labels
        )

    def _pointing_loss(self, batch: Examples) -> Tensor:
        """The label comes from replaying the demonstration, not from the example's target."""
        features, ends = self._model.features, trace(batch, batch.actions)
        logits = features.point(*features.prepare(first_observation(batch))[:2])
        cells = ends["row"].astype(np.int64) * self._task.grid_size + ends["column"]
        holds_object = batch.cells[np.arange(len(batch)), ends["row"], ends["column"]] != 0
        losses = nn.functional.cross_entropy(logits, self._model.tensor(cells), reduction="none")
        return (losses * self._model.tensor(holds_object)).mean()

    def step(self, number: int, spent: float) -> dict[str, float]:
        config, model, batch = self._config, self._model, self._train[self._batches[number]]
        observations, labels = self._experience(batch, config.dagger * spent, number)
        logits = model.head(model.features(*model.features.prepare(observations)))
        loss = nn.functional.cross_entropy(logits, model.tensor(labels))
        loss = loss + config.sparsity * model.features.pointer.weight.abs().sum()
        if config.pointing:
            loss = loss + config.pointing * self._pointing_loss(batch)
        return {"loss": self._descent.step(loss, number, spent)}


AGENT = Agent(ImitationConfig, RECIPES, Imitator, ImitationLearner, benchmarks=["gscan"])
