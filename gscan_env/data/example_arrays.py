"""The half of `Examples` that gives many examples at once, as arrays."""

import hashlib
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Self

import numpy as np

from gscan_env.core.grids import encode_grids
from gscan_env.core.rules import replay_each
from gscan_env.core.scenes import Scenes
from gscan_env.core.world import World
from gscan_env.data import demonstrations, leaks
from gscan_env.data.benchmark import Benchmark
from gscan_env.data.ragged import Ragged
from gscan_env.data.storage import Table
from gscan_env.language.command_list import CommandList
from gscan_env.language.commands import Language
from gscan_env.language.vocabulary import Vocabulary
from gscan_env.utils.arrays import frozen

DIGEST_LENGTH = 16
"""The number of hexadecimal digits in a digest or a fingerprint."""


class ExampleArrays(ABC):
    """Some rows of a table, as arrays whose first axis is the example."""

    def __init__(self, table: Table, rows: np.ndarray) -> None:
        self.table = table
        self.rows = frozen(rows.astype(np.int64, copy=False))

    def __len__(self) -> int:
        return len(self.rows)

    @abstractmethod
    def take(self, positions: slice | np.ndarray) -> Self:
        """Return the examples at some positions."""

    # What all examples of the dataset share.

    @property
    def benchmark(self) -> Benchmark:
        """The benchmark that the examples belong to."""
        return self.table.benchmark

    @property
    def grid_size(self) -> int:
        """The number of rows of the grid, and of columns."""
        return self.table.grid_size

    @property
    def world(self) -> World:
        """The colours, shapes and verbs that the examples can have, and whether they have walls."""
        return self.table.world

    @property
    def language(self) -> Language:
        """What the commands' words mean, and the program of each adverb."""
        return self.table.language

    @property
    def vocabulary(self) -> Vocabulary:
        """The words behind the token ids in `tokens`."""
        return self.table.vocabulary

    @property
    def commands(self) -> CommandList:
        """The distinct commands of the whole dataset, each as its words."""
        return self.table.commands

    # Commands.

    @cached_property
    def _facts(self) -> np.ndarray:
        return self.table.facts.take(self.rows)

    @property
    def command_ids(self) -> np.ndarray:
        """`[example]`, the position of each example's command in `commands`."""
        return self._facts["command"].astype(np.int64)

    @property
    def words(self) -> set[str]:
        """The words that these examples' commands use."""
        return {word for i in np.unique(self.command_ids) for word in self.commands[i]}

    @property
    def tokens(self) -> np.ndarray:
        """`[example, word]`, the `command` observation of every example."""
        return self.commands.tokens[self.command_ids]

    def tokens_in(self, vocabulary: Vocabulary) -> np.ndarray:
        """Return `tokens` with the ids of another vocabulary."""
        return self.commands.tokens_in(vocabulary)[self.command_ids]

    # Scenes.

    @property
    def poses(self) -> np.ndarray:
        """`[example, 3]`, the agent's first row, column and heading."""
        return self._facts["agent"].astype(np.int64)

    @property
    def targets(self) -> np.ndarray:
        """`[example, 2]`, the target's row and column."""
        return self._facts["target"].astype(np.int64)

    @property
    def offsets(self) -> np.ndarray:
        """`[example, 2]`, how many rows down and columns right the target is from the agent."""
        # NumPy is several times faster on single columns than on pairs of them.
        targets, agents = self._facts["target"], self._facts["agent"]
        down = targets[:, 0].astype(np.int64) - agents[:, 0]
        right = targets[:, 1].astype(np.int64) - agents[:, 1]
        return np.stack([down, right], axis=1)

    @property
    def cells(self) -> np.ndarray:
        """`[example, row, column]`, the code of the object or the wall in each cell, or 0."""
        return self.table.cells[self.rows]

    @property
    def boxes(self) -> np.ndarray:
        """`[example, row, column]`, the code of the box whose top left corner is there, or 0.

        In a world without boxes it has no rows or columns.
        """
        return self.table.boxes[self.rows]

    @property
    def scenes(self) -> Scenes:
        """Everything but the actions, in the form that the oracle takes."""
        return self.table.scenes(self.rows)

    @property
    def target_codes(self) -> np.ndarray:
        """`[example]`, the entry of `cells` at each target."""
        rows, columns = self._facts["target"].T
        flat_places = (self.rows * self.grid_size + rows) * self.grid_size + columns
        return self.table.cells.take(flat_places)

    @property
    def reference_codes(self) -> np.ndarray:
        """`[example, clause]`, the code of the object that each clause refers to, or 0."""
        return self.scenes.reference_codes

    @property
    def grids(self) -> np.ndarray:
        """`[example, row, column, channel]`, the first `grid` observation of every example."""
        return encode_grids(self.cells, self.poses, self.boxes, self.world)

    @property
    def step_grids(self) -> np.ndarray:
        """`[example, step, row, column, channel]`, the `grid` before each demonstrated action.

        A shorter demonstration is padded with its last grid.
        """
        cells, poses = replay_each(self.cells, self.poses, self.actions.padded())
        count, steps, size, _ = cells.shape
        boxes = self.boxes.repeat(steps, axis=0)  # Boxes never move.
        grids = encode_grids(cells.reshape(-1, size, size), poses.reshape(-1, 3), boxes, self.world)
        return grids.reshape(count, steps, size, size, -1)

    # Answers.

    @property
    def actions(self) -> Ragged:
        """The demonstrations, without DONE. `actions[i]` is an array."""
        return self.table.actions.take(self.rows)

    @property
    def lengths(self) -> np.ndarray:
        """`[example]`, the number of actions in each demonstration, without DONE."""
        return self._facts["length"].astype(np.int64)

    def misnamed(self) -> np.ndarray:
        """Return `[example]` flags, true where the stored target does not fit the command."""
        commands, scenes = self.commands, self.scenes
        targets, fitting = commands.grammar.resolve(commands.outlines, scenes)
        wrong = (fitting == 0) | (targets != scenes.targets).any(axis=1)
        return wrong & commands.understood[scenes.command_ids]

    def oracle_answers(self) -> tuple[np.ndarray, Ragged]:
        """Ask the oracle again, from each command and scene alone.

        Returns:
            `[example]` flags that are true where exactly one object fits the command, and the
            oracle's actions. Where several objects fit, the oracle goes to the stored target.
            Where none does, or the command is outside the grammar, the stored actions are given.
        """
        commands, scenes = self.commands, self.scenes
        targets, fitting = commands.grammar.resolve(commands.outlines, scenes)
        fitting = np.where(commands.understood[scenes.command_ids], fitting, 0)
        unique = fitting == 1
        scenes = scenes._replace(targets=np.where(unique[:, None], targets, scenes.targets))

        answerable = np.flatnonzero(fitting)
        if len(answerable) == len(self):
            return unique, demonstrations.demonstrate(commands, scenes)
        answers = demonstrations.demonstrate(commands, scenes.take(answerable))
        return unique, self.actions.replace(answerable, answers)

    # Hashes, which can be compared between datasets.

    @property
    def digest(self) -> str:
        """A hash that is equal for the same examples in the same order."""
        return hashlib.sha256(self.table.digests[self.rows].tobytes()).hexdigest()[:DIGEST_LENGTH]

    def question_keys(self) -> np.ndarray:
        """Return `[example]` hashes that are equal for the same command in the same scene."""
        commands = self.commands.digests[self.command_ids]
        return leaks.question_keys(commands, self.cells, self.boxes, self.poses)

    def near_copy_keys(self) -> np.ndarray:
        """Return `[example]` hashes that are equal for near-copies, as leaks.py defines them."""
        commands = self.commands.digests[self.command_ids]
        return leaks.near_copy_keys(commands, self.actions, self.targets)
