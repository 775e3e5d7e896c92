"""The decoder's mathematics again, arranged for a CPU.

Rows are packed by step, longest first, so finished rows cost nothing. The recurrence is one
autograd node with its own backward pass, and each weight's gradient is one product over all steps.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents.layers import BEGIN, PADDING, STOP
from gscan_agents.zoo.seq2seq import kernels
from gscan_agents.zoo.seq2seq.decoder import Context, Decoder


class _Weights(NamedTuple):
    """Tensors or arrays. The matrices multiply rows from the right."""

    command_query: Any
    command_energy: Any
    mix: Any
    mix_bias: Any
    world_query: Any
    world_energy: Any
    gates: Any

    @classmethod
    def of(cls, decoder: Decoder) -> "_Weights":
        lstm = decoder.lstm
        return cls(
            decoder.command_attention.query.weight.T,
            decoder.command_attention.energy.weight[0],
            decoder.world_query.weight.T,
            decoder.world_query.bias,
            decoder.world_attention.query.weight.T,
            decoder.world_attention.energy.weight[0],
            torch.cat([lstm.weight_hh.T, lstm.weight_ih[:, lstm.hidden_size :].T]),
        )


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().contiguous().numpy()


class _Tape:
    """The values of `rows` row-steps. `x` is [last hidden state, words' context, world's]."""

    def __init__(self, weights: _Weights, context: Context, rows: int) -> None:
        self.weights = w = _Weights(*map(_array, weights))
        self.h = h = len(w.mix_bias)
        self.command, self.world = (
            (_array(m.keys), _array((2 * m.keys.detach()).exp_()), _array(m.lengths), energy)
            for m, energy in ((context.command, w.command_energy), (context.world, w.world_energy))
        )

        def blank(width: int) -> np.ndarray:
            return np.empty((rows, width), np.float32)

        self.x, self.gates = blank(3 * h), blank(4 * h)
        self.command_queries, self.mixes, self.world_queries = blank(h), blank(h), blank(h)
        self.cells_before, self.cells, self.hidden = blank(h), blank(h), blank(h)
        self.command_weights = blank(context.command.keys.shape[1])
        self.world_weights = blank(context.world.keys.shape[1])

    def step(
        self, at: slice, state: tuple[Any, Any], which: tuple[Any, Any], from_symbols: np.ndarray
    ) -> None:
        w, h, x = self.weights, self.h, self.x[at]
        x[:, :h], self.cells_before[at] = state
        queries = np.matmul(x[:, :h], w.command_query, out=self.command_queries[at])
        kernels.attend(self.command, which[0], queries, self.command_weights[at], x, h)
        kernels.add_tanh(np.matmul(x[:, : 2 * h], w.mix, out=self.mixes[at]), w.mix_bias)
        queries = np.matmul(self.mixes[at], w.world_query, out=self.world_queries[at])
        kernels.attend(self.world, which[1], queries, self.world_weights[at], x, 2 * h)
        gates = np.matmul(x, w.gates, out=self.gates[at])
        kernels.lstm(gates, from_symbols, self.cells_before[at], self.cells[at], self.hidden[at])


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, context: Context, counts: np.ndarray, from_symbols: Tensor, *tracked: Tensor
    ) -> tuple[Tensor, Tensor]:
        """`tracked` is the first state and both keys of `context`, then the weights."""
        tape = ctx.tape = _Tape(_Weights(*tracked[3:]), context, len(from_symbols))
        ctx.which = _array(context.command.which), _array(context.world.which)
        ctx.steps = [slice(*ends) for ends in pairwise([0, *np.cumsum(counts).tolist()])]
        hidden = cells = _array(context.first_state)
        sums = _array(from_symbols)
        for at in ctx.steps:
            n = at.stop - at.start
            tape.step(at, (hidden[:n], cells[:n]), ctx.which, sums[at])
            hidden, cells = tape.hidden[at], tape.cells[at]
        return torch.from_numpy(tape.hidden), torch.from_numpy(tape.x[:, tape.h :])

    @staticmethod
    def backward(ctx: Any, d_hidden: Tensor, d_contexts: Tensor) -> tuple[Tensor | None, ...]:
        t: _Tape = ctx.tape
        h, back = t.h, _Weights(*(np.ascontiguousarray(w.T) for w in t.weights))
        d_outputs, d_extra = _array(d_hidden), _array(d_contexts)
        d_gates, d_mixes = np.empty_like(t.gates), np.empty_like(t.mixes)
        d_command_queries, d_world_queries = np.empty_like(t.mixes), np.empty_like(t.mixes)
        d_command = np.zeros_like(t.command[0]), np.zeros(h, np.float32)
        d_world = np.zeros_like(t.world[0]), np.zeros(h, np.float32)
        d_state, d_cells = np.zeros((2, ctx.steps[0].stop, h), np.float32)
        slopes = 1 - t.mixes**2
        for at in reversed(ctx.steps):
            n, x = at.stop - at.start, t.x[at]
            d_state[:n] += d_outputs[at]
            kernels.lstm_backward(
                t.gates[at], t.cells_before[at], t.cells[at], d_state, d_cells, d_gates[at]
            )
            d_x = d_gates[at] @ back.gates
            d_x[:, h:] += d_extra[at]
            seen = t.world, ctx.which[1], t.world_queries[at], t.world_weights[at]
            kernels.attend_backward(*seen, 2 * h, x, (d_x, d_world_queries[at], *d_world))
            np.multiply(d_world_queries[at] @ back.world_query, slopes[at], out=d_mixes[at])
            d_x[:, : 2 * h] += d_mixes[at] @ back.mix
            seen = t.command, ctx.which[0], t.command_queries[at], t.command_weights[at]
            kernels.attend_backward(*seen, h, x, (d_x, d_command_queries[at], *d_command))
            np.add(d_x[:, :h], d_command_queries[at] @ back.command_query, out=d_state[:n])
        d_weights = _Weights(
            t.x[:, :h].T @ d_command_queries,
            d_command[1],
            t.x[:, : 2 * h].T @ d_mixes,
            d_mixes.sum(0),
            t.mixes.T @ d_world_queries,
            d_world[1],
            t.x.T @ d_gates,
        )
        gradients = (d_gates, d_state + d_cells, d_command[0], d_world[0], *d_weights)
        return None, None, *map(torch.from_numpy, gradients)


def applies(context: Context) -> bool:
    if context.first_state.device.type != "cpu":
        return False
    ranges = [memory.keys.detach().aminmax() for memory in (context.command, context.world)]
    return all(max(-low, high) <= kernels.LARGEST_KEY for low, high in ranges)


def _symbol_terms(decoder: Decoder, embedded: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """What embeddings add to the gates and to the logits, and the rest of the output map."""
    lstm, h = decoder.lstm, decoder.lstm.hidden_size
    output = decoder.to_symbols.weight @ decoder.to_hidden.weight
    gates = nn.functional.linear(embedded, lstm.weight_ih[:, :h], lstm.bias_ih + lstm.bias_hh)
    return gates, embedded @ output[:, :h].T, output[:, h:].T


def loss(decoder: Decoder, context: Context, inputs: np.ndarray, targets: np.ndarray) -> Tensor:
    """Equals the cross-entropy of `decoder.read`."""
    order = np.argsort(-(targets != PADDING).sum(1), kind="stable")
    live = targets[order].T != PADDING
    symbols, wanted = (torch.from_numpy(array[order].T[live]) for array in (inputs, targets))
    rows = torch.from_numpy(order)
    command, world = (m._replace(which=m.which[rows]) for m in (context.command, context.world))
    context = Context(context.first_state[rows], command, world)

    if decoder.training and decoder.dropout.p:
        gates, logits, output = _symbol_terms(decoder, decoder.dropout(decoder.embedding(symbols)))
    else:  # without noise there are only nine embeddings to project
        gates, logits, output = _symbol_terms(decoder, decoder.embedding.weight)
        choice = nn.functional.one_hot(symbols, len(gates)).float()
        gates, logits = choice @ gates, choice @ logits
    tracked = context.first_state, command.keys, world.keys, *_Weights.of(decoder)
    hidden, contexts = _Recurrence.apply(context, live.sum(1), gates, *tracked)
    h = hidden.shape[1]
    return nn.functional.cross_entropy(logits + hidden @ output[:h] + contexts @ output[h:], wanted)


def greedy(decoder: Decoder, context: Context, max_steps: int) -> np.ndarray:
    """Equals `decoder.write`, up to each row's STOP."""
    count = len(context.first_state)
    tape = _Tape(_Weights.of(decoder), context, count)
    gates, logits, output = map(_array, _symbol_terms(decoder, decoder.embedding.weight))
    hidden = cells = _array(context.first_state)
    commands, worlds = _array(context.command.which), _array(context.world.which)
    written = np.full((count, max_steps), STOP)
    rows, symbols, h = np.arange(count), np.full(count, BEGIN), tape.h
    for step in range(max_steps):
        at = slice(len(rows))
        tape.step(at, (hidden, cells), (commands[rows], worlds[rows]), gates[symbols])
        scores = logits[symbols] + tape.hidden[at] @ output[:h] + tape.x[at, h:] @ output[h:]
        written[rows, step] = symbols = scores[:, : STOP + 1].argmax(1)
        hidden, cells = tape.hidden[at], tape.cells[at]
        if not (going := symbols != STOP).all():
            rows, symbols, hidden, cells = (x[going] for x in (rows, symbols, hidden, cells))
        if not len(rows):
            break
    return written
