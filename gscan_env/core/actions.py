"""The seven actions, and reading them as users and models give them: as numbers or by name."""

import string
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from typing import Any

import numpy as np

from gscan_env.utils.errors import GscanError, brief, unknown


class Action(IntEnum):
    """What an agent can do in one step. Numbers 0, 1, 2 and 6 agree with Minigrid's.

    Example:
        >>> Action.TURN_LEFT.text, int(Action.DONE)
        ('turn left', 6)
    """

    TURN_LEFT = 0
    TURN_RIGHT = 1
    WALK = 2
    PUSH = 3
    PULL = 4
    STAY = 5
    DONE = 6

    @property
    def text(self) -> str:
        """The name used in `dataset.txt`, such as "turn left"."""
        return ACTION_NAMES[self]


# The same numbers as plain integers, which are quicker in Python and constant in compiled code.
TURN_LEFT, TURN_RIGHT, WALK, PUSH, PULL, STAY, DONE = range(len(Action))
NO_ACTION = len(Action)
"""Pads the `history` observation and arrays of action sequences."""
ACTION_NAMES = tuple(action.name.lower().replace("_", " ") for action in Action)

_AROUND_A_NAME = string.punctuation + string.whitespace
_BY_NAME = {action.text: action for action in Action}


def action_of(token: Any) -> Action:
    """Return the action with this number, or with this name in any spelling, as in "Turn_left."."""
    if isinstance(token, str):
        name = " ".join(token.lower().replace("_", " ").strip(_AROUND_A_NAME).split())
        if name in _BY_NAME:
            return _BY_NAME[name]

    is_number = isinstance(token, int | np.integer) and not isinstance(token, bool)
    if is_number and 0 <= token <= DONE:
        return _BY_NAME[ACTION_NAMES[token]]
    raise GscanError(f"{unknown('action', token, ACTION_NAMES)}, or their numbers 0 to {DONE}")


def tokens_of(actions: Any) -> list[Any]:
    """Return the items of a list or an array of actions, or of a text with commas."""
    if isinstance(actions, str):
        if not actions.strip():
            return []
        return [token.strip() for token in actions.split(",")]
    if not isinstance(actions, Iterable) or isinstance(actions, Mapping):
        raise GscanError(f"actions are a list or a text with commas, not {brief(actions)}")
    return [token.tolist() if hasattr(token, "tolist") else token for token in actions]


def bad_action(action: Any, where: str = "") -> GscanError:
    """Return the error for something that was given to `step` and is no action."""
    return GscanError(
        f"unknown action {brief(action)}{where}: actions are whole numbers from 0 to {DONE}, "
        "as named in gscan_env.Action"
    )


def by_number(actions: Any) -> Any:
    """Return a batch of actions with names such as "turn left" turned into numbers."""
    is_list = isinstance(actions, Sequence) and not isinstance(actions, str)
    is_text_array = isinstance(actions, np.ndarray) and actions.ndim and actions.dtype.kind in "UO"
    if not (is_list or is_text_array):
        return actions
    return [action_of(action) if isinstance(action, str) else action for action in actions]
