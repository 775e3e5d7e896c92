"""Many questions as arrays: what generators make, and what the oracle and the grammars read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gscan_env.core.world import OFFICIAL


class Scenes(NamedTuple):
    """Examples without their answers, one a row."""

    command_ids: np.ndarray
    """`[scene]`, a position in the dataset's list of commands."""
    cells: np.ndarray
    """`[scene, row, column]`, the code in each cell."""
    poses: np.ndarray
    """`[scene, 3]`, the agent's row, column and heading."""
    targets: np.ndarray
    """`[scene, 2]`, the target's row and column."""
    boxes: np.ndarray
    """`[scene, row, column]`, with no rows or columns in a world without boxes."""
    references: np.ndarray
    """`[scene, clause]`, the position in `things` of the object that a clause refers to, or -1."""

    @classmethod
    def plain(
        cls, command_ids: np.ndarray, cells: np.ndarray, poses: np.ndarray, targets: np.ndarray
    ) -> "Scenes":
        """Return scenes with neither boxes nor clauses."""
        boxes, references = OFFICIAL.no_boxes(len(cells), 0), np.zeros((len(cells), 0), np.int16)
        return cls(command_ids, cells, poses, targets, boxes, references)

    @classmethod
    def concatenate(cls, parts: Sequence["Scenes"]) -> "Scenes":
        """Return the scenes of all parts, in order."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def size(self) -> int:
        """The number of scenes. `len` would count the arrays."""
        return len(self.cells)

    @property
    def grid_size(self) -> int:
        """The number of rows of the grid, and of columns."""
        return int(self.cells.shape[1])

    @property
    def offsets(self) -> np.ndarray:
        """`[scene, 2]`, the rows and columns from each agent to its target."""
        return self.targets.astype(np.int64) - self.poses[:, :2]

    @property
    def target_codes(self) -> np.ndarray:
        """`[scene]`, the code of each target."""
        return self.cells[np.arange(self.size), *self.targets.T]

    @property
    def things(self) -> np.ndarray:
        """`[scene, place]`, the flattened cells followed by the flattened boxes."""
        layers = self.cells, self.boxes
        return np.hstack([layer.reshape(self.size, layer.shape[1] ** 2) for layer in layers])

    @property
    def reference_codes(self) -> np.ndarray:
        """`[scene, clause]`, the code of the object that each clause refers to, or 0."""
        return np.take_along_axis(self.things, self.references, 1) * (self.references >= 0)

    def take(self, rows: np.ndarray) -> "Scenes":
        """Return copies of some scenes."""
        return Scenes(*(array[rows] for array in self))
