"""What every form of observation has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium import spaces

from gscan_env.task import Observation, Task

Parts = dict[str, spaces.Space[Any]]


class Observer(ABC):
    """Turns the default observation of a batch into another form, whose space is `space`.

    Args:
        task: gives the sizes, the words and the view.
        parts: the spaces of what comes in, if a wrapper has added to the default ones.
    """

    space: spaces.Space[Any]

    def __init__(self, task: Task, parts: Parts | None = None) -> None:
        self.task = task
        self._parts: Parts = dict(task.observation_space().spaces if parts is None else parts)

    @abstractmethod
    def __call__(self, batch: Observation) -> Any:
        """Return a batch of observations in this form."""

    def one(self, observation: Observation) -> Any:
        """Return a single environment's observation in this form, by way of a batch of one."""
        return row_of(self({key: np.asarray(part)[None] for key, part in observation.items()}), 0)


def row_of(batch: Any, i: int) -> Any:
    """Return one observation from a batch of any form."""
    if isinstance(batch, dict):
        return {key: rows[i] for key, rows in batch.items()}
    return batch[i]


def rows_of(batch: Any) -> Iterable[Any]:
    """Return every observation of a batch. It is several times quicker than `row_of` on each."""
    if not isinstance(batch, dict):
        return iter(batch)
    count = len(next(iter(batch.values())))
    observations: list[dict[str, Any]] = [{} for _ in range(count)]
    for key, rows in batch.items():
        for observation, row in zip(observations, rows, strict=False):
            observation[key] = row
    return observations
