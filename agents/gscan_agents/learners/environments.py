"""The batch of environments in which a learner acts."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import flatdim
from torch import Tensor

from gscan_agents.learners.model import ObservationBuffer, StepModel
from gscan_env.data.selection import Examples
from gscan_env.fast.episodes import Episodes
from gscan_env.observations.forms import observer
from gscan_env.task import Task

_NUMBERS_AT_ONCE = 3_000_000
"""Observations are made in chunks of about this size, so that pictures stay in the CPU's cache."""


class Environments:
    """Running episodes, which are shown in the form and the view that a model asks for.

    Args:
        model: Says what is to be observed.
        examples: The examples that episodes start on.
        count: The number of episodes.
        seed: The run's seed.
        max_steps, options: As for `GscanEnv`: `reward`, `filter` and `endless`.
    """

    def __init__(
        self,
        model: StepModel,
        examples: Examples,
        count: int,
        seed: int,
        max_steps: int | None = None,
        **options: Any,
    ) -> None:
        task = Task.of(examples, max_steps, model.view, model.view_size)
        self.episodes = Episodes(examples, task, count, **options)
        self.count = count
        self._observer = observer(model.observation, task)
        chunk = max(_NUMBERS_AT_ONCE // flatdim(self._observer.space), 1)
        self._chunks = np.split(np.arange(count), range(chunk, count, chunk))

        # The environments' seeds count up from here, so two runs never share an environment.
        for i in range(count):
            self.episodes.seed(i, seed * count + i)

        self.returns = np.zeros(count)
        """The sum of each running episode's rewards."""
        self.episodes_ended = 0
        """The number of episodes that have ended since training began."""
        self.start(np.arange(count))

    def start(self, which: np.ndarray, indices: np.ndarray | None = None) -> None:
        """Start the episodes `which` anew, on the examples at `indices` or on random ones."""
        self.episodes.start(which, indices)
        self.returns[which] = 0

    def observe(self, buffer: ObservationBuffer) -> Any:
        """Add each episode's observation to a buffer, and return them as the model takes them."""
        for which in self._chunks:
            buffer.append(self._observer(self.episodes.observe(which)))
        return buffer[-self.count :]

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Take one action in each episode. Return the rewards, and the indices of those that ended.

        The caller then starts the ended ones again.
        """
        rewards = self.episodes.step(actions)
        self.returns += rewards
        ended = np.flatnonzero(self.episodes.over)
        self.episodes_ended += len(ended)
        return rewards, ended

    def state(self, prefix: str) -> dict[str, Tensor]:
        """Return what `restore` needs, under keys that start with `prefix`."""
        arrays = self.episodes.checkpoint()
        arrays["returns"] = self.returns
        arrays["ended"] = np.array(self.episodes_ended)
        return as_state(prefix, arrays)

    def restore(self, prefix: str, state: Mapping[str, Tensor]) -> None:
        """Go on from a learner's state. What an earlier release did not store starts afresh."""
        arrays = from_state(prefix, state)
        if arrays:
            self.episodes.restore(arrays)
            self.returns[:] = arrays.get("returns", 0)
            self.episodes_ended = int(arrays.get("ended", 0))


def as_state(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, Tensor]:
    """Return copies of arrays as a part of a learner's state."""
    return {f"{prefix}.{name}": torch.tensor(array) for name, array in arrays.items()}


def from_state(prefix: str, state: Mapping[str, Tensor]) -> dict[str, np.ndarray]:
    """Return the arrays that `as_state` was given."""
    arrays = {}
    for key, tensor in state.items():
        if key.startswith(f"{prefix}."):
            arrays[key.removeprefix(f"{prefix}.")] = tensor.numpy()
    return arrays
