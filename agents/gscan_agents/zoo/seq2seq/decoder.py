"""The baseline's decoder: an LSTM with double attention (Ruis et al. 2020).

At each step it has its last hidden state h and the embedding e of its last symbol, and computes

    c_command = attention(h, the command's words)
    c_world   = attention(tanh(W [h; c_command]), the grid's cells)
    h         = LSTM([e; c_command; c_world], h)
    logits    = W' [e; h; c_command; c_world]

So the words that it reads decide where it looks. This file runs on any device, and is the reference
that the faster `fused` must equal.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from gscan_agents.layers import BEGIN, PADDING, STOP, SYMBOLS, beam_search, greedy, length_mask
from gscan_env.toolkit import Ragged


class Memory(NamedTuple):
    """What an attention looks at. Rows of the batch may share an entry, as equal commands do."""

    keys: Tensor
    """`[entry, position, hidden]`"""
    lengths: Tensor
    """`[entry]`: how many of an entry's positions are not padding."""
    entry_of_row: Tensor
    """`[batch]`: the entry that each row of the batch looks at."""

    def by_row(self) -> tuple[Tensor, Tensor]:
        """Return each row's keys, `[batch, position, hidden]`, and mask, `[batch, position]`."""
        mask = length_mask(self.lengths[self.entry_of_row], self.keys.shape[1])
        return self.keys[self.entry_of_row], mask


class Encoding(NamedTuple):
    """All that the encoders hand to the decoder."""

    first_state: Tensor
    """`[batch, hidden]`: the LSTM's first hidden state, and its first cell state too."""
    command: Memory
    world: Memory


class State(NamedTuple):
    """What the decoder carries from step to step. Every tensor has the batch first."""

    hidden: Tensor
    cell: Tensor
    command: tuple[Tensor, Tensor]
    """The keys and the mask of the words."""
    world: tuple[Tensor, Tensor]
    """The keys and the mask of the cells."""


class Output(NamedTuple):
    """What one step gives. For a whole sequence, each tensor has a `step` axis after `batch`."""

    logits: Tensor
    """`[batch, symbol]`"""
    command_weights: Tensor
    """`[batch, position]`: the attention over the words."""
    world_weights: Tensor
    """`[batch, cell]`: the attention over the cells."""


class Attention(nn.Module):
    """Additive attention (Bahdanau et al. 2015), whose projected keys are also its values.

    The keys are the same at every step, so the caller applies the projection `key` once, before.
    """

    def __init__(self, features: int, hidden: int) -> None:
        super().__init__()
        self.key = nn.Linear(features, hidden, bias=False)
        self.query = nn.Linear(hidden, hidden, bias=False)
        self.energy = nn.Linear(hidden, 1, bias=False)

    def forward(self, query: Tensor, keys: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Return the context vector, `[batch, hidden]`, and the weights, `[batch, position]`.

        Args:
            query: `[batch, hidden]`.
            keys: The projected keys, `[batch, position, hidden]`.
            mask: `[batch, position]`, false at padding.
        """
        scores = self.energy(torch.tanh(self.query(query)[:, None] + keys))[..., 0]
        weights = scores.masked_fill(~mask, -torch.inf).softmax(1)
        context = torch.bmm(weights[:, None], keys)[:, 0]
        return context, weights


class Decoder(nn.Module):
    """Writes actions one at a time, attending to the command and then to the world."""

    def __init__(self, hidden: int, world_features: int, dropout: float) -> None:
        super().__init__()
        self.command_attention = Attention(hidden, hidden)
        self.world_attention = Attention(world_features, hidden)
        self.world_query = nn.Linear(2 * hidden, hidden)  # from [h; c_command]
        self.embedding = nn.Embedding(SYMBOLS, hidden, padding_idx=PADDING)
        self.dropout = nn.Dropout(dropout)
        self.lstm = nn.LSTMCell(3 * hidden, hidden)  # from [e; c_command; c_world]

        # As in the authors' model, W' is two linear layers with no activation between them.
        self.to_hidden = nn.Linear(4 * hidden, hidden, bias=False)
        self.to_symbols = nn.Linear(hidden, SYMBOLS, bias=False)

    def start(self, encoding: Encoding) -> State:
        """Return the state before the first step."""
        return State(
            hidden=encoding.first_state,
            cell=encoding.first_state,
            command=encoding.command.by_row(),
            world=encoding.world.by_row(),
        )

    def step(self, state: State, symbols: Tensor) -> tuple[Output, State]:
        """Take one step, after each row's last symbol, `[batch]`."""
        # Every vector below is [batch, hidden].
        embedded = self.dropout(self.embedding(symbols))
        command_context, command_weights = self.command_attention(state.hidden, *state.command)

        query = torch.tanh(self.world_query(torch.cat([state.hidden, command_context], 1)))
        world_context, world_weights = self.world_attention(query, *state.world)

        lstm_input = torch.cat([embedded, command_context, world_context], 1)
        hidden, cell = self.lstm(lstm_input, (state.hidden, state.cell))

        features = torch.cat([embedded, hidden, command_context, world_context], 1)
        logits = self.to_symbols(self.to_hidden(features))

        output = Output(logits, command_weights, world_weights)
        return output, state._replace(hidden=hidden, cell=cell)

    def teacher_forced(self, encoding: Encoding, inputs: Tensor) -> Output:
        """Take every step on given input symbols, `[batch, step]`, and stack the outputs."""
        state = self.start(encoding)
        outputs = []
        for symbols in inputs.T:
            output, state = self.step(state, symbols)
            outputs.append(output)

        return Output(
            logits=torch.stack([output.logits for output in outputs], 1),
            command_weights=torch.stack([output.command_weights for output in outputs], 1),
            world_weights=torch.stack([output.world_weights for output in outputs], 1),
        )

    def generate(self, encoding: Encoding, max_steps: int, beam: int = 1) -> Ragged:
        """Return each row's actions, decoded greedily or with a beam of this width."""
        state = self.start(encoding)
        first_symbols = torch.full_like(encoding.command.entry_of_row, BEGIN)
        if beam > 1:
            return beam_search(self._action_logits, state, first_symbols, max_steps, beam)
        return greedy(self._action_logits, state, first_symbols, max_steps)

    def _action_logits(self, state: State, symbols: Tensor) -> tuple[Tensor, State]:
        """Take a step, and leave out PADDING and BEGIN, which must never be written."""
        output, state = self.step(state, symbols)
        return output.logits[:, : STOP + 1], state
