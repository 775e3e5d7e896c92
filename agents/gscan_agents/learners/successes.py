"""The memory of a self-imitating agent: its latest episodes that earned the full reward."""

from collections.abc import Mapping

import numpy as np

from gscan_env.core.actions import DONE, Action


class Successes:
    """A ring buffer of episodes. When it is full, a new episode replaces the oldest.

    The environment is deterministic, so an episode is stored as its start and the agent's own
    actions. Replaying those gives the same observations, which would take far more memory.

    Args:
        capacity: The number of episodes that it holds.
        max_steps: The most actions that an episode can have.
        command_length: The number of token ids in a command.
    """

    def __init__(self, capacity: int, max_steps: int, command_length: int) -> None:
        self.indices = np.zeros(capacity, np.int64)
        """The `index` with which an environment starts each episode again."""
        self.actions = np.full((capacity, max_steps), DONE, np.uint8)
        self._commands = np.zeros((capacity, command_length), np.int32)
        self._has_action = np.zeros((capacity, len(Action)), np.float32)
        self._added = 0

    def __len__(self) -> int:
        return min(self._added, len(self.indices))

    def add(self, indices: np.ndarray, commands: np.ndarray, actions: np.ndarray) -> None:
        """Store some episodes. Each argument has a row for each."""
        places = (self._added + np.arange(len(indices))) % len(self.indices)
        self.indices[places] = indices
        self._commands[places] = commands
        self.actions[places] = actions
        self._has_action[places] = _kinds_in(actions)
        self._added += len(indices)

    def cumulative_chances(self) -> np.ndarray:
        """Return the distribution from which episodes are replayed, as its running sum.

        Each of an episode's words makes a pair with each kind of action in it. The episode weighs
        the sum, over those pairs, of 1 / the pair's count in the memory. The first success in which
        "while spinning" meets a push is then replayed far more often than any plain walk.
        """
        commands = self._commands[: len(self)]  # [episode, position]
        has_word = np.zeros((len(self), commands.max() + 1), np.float32)
        np.put_along_axis(has_word, commands, 1, axis=1)
        has_action = self._has_action[: len(self)]  # [episode, action]

        pair_counts = has_word.T @ has_action  # [word, action]
        weights = (has_word @ (1 / pair_counts.clip(min=1)) * has_action).sum(1)
        sums = weights.cumsum(dtype=np.float64)
        return sums / sums[-1]

    def checkpoint(self) -> dict[str, np.ndarray]:
        """Return what `restore` needs."""
        return {
            "indices": self.indices,
            "actions": self.actions,
            "commands": self._commands,
            "added": np.array(self._added),
        }

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Go on from a `checkpoint`."""
        self.indices[:] = arrays["indices"]
        self.actions[:] = arrays["actions"]
        self._commands[:] = arrays["commands"]
        self._has_action[:] = _kinds_in(self.actions)
        self._added = int(arrays["added"])


def _kinds_in(actions: np.ndarray) -> np.ndarray:
    """Return which kinds of action occur in each row, `[episode, action]`."""
    return (actions[:, None] == np.arange(len(Action))[:, None]).any(2)
