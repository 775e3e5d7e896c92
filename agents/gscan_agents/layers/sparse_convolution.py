"""The grid encoder's convolutions, computed faster on a CPU. Skip this file on a first reading.

A grid is nearly all zeros: it holds a dozen entities at most, where an entity is an object, the
agent or a box. A convolution is linear, so its output is the sum of what each entity adds to the
cells around it. That patch of outputs depends only on the entity's type. We work out each type's
patch once for a batch, and add it wherever such an entity stands.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gscan_agents.layers.precision import without_autocast
from gscan_env.core.grids import decode_boxes, decode_grids
from gscan_env.core.official import AGENT_BITS, BOX_BITS, CHANNELS, FIRST_BOX, OBJECT_BITS
from gscan_env.core.world import World
from gscan_env.utils.jit import kernel

# Entity types are numbered so: the object codes, then the agent by its heading, then the boxes.
_FIRST_AGENT_TYPE = len(OBJECT_BITS)
_FIRST_BOX_TYPE = _FIRST_AGENT_TYPE + len(AGENT_BITS)

_CHANNELS_OF_TYPE = torch.block_diag(
    torch.tensor(np.concatenate([OBJECT_BITS, AGENT_BITS])), torch.tensor(BOX_BITS[FIRST_BOX:])
).float()
"""`[entity type, input channel]`: the channels of the grid that an entity sets to 1."""


def sparse_convolutions(grids: np.ndarray, layers: Sequence[Any]) -> Tensor:
    """Apply same-size convolutions and a ReLU, and concatenate their outputs.

    Args:
        grids: `grid` observations, `[batch, row, column, channel]`.
        layers: `nn.Conv2d` layers on the CPU, with equally many output channels.

    Returns:
        The features, `[batch, row, column, feature]`.
    """
    channels_of_type = _CHANNELS_OF_TYPE[:, : grids.shape[3]]
    has_boxes = grids.shape[3] > len(CHANNELS)
    if not has_boxes:
        channels_of_type = channels_of_type[:_FIRST_BOX_TYPE]

    with without_autocast(torch.device("cpu")):  # NumPy has no bfloat16
        # Each is [entity type, kernel row, kernel column, output channel].
        patches = [
            torch.einsum("ti,oirc->trco", channels_of_type, layer.weight).contiguous()
            for layer in layers
        ]
    bias = torch.cat([layer.bias for layer in layers])
    return _SparseConvolutions.apply(grids, bias, *patches)


def _entities_in(grids: np.ndarray) -> np.ndarray:
    """Return `[entity, 4]`: each entity's index in the batch, its row, its column and its type."""
    cells, poses = decode_grids(grids)
    places = np.argwhere(cells)
    objects = np.c_[places, cells[*places.T]]

    agents = np.c_[np.arange(len(poses)), poses[:, :2], _FIRST_AGENT_TYPE + poses[:, 2]]

    world = World(has_boxes=grids.shape[3] > len(CHANNELS))
    box_codes = decode_boxes(grids, world, world.channels)
    corners = np.argwhere(box_codes)
    boxes = np.c_[corners, box_codes[*corners.T] - FIRST_BOX + _FIRST_BOX_TYPE]

    # Finishing one grid before the next keeps its features in the processor's cache.
    entities = np.concatenate([objects, agents, boxes])
    return np.ascontiguousarray(entities[np.argsort(entities[:, 0], kind="stable")])


@kernel
def _add_patches(
    entities: np.ndarray, patches: np.ndarray, features: Any, first_feature: int, backward: bool
) -> None:
    """Add each entity's patch to the `features` of the cells around it, from `first_feature` on.

    With `backward`, both arrays are gradients, and those of the cells are added to the patches'.
    """
    grid_size = features.shape[1]
    radius = patches.shape[1] // 2
    channels = patches.shape[3]

    for i in range(len(entities)):
        example = entities[i, 0]
        entity_row = entities[i, 1]
        entity_column = entities[i, 2]
        entity_type = entities[i, 3]

        rows = range(max(entity_row - radius, 0), min(entity_row + radius + 1, grid_size))
        columns = range(max(entity_column - radius, 0), min(entity_column + radius + 1, grid_size))
        for row in rows:
            for column in columns:
                # Where the entity lies in a kernel that is centred on this cell.
                kernel_row = entity_row - row + radius
                kernel_column = entity_column - column + radius
                patch = patches[entity_type, kernel_row, kernel_column]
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
    def forward(ctx: Any, grids: np.ndarray, bias: Tensor, *patches: Tensor) -> Tensor:
        ctx.entities = _entities_in(grids)
        ctx.patch_shapes = [patch.shape for patch in patches]

        features = bias.expand(*grids.shape[:3], -1).contiguous()  # [batch, row, column, feature]
        for layer, patch in enumerate(patches):
            first = layer * patch.shape[3]
            _add_patches(ctx.entities, patch.detach().numpy(), features.numpy(), first, False)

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
            _add_patches(ctx.entities, d_patch.numpy(), d_features.numpy(), first, True)

        d_bias = d_features.sum((0, 1, 2))
        return None, d_bias, *d_patches
