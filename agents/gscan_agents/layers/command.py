"""The baseline's command encoder (Ruis et al. 2020), which other agents use too."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from gscan_env.language.vocabulary import END, PAD, START


def length_mask(lengths: Tensor, width: int) -> Tensor:
    """Return which positions of padded rows are not padding.

    Args:
        lengths: The length of each row, `[batch]`.
        width: The length to which the rows are padded.

    Returns:
        Booleans, `[batch, width]`.

    Example:
        >>> length_mask(torch.tensor([1, 2]), 3).tolist()
        [[True, False, False], [True, True, False]]
    """
    return torch.arange(width, device=lengths.device) < lengths[:, None]


def framed(commands: np.ndarray) -> np.ndarray:
    """Put each command between a start and an end token, and drop needless padding.

    Args:
        commands: `command` observations, `[batch, word]`, padded with 0.

    Returns:
        Token ids, `[batch, words in the longest command + 2]`, padded with 0.

    Example:
        >>> framed(np.array([[5, 6, 0, 0], [7, 0, 0, 0]])).tolist()
        [[1, 5, 6, 2], [1, 7, 2, 0]]
    """
    lengths = (commands != PAD).sum(1)
    tokens = np.pad(commands[:, : lengths.max()], ((0, 0), (1, 1)))
    tokens[:, 0] = START
    tokens[np.arange(len(tokens)), lengths + 1] = END
    return tokens


class Bidirectional(nn.Module):
    """A bidirectional recurrent layer over padded rows.

    It is made of two one-way layers on padded tensors. On a CPU, they run several times faster
    than torch's bidirectional layer on packed sequences.

    Args:
        inputs: The number of features at each position.
        hidden: The size of each direction's state.
        layer: `nn.LSTM` or `nn.GRU`.

    Example:
        >>> states, final = Bidirectional(4, 8)(torch.zeros(3, 5, 4), torch.tensor([5, 2, 1]))
        >>> states.shape, final.shape
        (torch.Size([2, 3, 5, 8]), torch.Size([2, 3, 8]))
    """

    def __init__(self, inputs: int, hidden: int, layer: type[nn.LSTM | nn.GRU] = nn.LSTM) -> None:
        super().__init__()
        self.ahead = layer(inputs, hidden, batch_first=True)
        self.back = layer(inputs, hidden, batch_first=True)

    def forward(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Read `inputs`, `[batch, position, feature]`, whose rows have `lengths`, `[batch]`.

        Returns:
            All states, `[direction, batch, position, hidden]`, and each direction's final state,
            `[direction, batch, hidden]`.
        """
        batch_size, width, _ = inputs.shape
        rows = torch.arange(batch_size, device=inputs.device)
        positions = torch.arange(width, device=inputs.device)

        forward_states, _ = self.ahead(inputs)

        # These indices reverse each row and leave its padding at the end, where it is read last
        # and does no harm. Applied again, they restore the order.
        reverse = (rows[:, None], (lengths[:, None] - 1 - positions) % width)
        reversed_states, _ = self.back(inputs[reverse])
        backward_states = reversed_states[reverse]

        states = torch.stack([forward_states, backward_states])
        final_states = torch.stack([forward_states[rows, lengths - 1], backward_states[:, 0]])
        return states, final_states


class EncodedCommands(NamedTuple):
    """A batch of commands as `CommandEncoder` returns it, in which equal ones may share a row.

    Positions count the start and end tokens.

    Args:
        states: The state at each position, `[command, position, hidden]`.
        summary: The final state, `[command, hidden]`.
        lengths: The number of positions that are not padding, `[command]`.
        embedded: The word embeddings, `[command, position, embedding]`.
        which: For each row of the batch, the index of its command in the other fields, `[batch]`.

    Example:
        >>> encoded = CommandEncoder(9, 4, 8, dropout=0.0)(np.array([[5, 6], [7, 0], [5, 6]]))
        >>> encoded.which.tolist(), encoded.lengths.tolist()
        ([0, 1, 0], [4, 3])
    """

    states: Tensor
    summary: Tensor
    lengths: Tensor
    embedded: Tensor
    which: Tensor


class CommandEncoder(nn.Module):
    """Word embeddings and a bidirectional recurrent layer whose directions are summed.

    Args:
        words: The size of the vocabulary.
        embedding: The size of a word's embedding.
        hidden: The size of a state.
        dropout: The dropout rate of the embeddings.
        layer: `nn.LSTM` or `nn.GRU`.

    Example:
        >>> encoded = CommandEncoder(9, 4, 8, dropout=0.0)(np.array([[5, 6], [7, 0], [5, 6]]))
        >>> encoded.summary[encoded.which].shape
        torch.Size([3, 8])
    """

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
        """Encode `command` observations, `[batch, word]`, between start and end tokens."""
        if self.training and self.dropout.p > 0:
            command_of_row = np.arange(len(commands))
        else:
            # Without dropout, equal commands have equal encodings, so each is encoded once.
            commands, command_of_row = np.unique(commands, axis=0, return_inverse=True)

        device = self.embedding.weight.device
        commands = framed(commands)
        tokens = torch.tensor(commands, device=device)  # [command, position]
        lengths = torch.tensor((commands != PAD).sum(1), device=device)

        embedded = self.dropout(self.embedding(tokens))
        states, final_states = self.recurrent(embedded, lengths)
        return EncodedCommands(
            states=states.sum(0),
            summary=final_states.sum(0),
            lengths=lengths,
            embedded=embedded,
            which=torch.tensor(command_of_row.reshape(-1), device=device),
        )
