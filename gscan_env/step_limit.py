"""The step limit has two names: our `max_steps`, and Gymnasium's `max_episode_steps`."""

import inspect
import warnings

import gymnasium as gym

from gscan_env.data.selection import Examples
from gscan_env.utils.errors import warn_if_ignored, whole_number

_NO_TIME_LIMIT = -1
"""Gymnasium's value of `max_episode_steps` for leaving its `TimeLimit` wrapper out."""


def time_limit(max_episode_steps: int | None) -> int | None:
    """Return the number of steps that Gymnasium's argument asks for, if it asks for any."""
    if max_episode_steps is None or max_episode_steps == _NO_TIME_LIMIT:
        return None
    return whole_number("max_episode_steps", max_episode_steps, 1)


def time_limit_of_make() -> int | None:
    """Return the `max_episode_steps` of the `gym.make` that is setting an environment's `spec`.

    `gym.make` tells only its `TimeLimit` wrapper of this argument, so an environment with a limit
    of its own would silently cut a longer one short. The usual way out is to register a fixed limit
    and have no own one, but ours depends on the data. So the argument is read from the caller.
    """
    frame = inspect.currentframe()
    for _ in ("the setter of spec", "its caller"):
        frame = frame and frame.f_back
    if frame is None or frame.f_code is not gym.make.__code__:
        return None

    given = frame.f_locals["max_episode_steps"]
    if given is None:
        given = frame.f_locals["env_spec"].max_episode_steps
    return time_limit(given)


def joint_limit(max_steps: int | None, max_episode_steps: int | None) -> int | None:
    """Return the limit that holds when either name, or both, may have been given."""
    if max_steps is None or max_episode_steps is None:
        return max_episode_steps if max_steps is None else max_steps
    is_longer = max_episode_steps > whole_number("max_steps", max_steps, 1)
    warn_if_ignored(f"max_steps={max_steps} is shorter", {"max_episode_steps": is_longer})
    return min(max_steps, max_episode_steps)


def warn_if_too_short(examples: Examples, max_steps: int) -> None:
    """Warn if some demonstrations, with their DONE, do not fit into the step limit."""
    if examples.table.longest_answer < max_steps:
        return
    lengths = examples.lengths
    too_long = int((lengths >= max_steps).sum())
    if too_long:
        warnings.warn(
            f"max_steps={max_steps} is too few for the demonstrations of {too_long:,} of the "
            f"{len(examples):,} examples ({too_long / len(examples):.0%}). Raise it to "
            f"{lengths.max() + 1}, or leave them out with filter={{'max_length': {max_steps - 1}}}",
            ShortStepLimitWarning,
            stacklevel=3,
        )


class ShortStepLimitWarning(UserWarning):
    """The step limit makes some examples impossible to solve."""
