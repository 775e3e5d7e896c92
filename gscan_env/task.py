"""What an agent may know in advance, and which examples an environment draws from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from gscan_env.core.observation import HISTORY
from gscan_env.core.world import NO_ACTION, World
from gscan_env.data.benchmark import DEFAULT_BENCHMARK, TRAIN, benchmark_named
from gscan_env.data.dataset import Dataset, as_examples
from gscan_env.data.example import Example
from gscan_env.data.selection import Examples
from gscan_env.language.vocabulary import Vocabulary
from gscan_env.loading.spec import default_dataset, load
from gscan_env.utils.errors import GscanError, warn_of_idle, whole_number
from gscan_env.utils.files import PathLike

MAX_STEPS = 120
MAX_STEPS_LIMIT = 100_000

Observation = dict[str, np.ndarray]
DatasetLike = PathLike | Dataset | Sequence[Example] | None


@dataclass(frozen=True)
class Task:
    """What an agent may know before it sees an example: the sizes and the words of a data set."""

    grid_size: int
    vocabulary: Vocabulary
    command_length: int
    max_steps: int
    benchmark: str = DEFAULT_BENCHMARK

    @classmethod
    def of(cls, data: Dataset | Sequence[Example], max_steps: int | None = None) -> "Task":
        """The task that a data set, a split or a list of examples poses."""
        table = (data if isinstance(data, Dataset) else as_examples(data)).table
        if max_steps is None:
            max_steps = max(MAX_STEPS, table.longest_answer + 1)
        max_steps = whole_number("max_steps", max_steps, 1, MAX_STEPS_LIMIT)
        length = table.commands.tokens.shape[1]
        return cls(table.grid_size, table.vocabulary, length, max_steps, table.benchmark.name)

    @property
    def world(self) -> World:
        """The layers of its scenes; `world.channels` names the grid's channels."""
        return benchmark_named(self.benchmark).world

    @property
    def grid_shape(self) -> tuple[int, int, int]:
        """Rows, columns and channels of the `grid` observation."""
        return self.grid_size, self.grid_size, len(self.world.channels)

    def observation_space(self) -> spaces.Dict:
        """The space of the default observation."""
        return spaces.Dict(
            grid=spaces.MultiBinary(self.grid_shape),
            command=spaces.MultiDiscrete(np.full(self.command_length, len(self.vocabulary))),
            history=spaces.MultiDiscrete(np.full(HISTORY, NO_ACTION + 1)),
        )


def choose_split(
    split: str, dataset: DatasetLike, k: int | None, data_seed: int, **data_options: Any
) -> Examples:
    """The examples that an environment's arguments select, before any filter."""
    if isinstance(dataset, Sequence) and not isinstance(dataset, str | Examples):
        dataset = Dataset.from_examples({split: dataset})
    if not isinstance(dataset, Dataset | Examples):
        name = default_dataset(split) if dataset is None else dataset
        return load(name, k, data_seed, **data_options).nonempty(split)
    if unused := [*data_options, *([] if k is None else ["k"])]:
        raise GscanError(f"{', '.join(unused)} cannot change loaded data; pass it to load instead")
    warn_of_idle("the data is loaded already; pass it to load", {"data_seed": data_seed})
    if isinstance(dataset, Dataset):
        return dataset.nonempty(split)
    if not len(dataset):
        raise GscanError("the environment needs at least one example")
    other = split != TRAIN and dataset.table.benchmark.split_name(split) != dataset.name
    warn_of_idle("dataset is one split already", {f"split={split!r}": other})
    return dataset
