"""The two encoders, which turn a grid and a command into what the decoder attends to.

Both take the grid as floats, `[batch, row, column, channel]`, and the command as token ids,
`[batch, word]`. Both return vectors, `[batch, item, width]`, and a mask, `[batch, item]`, which is
false at padding.

Their blocks are named by what they do. `to_words` and `to_grid` are cross-attention, `among_words`
and `among_cells` are self-attention, and `on_words` and `on_cells` are feed-forward.
"""

from typing import Any

import torch
from torch import Tensor, nn

from gscan_agents.layers import framed
from gscan_agents.zoo.transformer.biases import (
    OffsetBias,
    SteeredBias,
    WordDistanceBias,
    offsets_between,
)
from gscan_agents.zoo.transformer.blocks import (
    PUBLISHED_POSITIONS,
    Attention,
    BlockConfig,
    FeedForward,
    PublishedEmbeddingNorm,
    init_embeddings,
    padding_bias,
)
from gscan_env import Task
from gscan_env.toolkit import PAD

# The paper's convolutions are the baseline's.
_CONVOLUTION_CHANNELS = 50
_KERNEL_SIZES = (1, 5, 7)

_MAX_WORDS = 100


class _CommandEmbedding(nn.Module):
    """The sum of an embedding of each word and one of its position, normalised."""

    def __init__(self, task: Task, config: BlockConfig) -> None:
        super().__init__()
        self._has_start_and_end = config.published
        positions = PUBLISHED_POSITIONS if config.published else _MAX_WORDS
        self.meanings = nn.Embedding(len(task.vocabulary), config.width)
        self.places = nn.Embedding(positions, config.width)

        self.out: nn.Module
        if config.published:
            self.out = PublishedEmbeddingNorm(config)
        else:
            self.out = nn.Sequential(config.layer_norm(), nn.Dropout(config.dropout))
        init_embeddings(self.meanings, self.places)

    def forward(self, command: Tensor) -> tuple[Tensor, Tensor]:
        """Return the words, `[batch, word, width]`, and their mask, `[batch, word]`."""
        longest = int((command != PAD).sum(1).max())
        command = command[:, :longest]
        if self._has_start_and_end:
            command = command.new_tensor(framed(command.cpu().numpy()))

        words = self.meanings(command) + self.places.weight[: command.shape[1]]
        return self.out(words), command != PAD


class PaperEncoder(nn.Module):
    """Qiu et al.'s encoder: a stream of cells and a stream of words, with cross-modal attention.

    In each layer the cells attend to the words and the words to the cells. Neither attends to
    itself. The decoder is given the cells alone.
    """

    def __init__(self, task: Task, config: BlockConfig, layers: int) -> None:
        super().__init__()
        _, _, grid_channels = task.grid_shape
        self.convolutions = nn.ModuleList(
            nn.Conv2d(grid_channels, _CONVOLUTION_CHANNELS, size, padding=size // 2)
            for size in _KERNEL_SIZES
        )

        linear = nn.Linear(_CONVOLUTION_CHANNELS * len(_KERNEL_SIZES), config.width)
        dropout = nn.Dropout(config.dropout)
        if config.published:
            self.to_cells = nn.Sequential(linear, nn.ReLU(), dropout)
        else:
            self.to_cells = nn.Sequential(nn.ReLU(), dropout, linear, nn.ReLU())

        self.words = _CommandEmbedding(task, config)
        self.to_words: Any = nn.ModuleList(Attention(config) for _ in range(layers))
        self.to_grid: Any = nn.ModuleList(Attention(config) for _ in range(layers))
        self.on_cells = nn.ModuleList(FeedForward(config) for _ in range(layers))
        self.on_words = nn.ModuleList(FeedForward(config) for _ in range(layers))

    def forward(self, grid: Tensor, command: Tensor) -> tuple[Tensor, Tensor]:
        """Return every cell, row by row, and a mask that is true throughout."""
        images = grid.permute(0, 3, 1, 2)  # [batch, channel, row, column]
        features = torch.cat([convolution(images) for convolution in self.convolutions], 1)
        cells = self.to_cells(features.flatten(2).mT)  # [batch, cell, width]
        words, word_mask = self.words(command)  # [batch, word, width]
        word_bias = padding_bias(word_mask)

        for layer in range(len(self.to_words)):
            # Each stream attends to the other as it was before this layer.
            to_words, to_grid = self.to_words[layer], self.to_grid[layer]
            new_cells = to_words(cells, word_bias, to_words.keys_and_values(words))
            new_cells = self.on_cells[layer](new_cells)
            new_words = to_grid(words, None, to_grid.keys_and_values(cells))
            new_words = self.on_words[layer](new_words)
            cells, words = new_cells, new_words

        return cells, torch.ones_like(cells[..., 0], dtype=torch.bool)


class _ChannelAttention(nn.Module):
    """Lets the embedding of each channel of the grid, such as "red", attend to the words."""

    def __init__(self, config: BlockConfig) -> None:
        super().__init__()
        self.to_words = Attention(config)
        self.feed_forward = FeedForward(config)

    def forward(self, channels: Tensor, words: Tensor, word_bias: Tensor) -> Tensor:
        """Turn `[channel, width]` embeddings into each row's own, `[batch, channel, width]`."""
        channels = channels.expand(len(words), -1, -1)
        channels = self.to_words(channels, word_bias, self.to_words.keys_and_values(words))
        return self.feed_forward(channels)


class LightEncoder(nn.Module):
    """Our encoder: the occupied cells take in the words, and attend to each other.

    Leaving the empty cells out makes it fast. The decoder is given both the cells and the words.

    Args:
        task: Has the vocabulary and the grid's shape.
        config: The sizes of the blocks.
        layers: The number of layers on the cells.
        word_layers: The number of layers in which the words first attend to each other.
        relational: Each cell chooses the offsets at which it looks for other cells, and starts by
            attending to cells like itself.
        by_channel: The grid's channels attend to the words, once, and a cell is the sum of its
            channels. What the command says of one channel then cannot depend on the cell's others.
            Without this, the cells attend to the words, in every layer.
    """

    def __init__(
        self,
        task: Task,
        config: BlockConfig,
        layers: int,
        word_layers: int,
        relational: bool,
        by_channel: bool,
    ) -> None:
        super().__init__()
        grid_size, _, grid_channels = task.grid_shape
        width, heads = config.width, config.heads

        # A cell's embedding, and the bias for its offset to another.
        self.content = nn.Embedding(grid_channels, width)
        self.rows = nn.Embedding(grid_size, width)
        self.columns = nn.Embedding(grid_size, width)
        init_embeddings(self.content, self.rows, self.columns)
        self.offsets = OffsetBias(grid_size, heads)

        # The words, and the layers on them.
        self.words = _CommandEmbedding(task, config)
        self.gaps = WordDistanceBias(_MAX_WORDS, heads) if word_layers else None
        self.among_words = nn.ModuleList(Attention(config) for _ in range(word_layers))
        self.on_words = nn.ModuleList(FeedForward(config) for _ in range(word_layers))

        # One of the two ways by which the command reaches the cells.
        self.channels = _ChannelAttention(config) if by_channel else None
        self.to_words: Any = nn.ModuleList()
        if not by_channel:
            self.to_words.extend(Attention(config) for _ in range(layers))

        # The layers on the cells.
        self.among_cells: Any = nn.ModuleList(
            Attention(config, tied_start=relational) for _ in range(layers)
        )
        self.steering = nn.ModuleList()
        if relational:
            self.steering.extend(SteeredBias(grid_size, width, heads) for _ in range(layers))
        self.on_cells = nn.ModuleList(FeedForward(config) for _ in range(layers))
        self.norm = nn.LayerNorm(width)

    def forward(self, grid: Tensor, command: Tensor) -> tuple[Tensor, Tensor]:
        """Return the occupied cells, row by row, followed by the words; and the mask of both."""
        words, word_mask = self.words(command)  # [batch, word, width]
        word_bias = padding_bias(word_mask)
        if self.gaps is not None:
            distance_bias = word_bias + self.gaps(words)
            for among_words, on_words in zip(self.among_words, self.on_words, strict=True):
                words = on_words(among_words(words, distance_bias))

        channels = self.content.weight
        if self.channels is not None:
            channels = self.channels(channels, words, word_bias)
        cells, cell_mask, offsets = self._embed_occupied_cells(grid, channels)
        offset_bias = padding_bias(cell_mask) + self.offsets(offsets)  # [batch, head, from, to]

        for layer, among_cells in enumerate(self.among_cells):
            if self.to_words:
                to_words = self.to_words[layer]
                cells = to_words(cells, word_bias, to_words.keys_and_values(words))

            bias = offset_bias
            if self.steering:
                bias = bias + self.steering[layer](among_cells.pre_norm(cells), offsets)
            cells = self.on_cells[layer](among_cells(cells, bias))

        return self.norm(torch.cat([cells, words], 1)), torch.cat([cell_mask, word_mask], 1)

    def _embed_occupied_cells(
        self, grid: Tensor, channels: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Embed each occupied cell as the sum of its channels, its row and its column.

        Returns:
            The cells, `[batch, cell, width]`, padded to the fullest grid; their mask,
            `[batch, cell]`; and the offsets between them, `[batch, from, to, 2]`.
        """
        grid_size = grid.shape[1]
        all_cells = grid.flatten(1, 2)  # [batch, row * column, channel]
        is_occupied = all_cells.sum(2) > 0

        # A stable sort puts the occupied cells first, in their order. Empty ones serve as padding.
        most_occupied = int(is_occupied.sum(1).max())
        cell_numbers = (~is_occupied).byte().argsort(dim=1, stable=True)[:, :most_occupied]

        content = all_cells.take_along_dim(cell_numbers[..., None], 1) @ channels
        rows, columns = cell_numbers // grid_size, cell_numbers % grid_size
        cells = content + self.rows(rows) + self.columns(columns)
        return cells, is_occupied.gather(1, cell_numbers), offsets_between(cell_numbers, grid_size)
