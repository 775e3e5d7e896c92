"""The four modules in our design, which hands each one more than the published design does.

The setting `design` picks one of two forms. "paper" keeps the paper's sizes, its LSTM on the
command and its convolutions. "light" has none of the last two, and trains in minutes.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents.layers import PADDING, STOP, SYMBOLS, Bidirectional, GridEncoder, length_mask
from gscan_agents.zoo.pipeline.chain import Encoding, PerceptionModule, SequenceModule
from gscan_agents.zoo.pipeline.config import OwnConfig
from gscan_agents.zoo.pipeline.own_layers import CommandSummary, Decoder, GeometryEmbedding
from gscan_agents.zoo.pipeline.stages import PLAN_SYMBOLS, Stages, cell_numbers
from gscan_env import Task
from gscan_env.toolkit import CHANNELS, COLUMN_STEP, HEADINGS, OBJECT_BITS, ROW_STEP, decode_grids

# The paper's sizes of the grid encoder.
_CONVOLUTION_CHANNELS = 50
_GRID_DROPOUT = 0.1

# The paper enlarges transformation when it has extra adverbs.
_WIDE_HIDDEN_FACTOR = 4
_WIDE_EMBEDDING_FACTOR = 2
_WIDE_DROPOUT = 0.2

_LIGHT_GAIN = 5.0
"""Lets the light design's linear attention become sharp within a short schedule."""


def _grid_encoder(config: OwnConfig, task: Task) -> GridEncoder | None:
    if config.design == "light":
        return None
    return GridEncoder(task.grid_shape, _CONVOLUTION_CHANNELS, _GRID_DROPOUT)


class Perception(PerceptionModule):
    """Finds the agent and the target by dot-product attention over the cells."""

    def __init__(self, config: OwnConfig, task: Task) -> None:
        super().__init__()
        self.reader = CommandSummary(config, len(task.vocabulary))
        self.grid = _grid_encoder(config, task)
        features = len(CHANNELS) if self.grid is None else self.grid.features
        self.agent_query = nn.Linear(self.reader.size, features)
        self.target_query = nn.Linear(self.reader.size, features)
        self.to_heading = nn.Linear(features, len(HEADINGS))

    def forward(self, commands: np.ndarray, grids: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
        """Return the logits of the agent's cell, of the target's cell and of the heading."""
        if self.grid is None:
            cells = self.tensor(grids).flatten(1, 2) * _LIGHT_GAIN  # [batch, cell, feature]
        else:
            cells = self.grid(grids)
        command = self.reader(commands)

        agent_logits = (cells * self.agent_query(command)[:, None]).sum(2)  # [batch, cell]
        target_logits = (cells * self.target_query(command)[:, None]).sum(2)

        # The heading is read off the cell in which the agent was found.
        agent_features = (agent_logits.softmax(1)[..., None] * cells).sum(1)  # [batch, feature]
        return agent_logits, target_logits, self.to_heading(agent_features)


class _OwnSequenceModule(SequenceModule):
    reader: CommandSummary

    def words_read(self, commands: np.ndarray) -> np.ndarray:
        """Return the part of the commands on which its output depends."""
        return self.reader.words_read(commands)


class Navigation(_OwnSequenceModule):
    """Writes the plan, from the adverb, the agent's pose and the offset to the target."""

    stage = "plans"

    def __init__(self, config: OwnConfig, task: Task) -> None:
        super().__init__()
        self.reader = CommandSummary(config, len(task.vocabulary), adverb_only=True)
        self.geometry = GeometryEmbedding(task.grid_size, config.embedding)
        summary_size = self.reader.size + config.embedding
        self.writer = Decoder(config, PLAN_SYMBOLS, summary_size, attends=False)

    def inputs(self, grids: np.ndarray, stages: Stages) -> np.ndarray:
        """Return the ids of the geometry."""
        return self.geometry.ids(stages)

    def encode(self, commands: np.ndarray, inputs: np.ndarray) -> Encoding:
        """Put the command's vector and the geometry's side by side."""
        return Encoding(torch.cat([self.reader(commands), self.geometry(self.tensor(inputs))], 1))


class Interaction(_OwnSequenceModule):
    """Writes the pushes or pulls, from the command, the geometry and a view of the target.

    With `design="paper"` it attends over the encoded grid, in which the target's cell is marked.
    With "light" it sees the target's attributes, and which cells are free in its row and column.
    """

    stage = "interactions"

    def __init__(self, config: OwnConfig, task: Task) -> None:
        super().__init__()
        self._task = task
        hidden = config.hidden
        self.reader = CommandSummary(config, len(task.vocabulary))
        self.geometry = GeometryEmbedding(task.grid_size, config.embedding)

        self.grid = _grid_encoder(config, task)
        if self.grid is None:
            view_size = len(CHANNELS) + len(HEADINGS) * (task.grid_size - 1)
        else:
            self.to_memory = nn.Linear(self.grid.features + 1, hidden)  # the 1 is the mark
            view_size = hidden

        self.summary = nn.Sequential(
            nn.Linear(self.reader.size + config.embedding + view_size, hidden),
            nn.ReLU(),
            nn.Linear(hidden, hidden),
            nn.Tanh(),
        )
        self.writer = Decoder(config, SYMBOLS, hidden, attends=self.grid is not None)

    def inputs(self, grids: np.ndarray, stages: Stages) -> np.ndarray:
        """Return the ids of the geometry, followed by what this design sees of the grid."""
        geometry_ids = self.geometry.ids(stages)
        if self.grid is not None:
            target_cells = cell_numbers(stages.targets, self._task.grid_size)
            return np.c_[geometry_ids, target_cells, grids.reshape(len(grids), -1)]

        objects, _ = decode_grids(grids)  # [batch, row, column]; 0 is an empty cell
        target_objects = objects[np.arange(len(grids)), *stages.targets.T]
        free_cells = _free_cells_in_line(objects, stages.targets)
        return np.c_[geometry_ids, OBJECT_BITS[target_objects], free_cells]

    def encode(self, commands: np.ndarray, inputs: np.ndarray) -> Encoding:
        """Merge the command, the geometry and the view of the target into the summary."""
        command = self.reader(commands)
        geometry_ids, seen = np.split(inputs, [GeometryEmbedding.FIELDS], axis=1)

        states = None
        if self.grid is None:
            view = self.tensor(seen).float()
        else:
            target_cells, flat_grids = seen[:, 0], seen[:, 1:]
            cells = self.grid(flat_grids.reshape(-1, *self._task.grid_shape).astype(np.int8))
            is_target = nn.functional.one_hot(self.tensor(target_cells), cells.shape[1]).bool()
            states = self.to_memory(torch.cat([cells, is_target[..., None]], 2))
            view = states[is_target]  # [batch, hidden], of [batch, cell, hidden]

        geometry = self.geometry(self.tensor(geometry_ids))
        return Encoding(self.summary(torch.cat([command, geometry, view], 1)), states)


def _free_cells_in_line(objects: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Return whether each cell in line with a place is free, `[batch, heading * distance]`."""
    grid_size = objects.shape[1]

    # A margin as wide as the grid lets every line run its full length. It counts as not free.
    margin = (grid_size, grid_size)
    is_free = np.pad(objects == 0, ((0, 0), margin, margin))

    distances = np.arange(1, grid_size)
    rows = grid_size + places[:, :1] + np.outer(ROW_STEP, distances).ravel()
    columns = grid_size + places[:, 1:] + np.outer(COLUMN_STEP, distances).ravel()
    return is_free[np.arange(len(objects))[:, None], rows, columns]


class Transformation(_OwnSequenceModule):
    """Rewrites the first heading, the plan and the interaction in the adverb's manner."""

    stage = "actions"

    def __init__(self, config: OwnConfig, task: Task) -> None:
        super().__init__()
        vocabulary_size = len(task.vocabulary) + len(config.programs)
        if config.design == "paper" and config.has_extra_adverbs:
            config = replace(
                config,
                hidden=_WIDE_HIDDEN_FACTOR * config.hidden,
                embedding=_WIDE_EMBEDDING_FACTOR * config.embedding,
                dropout=_WIDE_DROPOUT,
            )

        self.reader = CommandSummary(config, vocabulary_size, adverb_only=True)
        self.embedding = nn.Embedding(PLAN_SYMBOLS + len(HEADINGS), config.embedding)
        self.dropout = nn.Dropout(config.dropout)
        self.encoder = Bidirectional(config.embedding, config.hidden)
        self.writer = Decoder(config, SYMBOLS, self.reader.size, attends=True)

    def inputs(self, grids: np.ndarray, stages: Stages) -> np.ndarray:
        """Return `[batch, position]`: a symbol for the heading, the plan, the interaction, STOP."""
        heading_symbols = PLAN_SYMBOLS + stages.poses[:, 2]
        sequences = stages.plan_and_interaction
        symbols = np.c_[heading_symbols, sequences.padded(sequences.lengths.max() + 1)]
        symbols[np.arange(len(symbols)), 1 + sequences.lengths] = STOP
        return symbols

    def encode(self, commands: np.ndarray, inputs: np.ndarray) -> Encoding:
        """Let the decoder be given the adverb, and attend to the input symbols."""
        command = self.reader(commands)
        symbols = self.tensor(inputs)
        lengths = (symbols != PADDING).sum(1)

        both_directions, _ = self.encoder(self.dropout(self.embedding(symbols)), lengths)
        states = both_directions.sum(0)  # [batch, position, hidden]
        return Encoding(command, states, length_mask(lengths, symbols.shape[1]))
