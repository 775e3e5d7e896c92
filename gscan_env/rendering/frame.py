"""One moment of an episode, in the form that every renderer takes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

import numpy as np

from gscan_env.core.actions import DONE
from gscan_env.core.rules import replay
from gscan_env.core.world import Pose
from gscan_env.data.example import Example, layers_of

ACTION_LETTERS = "LRWPQSD"
"""One letter for each action, for compact text. Q is a pull, since P is a push."""


class Outcome(Enum):
    """How an episode ended. Each value is the verdict that pictures show."""

    EXACT = "Exact match"
    OBEYED = "Obeyed, but no exact match"
    GOAL = "Goal reached, but no exact match"
    MISSED = "Goal missed"
    WRONG_ACTION = "Wrong action"
    TIMED_OUT = "Never stopped"

    @classmethod
    def of(
        cls,
        exact_match: bool,
        goal_reached: bool,
        stopped: bool,
        obeyed: bool = False,
        reward: str = "exact",
    ) -> "Outcome":
        """Return the best outcome that an episode has earned. `stopped` means that it said DONE."""
        if not stopped:
            return cls.TIMED_OUT
        if exact_match:
            return cls.EXACT
        if goal_reached and reward == "goal":
            return cls.GOAL  # Whether it also obeyed is not what this reward asks.
        if obeyed:
            return cls.OBEYED
        if goal_reached:
            return cls.GOAL
        return cls.MISSED


@dataclass(frozen=True, eq=False)
class Frame:
    """An example, the actions taken in it so far, and what else a picture should show."""

    example: Example
    actions: tuple[int, ...] = ()
    """The actions so far."""
    outcome: Outcome | None = None
    """How the episode ended, or None while it goes on."""
    title: str = ""
    grid_attention: np.ndarray | None = None
    """A weight for each cell, `[row, column]`."""
    word_attention: np.ndarray | None = None
    """A weight for each word of the command, `[word]`."""
    notes: Mapping[str, str] = field(default_factory=dict)
    """Lines of text to show with the picture, each under its label."""
    marked: Collection[int] = ()
    """The positions of the actions that the model wants highlighted."""
    view_size: int | None = None
    """The side of the agent's egocentric view, or None if it sees the board from above."""
    reward: str = "exact"
    """The name of the environment's reward, which decides what counts as a success."""
    mistake: int | None = None
    """The position of an action that is known to be wrong, even while the episode goes on."""

    @cached_property
    def _layers(self) -> tuple[np.ndarray, np.ndarray]:
        return layers_of(self.example)

    @cached_property
    def states(self) -> list[tuple[np.ndarray, Pose]]:
        """The cells and the agent's pose, at the start and after each action."""
        first_cells, _ = self._layers
        return list(replay(first_cells, self.example.agent, self.actions))

    @property
    def cells(self) -> np.ndarray:
        """The code of the object that now stands in each cell, `[row, column]`."""
        cells, _ = self.states[-1]
        return cells

    @property
    def boxes(self) -> np.ndarray:
        """The code of each box at its north-west corner, `[row, column]`. Empty without boxes."""
        _, boxes = self._layers
        return boxes

    @property
    def trail(self) -> list[Pose]:
        """The agent's pose at the start and after each action."""
        return [pose for _, pose in self.states]

    @property
    def pose(self) -> Pose:
        """Where the agent now stands, and which way it faces."""
        _, pose = self.states[-1]
        return pose

    @property
    def succeeded(self) -> bool:
        """Whether the episode has ended in a way that its reward counts as a success."""
        if self.outcome is Outcome.OBEYED:
            return self.reward == "command"
        if self.outcome is Outcome.GOAL:
            return self.reward == "goal"
        return self.outcome is Outcome.EXACT

    @property
    def first_difference(self) -> int | None:
        """The position of the first action that differs from the demonstration's, if any does."""
        if self.example.actions is None:
            return None
        demonstration = (*self.example.actions, DONE)
        for position, (taken, right) in enumerate(zip(self.actions, demonstration, strict=False)):
            if taken != right:
                return position
        return None

    @property
    def needs_demonstration(self) -> bool:
        """Whether the reward pays for the demonstration's actions alone, and for no other route."""
        return self.reward in ("exact", "dense")

    @property
    def first_mistake(self) -> int | None:
        """The position of the action that pictures mark as wrong, if there is one."""
        if self.mistake is not None:
            return self.mistake
        if self.outcome is not None and self.needs_demonstration:
            return self.first_difference
        return None
