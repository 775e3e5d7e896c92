"""The element-wise parts of a step of `fused`, forward and backward, compiled for float32.

Attention spends its time on tanh(key + query), for every key at every step. But

    tanh(key + query) = 1 - 2 / (1 + exp(2 key) exp(2 query))

The keys' exponentials are taken once for the whole sequence, which leaves each step with a
multiplication and a division.

Each loop is short and runs over one row, so that the compiler can use vector instructions. A name
that starts with `d_` is the gradient of the loss with respect to the rest of the name.
"""

from typing import Any

import numpy as np

from gscan_env.toolkit import compiler

LARGEST_KEY = 35.0
"""For keys up to this size, `_exp`'s clamping of a query cannot change a tanh."""

# Sums may be reordered, as vector instructions need, but infinities must still work.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}
_kernel = compiler(**_OPTIONS)
_inlined = compiler(**_OPTIONS, forceinline=True)

# A bare Python number would turn the whole expression into float64, at half the speed.
_ZERO = np.float32(0)
_HALF = np.float32(0.5)
_ONE = np.float32(1)
_TWO = np.float32(2)

_NEGLIGIBLE_WEIGHT = np.float32(1e-10)
"""Keys with less attention than this are skipped."""

_LARGEST_EXPONENT = np.float32(87)  # exp(x) and exp(-x) are ordinary float32 numbers up to here
_LOG_2 = np.float32(0.693147181)
_ONE_OVER_LOG_2 = np.float32(1.44269504)

# A float32 stores its exponent plus this bias, above the bits of its mantissa.
_EXPONENT_BIAS = np.int32(127)
_MANTISSA_BITS = np.int32(23)


@_inlined
def _exp(x: Any) -> Any:
    """Return exp(x). Unlike a call of the library's function, this can be vectorised."""
    x = min(max(x, -_LARGEST_EXPONENT), _LARGEST_EXPONENT)

    # Write x as n log(2) + r, with a whole n and a small r. Then exp(x) is 2**n exp(r).
    n = np.floor(x * _ONE_OVER_LOG_2 + _HALF)
    r = x - n * _LOG_2

    # exp(r) by its Taylor series, in Horner's form.
    series = np.float32(1 / 120) + r * np.float32(1 / 720)
    series = np.float32(1 / 24) + r * series
    series = np.float32(1 / 6) + r * series
    series = _HALF + r * series
    series = _ONE + r * series
    series = _ONE + r * series

    # 2**n, by writing n into the exponent's bits.
    power_of_two = np.int32((np.int32(n) + _EXPONENT_BIAS) << _MANTISSA_BITS).view(np.float32)
    return series * power_of_two


@_inlined
def _sigmoid(x: Any) -> Any:
    return _ONE / (_ONE + _exp(-x))


@_inlined
def _tanh(x: Any) -> Any:
    return _TWO * _sigmoid(_TWO * x) - _ONE


@_kernel
def add_bias_and_tanh(values: np.ndarray, bias: np.ndarray) -> None:
    """Replace `values`, `[row, hidden]`, by tanh(values + bias)."""
    for row in range(len(values)):
        for i in range(len(bias)):
            values[row, i] = _tanh(values[row, i] + bias[i])


@_kernel
def attend(
    memory: Any, entry_of_row: Any, queries: Any, weights: Any, out: Any, first_column: int
) -> None:
    """Compute additive attention, as `decoder.Attention` does.

    Args:
        memory: The keys and exp(2 keys), both `[entry, position, hidden]`; the entries' lengths,
            `[entry]`; and the energy vector, `[hidden]`.
        entry_of_row: `[row]`.
        queries: The projected queries, `[row, hidden]`. They are replaced by exp(2 queries).
        weights: Receives the attention weights, `[row, position]`.
        out, first_column: The context vectors are written to `out`, from this column on.
    """
    keys, key_exps, lengths, energy = memory
    hidden = len(energy)

    for row in range(len(queries)):
        entry = entry_of_row[row]
        weight = weights[row]
        query_exp = queries[row]
        for i in range(hidden):
            query_exp[i] = _exp(_TWO * query_exp[i])

        # A score is energy . tanh(key + query). The tanh's leading 1 adds the same to every score,
        # which the softmax cancels, so it is left out.
        highest = np.float32(-np.inf)
        for position in range(lengths[entry]):
            key_exp = key_exps[entry, position]
            score = _ZERO
            for i in range(hidden):
                score += energy[i] / (_ONE + key_exp[i] * query_exp[i])
            weight[position] = -_TWO * score
            highest = max(highest, weight[position])

        total = _ZERO
        for position in range(lengths[entry]):
            weight[position] = _exp(weight[position] - highest)
            total += weight[position]

        context = out[row, first_column : first_column + hidden]
        context[:] = 0
        for position in range(lengths[entry]):
            weight[position] /= total
            share = weight[position]
            key = keys[entry, position]
            if share > _NEGLIGIBLE_WEIGHT:
                for i in range(hidden):
                    context[i] += share * key[i]


@_kernel
def attend_backward(
    memory: Any,
    entry_of_row: Any,
    query_exps: Any,
    weights: Any,
    out: Any,
    first_column: int,
    gradients: Any,
) -> None:
    """Take the gradient back through `attend`, given its arguments as it left them.

    `gradients` holds `d_out`, which is read; `d_queries`, which is written; and `d_keys` and
    `d_energy`, which are added to.
    """
    keys, key_exps, lengths, energy = memory
    d_out, d_queries, d_keys, d_energy = gradients
    hidden = len(energy)

    for row in range(len(query_exps)):
        entry = entry_of_row[row]
        query_exp = query_exps[row]
        context = out[row, first_column : first_column + hidden]
        d_context = d_out[row, first_column : first_column + hidden]
        d_query = d_queries[row]
        d_query[:] = 0

        for position in range(lengths[entry]):
            share = weights[row, position]
            if share <= _NEGLIGIBLE_WEIGHT:
                continue
            key = keys[entry, position]
            key_exp = key_exps[entry, position]
            d_key = d_keys[entry, position]

            # Through the softmax: a higher score moves the context toward this key.
            d_score = _ZERO
            for i in range(hidden):
                d_score += d_context[i] * (key[i] - context[i])
            d_score *= share

            for i in range(hidden):
                tanh = _ONE - _TWO / (_ONE + key_exp[i] * query_exp[i])
                d_sum = d_score * energy[i] * (_ONE - tanh * tanh)  # of key + query
                d_key[i] += d_sum + share * d_context[i]  # a key is also a value
                d_query[i] += d_sum
                d_energy[i] += d_score * tanh


@_inlined
def _split_gates(gates: Any, hidden: int) -> Any:
    """Return an LSTM's input gate, forget gate, candidate and output gate, in torch's order."""
    return (
        gates[:hidden],
        gates[hidden : 2 * hidden],
        gates[2 * hidden : 3 * hidden],
        gates[3 * hidden :],
    )


@_kernel
def lstm(gates: Any, gates_from_symbols: Any, last_cells: Any, cells: Any, states: Any) -> None:
    """Finish a step of the LSTM, and write its new `cells` and hidden `states`, `[row, hidden]`.

    `gates` and `gates_from_symbols` are `[row, 4 * hidden]`, and their sum is the gates' input.
    `gates` is replaced by the gates' values, which the backward pass needs.
    """
    hidden = cells.shape[1]
    for row in range(len(gates)):
        all_gates = gates[row]
        from_symbol = gates_from_symbols[row]
        last_cell = last_cells[row]
        cell = cells[row]
        state = states[row]
        input_gate, forget_gate, candidate, output_gate = _split_gates(all_gates, hidden)

        for i in range(4 * hidden):
            all_gates[i] += from_symbol[i]

        # The candidate's tanh(x) is 2 sigmoid(2 x) - 1, so one loop of sigmoids serves all four.
        for i in range(hidden):
            candidate[i] *= _TWO
        for i in range(4 * hidden):
            all_gates[i] = _sigmoid(all_gates[i])
        for i in range(hidden):
            candidate[i] = _TWO * candidate[i] - _ONE

        for i in range(hidden):
            cell[i] = forget_gate[i] * last_cell[i] + input_gate[i] * candidate[i]
        for i in range(hidden):
            state[i] = output_gate[i] * _tanh(cell[i])


@_kernel
def lstm_backward(
    gates: Any, last_cells: Any, cells: Any, d_states: Any, d_cells: Any, d_gates: Any
) -> None:
    """Take the gradient back through `lstm`, and write that of the gates' input to `d_gates`.

    `d_cells` comes in as the gradient of this step's cells, and is left as that of the last step's.
    """
    hidden = cells.shape[1]
    for row in range(len(gates)):
        last_cell = last_cells[row]
        cell = cells[row]
        d_state = d_states[row]
        d_cell = d_cells[row]
        input_gate, forget_gate, candidate, output_gate = _split_gates(gates[row], hidden)
        d_input, d_forget, d_candidate, d_output = _split_gates(d_gates[row], hidden)

        # A sigmoid with the value s has the slope s (1 - s), and a tanh with the value t, 1 - t t.
        for i in range(hidden):
            tanh = _tanh(cell[i])
            d_output[i] = d_state[i] * tanh * output_gate[i] * (_ONE - output_gate[i])
            d_cell[i] += d_state[i] * output_gate[i] * (_ONE - tanh * tanh)
        for i in range(hidden):
            d_input[i] = d_cell[i] * candidate[i] * input_gate[i] * (_ONE - input_gate[i])
            d_candidate[i] = d_cell[i] * input_gate[i] * (_ONE - candidate[i] * candidate[i])
        for i in range(hidden):
            d_forget[i] = d_cell[i] * last_cell[i] * forget_gate[i] * (_ONE - forget_gate[i])
            d_cell[i] *= forget_gate[i]
