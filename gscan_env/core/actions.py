"""Reading the actions that users and models give, as numbers or by name."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gscan_env.core.world import DONE, action_of
from gscan_env.utils.errors import GscanError, brief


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
