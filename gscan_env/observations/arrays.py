"""The forms of observation that are arrays: `grid`, `box`, `flat` and `pixels`."""

from typing import Any

import numpy as np
from gymnasium import spaces

from gscan_env.core.actions import NO_ACTION
from gscan_env.core.world import HEADINGS
from gscan_env.observations.observer import Observer, Parts
from gscan_env.task import Observation, Task
from gscan_env.utils.errors import whole_number

_SMALLEST_IMAGE, _LARGEST_IMAGE = 8, 2048


class Grid(Observer):
    """The default observation, unchanged."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.space = task.observation_space()

    def __call__(self, batch: Observation) -> Observation:
        """Return the batch itself."""
        return batch

    def one(self, observation: Observation) -> Observation:
        """Return the observation itself."""
        return observation


class Boxed(Observer):
    """The same keys and numbers, as float32 in `Box` spaces. `heading` has the shape `[1]`."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        highest = {
            "grid": 1,
            "command": len(task.vocabulary) - 1,
            "history": NO_ACTION,
            "heading": len(HEADINGS) - 1,
        }
        self._shapes = {key: part.shape or (1,) for key, part in self._parts.items()}
        self.space = spaces.Dict(
            {key: spaces.Box(0, highest[key], self._shapes[key], np.float32) for key in self._parts}
        )

    def __call__(self, batch: Observation) -> Observation:
        """Return a copy of the batch in float32."""
        return {
            key: rows.astype(np.float32).reshape(len(rows), *self._shapes[key])
            for key, rows in batch.items()
        }


class Flat(Observer):
    """One float32 vector, as Gymnasium's `flatten` makes it: every id becomes one-hot."""

    def __init__(self, task: Task, parts: Parts | None = None) -> None:
        super().__init__(task, parts)
        self._slices: dict[str, slice] = {}
        self._first_of_each_id: dict[str, np.ndarray] = {}
        size = 0
        for key, part in self._parts.items():
            if isinstance(part, spaces.MultiDiscrete):
                self._first_of_each_id[key] = size + np.cumsum(part.nvec) - part.nvec
            elif isinstance(part, spaces.Discrete):
                self._first_of_each_id[key] = np.array([size - part.start])
            self._slices[key] = slice(size, size + spaces.flatdim(part))
            size += spaces.flatdim(part)
        self._size = size
        self.space = spaces.Box(0, 1, (size,), np.float32)

    def __call__(self, batch: Observation) -> np.ndarray:
        """Return `[batch, size]`, with the parts side by side."""
        count = len(batch["grid"])
        flat = np.zeros((count, self._size), np.float32)
        for key, part in self._parts.items():
            rows = batch[key]
            if key in self._first_of_each_id:
                ones = self._first_of_each_id[key] + rows.reshape(count, -1)
                flat[np.arange(count)[:, None], ones] = 1
            elif isinstance(part, spaces.Box | spaces.MultiBinary):
                flat[:, self._slices[key]] = rows.reshape(count, -1)
            else:
                flat[:, self._slices[key]] = np.array([spaces.flatten(part, row) for row in rows])
        return flat


class Pixels(Observer):
    """`image`, a picture of `grid` that is `size` pixels square, takes the place of `grid`."""

    def __init__(self, task: Task, parts: Parts | None = None, size: int | None = None) -> None:
        # Only this form needs the painter, and importing it takes time.
        from gscan_env.rendering import tiles

        super().__init__(task, parts)
        cells, _, _ = task.grid_shape
        size = tiles.TILE * cells if size is None else size
        self._size = whole_number("size", size, _SMALLEST_IMAGE, _LARGEST_IMAGE)
        self._world = task.world
        self._paint, self._paint_egocentric = tiles.paint, tiles.paint_egocentric

        del self._parts["grid"]
        image = spaces.Box(0, 255, (self._size, self._size, 3), np.uint8)
        self.space = spaces.Dict(self._parts | {"image": image})

    def __call__(self, batch: Observation) -> Observation:
        """Return the batch with `image`, `[batch, height, width, 3]`, in place of `grid`."""
        observation = dict(batch)
        observation["image"] = self._images(observation.pop("grid"), batch.get("heading"))
        return observation

    def one(self, observation: Observation) -> Observation:
        """Return the same for a single environment. Only `grid` needs to become a batch."""
        observation = dict(observation)
        grids = np.asarray(observation.pop("grid"))[None]
        observation["image"] = self._images(grids, observation.get("heading"))[0]
        return observation

    def _images(self, grids: np.ndarray, headings: Any) -> np.ndarray:
        if self.task.view_size is None:
            return self._paint(grids, self._size, self._world)
        return self._paint_egocentric(grids, headings, self._size, self._world)
