"""The policy protocol, and the two agents that need no training."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from gscan_env.data.examples import Examples
from gscan_env.envs.task import Observation
from gscan_env.ragged import Ragged
from gscan_env.world.state import DONE, Action


class Policy(Protocol):
    """Acts in a batch of episodes at once. Every array in an observation has a row for each.

    A policy with memory also defines `reset(observation)`, which is called with the first
    observation of each batch. Rows keep their place until the whole batch has ended; in those that
    have ended, the last entry of `history` is DONE and the action has no effect.
    """

    def act(self, observation: Observation) -> Any:
        """One action for each row."""


@dataclass
class Insight:
    """What a policy can show of its work on one example, from its optional method `inspect`."""

    grid_attention: np.ndarray | None = None
    """`[step, row, column]`"""
    word_attention: np.ndarray | None = None
    """`[step, word]`"""
    notes: Mapping[str, str] = field(default_factory=dict)

    @property
    def has_attention(self) -> bool:
        return self.grid_attention is not None or self.word_attention is not None


class Planner(ABC):
    """A policy that decides everything from the first observation."""

    @abstractmethod
    def plan(self, observation: Observation) -> Ragged:
        """The actions for each row, without DONE."""

    def reset(self, observation: Observation) -> None:
        plans = self.plan(observation)
        self._steps = iter(plans.padded(plans.lengths.max() + 1, DONE).T)

    def act(self, observation: Observation) -> np.ndarray:
        return next(self._steps, np.full(len(observation["grid"]), DONE))


class Replay(Planner):
    """Takes given actions, one sequence for each example in order."""

    def __init__(self, sequences: Ragged) -> None:
        self._sequences, self._next = sequences, 0

    def plan(self, observation: Observation) -> Ragged:
        first, self._next = self._next, self._next + len(observation["grid"])
        return self._sequences.take(np.arange(first, self._next))


class Oracle(Replay):
    """The only agent that is shown the examples.

    It works out the answer from the scene and the command, so that scoring it checks the data.
    Where it cannot, because a command is outside the grammar, it follows the demonstration.
    """

    def __init__(self) -> None:
        super().__init__(Ragged.of([]))

    def show(self, examples: Examples) -> None:
        super().__init__(examples.oracle_answers()[1])


class RandomPolicy:
    def __init__(self, seed: int = 0) -> None:
        self._rng = np.random.default_rng(seed)

    def act(self, observation: Observation) -> np.ndarray:
        return self._rng.integers(len(Action), size=len(observation["grid"]))
