"""What the learners of this package need of a model."""

from abc import abstractmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gscan_agents.api.agent import Model
from gscan_env.core.observation import WORLD_VIEW
from gscan_env.data.selection import Examples
from gscan_env.task import Observation


class ObservationBuffer:
    """Holds the observations of one training step, in the order in which they were made.

    A model may subclass it, to store them in a smaller form.

    Args:
        capacity: The number of observations that there is room for.

    Example:
        >>> buffer = ObservationBuffer(capacity=4)
        >>> buffer.append({"heading": np.array([3, 1])})
        >>> buffer[np.array([1])]
        {'heading': array([1])}
    """

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._arrays: Observation = {}
        self._size = 0

    def __len__(self) -> int:
        return self._size

    def append(self, observations: Observation) -> None:
        """Add a batch of observations."""
        for key, batch in observations.items():
            if key not in self._arrays:
                self._arrays[key] = np.empty((self._capacity, *batch.shape[1:]), batch.dtype)
            self._arrays[key][self._size : self._size + len(batch)] = batch
        self._size += len(batch)

    def __getitem__(self, rows: slice | np.ndarray) -> Any:
        """Return some observations, in the form that the model's `forward` takes."""
        return {key: array[: self._size][rows] for key, array in self._arrays.items()}


class StepModel(Model):
    """A model that chooses each action from the present observation alone.

    Example:
        ```python
        class LastActions(gscan_agents.learners.StepModel):
            def __init__(self, config, task):
                super().__init__()
                # The history has 8 symbols. The outputs are 7 logits and a value.
                self.outputs = torch.nn.EmbeddingBag(8, 7 + 1)

            def forward(self, observations):
                outputs = self.outputs(self.tensor(observations["history"]))
                return outputs[:, :7], outputs[:, 7]

            def policy(self, task):
                return self

            def act(self, observations):
                return self(observations)[0].argmax(1).cpu().numpy()
        ```
    """

    observation = "grid"
    """The form of its observations. It must be one that is a dictionary of arrays."""
    view = WORLD_VIEW
    view_size: int | None = None

    @abstractmethod
    def forward(self, observations: Any) -> tuple[Tensor, Tensor]:
        """Return the actions' logits, `[batch, 7]`, and the critic's values, `[batch]`.

        Only PPO uses the values.
        """

    def new_buffer(self, capacity: int) -> ObservationBuffer:
        """Return an empty buffer, whose rows `forward` takes."""
        return ObservationBuffer(capacity)

    def penalty(self, spent: float) -> Tensor:
        """Return a regulariser of the weights, which every learner adds to its loss.

        `spent` is the share of the budget that has been used, from 0 to 1.
        """
        return torch.zeros((), device=self.device)

    def auxiliary_loss(self, examples: Examples) -> Tensor:
        """Return a further loss on the examples that are being played. Only imitation adds it."""
        return torch.zeros((), device=self.device)


def sample_actions(logits: Tensor) -> Tensor:
    """Draw one action for each row of `[batch, action]` logits.

    This inverts the cumulative distribution, which is many times quicker than `torch.multinomial`.
    """
    cumulative = logits.softmax(1).cumsum(1)[:, :-1]
    return (cumulative < torch.rand(len(logits), 1, device=logits.device)).sum(1)
