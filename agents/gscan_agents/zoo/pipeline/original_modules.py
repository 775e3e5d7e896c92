"""The four networks as Ruis and Lake published them. Each reads the whole command by itself."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents.layers import GridEncoder
from gscan_agents.zoo.pipeline.chain import Context, Memo, Perceiver, Writing
from gscan_agents.zoo.pipeline.config import OriginalConfig
from gscan_agents.zoo.pipeline.original_layers import Decoder, Encoder, Numbers
from gscan_agents.zoo.pipeline.stages import FIRST_COMPASS, PLAN_SYMBOLS, Stages
from gscan_env import Action, Task
from gscan_env.toolkit import HEADINGS, Ragged

_PLAN = (Action.TURN_LEFT, Action.TURN_RIGHT, Action.WALK, *range(FIRST_COMPASS, PLAN_SYMBOLS))
_READ = (*_PLAN, Action.PUSH, Action.PULL)
_FIRST_WORD = 3
"""An encoder keeps the ids below this for padding, the start and the end."""
_AS_WORDS = np.zeros(PLAN_SYMBOLS, np.int64)
_AS_WORDS[list(_READ)] = _FIRST_WORD + np.arange(len(_READ))


def _grid(config: OriginalConfig, task: Task) -> GridEncoder:
    grid = GridEncoder(task.grid_shape, config.channels, config.grid_dropout)
    if config.strong_start:
        grid.emphasize()
    return grid


class _Attention(nn.Module):
    """Additive attention over the cells, queried by the command."""

    def __init__(self, features: int, hidden: int) -> None:
        super().__init__()
        self.key = nn.Linear(features, hidden, bias=False)
        self.query = nn.Linear(hidden, hidden, bias=False)
        self.energy = nn.Linear(hidden, 1, bias=False)

    def forward(self, command: Tensor, cells: Tensor) -> tuple[Tensor, Tensor]:
        keys = self.key(cells)
        return self.energy(torch.tanh(self.query(command)[:, None] + keys))[..., 0], keys


class Perception(Perceiver):
    loss_weights = 0.01, 0.98, 0.01

    def __init__(self, config: OriginalConfig, task: Task) -> None:
        super().__init__()
        self.grid, self.command = _grid(config, task), Encoder(config, len(task.vocabulary))
        hidden = config.hidden
        self.attentions = nn.ModuleList(_Attention(self.grid.features, hidden) for _ in range(3))
        self.to_heading = nn.Sequential(
            nn.Linear(2 * hidden, hidden), nn.Tanh(), nn.Linear(hidden, len(HEADINGS))
        )

    def forward(self, commands: np.ndarray, grids: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
        command, cells = self.command.read(commands)[0], self.grid(grids)
        (agent, _), (target, _), (scores, keys) = (each(command, cells) for each in self.attentions)
        seen = (scores.softmax(1)[:, None] @ keys)[:, 0].tanh()
        return agent, target, self.to_heading(torch.cat([seen, command], 1))


class _FromNumbers(Writing):
    def __init__(self, config: OriginalConfig, task: Task, limits: list[int]) -> None:
        super().__init__()
        self._strides = np.array([task.grid_size, 1])
        self.command, self.numbers = Encoder(config, len(task.vocabulary)), Numbers(config, limits)
        self.to_start = nn.Linear(2 * config.hidden, config.hidden)

    def encode(self, commands: np.ndarray, inputs: np.ndarray) -> Context:
        command, *words = self.command.read(commands)
        return [self.to_start(torch.cat([command, self.numbers(inputs)], 1)).tanh(), *words]


class Navigation(_FromNumbers):
    output = "plans"

    def __init__(self, config: OriginalConfig, task: Task) -> None:
        super().__init__(config, task, [task.grid_size**2, task.grid_size**2, len(HEADINGS)])
        self.decoder = Decoder(config, _PLAN)

    def inputs(self, grids: np.ndarray, stages: Stages) -> np.ndarray:
        poses = stages.poses
        return np.c_[poses[:, :2] @ self._strides, stages.targets @ self._strides, poses[:, 2]]


class Interaction(_FromNumbers):
    output = "interactions"

    def __init__(self, config: OriginalConfig, task: Task) -> None:
        super().__init__(config, task, [task.grid_size**2])
        self._grid_shape, self.grid = task.grid_shape, _grid(config, task)
        self.to_cells = nn.Linear(self.grid.features, config.hidden)
        self.decoder = Decoder(config, (Action.PUSH, Action.PULL))

    def inputs(self, grids: np.ndarray, stages: Stages) -> np.ndarray:
        return np.c_[stages.targets @ self._strides, grids.reshape(len(grids), -1)]

    def encode(self, commands: np.ndarray, inputs: np.ndarray) -> Context:
        grids = inputs[:, 1:].reshape(-1, *self._grid_shape).astype(np.int8)
        return [*super().encode(commands, inputs[:, :1]), self.to_cells(self.grid(grids)).tanh()]


class Transformation(Writing):
    """Where there is no adverb it writes nothing, and its input is passed on."""

    output = "actions"

    def __init__(self, config: OriginalConfig, task: Task) -> None:
        super().__init__()
        words = len(task.vocabulary) + len(config.programs)
        if config.adverbs or config.program:
            wide = config.wide_hidden, config.wide_embedding, config.wide_dropout
            config = replace(config, hidden=wide[0], embedding=wide[1], dropout=wide[2])
        self.command, self.plan = Encoder(config, words), Encoder(config, _FIRST_WORD + len(_READ))
        self.decoder = Decoder(config, range(Action.DONE))
        if config.strong_start:
            self.command.embedding.weight.data *= 0.1

    def inputs(self, grids: np.ndarray, stages: Stages) -> np.ndarray:
        return stages.unmannered.padded()

    def encode(self, commands: np.ndarray, inputs: np.ndarray) -> Context:
        return [self.command.read(commands)[0], *self.plan.read(_AS_WORDS[inputs])[1:]]

    def answers(self, truth: Stages) -> Ragged:
        plain = np.flatnonzero(truth.actions.hashes() == truth.unmannered.hashes())
        return truth.actions.replace(plain, Ragged.of([b""] * len(plain)))

    def fill(self, commands: np.ndarray, grids: np.ndarray, stages: Stages, memo: Memo) -> Stages:
        written = super().fill(commands, grids, stages, memo).actions
        silent = np.flatnonzero(written.lengths == 0)
        passed = stages.unmannered.take(silent)
        # A compass move is no action, so a plan that is passed on with one has to fail.
        actions = Ragged(np.minimum(passed.values, np.uint8(Action.STAY)), passed.starts)
        return replace(stages, actions=written.replace(silent, actions))
