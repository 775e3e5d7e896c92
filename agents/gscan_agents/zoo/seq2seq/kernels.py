"""The element-wise parts of a decoder step, forward and backward, compiled for float32.

Attention spends its time on tanh(key + query) for every key. With E = exp(2 key) exp(2 query),
that is 1 - 2 / (1 + E): the keys' exponentials are taken once for the whole sequence, and each step
is left with a multiplication and a division.
"""

from typing import Any

import numpy as np

from gscan_env.toolkit import compiler

LARGEST_KEY = 35.0
"""Up to here, clamping the query's exponential cannot change a tanh."""

_OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}
_kernel, _inlined = compiler(**_OPTIONS), compiler(**_OPTIONS, forceinline=True)
_f = np.float32
_NEGLIGIBLE = _f(1e-10)


@_inlined
def _exp(x: Any) -> Any:
    """Unlike the library's, it vectorises: 2**n from the exponent bits, times a polynomial."""
    x = min(max(x, _f(-87)), _f(87))
    n = np.floor(x * _f(1.44269504) + _f(0.5))
    r = x - n * _f(0.693147181)
    tail = _f(1 / 24) + r * (_f(1 / 120) + r * _f(1 / 720))
    series = _f(1) + r * (_f(1) + r * (_f(1 / 2) + r * (_f(1 / 6) + r * tail)))
    return series * np.int32((np.int32(n) + np.int32(127)) << np.int32(23)).view(np.float32)


@_inlined
def _sigmoid(x: Any) -> Any:
    return _f(1) / (_f(1) + _exp(-x))


@_inlined
def _tanh(x: Any) -> Any:
    return _f(2) * _sigmoid(_f(2) * x) - _f(1)


@_kernel
def add_tanh(values: np.ndarray, bias: np.ndarray) -> None:
    for n in range(len(values)):
        for d in range(len(bias)):
            values[n, d] = _tanh(values[n, d] + bias[d])


@_kernel
def attend(memory: Any, which: Any, queries: Any, weights: Any, out: Any, first: int) -> None:
    """Write the contexts to `out` from column `first`. `queries` is left holding exp(2 query)."""
    keys, key_exps, lengths, energy = memory
    width = len(energy)
    for i in range(len(queries)):
        query, weight, m = queries[i], weights[i], which[i]
        for d in range(width):
            query[d] = _exp(_f(2) * query[d])
        top = _f(-np.inf)
        for j in range(lengths[m]):
            key_exp, score = key_exps[m, j], _f(0)
            for d in range(width):
                score += energy[d] / (_f(1) + key_exp[d] * query[d])
            weight[j] = _f(-2) * score  # the constant term cancels in the softmax
            top = max(top, weight[j])
        total = _f(0)
        for j in range(lengths[m]):
            weight[j] = _exp(weight[j] - top)
            total += weight[j]
        context = out[i, first : first + width]
        context[:] = 0
        for j in range(lengths[m]):
            weight[j] /= total
            share, key = weight[j], keys[m, j]
            if share > _NEGLIGIBLE:
                for d in range(width):
                    context[d] += share * key[d]


@_kernel
def attend_backward(
    memory: Any, which: Any, query_exps: Any, weights: Any, first: int, out: Any, gradients: Any
) -> None:
    """`gradients` is of `out` (read), the queries (written), the keys and the energy (added to)."""
    keys, key_exps, lengths, energy = memory
    d_out, d_queries, d_keys, d_energy = gradients
    width = len(energy)
    for i in range(len(query_exps)):
        query, d_query, m = query_exps[i], d_queries[i], which[i]
        context, d_context = out[i, first : first + width], d_out[i, first : first + width]
        d_query[:] = 0
        for j in range(lengths[m]):
            share = weights[i, j]
            if share <= _NEGLIGIBLE:
                continue
            key, key_exp, d_key, d_score = keys[m, j], key_exps[m, j], d_keys[m, j], _f(0)
            for d in range(width):
                d_score += d_context[d] * (key[d] - context[d])
            d_score *= share
            for d in range(width):
                tanh = _f(1) - _f(2) / (_f(1) + key_exp[d] * query[d])
                inner = d_score * energy[d] * (_f(1) - tanh * tanh)
                d_key[d] += inner + share * d_context[d]
                d_query[d] += inner
                d_energy[d] += d_score * tanh


@_kernel
def lstm(gates: Any, from_symbols: Any, cells_before: Any, cells: Any, hidden: Any) -> None:
    """`gates` comes in as sums, in torch's order i, f, g, o, and is left holding activations."""
    h = cells.shape[1]
    for n in range(len(gates)):
        row = gates[n]
        extra = from_symbols[n]
        before = cells_before[n]
        cell = cells[n]
        out = hidden[n]
        i, f, g, o = row[:h], row[h : 2 * h], row[2 * h : 3 * h], row[3 * h :]
        for d in range(4 * h):
            row[d] += extra[d]
        for d in range(h):
            g[d] *= _f(2)
        for d in range(4 * h):
            row[d] = _sigmoid(row[d])
        for d in range(h):
            g[d] = _f(2) * g[d] - _f(1)
        for d in range(h):
            cell[d] = f[d] * before[d] + i[d] * g[d]
        for d in range(h):
            out[d] = o[d] * _tanh(cell[d])


@_kernel
def lstm_backward(
    gates: Any, cells_before: Any, cells: Any, d_hidden: Any, d_cells: Any, d_gates: Any
) -> None:
    """`d_cells` comes in for this step's cells, and is left for the step before."""
    h = cells.shape[1]
    for n in range(len(gates)):
        row, d_row, before, cell = gates[n], d_gates[n], cells_before[n], cells[n]
        i, f, g, o = row[:h], row[h : 2 * h], row[2 * h : 3 * h], row[3 * h :]
        d_i, d_f, d_g, d_o = d_row[:h], d_row[h : 2 * h], d_row[2 * h : 3 * h], d_row[3 * h :]
        d_out, d_cell = d_hidden[n], d_cells[n]
        for d in range(h):
            tanh = _tanh(cell[d])
            d_o[d] = d_out[d] * tanh * o[d] * (_f(1) - o[d])
            d_cell[d] += d_out[d] * o[d] * (_f(1) - tanh * tanh)
        for d in range(h):
            d_i[d] = d_cell[d] * g[d] * i[d] * (_f(1) - i[d])
            d_g[d] = d_cell[d] * i[d] * (_f(1) - g[d] * g[d])
        for d in range(h):
            d_f[d] = d_cell[d] * before[d] * f[d] * (_f(1) - f[d])
            d_cell[d] *= f[d]
