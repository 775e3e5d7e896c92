"""Attention and feed-forward blocks, with the norm after each sum or before each block."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

PUBLISHED_POSITIONS = 512


class Sizes(NamedTuple):
    width: int
    heads: int
    feed_forward: int
    dropout: float
    norm_first: bool
    published: bool = False
    """With the details of Qiu et al.'s code: its constants, and a second layer after attention."""

    def norm(self) -> nn.Module:
        return nn.LayerNorm(self.width, 1e-12 if self.published else 1e-5)


class _Residual(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.sizes = sizes
        self.norm, self.dropout = sizes.norm(), nn.Dropout(sizes.dropout)

    def entering(self, x: Tensor) -> Tensor:
        return self.norm(x) if self.sizes.norm_first else x

    def around(self, x: Tensor, block: Callable[[Tensor], Tensor]) -> Tensor:
        x = x + self.dropout(block(self.entering(x)))
        return x if self.sizes.norm_first else self.norm(x)


class FeedForward(_Residual):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        inner, bend = sizes.feed_forward, nn.GELU("tanh" if sizes.published else "none")
        self.layers = nn.Sequential(
            nn.Linear(sizes.width, inner), bend, nn.Linear(inner, sizes.width)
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
        self.second = nn.Linear(width, width) if sizes.published else nn.Identity()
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
        read = (self.dropout(weights) @ memory[:, 1]).transpose(1, 2).flatten(2)
        return self.second(self.out(read))

    def forward(self, x: Tensor, mask: Tensor | None, memory: Tensor | None = None) -> Tensor:
        """Attend to a `memory`, or without one, to `x` itself."""
        return self.around(
            x, lambda h: self._read(h, self.remember(h) if memory is None else memory, mask)
        )


class Entrance(nn.Module):
    """Qiu et al. add the vector of a token type, always the first of two, and then normalise."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.types, self.norm = nn.Embedding(2, sizes.width), sizes.norm()
        self.dropout = nn.Dropout(sizes.dropout)

    def forward(self, x: Tensor) -> Tensor:
        return self.dropout(self.norm(x + self.types.weight[0]))


@torch.no_grad()
def start_as_published(model: nn.Module) -> None:
    for layer in model.modules():
        if isinstance(layer, nn.Conv2d):  # Flax's default: a cut normal with a variance of 1/inputs
            spread = layer.weight[0].numel() ** -0.5 / 0.8796
            nn.init.trunc_normal_(layer.weight, 0, spread, -2 * spread, 2 * spread)
        elif isinstance(layer, nn.Linear | nn.Embedding):
            layer.weight.normal_(0, 0.01)
        if isinstance(layer, nn.Conv2d | nn.Linear) and layer.bias is not None:
            layer.bias.zero_()


def mask_for(real: Tensor) -> Tensor:
    """From `[batch, position]` flags."""
    return torch.where(real, 0.0, -1e4)[:, None, None]
