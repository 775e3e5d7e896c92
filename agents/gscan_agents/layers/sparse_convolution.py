"""The grid encoder's convolutions, computed faster on a CPU. Skip this file on a first reading.

A grid is nearly all zeros: only a dozen of its cells hold anything. A convolution is linear, so its
output is the sum of what each such cell adds to the cells around it. That patch of outputs depends
only on the cell's content, which is its vector of channels. We work out the patch of each distinct
content once for a batch, and add it wherever that content occurs.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gscan_agents.layers.precision import without_autocast
from gscan_env.utils.jit import kernel


def sparse_convolutions(grids: np.ndarray, layers: Sequence[Any]) -> Tensor:
    """Apply same-size convolutions and a ReLU, and concatenate their outputs.

    Args:
        grids: `grid` observations, `[batch, row, column, channel]`.
        layers: `nn.Conv2d` layers on the CPU, with equally many output channels.

    Returns:
        The features, `[batch, row, column, feature]`.
    """
    occupied, contents = _occupied_cells(grids)
    channels = torch.tensor(contents).float()  # [content, input channel]

    with without_autocast(torch.device("cpu")):  # NumPy has no bfloat16
        # Each is [content, kernel row, kernel column, output channel].
        patches = [
            torch.einsum("ti,oirc->trco", channels, layer.weight).contiguous() for layer in layers
        ]
    bias = torch.cat([layer.bias for layer in layers])
    return _SparseConvolutions.apply(grids.shape[:3], occupied, bias, *patches)


def _occupied_cells(grids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find the cells that hold anything.

    Returns:
        `[cell, 4]`, which is each cell's index in the batch, its row, its column and the number of
        its content; and the distinct contents, `[content, channel]`.
    """
    places = np.argwhere(grids.any(3))
    vectors = grids[*places.T]  # [cell, channel]
    # NumPy finds distinct strings of bytes much faster than distinct rows.
    as_bytes = vectors.view(f"V{vectors.shape[1] * vectors.itemsize}")[:, 0]
    _, first_cells, content_of_cell = np.unique(as_bytes, return_index=True, return_inverse=True)
    return np.ascontiguousarray(np.c_[places, content_of_cell]), vectors[first_cells]


@kernel
def _add_patches(
    occupied: np.ndarray, patches: np.ndarray, features: Any, first_feature: int, backward: bool
) -> None:
    """Add each occupied cell's patch to the `features` around it, from `first_feature` on.

    With `backward`, both arrays are gradients, and those of the cells are added to the patches'.
    """
    grid_size = features.shape[1]
    radius = patches.shape[1] // 2
    channels = patches.shape[3]

    for i in range(len(occupied)):
        example = occupied[i, 0]
        source_row = occupied[i, 1]
        source_column = occupied[i, 2]
        content = occupied[i, 3]

        rows = range(max(source_row - radius, 0), min(source_row + radius + 1, grid_size))
        columns = range(max(source_column - radius, 0), min(source_column + radius + 1, grid_size))
        for row in rows:
            for column in columns:
                # Where the occupied cell lies in a kernel that is centred on this cell.
                kernel_row = source_row - row + radius
                kernel_column = source_column - column + radius
                patch = patches[content, kernel_row, kernel_column]
                cell = features[example, row, column, first_feature : first_feature + channels]
                if backward:
                    for channel in range(channels):
                        patch[channel] += cell[channel]
                else:
                    for channel in range(channels):
                        cell[channel] += patch[channel]


class _SparseConvolutions(torch.autograd.Function):
    """The sum of the patches. It includes the bias and the ReLU, which saves two passes."""

    @staticmethod
    def forward(
        ctx: Any, shape: tuple[int, ...], occupied: np.ndarray, bias: Tensor, *patches: Tensor
    ) -> Tensor:
        ctx.occupied = occupied
        ctx.patch_shapes = [patch.shape for patch in patches]

        features = bias.expand(*shape, -1).contiguous()  # [batch, row, column, feature]
        for layer, patch in enumerate(patches):
            first = layer * patch.shape[3]
            _add_patches(ctx.occupied, patch.detach().numpy(), features.numpy(), first, False)

        features.relu_()
        ctx.save_for_backward(features)
        return features

    @staticmethod
    def backward(ctx: Any, d_features: Tensor) -> tuple[Tensor | None, ...]:
        # The ReLU lets the gradient through only where its output is above 0.
        (features,) = ctx.saved_tensors
        d_features = torch.ops.aten.threshold_backward(d_features, features, 0).contiguous()

        d_patches = [torch.zeros(shape) for shape in ctx.patch_shapes]
        for layer, d_patch in enumerate(d_patches):
            first = layer * d_patch.shape[3]
            _add_patches(ctx.occupied, d_patch.numpy(), d_features.numpy(), first, True)

        d_bias = d_features.sum((0, 1, 2))
        return None, None, d_bias, *d_patches
