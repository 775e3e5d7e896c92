"""What an agent may know in advance, and which examples an environment draws from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from gscan_env.data.dataset import Dataset
from gscan_env.data.example import Example
from gscan_env.data.examples import Examples
from gscan_env.data.loading import default_dataset, load
from gscan_env.envs.kernels import HISTORY
from gscan_env.errors import GscanError, brief, whole_number
from gscan_env.files import PathLike
from gscan_env.language.vocabulary import Vocabulary
from gscan_env.world.state import CHANNELS, NO_ACTION

MAX_STEPS = 120
MAX_STEPS_LIMIT = 100_000

Observation = dict[str, np.ndarray]
DatasetLike = PathLike | Dataset | Sequence[Example] | None


@dataclass(frozen=True)
class Task:
    """The shape of a data set's problem, with none of its examples."""

    grid_size: int
    vocabulary: Vocabulary
    command_length: int
    max_steps: int

    @classmethod
    def of(cls, data: Dataset | Examples, max_steps: int | None = None) -> "Task":
        table = data.table
        if max_steps is None:
            max_steps = max(MAX_STEPS, table.longest_answer + 1)
        max_steps = whole_number("max_steps", max_steps, 1, MAX_STEPS_LIMIT)
        return cls(table.grid_size, table.vocabulary, table.tokens.shape[1], max_steps)

    @property
    def grid_shape(self) -> tuple[int, int, int]:
        return self.grid_size, self.grid_size, len(CHANNELS)

    def observation_space(self) -> spaces.Dict:
        return spaces.Dict(
            grid=spaces.MultiBinary(self.grid_shape),
            command=spaces.MultiDiscrete(np.full(self.command_length, len(self.vocabulary))),
            history=spaces.MultiDiscrete(np.full(HISTORY, NO_ACTION + 1)),
        )


def choose_examples(
    split: str = "train",
    dataset: DatasetLike = None,
    k: int | None = None,
    data_seed: int = 0,
    filter: Mapping[str, Any] | None = None,
    **data_options: Any,
) -> Examples:
    """The examples that an environment's arguments select."""
    if isinstance(dataset, Examples):
        examples = dataset
    else:
        if isinstance(dataset, Sequence) and not isinstance(dataset, str):
            dataset = Dataset.from_examples({split: dataset})
        if not isinstance(dataset, Dataset):
            name = default_dataset(split) if dataset is None else dataset
            dataset, k, data_options = load(name, k, data_seed, **data_options), None, {}
        examples = dataset.nonempty(split)
    if unused := [*data_options, *(["k"] if k is not None else [])]:
        raise GscanError(f"{', '.join(unused)} cannot change loaded data; pass it to load instead")
    if not len(examples):
        raise GscanError("the environment needs at least one example")
    if not isinstance(filter, Mapping | None):
        raise GscanError(f"filter is a dictionary such as {{'verb': 'walk'}}, not {brief(filter)}")
    return examples.filter(**(filter or {}))
