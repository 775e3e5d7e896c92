"""A network that acts on one ordinary observation. Imitation and PPO share it."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from gscan_env.core.observation import HISTORY
from gscan_env.core.world import (
    AGENT_CHANNEL,
    CHANNELS,
    COLUMN_STEP,
    DONE,
    HEADINGS,
    NO_ACTION,
    ROW_STEP,
    SIZES,
)
from gscan_env.evaluation.policy import Insight
from gscan_env.language.vocabulary import PAD
from gscan_env.task import Observation

_POINTER_GAIN = 10.0
"""Lets the pointer become sharp at the learning rate that suits the other layers."""
_SIGNS = 3


def _shares_by_sign(attention: Tensor, offsets: Tensor) -> Tensor:
    return torch.stack(
        [(attention * side).sum(1) for side in (offsets < 0, offsets == 0, offsets > 0)], 1
    )


class GroundedFeatures(nn.Module):
    """Points at an object, then describes the agent's situation to a small network.

    Each word adds a learned score to each size, shape and colour, and a softmax over the objects
    picks one. The network is told on which side of the agent that object lies, the heading, whether
    the cells ahead and behind are free, the words and the last actions. Nothing depends on the size
    of the grid.
    """

    def __init__(self, words: int, width: int, blind: bool = False) -> None:
        super().__init__()
        self.words, self._blind = words, blind
        self.pointer = nn.Embedding(words, AGENT_CHANNEL)
        nn.init.zeros_(self.pointer.weight)
        inputs = words + 4 * _SIGNS + len(HEADINGS) + 2 + HISTORY * (NO_ACTION + 1)
        self.layers = nn.Sequential(
            nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        )
        self.steps: Tensor
        self.register_buffer("steps", torch.tensor(np.c_[ROW_STEP, COLUMN_STEP]), persistent=False)

    def prepare(self, observation: Observation) -> tuple[Tensor, Tensor, Tensor]:
        """From arrays to what `forward` takes: floats, with words and actions one-hot."""
        grid, command, history = (
            torch.tensor(observation[key], device=self.steps.device)
            for key in ("grid", "command", "history")
        )
        one_hot = nn.functional.one_hot
        return (
            grid.float(),
            one_hot(command, self.words).float(),
            one_hot(history, NO_ACTION + 1).float(),
        )

    def _bag(self, command: Tensor) -> Tensor:
        bag = command.reshape(len(command), -1, self.words).sum(1)
        bag[:, PAD] = 0
        return bag * (not self._blind)

    def point(self, grid: Tensor, command: Tensor) -> Tensor:
        """A logit for each cell."""
        cells = grid.flatten(1, 2)
        wanted = self._bag(command) @ self.pointer.weight * _POINTER_GAIN
        scores = (cells[..., :AGENT_CHANNEL] * wanted[:, None]).sum(2)
        return scores.masked_fill(cells[..., : len(SIZES)].sum(2) == 0, -1e4)

    def forward(self, grid: Tensor, command: Tensor, history: Tensor) -> Tensor:
        size = grid.shape[1]
        cells = grid.flatten(1, 2)
        each = torch.arange(len(grid), device=grid.device)
        place = cells[..., AGENT_CHANNEL].argmax(1)
        heading = cells[each, place, AGENT_CHANNEL + 1 : len(CHANNELS)]
        step = self.steps[heading.argmax(1)]
        agent = torch.stack([place // size, place % size], 1)

        attention = self.point(grid, command).softmax(1)
        places = torch.arange(size**2, device=grid.device)
        down, right = places // size - agent[:, :1], places % size - agent[:, 1:]
        ahead = down * step[:, :1] + right * step[:, 1:]
        aside = down * step[:, 1:] - right * step[:, :1]
        parts = [_shares_by_sign(attention, offsets) for offsets in (down, right, ahead, aside)]
        for neighbour in (agent + step, agent - step):
            clamped = neighbour.clamp(0, size - 1)
            empty = grid[each, clamped[:, 0], clamped[:, 1], : len(SIZES)].sum(1) == 0
            parts.append((empty & (clamped == neighbour).all(1)).float()[:, None])
        return self.layers(torch.cat([*parts, heading, self._bag(command), history.flatten(1)], 1))


class ReactivePolicy:
    """Takes the likeliest action at each step."""

    def __init__(self, features: GroundedFeatures, head: Callable[[Tensor], Tensor]) -> None:
        self._features, self._head = features, head

    @torch.no_grad()
    def act(self, observation: Observation) -> np.ndarray:
        going = observation["history"][:, -1] != DONE
        actions = np.full(len(going), DONE)
        if going.any():
            inputs = self._features.prepare(
                {key: batch[going] for key, batch in observation.items()}
            )
            actions[going] = self._head(self._features(*inputs)).argmax(1).cpu().numpy()
        return actions

    @torch.no_grad()
    def inspect(self, observation: Observation) -> Insight:
        grid, command, _ = self._features.prepare(observation)
        attention = self._features.point(grid, command)[:1].softmax(1)
        return Insight(grid_attention=attention.view(1, *grid.shape[1:3]).cpu().numpy())
