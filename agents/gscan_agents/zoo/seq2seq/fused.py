"""The decoder's mathematics again, arranged for speed on a CPU. Skip this on a first reading.

It gives the numbers of `decoder`, whose symbols it uses, and saves time in three ways.

- Sequences are packed: first comes step 0 of every row, then step 1 of those that have one, and so
  on. With the longest rows first, each step is one slice, and no time goes on padding.
- The whole recurrence is one node for autograd, with a backward pass written by hand.
- Whatever does not depend on the last step is one product over all steps: the embeddings' part of
  the gates, the logits, and the gradient of each weight.

In shapes, `token` counts the packed steps of all rows. A name that starts with `d_` is the gradient
of the loss with respect to the rest of the name.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents.layers import BEGIN, PADDING, STOP, SYMBOLS
from gscan_agents.zoo.seq2seq import kernels
from gscan_agents.zoo.seq2seq.decoder import Decoder, Encoding, Memory


def applies(encoding: Encoding) -> bool:
    """Return whether the fused decoder can take this batch: on a CPU, and with no huge keys."""
    if encoding.first_state.device.type != "cpu":
        return False
    for memory in (encoding.command, encoding.world):
        lowest, highest = memory.keys.detach().aminmax()
        if not max(-lowest, highest) <= kernels.LARGEST_KEY:  # also true of NaN
            return False
    return True


def loss(decoder: Decoder, encoding: Encoding, inputs: np.ndarray, targets: np.ndarray) -> Tensor:
    """Return the cross-entropy of `decoder.teacher_forced`, for `[batch, step]` symbols."""
    # Sort the rows, the longest first, and pack their symbols.
    order = np.argsort(-(targets != PADDING).sum(1), kind="stable")
    is_token = targets[order].T != PADDING  # [step, batch]
    packed_inputs = torch.from_numpy(inputs[order].T[is_token])  # [token]
    packed_targets = torch.from_numpy(targets[order].T[is_token])
    encoding = _reordered(encoding, torch.from_numpy(order))

    if decoder.training and decoder.dropout.p > 0:
        embedded = decoder.dropout(decoder.embedding(packed_inputs))
        gates_from_symbols, logits_from_symbols, to_logits = _project_symbols(decoder, embedded)
    else:
        # Without dropout, there are only nine different embeddings to project.
        gate_table, logit_table, to_logits = _project_symbols(decoder, decoder.embedding.weight)
        one_hot = nn.functional.one_hot(packed_inputs, SYMBOLS).float()
        gates_from_symbols = one_hot @ gate_table
        logits_from_symbols = one_hot @ logit_table

    states, contexts = _Recurrence.apply(
        encoding,
        is_token.sum(1),
        gates_from_symbols,
        encoding.first_state,
        encoding.command.keys,
        encoding.world.keys,
        *_Weights.of(decoder),
    )
    hidden = states.shape[1]
    logits = logits_from_symbols + states @ to_logits[:hidden] + contexts @ to_logits[hidden:]
    return nn.functional.cross_entropy(logits, packed_targets)


def greedy(decoder: Decoder, encoding: Encoding, max_steps: int) -> np.ndarray:
    """Return the symbols of `decoder.generate` as `[batch, max_steps]`, filled up with STOP."""
    batch_size, hidden = encoding.first_state.shape
    tables = _project_symbols(decoder, decoder.embedding.weight)
    gate_table, logit_table, to_logits = map(_array, tables)

    # No backward pass follows, so each step may overwrite the last one's values.
    tape = _Tape(_Weights.of(decoder), encoding, tokens=batch_size)
    output = np.full((batch_size, max_steps), STOP)

    rows = np.arange(batch_size)  # those that have not ended
    symbols = np.full(batch_size, BEGIN)
    states = cells = _array(encoding.first_state)
    for step in range(max_steps):
        span = slice(len(rows))
        tape.step(span, rows, states, cells, gate_table[symbols])
        states, cells = tape.states[span], tape.cells[span]

        contexts = tape.inputs[span, hidden:]
        logits = logit_table[symbols] + states @ to_logits[:hidden] + contexts @ to_logits[hidden:]
        symbols = logits[:, : STOP + 1].argmax(1)
        output[rows, step] = symbols

        unfinished = symbols != STOP
        if not unfinished.any():
            break
        if not unfinished.all():
            rows, symbols = rows[unfinished], symbols[unfinished]
            states, cells = states[unfinished], cells[unfinished]
    return output


def _reordered(encoding: Encoding, rows: Tensor) -> Encoding:
    """Return the encoding with its rows in this order. The keys stay where they are."""
    command = encoding.command._replace(entry_of_row=encoding.command.entry_of_row[rows])
    world = encoding.world._replace(entry_of_row=encoding.world.entry_of_row[rows])
    return Encoding(encoding.first_state[rows], command, world)


def _project_symbols(decoder: Decoder, embedded: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Work out all that depends on embeddings, `[n, hidden]`, and not on the recurrence.

    Returns:
        What they add to the LSTM's gates, `[n, 4 * hidden]`, with its biases; what they add to the
        logits, `[n, symbol]`; and the matrix from [h; c_command; c_world] to the rest of the
        logits, `[3 * hidden, symbol]`.
    """
    lstm = decoder.lstm
    hidden = lstm.hidden_size

    # The two output layers have no activation between them, so they are one matrix.
    output = decoder.to_symbols.weight @ decoder.to_hidden.weight  # [symbol, 4 * hidden]
    gates = nn.functional.linear(embedded, lstm.weight_ih[:, :hidden], lstm.bias_ih + lstm.bias_hh)
    return gates, embedded @ output[:, :hidden].T, output[:, hidden:].T


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().contiguous().numpy()


class _Weights(NamedTuple):
    """The weights of the recurrence, as tensors or arrays. Each matrix is `[input, output]`."""

    command_query: Any
    command_energy: Any
    join: Any
    """From [h; c_command] to the query of the world's attention, before its projection."""
    join_bias: Any
    world_query: Any
    world_energy: Any
    gates: Any
    """From [h; c_command; c_world] to the LSTM's gates."""

    @classmethod
    def of(cls, decoder: Decoder) -> "_Weights":
        lstm = decoder.lstm
        return cls(
            command_query=decoder.command_attention.query.weight.T,
            command_energy=decoder.command_attention.energy.weight[0],
            join=decoder.world_query.weight.T,
            join_bias=decoder.world_query.bias,
            world_query=decoder.world_attention.query.weight.T,
            world_energy=decoder.world_attention.energy.weight[0],
            gates=torch.cat([lstm.weight_hh.T, lstm.weight_ih[:, lstm.hidden_size :].T]),
        )


class _AttentionTape:
    """One attention at every token, with the values that its backward pass needs.

    Its context vectors go into the tape's `inputs`, from `first_column` on.
    """

    def __init__(self, memory: Memory, energy: np.ndarray, tokens: int, first_column: int) -> None:
        _, positions, hidden = memory.keys.shape
        self._keys = _array(memory.keys)
        key_exps = _array((2 * memory.keys.detach()).exp_())
        self._memory = (self._keys, key_exps, _array(memory.lengths), energy)
        self._entry_of_row = _array(memory.entry_of_row)
        self._first_column = first_column

        self.queries = np.empty((tokens, hidden), np.float32)
        self._weights = np.empty((tokens, positions), np.float32)

    def forward(self, span: slice, rows: slice | np.ndarray, inputs: np.ndarray) -> None:
        """Attend with `queries[span]`, which belong to these `rows` of the batch."""
        kernels.attend(
            self._memory,
            self._entry_of_row[rows],
            self.queries[span],
            self._weights[span],
            inputs,
            self._first_column,
        )

    def start_backward(self) -> None:
        """Make the arrays that `backward` fills."""
        self.d_queries = np.empty_like(self.queries)
        self.d_keys = np.zeros_like(self._keys)
        self.d_energy = np.zeros(self.queries.shape[1], np.float32)

    def backward(self, span: slice, inputs: np.ndarray, d_inputs: np.ndarray) -> None:
        """Take the gradient of one step's contexts back to its queries, keys and energy."""
        kernels.attend_backward(
            self._memory,
            self._entry_of_row,  # a packed step always holds the first rows
            self.queries[span],
            self._weights[span],
            inputs,
            self._first_column,
            (d_inputs, self.d_queries[span], self.d_keys, self.d_energy),
        )


class _Tape:
    """The values of the recurrence at every token, which the backward pass reads again."""

    def __init__(self, weights: _Weights, encoding: Encoding, tokens: int) -> None:
        self.weights = _Weights(*map(_array, weights))
        self.hidden = hidden = encoding.first_state.shape[1]

        self.inputs = np.empty((tokens, 3 * hidden), np.float32)  # [last h; c_command; c_world]
        self.joined = np.empty((tokens, hidden), np.float32)  # tanh(W [last h; c_command])
        self.gates = np.empty((tokens, 4 * hidden), np.float32)
        self.last_cells = np.empty((tokens, hidden), np.float32)
        self.cells = np.empty((tokens, hidden), np.float32)
        self.states = np.empty((tokens, hidden), np.float32)  # the new h

        self.command = _AttentionTape(encoding.command, self.weights.command_energy, tokens, hidden)
        self.world = _AttentionTape(encoding.world, self.weights.world_energy, tokens, 2 * hidden)

    def step(
        self,
        span: slice,
        rows: slice | np.ndarray,
        last_states: np.ndarray,
        last_cells: np.ndarray,
        gates_from_symbols: np.ndarray,
    ) -> None:
        """Do `Decoder.step` for these `rows` of the batch, and record it in the tokens `span`."""
        weights, hidden = self.weights, self.hidden
        inputs = self.inputs[span]
        inputs[:, :hidden] = last_states
        self.last_cells[span] = last_cells

        np.matmul(inputs[:, :hidden], weights.command_query, out=self.command.queries[span])
        self.command.forward(span, rows, inputs)

        joined = np.matmul(inputs[:, : 2 * hidden], weights.join, out=self.joined[span])
        kernels.add_bias_and_tanh(joined, weights.join_bias)
        np.matmul(joined, weights.world_query, out=self.world.queries[span])
        self.world.forward(span, rows, inputs)

        gates = np.matmul(inputs, weights.gates, out=self.gates[span])
        kernels.lstm(
            gates, gates_from_symbols, self.last_cells[span], self.cells[span], self.states[span]
        )


class _Recurrence(torch.autograd.Function):
    """All the steps of the decoder, from its first state to each token's h and context vectors."""

    @staticmethod
    def forward(
        ctx: Any,
        encoding: Encoding,
        rows_per_step: np.ndarray,
        gates_from_symbols: Tensor,
        first_state: Tensor,
        command_keys: Tensor,
        world_keys: Tensor,
        *weights: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """Return h, `[token, hidden]`, and [c_command; c_world], `[token, 2 * hidden]`.

        Autograd does not look inside `encoding`, so its tensors are also passed one by one.
        """
        tape = _Tape(_Weights(*weights), encoding, tokens=len(gates_from_symbols))
        starts = [0, *np.cumsum(rows_per_step).tolist()]
        spans = [slice(start, stop) for start, stop in pairwise(starts)]

        from_symbols = _array(gates_from_symbols)
        states = cells = _array(first_state)
        for span in spans:
            rows = slice(span.stop - span.start)
            tape.step(span, rows, states[rows], cells[rows], from_symbols[span])
            states, cells = tape.states[span], tape.cells[span]

        ctx.tape = tape
        ctx.spans = spans
        return torch.from_numpy(tape.states), torch.from_numpy(tape.inputs[:, tape.hidden :])

    @staticmethod
    def backward(ctx: Any, d_states: Tensor, d_contexts: Tensor) -> tuple[Tensor | None, ...]:
        """Undo `_Tape.step` line by line, from the last step to the first."""
        tape: _Tape = ctx.tape
        hidden, command, world = tape.hidden, tape.command, tape.world
        transposed = _Weights(*(np.ascontiguousarray(weight.T) for weight in tape.weights))
        d_output_states, d_output_contexts = _array(d_states), _array(d_contexts)

        d_gates = np.empty_like(tape.gates)
        d_joined = np.empty_like(tape.joined)  # before the tanh
        tanh_slopes = 1 - tape.joined**2
        command.start_backward()
        world.start_backward()

        # What the later steps pass back to this one, [batch, hidden]. It is 0 at a row's last step.
        batch_size = ctx.spans[0].stop
        d_state, d_cell = np.zeros((2, batch_size, hidden), np.float32)

        for span in reversed(ctx.spans):
            rows = slice(span.stop - span.start)
            inputs = tape.inputs[span]

            d_state[rows] += d_output_states[span]
            lstm_values = (tape.gates[span], tape.last_cells[span], tape.cells[span])
            kernels.lstm_backward(*lstm_values, d_state, d_cell, d_gates[span])
            d_inputs = d_gates[span] @ transposed.gates  # [row, 3 * hidden]
            d_inputs[:, hidden:] += d_output_contexts[span]

            world.backward(span, inputs, d_inputs)
            d_after_tanh = world.d_queries[span] @ transposed.world_query
            np.multiply(d_after_tanh, tanh_slopes[span], out=d_joined[span])
            d_inputs[:, : 2 * hidden] += d_joined[span] @ transposed.join

            command.backward(span, inputs, d_inputs)
            d_through_query = command.d_queries[span] @ transposed.command_query
            np.add(d_inputs[:, :hidden], d_through_query, out=d_state[rows])

        d_weights = _Weights(
            command_query=tape.inputs[:, :hidden].T @ command.d_queries,
            command_energy=command.d_energy,
            join=tape.inputs[:, : 2 * hidden].T @ d_joined,
            join_bias=d_joined.sum(0),
            world_query=tape.joined.T @ world.d_queries,
            world_energy=world.d_energy,
            gates=tape.inputs.T @ d_gates,
        )
        d_first_state = d_state + d_cell  # it was both the first h and the first cell

        # One gradient for each argument of `forward`. The first two are not tensors.
        gradients = (d_gates, d_first_state, command.d_keys, world.d_keys, *d_weights)
        return None, None, *map(torch.from_numpy, gradients)
