"""The four modules as Ruis and Lake (2022) published them. Each encodes the whole command."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents.layers import GridEncoder
from gscan_agents.zoo.pipeline.chain import Encoding, OutputCache, PerceptionModule, SequenceModule
from gscan_agents.zoo.pipeline.config import OriginalConfig
from gscan_agents.zoo.pipeline.original_layers import Decoder, NumberEncoder, TokenEncoder
from gscan_agents.zoo.pipeline.stages import FIRST_COMPASS, PLAN_SYMBOLS, Stages, cell_numbers
from gscan_env import Action, Task
from gscan_env.toolkit import HEADINGS, Ragged

_COMPASS_MOVES = range(FIRST_COMPASS, PLAN_SYMBOLS)
_NAVIGATION_SYMBOLS = (Action.TURN_LEFT, Action.TURN_RIGHT, Action.WALK, *_COMPASS_MOVES)
_INTERACTION_SYMBOLS = (Action.PUSH, Action.PULL)
_TRANSFORMATION_SYMBOLS = range(Action.DONE)

# Transformation reads the other two modules' symbols as words. An encoder keeps its first token ids
# for padding, the start and the end.
_RESERVED_TOKENS = 3
_SYMBOLS_READ = [*_NAVIGATION_SYMBOLS, *_INTERACTION_SYMBOLS]
_TOKEN_OF_SYMBOL = np.zeros(PLAN_SYMBOLS, np.int64)
_TOKEN_OF_SYMBOL[_SYMBOLS_READ] = _RESERVED_TOKENS + np.arange(len(_SYMBOLS_READ))

_STRONG_START_WORD_SCALE = 0.1
"""Small initial word vectors let a word with few examples disturb little."""


def _grid_encoder(config: OriginalConfig, task: Task) -> GridEncoder:
    encoder = GridEncoder(task.grid_shape, config.channels, config.grid_dropout)
    if config.strong_start:
        encoder.init_strong()
    return encoder


class _CellAttention(nn.Module):
    """The scores of additive attention over the cells, with the command as the query."""

    def __init__(self, features: int, hidden: int) -> None:
        super().__init__()
        self.key = nn.Linear(features, hidden, bias=False)
        self.query = nn.Linear(hidden, hidden, bias=False)
        self.energy = nn.Linear(hidden, 1, bias=False)

    def forward(self, command: Tensor, cells: Tensor) -> tuple[Tensor, Tensor]:
        """Return the scores, `[batch, cell]`, and the keys, `[batch, cell, hidden]`."""
        keys = self.key(cells)
        scores = self.energy(torch.tanh(self.query(command)[:, None] + keys))[..., 0]
        return scores, keys


class Perception(PerceptionModule):
    """Three attentions over the encoded grid: for the agent, for the target and for the heading."""

    loss_weights = (0.01, 0.98, 0.01)  # the target is the hard one

    def __init__(self, config: OriginalConfig, task: Task) -> None:
        super().__init__()
        hidden = config.hidden
        self.grid = _grid_encoder(config, task)
        self.command = TokenEncoder(config, len(task.vocabulary))
        self.attentions = nn.ModuleList(
            _CellAttention(self.grid.features, hidden) for _ in ("agent", "target", "heading")
        )
        self.to_heading = nn.Sequential(
            nn.Linear(2 * hidden, hidden), nn.Tanh(), nn.Linear(hidden, len(HEADINGS))
        )

    def forward(self, commands: np.ndarray, grids: np.ndarray) -> tuple[Tensor, Tensor, Tensor]:
        """Return the logits of the agent's cell, of the target's cell and of the heading."""
        command = self.command.encode(commands).summary  # [batch, hidden]
        cells = self.grid(grids)  # [batch, cell, feature]
        agent_attention, target_attention, heading_attention = self.attentions

        # For the two cells, the attention scores are themselves the logits.
        agent_logits, _ = agent_attention(command, cells)
        target_logits, _ = target_attention(command, cells)

        scores, keys = heading_attention(command, cells)
        context = (scores.softmax(1)[:, None] @ keys)[:, 0].tanh()  # [batch, hidden]
        heading_logits = self.to_heading(torch.cat([context, command], 1))
        return agent_logits, target_logits, heading_logits


class _FromCommandAndNumbers(SequenceModule):
    """A module whose decoder starts from the command and some numbers, and attends to the words."""

    def __init__(self, config: OriginalConfig, task: Task, limits: list[int]) -> None:
        super().__init__()
        self._task = task
        self.command = TokenEncoder(config, len(task.vocabulary))
        self.numbers = NumberEncoder(config, limits)
        self.to_start = nn.Linear(2 * config.hidden, config.hidden)

    def encode(self, commands: np.ndarray, inputs: np.ndarray) -> Encoding:
        """Encode the commands, and merge the numbers `inputs` into their summary."""
        command = self.command.encode(commands)
        both = torch.cat([command.summary, self.numbers(inputs)], 1)
        return command._replace(summary=self.to_start(both).tanh())


class Navigation(_FromCommandAndNumbers):
    """Writes the plan that leads from the agent to the target. It does not see the grid."""

    stage = "plans"

    def __init__(self, config: OriginalConfig, task: Task) -> None:
        cell_count = task.grid_size**2
        super().__init__(config, task, limits=[cell_count, cell_count, len(HEADINGS)])
        self.decoder = Decoder(config, _NAVIGATION_SYMBOLS)

    def inputs(self, grids: np.ndarray, stages: Stages) -> np.ndarray:
        """Return `[batch, 3]`: the agent's cell, the target's cell and the heading."""
        agent_cells = cell_numbers(stages.poses, self._task.grid_size)
        target_cells = cell_numbers(stages.targets, self._task.grid_size)
        return np.c_[agent_cells, target_cells, stages.poses[:, 2]]


class Interaction(_FromCommandAndNumbers):
    """Writes the pushes or pulls. Its decoder also attends to the grid."""

    stage = "interactions"

    def __init__(self, config: OriginalConfig, task: Task) -> None:
        super().__init__(config, task, limits=[task.grid_size**2])
        self.grid = _grid_encoder(config, task)
        self.to_cells = nn.Linear(self.grid.features, config.hidden)
        self.decoder = Decoder(config, _INTERACTION_SYMBOLS)

    def inputs(self, grids: np.ndarray, stages: Stages) -> np.ndarray:
        """Return the target's cell, followed by the flattened grid."""
        target_cells = cell_numbers(stages.targets, self._task.grid_size)
        return np.c_[target_cells, grids.reshape(len(grids), -1)]

    def encode(self, commands: np.ndarray, inputs: np.ndarray) -> Encoding:
        """Encode the commands with the target's cell, and the grid beside them."""
        target_cells, flat_grids = inputs[:, :1], inputs[:, 1:]
        encoding = super().encode(commands, target_cells)

        grids = flat_grids.reshape(-1, *self._task.grid_shape).astype(np.int8)
        return encoding._replace(cells=self.to_cells(self.grid(grids)).tanh())


class Transformation(SequenceModule):
    """Rewrites the plan and the interaction in the adverb's manner.

    Where there is no adverb it learns to write nothing, and its input is then the answer.
    """

    stage = "actions"

    def __init__(self, config: OriginalConfig, task: Task) -> None:
        super().__init__()
        vocabulary_size = len(task.vocabulary) + len(config.programs)
        if config.has_extra_adverbs:
            config = replace(
                config,
                hidden=config.wide_hidden,
                embedding=config.wide_embedding,
                dropout=config.wide_dropout,
            )

        self.command = TokenEncoder(config, vocabulary_size)
        self.plan = TokenEncoder(config, _RESERVED_TOKENS + len(_SYMBOLS_READ))
        self.decoder = Decoder(config, _TRANSFORMATION_SYMBOLS)
        if config.strong_start:
            self.command.embedding.weight.data *= _STRONG_START_WORD_SCALE

    def inputs(self, grids: np.ndarray, stages: Stages) -> np.ndarray:
        """Return the plan and the interaction, `[batch, position]`, padded."""
        return stages.plan_and_interaction.padded()

    def encode(self, commands: np.ndarray, inputs: np.ndarray) -> Encoding:
        """Let the decoder start from the command, and attend to the plan and the interaction."""
        command = self.command.encode(commands)
        plan = self.plan.encode(_TOKEN_OF_SYMBOL[inputs])
        return plan._replace(summary=command.summary)

    def labels(self, truth: Stages) -> Ragged:
        """Return the actions, or nothing where they equal the input."""
        unchanged = np.flatnonzero(truth.actions.hashes() == truth.plan_and_interaction.hashes())
        return truth.actions.replace(unchanged, Ragged.of([] for _ in unchanged))

    def predict(
        self, commands: np.ndarray, grids: np.ndarray, stages: Stages, cache: OutputCache
    ) -> Stages:
        """Return `stages` with the decoded actions, or with the input where it wrote nothing."""
        decoded = super().predict(commands, grids, stages, cache).actions
        empty_rows = np.flatnonzero(decoded.lengths == 0)
        passed_on = stages.plan_and_interaction.take(empty_rows)

        # A compass move is no action. It becomes STAY, so that such an answer fails.
        actions = np.minimum(passed_on.values, np.uint8(Action.STAY))
        passed_on = Ragged(actions, passed_on.starts)
        return replace(stages, actions=decoded.replace(empty_rows, passed_on))
