"""From the target to the next move: the way proposes one, and the route may go round."""

import itertools

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents.zoo.composer.machine import Machine
from gscan_agents.zoo.composer.senses import COMPASS, END, Situation

QUARTERS = ("south-east", "south-west", "north-west", "north-east")
_IN_EVERY_QUARTER = 0.75
"""Under the penalty, a habit of every quarter costs more than that of one, and less than two."""

TURNS = np.array([0, 1, 3])
"""A first step goes straight to the proposed cell, or to the right or the left of it."""
_AWAY = sorted(itertools.product((-1, 0, 1), repeat=2), key=any)
"""The route's states: where the proposed cell lies. In the first, none is proposed."""


class Way(nn.Module):
    """Scores walking, pushing and pulling in each direction against ending, all by one layer."""

    def __init__(self, words: int, channels: int) -> None:
        super().__init__()
        self.plain = nn.Parameter(torch.zeros(10 + 2 * (channels + 1), 3))
        self.words = nn.Parameter(torch.zeros(words, 2 + len(QUARTERS), 3))

    def features(self, seen: Situation) -> tuple[np.ndarray, np.ndarray]:
        """`[row, direction, feature]`, for `plain` and for `words`.

        A word can ask for an action, or for a change of direction while the target lies in any of
        the `QUARTERS`, or in one.
        """
        ahead, last = seen.ahead[..., None], seen.last[:, None, None]
        sideways = np.broadcast_to(COMPASS[:, :1] == 0, ahead.shape)
        same = (last != END) & (last % 4 == np.arange(4)[:, None])
        kind = (last // 4 == np.arange(4)).repeat(4, 1)
        plain = ahead == (-1, 0, 1), np.roll(ahead, 1, 1) != 0, sideways, same, kind
        quarter = (seen.ahead > 0) & (np.roll(seen.ahead, -1, 1) > 0)
        change = quarter[:, None] & (last != END) & ~same & (ahead > 0)
        habits = np.ones_like(same), _IN_EVERY_QUARTER * change.any(2, keepdims=True), change
        near = seen.around, np.roll(seen.around, 2, 1)
        return np.concatenate([*plain, *near], 2), np.concatenate(habits, 2)

    def forward(self, bags: Tensor, seen: Situation) -> Tensor:
        """The chance of each move."""
        plain, habits = map(bags.new_tensor, self.features(seen))
        logits = plain @ self.plain + habits @ torch.tensordot(bags, self.words, 1)
        return nn.functional.pad(logits.mT.flatten(1), (0, 1)).softmax(1)


class Route(nn.Module):
    """Takes a proposed walk as a cell to reach. A word can make the first step go aside."""

    def __init__(self, words: int) -> None:
        super().__init__()
        self.plain = nn.Parameter(torch.tensor([3.0, 0.0, 0.0]))
        self.words = nn.Parameter(torch.zeros(words, len(COMPASS), len(TURNS)))
        self.wall, self.nearer, self.back = (nn.Parameter(torch.zeros(())) for _ in range(3))

        def after(away: np.ndarray, direction: int) -> int:
            return _AWAY.index(tuple((away - COMPASS[direction]).clip(-1, 1)))

        self._first = (np.arange(4)[:, None] + TURNS) % 4
        arcs = [(0, step, after(COMPASS[d], step)) for d in range(4) for step in self._first[d]]
        arcs += [(0, move, 0) for move in range(4, END + 1)]
        arcs += [(s, d, after(np.array(_AWAY[s]), d)) for s in range(1, 9) for d in range(4)]
        self.machine = Machine(arcs)
        self.proposals = np.r_[np.arange(4).repeat(len(TURNS)), 4 : END + 1, [-1] * 32]
        """The way's proposal that each arc takes up, or -1 if it goes on with the last one."""

    def forward(self, bags: Tensor, seen: Situation, proposal: Tensor) -> Tensor:
        """The chance of each arc."""
        walls = bags.new_tensor(seen.around[:, self._first, -1])
        first = (self.plain + self.wall * walls + torch.tensordot(bags, self.words, 1)).softmax(2)
        nearer = bags.new_tensor(_AWAY[1:] @ COMPASS.T > 0)
        back = bags.new_tensor(seen.last[:, None, None] == (np.arange(4) + 2) % 4)
        further = (self.nearer * nearer + self.back * back).softmax(2)
        parts = proposal[:, :4, None] * first, proposal[:, 4:], further
        return torch.cat([part.flatten(1) for part in parts], 1)
