"""The baseline's decoder, stated plainly: padded rows, one step at a time.

It runs on any device, and is the reference that `fused` must equal.
"""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn

from gscan_agents.layers import BEGIN, PADDING, STOP, SYMBOLS, length_mask


class Memory(NamedTuple):
    """What an attention looks at: row `i` sees `keys[which[i], :lengths[which[i]]]`."""

    keys: Tensor
    lengths: Tensor
    which: Tensor


class Context(NamedTuple):
    first_state: Tensor
    command: Memory
    world: Memory


class Attention(nn.Module):
    """Additive attention whose projected keys are also its values."""

    def __init__(self, features: int, hidden: int) -> None:
        super().__init__()
        self.key = nn.Linear(features, hidden, bias=False)
        self.query = nn.Linear(hidden, hidden, bias=False)
        self.energy = nn.Linear(hidden, 1, bias=False)

    def forward(self, query: Tensor, keys: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        scores = self.energy(torch.tanh(self.query(query)[:, None] + keys))[..., 0]
        weights = scores.masked_fill(~mask, -torch.inf).softmax(1)
        return torch.bmm(weights[:, None], keys)[:, 0], weights


class Step(NamedTuple):
    logits: Tensor
    command_weights: Tensor
    world_weights: Tensor


class Decoder(nn.Module):
    def __init__(self, hidden: int, world_features: int, dropout: float) -> None:
        super().__init__()
        self.command_attention = Attention(hidden, hidden)
        self.world_attention = Attention(world_features, hidden)
        self.world_query = nn.Linear(2 * hidden, hidden)
        self.embedding = nn.Embedding(SYMBOLS, hidden, padding_idx=PADDING)
        self.dropout = nn.Dropout(dropout)
        self.lstm = nn.LSTMCell(3 * hidden, hidden)
        self.to_hidden = nn.Linear(4 * hidden, hidden, bias=False)
        self.to_symbols = nn.Linear(hidden, SYMBOLS, bias=False)

    def steps(self, context: Context, inputs: Tensor | None = None) -> Iterator[Step]:
        """Read `inputs`, or without them, the decoder's own best guesses for ever."""
        command, world = (
            (keys[which], length_mask(lengths[which], keys.shape[1]))
            for keys, lengths, which in (context.command, context.world)
        )
        hidden = cell = context.first_state
        symbols = torch.full((len(hidden),), BEGIN, device=hidden.device)
        given = None if inputs is None else list(inputs.T.flip(0))
        while given is None or given:
            embedded = self.dropout(self.embedding(symbols if given is None else given.pop()))
            words, command_weights = self.command_attention(hidden, *command)
            query = torch.tanh(self.world_query(torch.cat([hidden, words], 1)))
            sight, world_weights = self.world_attention(query, *world)
            hidden, cell = self.lstm(torch.cat([embedded, words, sight], 1), (hidden, cell))
            logits = self.to_symbols(self.to_hidden(torch.cat([embedded, hidden, words, sight], 1)))
            symbols = logits[:, : STOP + 1].argmax(1)
            yield Step(logits, command_weights, world_weights)

    def loss(self, context: Context, inputs: Tensor, targets: Tensor) -> Tensor:
        logits = torch.stack([step.logits for step in self.steps(context, inputs)], 2)
        return nn.functional.cross_entropy(logits, targets, ignore_index=PADDING)

    def greedy(self, context: Context, max_steps: int) -> tuple[Tensor, list[Step]]:
        """The symbols `[row, step]`, until every row has stopped, and the steps behind them."""
        stopped = torch.zeros_like(context.first_state[:, 0], dtype=torch.bool)
        symbols, steps = [], []
        for step in self.steps(context):
            steps.append(step)
            symbols.append(step.logits[:, : STOP + 1].argmax(1))
            stopped |= symbols[-1] == STOP
            if stopped.all() or len(steps) == max_steps:
                break
        return torch.stack(symbols, 1), steps
