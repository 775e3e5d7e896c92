"""A network that acts on one ordinary observation, with no memory. Imitation and PPO share it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from gscan_env.core.actions import NO_ACTION
from gscan_env.core.episode import HISTORY
from gscan_env.core.world import COLUMN_STEP, HEADINGS, OFFICIAL, ROW_STEP, SIZES, World
from gscan_env.evaluation.policy import Insight
from gscan_env.language.vocabulary import PAD
from gscan_env.task import Observation
from gscan_env.utils.errors import GscanError

HISTORY_SYMBOLS = NO_ACTION + 1

_POINTER_GAIN = 10.0
"""Lets the pointer become sharp at the learning rate that suits the other layers."""

_EMPTY_CELL_LOGIT = -1e4

_AXES = 4  # down, right, ahead and aside
_SIGNS = 3  # negative, zero and positive
_NEIGHBOURS = 2  # the cells ahead of the agent and behind it


def vocabulary_size_of(ids: Any) -> float:
    """Return the number of words in the space of `command`. It is infinite once normalised."""
    return float(ids.high.max() + 1 if isinstance(ids, spaces.Box) else ids.nvec[0])


class GroundedFeatures(nn.Module):
    """A network that points at an object, and then encodes the agent's situation towards it.

    Each word adds a learned score to each size, shape and colour, and a softmax over the objects
    picks one. Two layers are then told on which side of the agent that object lies, the heading,
    whether the cells ahead and behind are free, the words and the last actions. Nothing depends on
    the size of the grid.

    Args:
        words: The size of the vocabulary.
        width: The size of the two layers, and so of the output.
        blind: Ignore the command, as a control.
        world: `task.world`. It can be left out for the official world.

    Example:
        >>> import gscan_env
        >>> data = gscan_env.load()
        >>> features = GroundedFeatures(len(gscan_env.Task.of(data).vocabulary), width=64)
        >>> from gscan_env.toolkit import first_observation
        >>> features(*features.prepare(first_observation(data["dev"][:2]))).shape
        torch.Size([2, 64])
    """

    def __init__(
        self, words: int, width: int, blind: bool = False, world: World = OFFICIAL
    ) -> None:
        super().__init__()
        self.words = words
        self._blind = blind
        self._world = world

        self.pointer = nn.Embedding(words, len(world.attribute_channels))
        nn.init.zeros_(self.pointer.weight)

        inputs = _AXES * _SIGNS + _NEIGHBOURS + len(HEADINGS) + words + HISTORY * HISTORY_SYMBOLS
        self.layers = nn.Sequential(
            nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        )

        # [heading, 2]: how a walk changes the row and the column.
        self.steps: Tensor
        self.register_buffer("steps", torch.tensor(np.c_[ROW_STEP, COLUMN_STEP]), persistent=False)

    def prepare(self, observation: Observation) -> tuple[Tensor, Tensor, Tensor]:
        """Turn a batch of observations into the three arguments of `forward`."""
        if "heading" in observation:
            raise GscanError("GroundedFeatures cannot read view='egocentric'; give view='world'")
        device = self.steps.device
        grid = torch.tensor(observation["grid"], device=device)
        command = torch.tensor(observation["command"], device=device)
        history = torch.tensor(observation["history"], device=device)
        return (
            grid.float(),
            nn.functional.one_hot(command, self.words).float(),
            nn.functional.one_hot(history, HISTORY_SYMBOLS).float(),
        )

    def point(self, grid: Tensor, command: Tensor) -> Tensor:
        """Return `[batch, cell]` logits for which cell holds the target."""
        self._check_channels(grid)
        cells = grid.flatten(1, 2)  # [batch, cell, channel]
        attributes = cells[..., : len(self._world.attribute_channels)]
        channel_scores = self._bag_of_words(command) @ self.pointer.weight * _POINTER_GAIN
        logits = (attributes * channel_scores[:, None]).sum(2)
        return logits.masked_fill(_has_no_object(cells), _EMPTY_CELL_LOGIT)

    def forward(self, grid: Tensor, command: Tensor, history: Tensor) -> Tensor:
        """Return the features of each observation, `[batch, width]`.

        Args:
            grid: Floats, `[batch, row, column, channel]`.
            command: One-hot words, `[batch, position, word]`, or with the last two axes flattened.
            history: One-hot actions, `[batch, step, action]`, or flattened likewise.
        """
        attention = self.point(grid, command).softmax(1)  # [batch, cell]

        grid_size = grid.shape[1]
        cells = grid.flatten(1, 2)  # [batch, cell, channel]
        batch = torch.arange(len(grid), device=grid.device)

        # Read the agent's pose off the grid.
        agent_channel = self._world.agent_channel
        heading_channels = slice(agent_channel + 1, agent_channel + 1 + len(HEADINGS))
        agent_cell = cells[..., agent_channel].argmax(1)  # [batch]
        agent = torch.stack([agent_cell // grid_size, agent_cell % grid_size], 1)  # [batch, 2]
        heading = cells[batch, agent_cell, heading_channels]  # [batch, heading]
        step = self.steps[heading.argmax(1)]  # [batch, 2]

        # Each cell's offset from the agent, [batch, cell]: on the compass, then from its own view.
        cell_numbers = torch.arange(grid_size**2, device=grid.device)
        down = cell_numbers // grid_size - agent[:, :1]
        right = cell_numbers % grid_size - agent[:, 1:]
        ahead = down * step[:, :1] + right * step[:, 1:]
        aside = down * step[:, 1:] - right * step[:, :1]

        inputs = [
            *(_attention_by_sign(attention, offsets) for offsets in (down, right, ahead, aside)),
            self._is_free(grid, agent + step),
            self._is_free(grid, agent - step),
            heading,
            self._bag_of_words(command),
            history.flatten(1),
        ]
        return self.layers(torch.cat(inputs, 1))

    def _check_channels(self, grid: Tensor) -> None:
        expected = len(self._world.channels)
        if grid.shape[3] != expected:
            raise GscanError(
                f"GroundedFeatures was made for grids of {expected} channels, and these have "
                f"{grid.shape[3]}. Give it world=task.world, and use view='world'"
            )

    def _is_free(self, grid: Tensor, places: Tensor) -> Tensor:
        """Return `[batch, 1]`: 1 where a (row, column) of `places` is an empty cell of the grid."""
        clamped = places.clamp(0, grid.shape[1] - 1)
        on_grid = (clamped == places).all(1)
        cells = grid[torch.arange(len(grid), device=grid.device), clamped[:, 0], clamped[:, 1]]
        is_free = on_grid & _has_no_object(cells)
        if self._world.has_walls:
            is_free &= cells[:, self._world.channels.index("wall")] == 0
        return is_free.float()[:, None]

    def _bag_of_words(self, command: Tensor) -> Tensor:
        """Return how often each word occurs, `[batch, word]`."""
        counts = command.reshape(len(command), -1, self.words).sum(1)
        if self._blind:
            return torch.zeros_like(counts)
        counts[:, PAD] = 0
        return counts


def _has_no_object(cells: Tensor) -> Tensor:
    """Take `[..., channel]` cells. Every object sets one of the first channels, for its size."""
    return cells[..., : len(SIZES)].sum(-1) == 0


def _attention_by_sign(attention: Tensor, offsets: Tensor) -> Tensor:
    """Return `[batch, 3]`: the attention on the cells whose offset is below, at and above 0."""
    sides = (offsets < 0, offsets == 0, offsets > 0)
    return torch.stack([(attention * side).sum(1) for side in sides], 1)


class ReactivePolicy:
    """A policy that takes the likeliest action at each step.

    Args:
        features: Encodes an observation.
        head: Maps those features to the actions' logits, `[batch, 7]`.

    Example:
        >>> import gscan_env
        >>> data = gscan_env.load()
        >>> features = GroundedFeatures(len(gscan_env.Task.of(data).vocabulary), width=64)
        >>> policy = ReactivePolicy(features, nn.Linear(64, 7))
        >>> rollouts = gscan_env.roll_out(policy, data["dev"][:2])
    """

    memoryless = True

    def __init__(self, features: GroundedFeatures, head: Callable[[Tensor], Tensor]) -> None:
        self._features = features
        self._head = head

    @torch.no_grad()
    def act(self, observation: Observation) -> np.ndarray:
        """Return an action for each row, `[batch]`."""
        logits = self._head(self._features(*self._features.prepare(observation)))
        return logits.argmax(1).cpu().numpy()

    @torch.no_grad()
    def inspect(self, observation: Observation) -> Insight:
        """Return the pointer's attention over the grid of the first row."""
        grid, command, _ = self._features.prepare(observation)
        attention = self._features.point(grid, command)[:1].softmax(1)
        return Insight(grid_attention=attention.view(1, *grid.shape[1:3]).cpu().numpy())
