"""The policy protocol, and the two agents that need no training."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from gscan_env.data.selection import Examples
from gscan_env.envs.episodes import bad_action
from gscan_env.envs.task import Observation
from gscan_env.support.errors import GscanError
from gscan_env.world.ragged import Ragged
from gscan_env.world.state import DONE, Action, action_named


def batch_size_of(observation: Any) -> int:
    """The number of rows in a batch of any form of observation."""
    return len(next(iter(observation.values())) if isinstance(observation, dict) else observation)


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
        """Whether there are weights to draw."""
        return self.grid_attention is not None or self.word_attention is not None


def _sequence(plan: Any) -> bytes:
    if isinstance(plan, str):
        plan = plan.split(",") if plan.strip() else []
    values = []
    for action in plan.tolist() if hasattr(plan, "tolist") else plan:
        value = action_named(action) if isinstance(action, str) else operator.index(action)
        if value == DONE:
            break
        if not 0 <= value < DONE:
            raise bad_action(value)
        values.append(value)
    return bytes(values)


class Planner(ABC):
    """A policy for agents that answer all at once: define `plan`, and it takes the steps."""

    @abstractmethod
    def plan(self, observation: Any) -> Any:
        """A list of actions for each row of a first observation, as ids or names.

        A plan ends at its first DONE, which may be left out.
        """

    def reset(self, observation: Any) -> None:
        """Make the plans for a new batch."""
        plans, self._rows = self.plan(observation), batch_size_of(observation)
        try:
            if not isinstance(plans, Ragged):
                plans = Ragged.of(map(_sequence, plans))
        except (GscanError, TypeError) as error:
            raise GscanError(
                f"plan() must return a list of actions for each row: {error}"
            ) from None
        if len(plans) != self._rows:
            raise GscanError(f"plan() returned {len(plans)} plans for {self._rows} rows")
        self._steps = iter(plans.padded(plans.lengths.max() + 1, DONE).T)

    def act(self, observation: Any) -> np.ndarray:
        """The next action of each plan."""
        actions = next(self._steps, None)
        return np.full(self._rows, DONE) if actions is None else actions

    @property
    def open_loop(self) -> bool:
        """Whether it ignores every observation after the first, so that none need be made."""
        return type(self).act is Planner.act


class Replay(Planner):
    """Takes given actions, one sequence for each example in order."""

    def __init__(self, sequences: Ragged) -> None:
        self._sequences, self._next = sequences, 0

    def plan(self, observation: Observation) -> Ragged:
        """The next sequences, one for each row."""
        first, self._next = self._next, self._next + batch_size_of(observation)
        return self._sequences.take(np.arange(first, self._next))


class Oracle(Replay):
    """The only agent that is shown the examples.

    It works out the answer from the scene and the command, so that scoring it checks the data.
    Where it cannot, because a command is outside the grammar, it follows the demonstration.
    """

    def __init__(self) -> None:
        super().__init__(Ragged.of([]))

    def show(self, examples: Examples) -> None:
        """Work out the answers for the examples that it will meet next."""
        super().__init__(examples.oracle_answers()[1])


class RandomPolicy:
    """Takes seeded uniform actions: the floor against which a score can be read."""

    def __init__(self, seed: int = 0) -> None:
        self._rng = np.random.default_rng(seed)

    def act(self, observation: Observation) -> np.ndarray:
        """One random action for each row."""
        return self._rng.integers(len(Action), size=batch_size_of(observation))
