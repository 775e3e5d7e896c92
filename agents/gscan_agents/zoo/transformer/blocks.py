"""Attention and feed-forward blocks, with the norm after each sum or before each block."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn


class Sizes(NamedTuple):
    width: int
    heads: int
    feed_forward: int
    dropout: float
    norm_first: bool


class _Residual(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.sizes = sizes
        self.norm, self.dropout = nn.LayerNorm(sizes.width), nn.Dropout(sizes.dropout)

    def entering(self, x: Tensor) -> Tensor:
        return self.norm(x) if self.sizes.norm_first else x

    def around(self, x: Tensor, block: Callable[[Tensor], Tensor]) -> Tensor:
        x = x + self.dropout(block(self.entering(x)))
        return x if self.sizes.norm_first else self.norm(x)


class FeedForward(_Residual):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        inner = sizes.feed_forward
        self.layers = nn.Sequential(
            nn.Linear(sizes.width, inner), nn.GELU(), nn.Linear(inner, sizes.width)
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.around(x, self.layers)


class Attention(_Residual):
    """A mask is added to the scores. Keys and values are `[batch, 2, head, position, part]`.

    Args:
        alike: keys start equal to queries, so that each item first attends to those like it.
    """

    def __init__(self, sizes: Sizes, alike: bool = False) -> None:
        super().__init__(sizes)
        width = sizes.width
        self.query, self.out = nn.Linear(width, width), nn.Linear(width, width)
        self.key_and_value = nn.Linear(width, 2 * width)
        self.softmax = nn.Softmax(3)
        if alike:
            with torch.no_grad():
                self.key_and_value.weight[:width] = self.query.weight.normal_(0, width**-0.5)

    def remember(self, source: Tensor) -> Tensor:
        parts = self.key_and_value(source).unflatten(2, (2, self.sizes.heads, -1))
        return parts.permute(0, 2, 3, 1, 4)

    def _read(self, x: Tensor, memory: Tensor, mask: Tensor | None) -> Tensor:
        queries = self.query(x).unflatten(2, (self.sizes.heads, -1)).transpose(1, 2)
        # For sequences this short, two plain products are faster on a CPU than the fused kernel.
        scores = (queries * queries.shape[3] ** -0.5) @ memory[:, 0].mT
        weights = self.softmax(scores if mask is None else scores + mask)
        return self.out((self.dropout(weights) @ memory[:, 1]).transpose(1, 2).flatten(2))

    def forward(self, x: Tensor, mask: Tensor | None, memory: Tensor | None = None) -> Tensor:
        """Attend to a `memory`, or without one, to `x` itself."""
        return self.around(
            x, lambda h: self._read(h, self.remember(h) if memory is None else memory, mask)
        )


def mask_for(real: Tensor) -> Tensor:
    """From `[batch, position]` flags."""
    return torch.where(real, 0.0, -1e4)[:, None, None]
