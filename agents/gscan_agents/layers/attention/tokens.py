"""Turns a scene into a short list of tokens, over which the network attends.

The cells that look alike make one token. So each kind of object is a token, and so is the floor.
That leaves about 14 tokens in place of the 121 cells of the egocentric view.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gscan_env.utils.jit import compiled

_PADDING_LOGIT = -1e4


class Bins(NamedTuple):
    """Sorts the rows of a scene into bins, and its columns likewise."""

    of_line: np.ndarray
    """The bin of each row or column, `[side]`."""
    size: int
    """How many bins there are."""


class Tokens(NamedTuple):
    """The tokens of a batch of scenes. Shorter lists are padded."""

    looks: Tensor
    """`[batch, token]`: the number of each token's look."""
    places: Tensor
    """`[batch, token, 2 x bin]`: the share of its cells in each bin of rows, then of columns."""
    padding: Tensor
    """`[batch, token]`: what to add to a logit, so that padding gets no attention."""


def tokens_of(cells: np.ndarray, look_count: int, bins: Bins, device: torch.device) -> Tokens:
    """Return the tokens of some scenes.

    Args:
        cells: The number of each cell's look, `[batch, row, column]`.
        look_count: The number of looks.
        bins: How finely places are told apart.
        device: Where to put the result.
    """
    arrays = _group(cells, look_count, *bins)
    return Tokens(*(torch.from_numpy(array).to(device) for array in arrays))


@compiled
def _group(
    cells: np.ndarray, look_count: int, bins: np.ndarray, bin_count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count, side = len(cells), len(bins)
    most = _most_looks(cells, look_count)
    looks = np.zeros((count, most), np.int64)
    places = np.zeros((count, most, 2 * bin_count), np.float32)
    padding = np.full((count, most), _PADDING_LOGIT, np.float32)

    last_scene = np.full(look_count, -1)  # [look]: the last scene that had it
    token_of = np.zeros(look_count, np.uint32)  # [look]: its token in that scene
    # Whole numbers are quicker to add to, one after another, than floats are.
    tallies = np.zeros((most, 2 * bin_count), np.int32)
    for i in range(count):
        tokens = 0
        for row in range(side):
            row_bin = np.uint32(bins[row])  # Unsigned, so indexing need not handle negatives.
            for column in range(side):
                look = np.uint32(cells[i, row, column])
                if last_scene[look] != i:
                    last_scene[look], token_of[look] = i, tokens
                    looks[i, tokens], padding[i, tokens] = look, 0
                    tokens += 1
                tallies[token_of[look], row_bin] += 1
                tallies[token_of[look], np.uint32(bin_count + bins[column])] += 1

        for token in range(tokens):
            share_of_a_cell = np.float32(1 / tallies[token, :bin_count].sum())
            for place in range(2 * bin_count):
                places[i, token, place] = tallies[token, place] * share_of_a_cell
                tallies[token, place] = 0
    return looks, places, padding


@compiled
def _most_looks(cells: np.ndarray, look_count: int) -> int:
    """Return the largest number of distinct looks in any one scene."""
    last_scene = np.full(look_count, -1)
    most = 0
    for i in range(len(cells)):
        distinct = 0
        for look in cells[i].ravel():
            if last_scene[np.uint32(look)] != i:
                last_scene[np.uint32(look)] = i
                distinct += 1
        most = max(most, distinct)
    return most
