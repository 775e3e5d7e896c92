"""What an agent may know in advance, and which examples an environment draws from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from gymnasium import spaces

from gscan_env.core.actions import NO_ACTION
from gscan_env.core.episode import HISTORY
from gscan_env.core.observation import EGOCENTRIC_VIEW, VIEWS, WORLD_VIEW
from gscan_env.core.world import HEADINGS, MAX_GRID_SIZE, World
from gscan_env.data import worlds
from gscan_env.data.benchmark import DEFAULT_BENCHMARK, TRAIN, benchmark_named
from gscan_env.data.dataset import Dataset, as_examples
from gscan_env.data.example import Example
from gscan_env.data.selection import Examples
from gscan_env.language.command_list import CommandList
from gscan_env.language.vocabulary import Vocabulary
from gscan_env.loading.spec import default_dataset, load
from gscan_env.utils.errors import GscanError, brief, unknown, warn_if_ignored, whole_number
from gscan_env.utils.files import PathLike

DEFAULT_MAX_STEPS = 120
MAX_STEPS_LIMIT = 100_000

Observation = dict[str, np.ndarray]
DatasetLike = PathLike | Dataset | Sequence[Example] | None


@dataclass(frozen=True)
class Task:
    """What an agent may know before it sees an example: the sizes and the words of a dataset.

    Example:
        >>> task = Task.of(gscan_env.load())
        >>> task.grid_shape
        (6, 6, 16)
    """

    grid_size: int
    vocabulary: Vocabulary
    command_length: int
    max_steps: int
    benchmark: str = DEFAULT_BENCHMARK
    view_size: int | None = None
    """The side of the egocentric view, or None where the agent sees the world from above."""
    own_world: World | None = None
    """The world, if it is not the benchmark's official one."""

    @classmethod
    def of(
        cls,
        data: Dataset | Sequence[Example],
        max_steps: int | None = None,
        view: str = WORLD_VIEW,
        view_size: int | None = None,
    ) -> "Task":
        """Return the task that some data poses.

        Args:
            data: a dataset, a split, or a list of examples.
            max_steps: the step limit. By default it is 120, or more if a demonstration needs it.
            view, view_size: as for `GscanEnv`.
        """
        table = (data if isinstance(data, Dataset) else as_examples(data)).table
        if max_steps is None:
            max_steps = max(DEFAULT_MAX_STEPS, table.longest_answer + 1)
        return cls(
            grid_size=table.grid_size,
            vocabulary=table.vocabulary,
            command_length=table.commands.tokens.shape[1],
            max_steps=checked_max_steps(max_steps),
            benchmark=table.benchmark.name,
            view_size=_checked_view_size(view, view_size, table.grid_size),
            own_world=table.benchmark.own_world,
        )

    def __deepcopy__(self, memo: dict[int, Any]) -> "Task":
        return self  # It never changes, so the copies of an environment can share it.

    @property
    def view(self) -> str:
        """The name of the view: "world" or "egocentric"."""
        return WORLD_VIEW if self.view_size is None else EGOCENTRIC_VIEW

    @property
    def world(self) -> World:
        """What the scenes can hold."""
        return self.own_world or benchmark_named(self.benchmark).world

    @property
    def channels(self) -> tuple[str, ...]:
        """The name of each channel of the `grid` observation."""
        if self.view_size is None:
            return self.world.channels
        return self.world.egocentric_channels

    @property
    def grid_shape(self) -> tuple[int, int, int]:
        """The rows, columns and channels of the `grid` observation."""
        side = self.view_size or self.grid_size
        return side, side, len(self.channels)

    def check_can_show(self, world: World) -> None:
        """Refuse data from a world whose `grid` would have other channels than this task's."""
        if replace(self, own_world=world).channels != self.channels:
            raise GscanError(
                f"this data has {worlds.in_words(world)}, and the agent was made for a world with "
                f"{worlds.in_words(self.world)}. Load it with the same colors, shapes and walls"
            )

    def observation_space(self) -> spaces.Dict:
        """Return the space of the default observation."""
        parts: dict[str, spaces.Space[Any]] = {
            "grid": spaces.MultiBinary(self.grid_shape),
            "command": spaces.MultiDiscrete(np.full(self.command_length, len(self.vocabulary))),
            "history": spaces.MultiDiscrete(np.full(HISTORY, NO_ACTION + 1)),
        }
        if self.view_size is not None:
            parts["heading"] = spaces.Discrete(len(HEADINGS))
        return spaces.Dict(**parts)  # type: ignore[arg-type]

    def tokens_of(self, commands: CommandList) -> np.ndarray:
        """Return `[command, token]`: the ids with which an agent of this task sees the commands."""
        tokens = commands.tokens
        if commands.vocabulary == self.vocabulary and tokens.shape[1] == self.command_length:
            return tokens
        return commands.tokens_in(self.vocabulary, self.command_length)


def checked_max_steps(max_steps: Any) -> int:
    """Return a step limit as an int, or raise."""
    return whole_number("max_steps", max_steps, 1, MAX_STEPS_LIMIT)


def _checked_view_size(view: str, view_size: int | None, grid_size: int) -> int | None:
    if view not in VIEWS:
        raise GscanError(unknown("view", view, VIEWS))
    if view == WORLD_VIEW:
        if view_size is not None:
            raise GscanError("view_size needs view='egocentric'; the world view shows every cell")
        return None

    if view_size is None:
        return 2 * grid_size - 1  # Even from a corner, the agent then sees the opposite one.
    view_size = whole_number("view_size", view_size, 1, 2 * MAX_GRID_SIZE - 1)
    if view_size % 2 == 0:
        raise GscanError(f"view_size must be odd, with the agent in the middle, not {view_size}")
    return view_size


def choose_split(
    split: str, dataset: DatasetLike, k: int | None, data_seed: int, **data_options: Any
) -> Examples:
    """Return the examples that an environment's arguments select, before any filter."""
    if isinstance(dataset, Sequence) and not isinstance(dataset, str | Examples):
        of_world = {name: data_options.pop(name, None) for name in ("colors", "shapes", "verbs")}
        dataset = Dataset.from_examples({split: dataset}, **of_world)
    if not isinstance(dataset, Dataset | Examples):
        name = default_dataset(split) if dataset is None else dataset
        return load(name, k, data_seed, **data_options).nonempty(split)

    unused = list(data_options) if k is None else [*data_options, "k"]
    if unused:
        raise GscanError(f"{', '.join(unused)} cannot change loaded data; pass it to load instead")
    warn_if_ignored("the data is loaded already; pass it to load", {"data_seed": data_seed})
    if isinstance(dataset, Dataset):
        return dataset.nonempty(split)

    if not len(dataset):
        raise GscanError("the environment needs at least one example")
    is_other_split = split != TRAIN and dataset.table.benchmark.split_name(split) != dataset.name
    warn_if_ignored(
        "the dataset that you gave is a single split", {f"split={split!r}": is_other_split}
    )
    return dataset


def filtered(examples: Examples, conditions: Mapping[str, Any] | None) -> Examples:
    """Return the examples that meet an environment's `filter`."""
    if not isinstance(conditions, Mapping | None):
        raise GscanError(f"filter is a table such as {{'verb': 'walk'}}, not {brief(conditions)}")
    return examples.filter(**(conditions or {}))
