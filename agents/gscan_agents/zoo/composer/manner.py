"""From the next move to actions: the actor turns toward it, and the manner inserts gestures."""

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents.zoo.composer.machine import Machine
from gscan_agents.zoo.composer.senses import GO, Gestures

MOMENTS = (
    "at the start",
    "after a move",
    "after a turn",
    "before a turn",
    "before a move",
    "before the end",
)


class Manner(nn.Module):
    """Each word scores the `MOMENTS` at which to begin inserting, and each gesture of the run.

    The machine runs from one move to the next. Its states are: nothing done yet; the actor's turn
    just passed on; and 1, 2, ... gestures inserted. From each, `GO + 1` arcs pass one of the
    actor's proposals on, and `GO` arcs insert a gesture.
    """

    def __init__(self, words: int, longest: int) -> None:
        super().__init__()
        self.actor = nn.Parameter(torch.zeros(5, GO + 1))
        self.plain = nn.Parameter(torch.tensor(-3.0))
        self.words = nn.Parameter(torch.zeros(words, len(MOMENTS) + (longest + 1) * (GO + 1)))
        arcs = []
        for state in range(longest + 2):
            arcs += [(state, proposal, 1) for proposal in range(GO + 1)]
            arcs += [(state, each, min(max(state, 1) + 1, longest + 1)) for each in range(GO)]
        self.machine = Machine(arcs)

    def read(self, bags: Tensor, words: Tensor) -> tuple[Tensor, Tensor]:
        """`[row, candidate]`: the chances to begin, and those of each gesture or the run's end.

        `words` has candidates for the table of that name. The run is that of the word which begins
        it, so no other word can hold a piece of it.
        """
        moments, runs = words.split([len(MOMENTS), words.shape[2] - len(MOMENTS)], 2)
        after, before = moments.split(3, 2)
        # A word can ask for a run, but cannot hold back that of a word which it never met.
        asks = (after[..., None] + before[..., None, :]).clamp(min=0)
        begins = (self.plain + torch.tensordot(bags, asks, ([1], [1]))).sigmoid()
        voices = (moments.amax(2)[:, None] + bags.log()).softmax(2)
        run = (voices @ runs).transpose(0, 1).unflatten(2, (-1, GO + 1))
        not_empty = torch.zeros_like(run[0, 0])
        not_empty[0, GO] = -torch.inf
        return begins, (run + not_empty).softmax(-1)

    def forward(
        self, begins: Tensor, run: Tensor, bearing: np.ndarray, first: np.ndarray
    ) -> Tensor:
        """The chance of each arc, from `[step, candidate, ...]` values of `read`."""
        proposal = self.actor.softmax(1)[bearing][:, None, None]
        rows = np.arange(len(first))[:, None, None]
        after = np.c_[~first, np.full(len(first), 2)][:, :, None]
        before = np.c_[np.zeros((len(first), GO), int), 1 + (bearing == 4)][:, None]
        begun = proposal * begins[rows, :, after, before].permute(0, 3, 1, 2)
        idle = torch.cat([proposal - begun, begun.sum(3, keepdim=True) * run[:, :, :1, :GO]], 3)
        busy = torch.cat([proposal * run[:, :, 1:, GO:], run[:, :, 1:, :GO]], 3)
        return torch.cat([idle, busy], 2).flatten(2)

    def surprise(self, bags: Tensor, words: Tensor, seen: Gestures) -> Tensor:
        """`[move, candidate]`"""
        begins, run = (part[seen.example] for part in self.read(bags, words))
        chances = self(begins, run, seen.bearing, seen.first)
        return self.machine.surprise(chances, seen.taken, seen.move)
