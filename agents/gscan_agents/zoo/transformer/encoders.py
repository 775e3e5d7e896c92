"""From a grid and a command to what the decoder attends to, with the flags of its real entries."""

from typing import Any

import torch
from torch import Tensor, nn

from gscan_agents.layers import framed
from gscan_agents.zoo.transformer.biases import GapBias, OffsetBias, SteeredBias, offsets_between
from gscan_agents.zoo.transformer.blocks import (
    PUBLISHED_POSITIONS,
    Attention,
    Entrance,
    FeedForward,
    Sizes,
    mask_for,
)
from gscan_env import Task
from gscan_env.toolkit import PAD

_CHANNELS, _KERNELS = 50, (1, 5, 7)
_LONGEST_COMMAND = 100


class _Words(nn.Module):
    def __init__(self, task: Task, sizes: Sizes) -> None:
        super().__init__()
        self.meanings = nn.Embedding(len(task.vocabulary), sizes.width)
        self._frames = sizes.published
        places = PUBLISHED_POSITIONS if sizes.published else _LONGEST_COMMAND
        self.places = nn.Embedding(places, sizes.width)
        plain = nn.Sequential(sizes.norm(), nn.Dropout(sizes.dropout))
        self.out = Entrance(sizes) if sizes.published else plain
        for table in (self.meanings, self.places):
            nn.init.normal_(table.weight, 0, 0.3)

    def forward(self, command: Tensor) -> tuple[Tensor, Tensor]:
        command = command[:, : int((command != PAD).sum(1).max())]
        command = command.new_tensor(framed(command.cpu().numpy())) if self._frames else command
        words = self.meanings(command) + self.places.weight[: command.shape[1]]
        return self.out(words), command != PAD


class PaperEncoder(nn.Module):
    """Convolved cells and words attend to each other, and neither to itself. It gives the cells."""

    def __init__(self, task: Task, sizes: Sizes, layers: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            nn.Conv2d(task.grid_shape[2], _CHANNELS, size, padding=size // 2) for size in _KERNELS
        )
        linear = nn.Linear(_CHANNELS * len(_KERNELS), sizes.width)
        steps = nn.ReLU(), nn.Dropout(sizes.dropout)
        self.to_cells = nn.Sequential(
            *((linear, *steps) if sizes.published else (*steps, linear, nn.ReLU()))
        )
        self.words = _Words(task, sizes)
        self.to_words = nn.ModuleList(Attention(sizes) for _ in range(layers))
        self.to_grid = nn.ModuleList(Attention(sizes) for _ in range(layers))
        self.on_cells = nn.ModuleList(FeedForward(sizes) for _ in range(layers))
        self.on_words = nn.ModuleList(FeedForward(sizes) for _ in range(layers))

    def forward(self, grid: Tensor, command: Tensor) -> tuple[Tensor, Tensor]:
        planes = grid.permute(0, 3, 1, 2)
        features = torch.cat([layer(planes) for layer in self.convolutions], 1)
        cells, (words, real) = self.to_cells(features.flatten(2).mT), self.words(command)
        layers: list[Any] = [self.to_words, self.to_grid, self.on_cells, self.on_words]
        for to_words, to_grid, on_cells, on_words in zip(*layers, strict=True):
            cells, words = (
                on_cells(to_words(cells, mask_for(real), to_words.remember(words))),
                on_words(to_grid(words, None, to_grid.remember(cells))),
            )
        return cells, torch.ones_like(cells[..., 0], dtype=torch.bool)


class _Channels(nn.Module):
    """Gives each example its own embeddings of the grid's channels, in the light of its command."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.to_words, self.feed_forward = Attention(sizes), FeedForward(sizes)

    def forward(self, channels: Tensor, words: Tensor, mask: Tensor) -> Tensor:
        channels = channels.expand(len(words), -1, -1)
        return self.feed_forward(self.to_words(channels, mask, self.to_words.remember(words)))


class LightEncoder(nn.Module):
    """The occupied cells take in the words, and attend to each other. It gives cells and words.

    Args:
        by_channel: the channels attend to the words, once, and a cell is the sum of its channels.
            What the command says of one channel then cannot depend on the cell's others. Otherwise
            the cells attend to the words, in every layer.
    """

    def __init__(
        self,
        task: Task,
        sizes: Sizes,
        layers: int,
        word_layers: int,
        relational: bool,
        by_channel: bool,
    ) -> None:
        super().__init__()
        side, _, channels = task.grid_shape
        self.content = nn.Embedding(channels, sizes.width)
        self.rows, self.columns = nn.Embedding(side, sizes.width), nn.Embedding(side, sizes.width)
        for table in (self.content, self.rows, self.columns):
            nn.init.normal_(table.weight, 0, 0.3)
        self.offsets = OffsetBias(side, sizes)
        self.words = _Words(task, sizes)
        self.gaps = GapBias(_LONGEST_COMMAND, sizes) if word_layers else None
        self.among_words = nn.ModuleList(Attention(sizes) for _ in range(word_layers))
        self.on_words = nn.ModuleList(FeedForward(sizes) for _ in range(word_layers))
        self.channels = _Channels(sizes) if by_channel else None
        self.to_words = nn.ModuleList(Attention(sizes) for _ in range(0 if by_channel else layers))
        self.among_cells = nn.ModuleList(Attention(sizes, relational) for _ in range(layers))
        self.steering = nn.ModuleList(SteeredBias(side, sizes) for _ in range(layers * relational))
        self.on_cells = nn.ModuleList(FeedForward(sizes) for _ in range(layers))
        self.norm = nn.LayerNorm(sizes.width)

    def _cells(self, grid: Tensor, channels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        side, flat = grid.shape[1], grid.flatten(1, 2)
        occupied = flat.sum(2) > 0
        places = (~occupied).byte().argsort(dim=1, stable=True)[:, : int(occupied.sum(1).max())]
        content = flat.take_along_dim(places[..., None], 1) @ channels
        cells = content + self.rows(places // side) + self.columns(places % side)
        return cells, occupied.gather(1, places), offsets_between(places, side)

    def forward(self, grid: Tensor, command: Tensor) -> tuple[Tensor, Tensor]:
        words, real = self.words(command)
        word_mask, channels = mask_for(real), self.content.weight
        if self.gaps is not None:
            near = word_mask + self.gaps(words)
            for among_words, on_words in zip(self.among_words, self.on_words, strict=True):
                words = on_words(among_words(words, near))
        if self.channels is not None:
            channels = self.channels(channels, words, word_mask)
        cells, occupied, offsets = self._cells(grid, channels)
        cell_mask = mask_for(occupied) + self.offsets(offsets)
        layers: list[Any] = [self.among_cells, self.on_cells]
        for number, (among_cells, on_cells) in enumerate(zip(*layers, strict=True)):
            if self.to_words:
                to_words: Any = self.to_words[number]
                cells = to_words(cells, word_mask, to_words.remember(words))
            mask = cell_mask
            if self.steering:
                mask = mask + self.steering[number](among_cells.entering(cells), offsets)
            cells = on_cells(among_cells(cells, mask))
        return self.norm(torch.cat([cells, words], 1)), torch.cat([occupied, real], 1)
