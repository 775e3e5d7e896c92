"""A hidden Markov model whose transitions emit the symbols, and get their probabilities as input.

An arc is a transition from one hidden state to another that emits one symbol. The arcs are fixed,
and this class has no weights. At each step t a network supplies p_t(arc), the probability of each
arc given its source state, which makes this an input-output HMM.

The belief b_t is the distribution of the state given the symbols y_1 to y_t. It starts with all its
mass on state 0, and the forward algorithm updates it:

    alpha_t(s) = sum of b_{t-1}(source of a) * p_t(a), over the arcs a into s that emit y_t
    P(y_t | y_1 ... y_{t-1}) = sum of alpha_t(s), over the states s
    b_t = alpha_t / P(y_t | y_1 ... y_{t-1})

Training multiplies these probabilities to get a sequence's likelihood. Acting uses the same update,
with the most probable symbol as y_t.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

_SMOOTHING = 1e-9
"""Added to each alpha_t(s), so that a symbol which no arc explains leaves the loss finite."""


class Arc(NamedTuple):
    """A transition between two hidden states."""

    source: int
    symbol: int
    destination: int
    tag: int = 0
    """What the arc means to the HMM's owner, for display. It has no effect on any probability."""


class Decoded(NamedTuple):
    """The outcome of one step of greedy decoding."""

    symbols: np.ndarray
    """`[batch]`: the most probable symbol."""
    belief: Tensor
    """`[batch, state]`: the belief after that symbol."""
    tags: np.ndarray
    """`[batch]`: the tag of the most probable arc among those that emit the symbol."""


def _indicator(values: list[int]) -> Tensor:
    """Return `[value, arc]`, which is 1 where the arc has that value."""
    return nn.functional.one_hot(torch.tensor(values)).T.float()


class HiddenMarkovModel(nn.Module):
    """The arcs of an HMM, with the forward algorithm and greedy decoding."""

    # With these indicator matrices, a sum over arcs is a matrix product.
    sources: Tensor
    """`[state, arc]`"""
    emissions: Tensor
    """`[symbol, arc]`"""
    destinations: Tensor
    """`[state, arc]`"""

    def __init__(self, arcs: Sequence[Arc]) -> None:
        super().__init__()
        indicators = {
            "sources": _indicator([arc.source for arc in arcs]),
            "emissions": _indicator([arc.symbol for arc in arcs]),
            "destinations": _indicator([arc.destination for arc in arcs]),
        }
        for name, indicator in indicators.items():
            self.register_buffer(name, indicator, persistent=False)
        self._tags = np.array([arc.tag for arc in arcs])

    def initial_belief(self, batch: int) -> Tensor:
        """Return `[batch, state]`, with all the mass on state 0."""
        belief = self.sources.new_zeros(batch, len(self.sources))
        belief[:, 0] = 1
        return belief

    def _arc_mass(self, belief: Tensor, arc_probabilities: Tensor) -> Tensor:
        """Return `[..., arc]`: the probability of being in each arc's source and taking the arc."""
        return (belief @ self.sources) * arc_probabilities

    def _update(self, arc_mass: Tensor) -> tuple[Tensor, Tensor]:
        """Return the next belief, `[..., state]`, and the probability of the symbol, `[...]`.

        `arc_mass` is `[..., arc]`, and is zero on the arcs that emit any other symbol.
        """
        alpha = arc_mass @ self.destinations.T + _SMOOTHING
        probability = alpha.sum(-1, keepdim=True)
        return alpha / probability, probability[..., 0]

    def decode_step(self, belief: Tensor, arc_probabilities: Tensor) -> Decoded:
        """Pick the most probable next symbol, summed over its arcs, and update the belief on it.

        Args:
            belief: `[batch, state]`.
            arc_probabilities: `[batch, arc]`.
        """
        arc_mass = self._arc_mass(belief, arc_probabilities)
        symbols = (arc_mass @ self.emissions.T).max(1).indices
        arc_mass = arc_mass * self.emissions[symbols]
        next_belief, _ = self._update(arc_mass)
        arcs = arc_mass.cpu().numpy().argmax(1)
        return Decoded(symbols.cpu().numpy(), next_belief, self._tags[arcs])

    def nll(self, arc_probabilities: Tensor, symbols: np.ndarray, sequence: np.ndarray) -> Tensor:
        """Return the negative log-likelihood of each sequence, `[sequence, ...]`.

        The steps of all the sequences come one after another, without padding.

        Args:
            arc_probabilities: `[step, ..., arc]`. Any axes in the middle hold alternative models,
                which are all scored on the same symbols.
            symbols: `[step]`, the observed symbols.
            sequence: `[step]`, the index of each step's sequence, in ascending order.
        """
        lengths = np.bincount(sequence)
        model_axes = arc_probabilities.shape[1:-1]
        broadcast_axes = [1] * len(model_axes)
        emits_symbol = self.emissions[symbols].view(len(symbols), *broadcast_axes, -1)
        by_time, running_counts = _pack_by_time(lengths)
        consistent = (arc_probabilities * emits_symbol)[by_time]  # [step, ..., arc]

        belief = self.initial_belief(len(lengths)).view(len(lengths), *broadcast_axes, -1)
        symbol_probabilities = []
        for at_this_time in consistent.split(running_counts):  # [running sequence, ..., arc]
            belief = belief[: len(at_this_time)]  # the sequences that have ended are the last ones
            belief, probability = self._update(self._arc_mass(belief, at_this_time))
            symbol_probabilities.append(probability)

        step_nll = -torch.cat(symbol_probabilities).log()  # [step, ...]
        totals = step_nll.new_zeros(len(lengths), *model_axes)
        return totals.index_add(0, torch.tensor(sequence[by_time], device=totals.device), step_nll)


def _pack_by_time(lengths: np.ndarray) -> tuple[np.ndarray, list[int]]:
    """Order the steps of consecutive sequences by time, as torch's `PackedSequence` does.

    The first steps of all the sequences come first, then the second steps, and so on. At each time
    the longest sequence comes first. The forward algorithm can then skip all padding.

    Returns:
        The indices of the steps in that order, and the number of sequences running at each time.
    """
    longest_first = np.argsort(-lengths, kind="stable")
    first_steps = lengths.cumsum() - lengths
    times = np.arange(lengths.max())[:, None]
    running = times < lengths[longest_first]  # [time, sequence]
    steps = first_steps[longest_first] + times  # [time, sequence]
    return steps[running], running.sum(1).tolist()
