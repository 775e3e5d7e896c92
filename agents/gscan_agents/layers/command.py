"""The baseline's command encoder, which other agents use too."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from gscan_env.language.vocabulary import END, PAD, START


def length_mask(lengths: Tensor, width: int) -> Tensor:
    """`[row, width]`: which positions of padded rows are real."""
    return torch.arange(width, device=lengths.device) < lengths[:, None]


def framed(commands: np.ndarray) -> np.ndarray:
    """`command` observations between a start and an end token, with no needless padding."""
    counts = (commands != PAD).sum(1)
    tokens = np.pad(commands[:, : counts.max()], ((0, 0), (1, 1)))
    tokens[:, 0], tokens[np.arange(len(tokens)), counts + 1] = START, END
    return tokens


class Bidirectional(nn.Module):
    """A two-way recurrent layer over padded rows.

    Two one-way layers on plain tensors run several times faster on a CPU than one on packed ones.
    """

    def __init__(self, inputs: int, hidden: int, layer: type[nn.LSTM | nn.GRU] = nn.LSTM) -> None:
        super().__init__()
        self.ahead = layer(inputs, hidden, batch_first=True)
        self.back = layer(inputs, hidden, batch_first=True)

    def forward(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """The states `[direction, row, position, hidden]`, and each direction's last state."""
        rows = torch.arange(len(inputs), device=inputs.device)
        positions = torch.arange(inputs.shape[1], device=inputs.device)
        mirrored = (lengths[:, None] - 1 - positions) % inputs.shape[1]
        ahead = self.ahead(inputs)[0]
        back = self.back(inputs[rows[:, None], mirrored])[0][rows[:, None], mirrored]
        return torch.stack([ahead, back]), torch.stack([ahead[rows, lengths - 1], back[:, 0]])


class EncodedCommands(NamedTuple):
    """Row `i` of a batch has the command `which[i]` of the other fields."""

    states: Tensor
    summary: Tensor
    lengths: Tensor
    embedded: Tensor
    which: Tensor


class CommandEncoder(nn.Module):
    """Word embeddings and a two-way recurrent layer whose directions are summed."""

    def __init__(
        self,
        words: int,
        embedding: int,
        hidden: int,
        dropout: float,
        layer: type[nn.LSTM | nn.GRU] = nn.LSTM,
    ) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, embedding, padding_idx=PAD)
        self.dropout = nn.Dropout(dropout)
        self.recurrent = Bidirectional(embedding, hidden, layer)

    def forward(self, commands: np.ndarray) -> EncodedCommands:
        """Encode the `command` observations, between start and end tokens."""
        which = np.arange(len(commands))
        if not (self.training and self.dropout.p):  # without noise, equal commands share one pass
            commands, which = np.unique(commands, axis=0, return_inverse=True)
        commands, device = framed(commands), self.embedding.weight.device
        arrays = commands, (commands != PAD).sum(1), which.reshape(-1)
        tokens, lengths, rows = (torch.tensor(array, device=device) for array in arrays)
        embedded = self.dropout(self.embedding(tokens))
        states, last = self.recurrent(embedded, lengths)
        return EncodedCommands(states.sum(0), last.sum(0), lengths, embedded, rows)
