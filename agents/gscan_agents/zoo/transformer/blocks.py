"""The transformer's residual blocks: multi-head attention and feed-forward (Vaswani et al. 2017).

Each block maps `[batch, position, width]` to the same shape.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

MASKED = -1e4
"""Added to an attention score, this takes its weight to 0."""

PUBLISHED_POSITIONS = 512
"""The number of position embeddings in Qiu et al.'s code."""

_EMBEDDING_STD = 0.3
_PUBLISHED_WEIGHT_STD = 0.01

_TRUNCATED_NORMAL_STD = 0.8796
"""The standard deviation of a standard normal distribution that is cut off at -2 and 2."""


class BlockConfig(NamedTuple):
    """What all the blocks of one network have in common."""

    width: int
    heads: int
    feed_forward: int
    dropout: float
    norm_first: bool
    """Normalise a block's input (pre-norm), in place of its residual sum (post-norm)."""
    published: bool = False
    """Follow Qiu et al.'s code in its constants, and in a second linear layer after attention."""

    def layer_norm(self) -> nn.Module:
        """Return a new layer norm."""
        return nn.LayerNorm(self.width, eps=1e-12 if self.published else 1e-5)


class _Residual(nn.Module):
    """The residual connection, the dropout and the layer norm around a block."""

    def __init__(self, config: BlockConfig) -> None:
        super().__init__()
        self.config = config
        self.norm = config.layer_norm()
        self.dropout = nn.Dropout(config.dropout)

    def pre_norm(self, x: Tensor) -> Tensor:
        """Return what the block reads, given its input `x`."""
        return self.norm(x) if self.config.norm_first else x

    def add_residual(self, x: Tensor, update: Tensor) -> Tensor:
        """Return the block's output, given its input `x` and what it has computed."""
        x = x + self.dropout(update)
        return x if self.config.norm_first else self.norm(x)


class FeedForward(_Residual):
    """Two linear layers with a GELU between them, applied to each position alone."""

    def __init__(self, config: BlockConfig) -> None:
        super().__init__(config)
        self.layers = nn.Sequential(
            nn.Linear(config.width, config.feed_forward),
            nn.GELU(approximate="tanh" if config.published else "none"),
            nn.Linear(config.feed_forward, config.width),
        )

    def forward(self, x: Tensor) -> Tensor:
        """Return `[batch, position, width]`."""
        return self.add_residual(x, self.layers(self.pre_norm(x)))


class Attention(_Residual):
    """Multi-head scaled dot-product attention, to the input itself or to another sequence.

    Args:
        config: The sizes.
        tied_start: Start with the keys' weights equal to the queries', so that each item at first
            attends to the items that are like it.
    """

    def __init__(self, config: BlockConfig, tied_start: bool = False) -> None:
        super().__init__(config)
        width = config.width
        self.query = nn.Linear(width, width)
        self.out = nn.Linear(width, width)
        self.key_and_value = nn.Linear(width, 2 * width)
        self.second = nn.Linear(width, width) if config.published else nn.Identity()
        self.softmax = nn.Softmax(3)  # a module, so that a hook can read the attention weights

        if tied_start:
            with torch.no_grad():
                self.query.weight.normal_(0, width**-0.5)
                self.key_and_value.weight[:width] = self.query.weight

    def keys_and_values(self, source: Tensor) -> Tensor:
        """Project `[batch, position, width]` to `[batch, 2, head, position, head width]`."""
        projected = self.key_and_value(source).unflatten(2, (2, self.config.heads, -1))
        return projected.permute(0, 2, 3, 1, 4)

    def forward(self, x: Tensor, bias: Tensor | None, memory: Tensor | None = None) -> Tensor:
        """Return `[batch, position, width]`.

        Args:
            x: The items that attend, `[batch, position, width]`.
            bias: Is added to the scores, `[batch, head, query, key]`. It is `MASKED` at a key that
                must be ignored.
            memory: The `keys_and_values` of what they attend to. By default, that is `x` itself.
        """
        inputs = self.pre_norm(x)
        if memory is None:
            memory = self.keys_and_values(inputs)

        # Queries, keys and values are [batch, head, position, head width].
        queries = self.query(inputs).unflatten(2, (self.config.heads, -1)).transpose(1, 2)
        keys, values = memory[:, 0], memory[:, 1]

        # For sequences this short, two products are faster on a CPU than torch's fused attention.
        head_width = queries.shape[3]
        scores = (queries * head_width**-0.5) @ keys.mT  # [batch, head, query, key]
        if bias is not None:
            scores = scores + bias
        weights = self.dropout(self.softmax(scores))

        context = (weights @ values).transpose(1, 2).flatten(2)  # [batch, position, width]
        return self.add_residual(x, self.second(self.out(context)))


def padding_bias(mask: Tensor) -> Tensor:
    """Turn `[batch, key]`, false at padding, into an attention's bias, `[batch, 1, 1, key]`."""
    return torch.where(mask, 0.0, MASKED)[:, None, None]


class PublishedEmbeddingNorm(nn.Module):
    """What follows an embedding in Qiu et al.'s code: a token type, a layer norm and dropout.

    As in BERT there are two token types, but every token has the first.
    """

    def __init__(self, config: BlockConfig) -> None:
        super().__init__()
        self.types = nn.Embedding(2, config.width)
        self.norm = config.layer_norm()
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, x: Tensor) -> Tensor:
        """Return `[batch, position, width]`."""
        return self.dropout(self.norm(x + self.types.weight[0]))


def init_embeddings(*embeddings: nn.Embedding) -> None:
    """Draw smaller initial embeddings than torch's, whose standard deviation is 1."""
    for embedding in embeddings:
        nn.init.normal_(embedding.weight, 0, _EMBEDDING_STD)


@torch.no_grad()
def init_as_published(model: nn.Module) -> None:
    """Draw all the initial weights of a model as Qiu et al.'s code does."""
    for layer in model.modules():
        if isinstance(layer, nn.Conv2d):
            # Flax's default: a truncated normal distribution with a variance of 1 / fan-in.
            fan_in = layer.weight[0].numel()
            std = fan_in**-0.5 / _TRUNCATED_NORMAL_STD
            nn.init.trunc_normal_(layer.weight, 0, std, -2 * std, 2 * std)
        elif isinstance(layer, nn.Linear | nn.Embedding):
            layer.weight.normal_(0, _PUBLISHED_WEIGHT_STD)

        if isinstance(layer, nn.Conv2d | nn.Linear) and layer.bias is not None:
            layer.bias.zero_()
