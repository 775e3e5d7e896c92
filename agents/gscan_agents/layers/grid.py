"""The baseline's grid encoder: three convolutions side by side.

A grid holds a dozen things at most, so on a CPU each thing stamps its own precomputed patch, in
place of convolving a tensor of zeros.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gscan_env.core.world import (
    AGENT_BITS,
    AGENT_CHANNEL,
    BOX_BITS,
    CHANNELS,
    FIRST_BOX,
    OBJECT_BITS,
    decode_boxes,
    decode_grids,
)
from gscan_env.utils.jit import compiler

# The channels of each object code, then of the agent by heading, then of each box.
_FIRST_AGENT, _BOX_SHIFT = len(OBJECT_BITS), len(AGENT_BITS)
_THING_BITS = torch.block_diag(
    torch.tensor(np.concatenate([OBJECT_BITS, AGENT_BITS])), torch.tensor(BOX_BITS[FIRST_BOX:])
).float()


@compiler(_nrt=False)
def _stamp(things: np.ndarray, patches: np.ndarray, out: Any, first: int, backward: bool) -> None:
    """Add each (example, row, column, thing)'s patch to `out` at channel `first`, or back."""
    size, reach, channels = out.shape[1], patches.shape[1] // 2, patches.shape[3]
    for t in range(len(things)):
        example, row, column, thing = things[t, 0], things[t, 1], things[t, 2], things[t, 3]
        for r in range(max(row - reach, 0), min(row + reach + 1, size)):
            for c in range(max(column - reach, 0), min(column + reach + 1, size)):
                patch = patches[thing, row - r + reach, column - c + reach]
                cell = out[example, r, c, first : first + channels]
                source, sink = (cell, patch) if backward else (patch, cell)
                for j in range(channels):
                    sink[j] += source[j]


class _SparseConvolutions(torch.autograd.Function):
    """Includes the bias and the ReLU, which saves two passes over the result."""

    @staticmethod
    def forward(ctx: Any, grids: np.ndarray, bias: Tensor, *patches: Tensor) -> Tensor:
        cells, poses = decode_grids(grids)
        places = np.argwhere(cells)
        agents = np.c_[np.arange(len(poses)), poses[:, :2], _FIRST_AGENT + poses[:, 2]]
        boxes = decode_boxes(grids)
        corners = np.argwhere(boxes)
        things = np.concatenate(
            [
                np.c_[places, cells[*places.T]],
                agents,
                np.c_[corners, boxes[*corners.T] + _BOX_SHIFT],
            ]
        )
        ctx.things = np.ascontiguousarray(things[np.argsort(things[:, 0], kind="stable")])
        ctx.shapes = [patch.shape for patch in patches]
        out = bias.expand(*cells.shape, -1).contiguous()
        for i, patch in enumerate(patches):
            _stamp(ctx.things, patch.detach().numpy(), out.numpy(), i * patch.shape[3], False)
        ctx.save_for_backward(out.relu_())
        return out

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        gradient = torch.ops.aten.threshold_backward(gradient, ctx.saved_tensors[0], 0).contiguous()
        patches = [torch.zeros(shape) for shape in ctx.shapes]
        for i, patch in enumerate(patches):
            _stamp(ctx.things, patch.numpy(), gradient.numpy(), i * patch.shape[3], True)
        return None, gradient.sum((0, 1, 2)), *patches


class GridEncoder(nn.Module):
    """Three convolutions side by side, of `channels` each, with a ReLU and dropout."""

    def __init__(self, grid_shape: tuple[int, int, int], channels: int, dropout: float) -> None:
        super().__init__()
        grid_size, _, inputs = grid_shape
        # The authors use 7 on the 6x6 grid and 13 on the 12x12 one.
        kernels = (1, 5, max(7, grid_size + 1 | 1))
        self.convolutions = nn.ModuleList(
            nn.Conv2d(inputs, channels, kernel, padding=kernel // 2) for kernel in kernels
        )
        self.dropout = nn.Dropout(dropout)
        self.features = channels * len(kernels)

    @torch.no_grad()
    def emphasize(self) -> None:
        """Start with strong weights for what a cell holds, and for where the agent is seen from it.

        torch scales its initial weights for dense inputs. On these sparse ones both signals drown
        in that of the other objects nearby, and training spends long on a plateau.
        """
        own, *wide = (layer.get_parameter("weight") for layer in self.convolutions)
        own.normal_(0, 1.2)
        for weight in wide:
            weight[:, AGENT_CHANNEL : len(CHANNELS)].normal_(0, 0.6)

    def forward(self, grids: np.ndarray, plain: bool = False) -> Tensor:
        """`[example, cell, feature]` for the `grid` observations."""
        layers: list[Any] = list(self.convolutions)
        device = layers[0].weight.device
        if plain or device.type != "cpu":
            planes = torch.tensor(grids, device=device).float().permute(0, 3, 1, 2)
            features = torch.cat([layer(planes) for layer in layers], 1).relu().permute(0, 2, 3, 1)
        else:
            bits = _THING_BITS[:, : grids.shape[3]]
            bits = bits if grids.shape[3] > len(CHANNELS) else bits[: _FIRST_AGENT + _BOX_SHIFT]
            with torch.autocast("cpu", enabled=False):  # NumPy has no bfloat16
                patches = [
                    torch.einsum("tb,obrc->trco", bits, layer.weight).contiguous()
                    for layer in layers
                ]
            bias = torch.cat([layer.bias for layer in layers])
            features = _SparseConvolutions.apply(grids, bias, *patches)
        return self.dropout(features.flatten(1, 2))
