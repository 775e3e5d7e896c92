"""The baseline's decoder, stated plainly: padded rows, one step at a time.

It runs on any device, and is the reference that `fused` must equal.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from gscan_agents.layers import BEGIN, PADDING, STOP, SYMBOLS, beam_search, greedy, length_mask
from gscan_env.toolkit import Ragged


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


State = tuple[Tensor, Tensor, tuple[Tensor, Tensor], tuple[Tensor, Tensor]]
"""The LSTM's two, and each attention's keys and mask."""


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

    def start(self, context: Context) -> State:
        command, world = (
            (keys[which], length_mask(lengths[which], keys.shape[1]))
            for keys, lengths, which in (context.command, context.world)
        )
        return context.first_state, context.first_state, command, world

    def step(self, state: State, symbols: Tensor) -> tuple[Step, State]:
        hidden, cell, command, world = state
        embedded = self.dropout(self.embedding(symbols))
        words, command_weights = self.command_attention(hidden, *command)
        query = torch.tanh(self.world_query(torch.cat([hidden, words], 1)))
        sight, world_weights = self.world_attention(query, *world)
        hidden, cell = self.lstm(torch.cat([embedded, words, sight], 1), (hidden, cell))
        logits = self.to_symbols(self.to_hidden(torch.cat([embedded, hidden, words, sight], 1)))
        return Step(logits, command_weights, world_weights), (hidden, cell, command, world)

    def read(self, context: Context, inputs: Tensor) -> Step:
        """Every step under teacher forcing, as `[row, step, ...]`."""
        state, steps = self.start(context), []
        for symbols in inputs.T:
            step, state = self.step(state, symbols)
            steps.append(step)
        return Step(*(torch.stack(parts, 1) for parts in zip(*steps, strict=True)))

    def write(self, context: Context, max_steps: int, beam: int = 1) -> Ragged:
        def actions(state: State, symbols: Tensor) -> tuple[Tensor, State]:
            step, state = self.step(state, symbols)
            return step.logits[:, : STOP + 1], state

        start = self.start(context), torch.full_like(context.command.which, BEGIN), max_steps
        return beam_search(actions, *start, beam) if beam > 1 else greedy(actions, *start)
