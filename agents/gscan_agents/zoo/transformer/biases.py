"""Learned additions to attention scores, by where two cells or two words lie from each other."""

import torch
from torch import Tensor, nn

from gscan_agents.zoo.transformer.blocks import Sizes

_GAIN = 4.0
"""Lets the biases grow sharp at the learning rate that suits the other weights."""


def offsets_between(places: Tensor, side: int) -> Tensor:
    """From flat cell numbers to `[batch, from, to, 2]`: rows and columns apart, counted from 0."""
    where = torch.stack([places // side, places % side], 2)
    return where[:, None] - where[:, :, None] + side - 1


class OffsetBias(nn.Embedding):
    """One number for each head and each offset between cells, as in T5 (Raffel et al. 2020)."""

    def __init__(self, side: int, sizes: Sizes) -> None:
        super().__init__((2 * side - 1) ** 2, sizes.heads)
        self._span = 2 * side - 1
        nn.init.normal_(self.weight, 0, 0.3)

    def forward(self, offsets: Tensor) -> Tensor:
        numbers = offsets[..., 0] * self._span + offsets[..., 1]
        return _GAIN * super().forward(numbers).permute(0, 3, 1, 2)


class SteeredBias(nn.Module):
    """Each cell scores the offsets itself, so the command can say where it looks.

    These are the relative positions of Shaw et al. (2018), for rows and for columns.
    """

    def __init__(self, side: int, sizes: Sizes) -> None:
        super().__init__()
        self._span, self._heads = 2 * side - 1, sizes.heads
        self.scores = nn.Linear(sizes.width, sizes.heads * 2 * self._span)
        nn.init.normal_(self.scores.bias, 0, 0.5)

    def forward(self, cells: Tensor, offsets: Tensor) -> Tensor:
        scores = self.scores(cells).unflatten(2, (self._heads, 2, self._span))
        index = offsets.mT[:, :, None].expand(-1, -1, self._heads, -1, -1)
        return _GAIN / 2 * scores.gather(4, index).sum(3).transpose(1, 2)


class GapBias(nn.Embedding):
    """One number for each head and each distance between words.

    The heads start by looking left and right in turn, each pair farther than the one before.
    """

    def __init__(self, longest: int, sizes: Sizes) -> None:
        super().__init__(2 * longest - 1, sizes.heads)
        gaps, heads = torch.arange(1 - longest, longest)[:, None], torch.arange(sizes.heads)
        far = (gaps.abs() * 0.25 ** (1 + heads // 2)).clamp(max=1.5)
        behind = gaps * (1 - 2 * (heads % 2)) > 0
        with torch.no_grad():
            self.weight.copy_(-far - 0.75 * behind)

    def forward(self, words: Tensor) -> Tensor:
        places = torch.arange(words.shape[1], device=words.device)
        gaps = places - places[:, None] + self.num_embeddings // 2
        return _GAIN * super().forward(gaps).permute(2, 0, 1)
