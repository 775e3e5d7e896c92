"""One moment of an episode, as the renderers take it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

import numpy as np

from gscan_env.core.rules import replay
from gscan_env.core.world import Pose
from gscan_env.data.example import Example, layers_of

ACTION_LETTERS = "LRWPQSD"
"""One letter for each action, for compact text: Q is a pull."""


class Outcome(Enum):
    EXACT = "Exact match"
    GOAL = "Goal reached, but no exact match"
    MISSED = "Goal missed"
    WRONG_ACTION = "Wrong action"
    TIMED_OUT = "Never stopped"

    @classmethod
    def of(cls, exact_match: bool, goal_reached: bool, stopped: bool) -> "Outcome":
        if not stopped:
            return cls.TIMED_OUT
        return cls.EXACT if exact_match else cls.GOAL if goal_reached else cls.MISSED


@dataclass(frozen=True, eq=False)
class Frame:
    example: Example
    actions: tuple[int, ...] = ()
    """The actions so far."""
    outcome: Outcome | None = None
    title: str = ""
    grid_attention: np.ndarray | None = None
    """A weight for each cell."""
    word_attention: np.ndarray | None = None
    """A weight for each word of the command."""
    notes: Mapping[str, str] = field(default_factory=dict)
    """Labelled lines to show under the actions."""
    marked: Collection[int] = ()
    """The positions of actions to highlight."""

    @cached_property
    def _layers(self) -> tuple[np.ndarray, np.ndarray]:
        return layers_of(self.example)

    @cached_property
    def states(self) -> list[tuple[np.ndarray, Pose]]:
        """The cells and the agent's pose, at the start and after each action."""
        return list(replay(self._layers[0], self.example.agent, self.actions))

    @property
    def boxes(self) -> np.ndarray:
        return self._layers[1]

    @property
    def cells(self) -> np.ndarray:
        return self.states[-1][0]

    @property
    def trail(self) -> list[Pose]:
        """The agent's pose at the start and after each action."""
        return [pose for _, pose in self.states]

    @property
    def first_mistake(self) -> int | None:
        """The position of the first wrong action. Known only once the episode is over."""
        if self.outcome is None or self.example.actions is None:
            return None
        pairs = zip(self.actions, (*self.example.actions, len(ACTION_LETTERS) - 1), strict=False)
        return next((i for i, (taken, right) in enumerate(pairs) if taken != right), None)
