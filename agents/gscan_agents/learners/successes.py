"""The memory of a self-imitating agent: its latest episodes that earned the full reward."""

from collections.abc import Mapping

import numpy as np

from gscan_env.core.actions import DONE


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
        self._added = 0

    def __len__(self) -> int:
        return min(self._added, len(self.indices))

    def add(self, indices: np.ndarray, commands: np.ndarray, actions: np.ndarray) -> None:
        """Store some episodes. Each argument has a row for each."""
        places = (self._added + np.arange(len(indices))) % len(self.indices)
        self.indices[places] = indices
        self._commands[places] = commands
        self.actions[places] = actions
        self._added += len(indices)

    def cumulative_chances(self) -> np.ndarray:
        """Return the distribution from which episodes are replayed, as its running sum.

        An episode weighs the sum, over its words, of 1 / the word's count in the memory. The first
        success with a hard word, such as an adverb, is then replayed as often as the thousands
        with an easy word together.
        """
        commands = self._commands[: len(self)]  # [episode, position]
        word_counts = np.bincount(commands.ravel())
        sums = (1 / word_counts[commands]).sum(1).cumsum()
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
        self._added = int(arrays["added"])
