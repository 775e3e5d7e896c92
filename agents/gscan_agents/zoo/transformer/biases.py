"""Relative position biases: learned additions to attention scores, by where two items lie.

Our encoder has these, and Qiu et al.'s does not.
"""

import torch
from torch import Tensor, nn

_GAIN = 4.0
"""Lets the biases grow sharp at the learning rate that suits the other weights."""

_AXES = 2  # rows and columns

# A `WordDistanceBias` starts as minus a penalty. For the first pair of heads that grows by the
# slope for each word of distance, and each later pair's slope is that many times the last one's.
_DISTANCE_SLOPE = 0.25
_MAX_DISTANCE_PENALTY = 1.5
_WRONG_SIDE_PENALTY = 0.75


def offsets_between(cell_numbers: Tensor, grid_size: int) -> Tensor:
    """Return the rows and columns from each cell to each other, `[batch, from, to, 2]`.

    `cell_numbers` is `[batch, cell]`, and counts row by row. The offsets are shifted to serve as
    indices, so that `grid_size - 1` stands for no offset.
    """
    places = torch.stack([cell_numbers // grid_size, cell_numbers % grid_size], 2)
    return places[:, None] - places[:, :, None] + grid_size - 1


class OffsetBias(nn.Embedding):
    """One learned number for each head and each offset between two cells (Raffel et al. 2020)."""

    def __init__(self, grid_size: int, heads: int) -> None:
        offsets_per_axis = 2 * grid_size - 1
        super().__init__(offsets_per_axis**2, heads)
        self._offsets_per_axis = offsets_per_axis
        nn.init.normal_(self.weight, 0, 0.3)

    def forward(self, offsets: Tensor) -> Tensor:
        """Map `offsets_between` the cells to a bias, `[batch, head, from, to]`."""
        indices = offsets[..., 0] * self._offsets_per_axis + offsets[..., 1]
        return _GAIN * super().forward(indices).permute(0, 3, 1, 2)


class SteeredBias(nn.Module):
    """Each cell scores the offsets from its own state, so the command can say where it looks.

    These are the relative positions of Shaw et al. (2018), for rows and for columns.
    """

    def __init__(self, grid_size: int, width: int, heads: int) -> None:
        super().__init__()
        self._heads = heads
        self._offsets_per_axis = 2 * grid_size - 1
        self.scores = nn.Linear(width, heads * _AXES * self._offsets_per_axis)
        nn.init.normal_(self.scores.bias, 0, 0.5)

    def forward(self, cells: Tensor, offsets: Tensor) -> Tensor:
        """Map cells, `[batch, cell, width]`, and their offsets to `[batch, head, from, to]`."""
        # [batch, from, head, axis, offset]
        scores = self.scores(cells).unflatten(2, (self._heads, _AXES, self._offsets_per_axis))

        # Look up the score of each other cell's row offset and of its column offset, and average.
        indices = offsets.mT[:, :, None].expand(-1, -1, self._heads, -1, -1)
        by_axis = scores.gather(4, indices)  # [batch, from, head, axis, to]
        return _GAIN / _AXES * by_axis.sum(3).transpose(1, 2)


class WordDistanceBias(nn.Embedding):
    """One learned number for each head and each signed distance between two words.

    At first the even heads look left and the odd ones right, each pair farther than the one before.
    """

    def __init__(self, max_words: int, heads: int) -> None:
        super().__init__(2 * max_words - 1, heads)
        self._zero_distance = max_words - 1  # its row in the table

        distances = torch.arange(1 - max_words, max_words)[:, None]  # positive to the right
        head_numbers = torch.arange(heads)

        # Both penalties are [distance, head].
        slopes = _DISTANCE_SLOPE ** (1 + head_numbers // 2)
        distance_penalty = (distances.abs() * slopes).clamp(max=_MAX_DISTANCE_PENALTY)
        looks_left = head_numbers % 2 == 0
        on_wrong_side = torch.where(looks_left, distances > 0, distances < 0)
        side_penalty = torch.where(on_wrong_side, _WRONG_SIDE_PENALTY, 0.0)

        with torch.no_grad():
            self.weight.copy_(-distance_penalty - side_penalty)

    def forward(self, words: Tensor) -> Tensor:
        """Return the bias among `[batch, word, width]` words, `[head, from, to]`."""
        positions = torch.arange(words.shape[1], device=words.device)
        indices = positions - positions[:, None] + self._zero_distance
        return _GAIN * super().forward(indices).permute(2, 0, 1)
