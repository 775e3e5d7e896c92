"""A small automaton whose state is hidden: training sums it out, and a rollout keeps a belief."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

_FLOOR = 1e-9
"""Keeps a step that nothing explains from ending the belief."""


class Machine(nn.Module):
    """Each arc is (state, symbol, next state), and state 0 is the first.

    The chance of each arc, at each step, comes from outside.
    """

    reads: Tensor
    leaves: Tensor
    enters: Tensor

    def __init__(self, arcs: Sequence[tuple[int, int, int]]) -> None:
        super().__init__()
        for name, ends in zip(("leaves", "reads", "enters"), torch.tensor(arcs).T, strict=True):
            self.register_buffer(name, nn.functional.one_hot(ends).T.float(), persistent=False)

    def start(self, count: int) -> Tensor:
        return torch.eye(len(self.leaves), device=self.leaves.device)[[0]].repeat(count, 1)

    def _after(self, flow: Tensor) -> tuple[Tensor, Tensor]:
        belief = flow @ self.enters.T + _FLOOR
        chance = belief.sum(-1, keepdim=True)
        return belief / chance, chance[..., 0]

    def choose(self, belief: Tensor, chances: Tensor) -> tuple[np.ndarray, Tensor, np.ndarray]:
        """The likeliest symbol, the belief after it, and the likeliest arc that gave it."""
        flow = (belief @ self.leaves) * chances
        symbols = (flow @ self.reads.T).max(1).indices
        flow *= self.reads[symbols]
        return symbols.cpu().numpy(), self._after(flow)[0], flow.cpu().numpy().argmax(1)

    def surprise(self, chances: Tensor, symbols: np.ndarray, runs: np.ndarray) -> Tensor:
        """Less the log likelihood of each run, by the forward algorithm.

        Args:
            chances: `[step, ..., arc]`, for all runs one after another.
            runs: the number of each step's run.
        """
        lengths = np.bincount(runs)
        longest_first = np.argsort(-lengths, kind="stable")
        live = np.arange(lengths.max())[:, None] < lengths[longest_first]
        steps = ((lengths.cumsum() - lengths)[longest_first] + np.arange(len(live))[:, None])[live]
        matching = self.reads[symbols].view(len(symbols), *[1] * (chances.ndim - 2), -1)

        belief, seen = self.start(len(lengths)).view(len(lengths), *matching.shape[1:-1], -1), []
        for now in (chances * matching)[steps].split(live.sum(1).tolist()):
            belief, chance = self._after((belief[: len(now)] @ self.leaves) * now)
            seen.append(chance)
        total = chances.new_zeros(len(lengths), *chances.shape[1:-1])
        return total.index_add(0, total.new_tensor(runs[steps]).long(), -torch.cat(seen).log())
