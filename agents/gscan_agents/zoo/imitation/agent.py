"""The `imitation` agent: the pointer network, trained on the expert's actions.

Its loss is

    cross-entropy of the expert's actions
    + `sparsity` x the L1 norm of the pointer's weights
    + `pointing` x cross-entropy of the cell to which the demonstration walks.
"""

from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn

from gscan_agents import Agent, bounded
from gscan_agents.layers import GroundedFeatures, ReactivePolicy
from gscan_agents.learners import ImitationConfig, ImitationLearner, StepModel
from gscan_env import Action, Examples, Task
from gscan_env.toolkit import Observation, first_observation, trace


@dataclass(frozen=True)
class PointerConfig(ImitationConfig):
    """The settings of `gscan train imitation`, which adds those of the pointer network."""

    width: int = bounded(128, 1)
    """The size of the two hidden layers."""
    pointing: float = bounded(1.0)
    """The weight of the loss for pointing at the cell to which a demonstration walks."""
    sparsity: float = bounded(1e-3)
    """The weight of the pointer's L1 penalty, which keeps each word to its own attribute."""


class Imitator(StepModel):
    """The pointer network's features, with a linear head that gives the actions' logits."""

    built_in = (
        "Our design: a pointer matches words to an object's attributes and compares sizes, and the "
        "policy sees the way to that object from where it stands, at every step."
    )

    def __init__(self, config: PointerConfig, task: Task) -> None:
        super().__init__()
        self._config = config
        self.features = GroundedFeatures(len(task.vocabulary), config.width, world=task.world)
        self.head = nn.Linear(config.width, len(Action))

    def policy(self, task: Task) -> ReactivePolicy:
        """Return a policy that takes the likeliest action."""
        return ReactivePolicy(self.features, self.head)

    def forward(self, observations: Observation) -> tuple[Tensor, Tensor]:
        """Return the actions' logits, `[batch, action]`. It has no critic, so the values are 0."""
        logits = self.head(self.features(*self.features.prepare(observations)))
        return logits, logits.new_zeros(len(logits))

    def penalty(self, spent: float) -> Tensor:
        """Return the L1 penalty on the pointer."""
        return self._config.sparsity * self.features.pointer.weight.abs().sum()

    def auxiliary_loss(self, examples: Examples) -> Tensor:
        """Return the pointer's cross-entropy on the first observations, times its weight.

        Its label is the cell in which the demonstration's walks end. That comes from replaying the
        demonstration, so the example's own target is never read.
        """
        if not self._config.pointing:
            return super().auxiliary_loss(examples)
        grid, command, _ = self.features.prepare(first_observation(examples))
        logits = self.features.point(grid, command)  # [example, cell]

        ends = trace(examples, examples.actions)
        rows, columns = ends["row"].astype(np.int64), ends["column"]  # [example]
        cells = rows * grid.shape[1] + columns  # [example]
        losses = nn.functional.cross_entropy(logits, self.tensor(cells), reduction="none")

        # A user's own answer may end on an empty cell, at which the pointer cannot point.
        holds_object = examples.cells[np.arange(len(examples)), rows, columns] != 0  # [example]
        return self._config.pointing * (losses * self.tensor(holds_object)).mean()


RECIPES = {
    "cpu": {
        "steps": 2000,
        "evaluations": 10,
        "batch_size": 64,
        "learning_rate": 5e-3,
        "schedule": "linear",
    }
}
AGENT = Agent(PointerConfig, RECIPES, Imitator, ImitationLearner, benchmarks=["gscan"])
