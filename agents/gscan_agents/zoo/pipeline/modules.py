"""The four networks in our design."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents.layers import PADDING, STOP, SYMBOLS, Bidirectional, GridEncoder, length_mask
from gscan_agents.zoo.pipeline.chain import Context, Perceiver, Writing
from gscan_agents.zoo.pipeline.config import PipelineConfig
from gscan_agents.zoo.pipeline.layers import Reader, Writer
from gscan_agents.zoo.pipeline.stages import PLAN_SYMBOLS, Stages
from gscan_env import Task
from gscan_env.toolkit import (
    CHANNELS,
    COLUMN_STEP,
    HEADINGS,
    OBJECT_BITS,
    ROW_STEP,
    decode_grids,
)

_CHANNELS, _GRID_DROPOUT = 50, 0.1
_LIGHT_GAIN = 5.0
"""Lets the light design's linear attention become sharp within a short schedule."""


def _convolutions(config: PipelineConfig, task: Task) -> GridEncoder | None:
    if config.design == "light":
        return None
    return GridEncoder(task.grid_shape, _CHANNELS, _GRID_DROPOUT)


class Perception(Perceiver):
    """Finds the agent and the target by attention over the cells, and reads the heading."""

    def __init__(self, config: PipelineConfig, task: Task) -> None:
        super().__init__()
        self.reader = Reader(config, len(task.vocabulary))
        self.grid = _convolutions(config, task)
        features = self.grid.features if self.grid else len(CHANNELS)
        self.agent_query = nn.Linear(self.reader.size, features)
        self.target_query = nn.Linear(self.reader.size, features)
        self.to_heading = nn.Linear(features, len(HEADINGS))

    def forward(self, commands: np.ndarray, grids: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
        cells = self.grid(grids) if self.grid else self.tensor(grids).flatten(1, 2) * _LIGHT_GAIN
        command = self.reader(commands)
        agent, target = (
            (cells * query(command)[:, None]).sum(2)
            for query in (self.agent_query, self.target_query)
        )
        return agent, target, self.to_heading((agent.softmax(1)[..., None] * cells).sum(1))


class _SequenceModule(Writing):
    reader: Reader

    def relevant(self, commands: np.ndarray) -> np.ndarray:
        return self.reader.relevant(commands)


class _Geometry(nn.Module):
    """One vector for the agent's pose and the offset from it to the target."""

    COLUMNS = 5

    def __init__(self, grid_size: int, features: int) -> None:
        super().__init__()
        self._span = 2 * grid_size
        self.embedding = nn.Embedding(self.COLUMNS * self._span, features)
        self.embedding.weight.data *= 0.3

    def numbers(self, stages: Stages) -> np.ndarray:
        offsets = stages.targets - stages.poses[:, :2] + self._span // 2
        return np.c_[stages.poses, offsets] + self._span * np.arange(self.COLUMNS)

    def forward(self, numbers: Tensor) -> Tensor:
        return self.embedding(numbers).sum(1)


class Navigation(_SequenceModule):
    output = "plans"

    def __init__(self, config: PipelineConfig, task: Task) -> None:
        super().__init__()
        self.reader = Reader(config, len(task.vocabulary), manner_only=True)
        self.geometry = _Geometry(task.grid_size, config.embedding)
        self.writer = Writer(
            config, PLAN_SYMBOLS, self.reader.size + config.embedding, attends=False
        )

    def inputs(self, grids: np.ndarray, stages: Stages) -> np.ndarray:
        return self.geometry.numbers(stages)

    def encode(self, commands: np.ndarray, inputs: np.ndarray) -> Context:
        return [torch.cat([self.reader(commands), self.geometry(self.tensor(inputs))], 1)]


class Interaction(_SequenceModule):
    """The paper's design attends over the convolved grid, with the target's cell marked.

    The light one sees the target's attributes, and which cells are free in its row and column.
    """

    output = "interactions"

    def __init__(self, config: PipelineConfig, task: Task) -> None:
        super().__init__()
        self._task, hidden = task, config.hidden
        self.reader = Reader(config, len(task.vocabulary))
        self.geometry = _Geometry(task.grid_size, config.embedding)
        self.grid = _convolutions(config, task)
        self.to_memory = nn.Linear(self.grid.features + 1, hidden) if self.grid else None
        seen = hidden if self.grid else len(CHANNELS) + len(HEADINGS) * (task.grid_size - 1)
        self.summary = nn.Sequential(
            nn.Linear(self.reader.size + config.embedding + seen, hidden),
            nn.ReLU(),
            nn.Linear(hidden, hidden),
            nn.Tanh(),
        )
        self.writer = Writer(config, SYMBOLS, hidden, attends=self.grid is not None)

    def inputs(self, grids: np.ndarray, stages: Stages) -> np.ndarray:
        size, each = self._task.grid_size, np.arange(len(grids))
        rows, columns = stages.targets.T
        if self.grid:
            return np.c_[
                self.geometry.numbers(stages), rows * size + columns, grids.reshape(len(grids), -1)
            ]
        cells = decode_grids(grids)[0]
        free, reach = np.pad(cells == 0, ((0, 0), (size, size), (size, size))), np.arange(1, size)
        down, right = np.outer(ROW_STEP, reach).ravel(), np.outer(COLUMN_STEP, reach).ravel()
        rays = free[each[:, None], size + rows[:, None] + down, size + columns[:, None] + right]
        return np.c_[self.geometry.numbers(stages), OBJECT_BITS[cells[each, rows, columns]], rays]

    def encode(self, commands: np.ndarray, inputs: np.ndarray) -> Context:
        command = self.reader(commands)
        numbers, rest = np.split(inputs, [_Geometry.COLUMNS], axis=1)
        seen, memory = self.tensor(rest).float(), []
        if self.grid and self.to_memory:
            cells = self.grid(rest[:, 1:].reshape(-1, *self._task.grid_shape).astype(np.int8))
            marked = nn.functional.one_hot(self.tensor(rest[:, 0]), cells.shape[1]).bool()
            states = self.to_memory(torch.cat([cells, marked[..., None]], 2))
            seen, memory = states[marked], [states]
        geometry = self.geometry(self.tensor(numbers))
        return [self.summary(torch.cat([command, geometry, seen], 1)), *memory]


class Transformation(_SequenceModule):
    """Rewrites the first heading, the plan and the interaction in the adverb's manner."""

    output = "actions"

    def __init__(self, config: PipelineConfig, task: Task) -> None:
        super().__init__()
        words = len(task.vocabulary) + len(config.programs)
        config = replace(config, **config.transformation_sizes)
        self.reader = Reader(config, words, manner_only=True)
        self.embedding = nn.Embedding(PLAN_SYMBOLS + len(HEADINGS), config.embedding)
        self.dropout = nn.Dropout(config.dropout)
        self.encoder = Bidirectional(config.embedding, config.hidden)
        self.writer = Writer(config, SYMBOLS, self.reader.size, attends=True)

    def inputs(self, grids: np.ndarray, stages: Stages) -> np.ndarray:
        symbols = stages.unmannered
        rows = np.c_[PLAN_SYMBOLS + stages.poses[:, 2], symbols.padded(symbols.lengths.max() + 1)]
        rows[np.arange(len(rows)), symbols.lengths + 1] = STOP
        return rows

    def encode(self, commands: np.ndarray, inputs: np.ndarray) -> Context:
        command, symbols = self.reader(commands), self.tensor(inputs)
        lengths = (symbols != PADDING).sum(1)
        states = self.encoder(self.dropout(self.embedding(symbols)), lengths)[0].sum(0)
        return [command, states, length_mask(lengths, symbols.shape[1])]
