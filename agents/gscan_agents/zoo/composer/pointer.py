"""Finds the target: each word is an operation on a belief over the things in the scene."""

from collections.abc import Collection

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents.zoo.composer.senses import Things
from gscan_env.toolkit import PAD

REACH = 4
"""Offsets between two things are told apart up to this many rows or columns."""
OFFSETS = 2 * REACH + 1
_NEAR = 2
"""A relation is made of the words within this many places."""
HOP, KEEP = range(2)
_SHUT, _AJAR, _OPEN = -9.0, -4.0, 9.0
"""Logits of a gate. A shut one costs no time; one that is still learning is at least ajar."""
_NEVER = -1e3


class Pointer(nn.Module):
    """Reads a command from its last word to its first. A word can do three things:

    - ask: add to the score of each thing that has some channels;
    - hop: move the belief to the things that stand in a relation to it;
    - keep: set the belief aside for the end, and start afresh.
    """

    layers: Tensor

    def __init__(self, words: int, layers: np.ndarray) -> None:
        super().__init__()
        self.register_buffer("layers", torch.tensor(layers).float(), persistent=False)
        channels = layers.shape[1]
        self.asks = nn.Parameter(torch.zeros(words, channels + len(layers)))
        self.gates = nn.Parameter(torch.full((words, 2), _SHUT))
        # A row for each offset in rows, each offset in columns, and for having a channel in common.
        self.relations = nn.Parameter(torch.zeros(words, 2 * OFFSETS + 1, channels + 1))
        self.plain = nn.Parameter(torch.zeros(2 * OFFSETS, 1))

    @property
    def openings(self) -> Tensor:
        """`[word, hop or keep]`, from 0 to 1."""
        return self.gates.sigmoid() * (self.gates > _SHUT)

    @torch.no_grad()
    def settle_gates(self, but: Collection[int]) -> None:
        """Open or shut every gate for good, `but` the kinds that are being learned."""
        for number, gates in enumerate(self.gates.T):
            if number in but:
                gates.masked_fill_(gates == _SHUT, _AJAR + 1.5).clamp_(_AJAR, _OPEN)
            else:
                gates.copy_(torch.where(gates > 0, _OPEN, _SHUT))

    def related(self, tables: Tensor, channels: Tensor, cells: Tensor) -> Tensor:
        """`[hop, x, y]`: how well x stands to y, by rows, by columns and by likeness."""
        both = nn.functional.pad(channels, (0, 1), value=1.0)
        by_offset = (tables[:, :-1] @ both.mT + self.plain).unflatten(1, (2, OFFSETS))
        by_offset = by_offset - by_offset.amax(2, keepdim=True)
        offsets = (cells[:, :, None] - cells[:, None]).clamp(-REACH, REACH) + REACH
        rows, columns = (by_offset[:, i].gather(1, offsets[..., i]) for i in range(2))
        alike = (both * tables[:, -1:]) @ both.mT
        itself = _NEVER * torch.eye(cells.shape[1], device=cells.device)
        return rows + columns + alike + itself

    def _asked(self, words: Tensor, channels: Tensor) -> Tensor:
        """`[row, word, thing]`. Asking for a channel lowers the rest of its layer, and no other."""
        asks, layer = self.asks.split([*reversed(self.layers.shape)], 1)
        layer = layer - (asks[:, None] * self.layers).amax(2)
        things = torch.cat([channels, (channels @ self.layers.T).sign()], 2)
        return torch.cat([asks, layer], 1)[words] @ things.mT

    def beliefs(self, tokens: np.ndarray, things: Things) -> list[Tensor]:
        """The things' scores after each word, in the order of reading."""
        channels = self.asks.new_tensor(things.channels)
        words, cells = (torch.tensor(x, device=channels.device) for x in (tokens, things.cells))
        words = words[:, : int((words != PAD).sum(1).max())]
        said, absent = (words != PAD)[..., None], _NEVER * (channels.sum(2) == 0)
        asked = self._asked(words, channels) * said
        hops, keeps = (self.openings[words] * said).unbind(2)
        # The words of one relation make one hop between them.
        hops = hops * nn.functional.pad(1 - hops[:, 1:], (0, _NEAR)).unfold(1, _NEAR, 1).prod(2)
        places, rows = hops.T.nonzero().T
        window = nn.functional.pad(words, (_NEAR, _NEAR)).unfold(1, 2 * _NEAR + 1, 1)[rows, places]
        bags = nn.functional.one_hot(window, len(self.asks)).sum(1).float()
        tables = torch.tensordot(bags[:, 1:], self.relations[1:], 1)
        related = self.related(tables, channels[rows], cells[rows])
        counts = places.bincount(minlength=words.shape[1]).tolist()
        steps = asked.unbind(1), hops.T, keeps.T, rows.split(counts), related.split(counts)

        belief, kept, beliefs = absent, torch.zeros_like(absent), []
        for ask, hop, keep, hopping, relation in reversed(list(zip(*steps, strict=True))):
            belief = belief + ask
            if len(hopping):
                now = belief[hopping]
                there = (relation + now.log_softmax(1)[:, None]).logsumexp(2) + absent[hopping]
                belief = belief.index_put((hopping,), now.lerp(there, hop[hopping, None]))
            if keep.any():
                aside = keep[:, None] * (belief - absent)
                kept, belief = kept + aside, belief - aside
            beliefs.append(belief)
        return [*beliefs[:-1], belief + kept]
