"""The baseline's grid encoder (Ruis et al. 2020): three convolutions side by side."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents.layers.sparse_convolution import sparse_convolutions
from gscan_env.core.world import HEADINGS, OFFICIAL, World

# Standard deviations of the initial weights under `init_strong`.
_OWN_CELL_STD = 1.2
_AGENT_STD = 0.6


class GridEncoder(nn.Module):
    """Three convolutions side by side, of `channels` each, with a ReLU and dropout.

    Their kernels are 1, 5 and 7 cells wide, and the last grows with a grid above 6x6. A cell's
    features are their outputs, concatenated; `features` says how many that makes.

    Args:
        grid_shape: `task.grid_shape`, which is (rows, columns, channels).
        channels: The number of output channels of each convolution.
        dropout: The dropout rate of the features.

    Example:
        >>> import gscan_env
        >>> grids = gscan_env.load()["dev"][:2].grids
        >>> GridEncoder(grids.shape[1:], channels=50, dropout=0.1)(grids).shape
        torch.Size([2, 36, 150])
    """

    def __init__(self, grid_shape: tuple[int, int, int], channels: int, dropout: float) -> None:
        super().__init__()
        grid_size, _, input_channels = grid_shape

        # The authors use 7 on the 6x6 grid and 13 on the 12x12 one: the next odd number.
        next_odd = grid_size + 1 if grid_size % 2 == 0 else grid_size + 2
        kernel_sizes = (1, 5, max(7, next_odd))

        self.convolutions = nn.ModuleList(
            nn.Conv2d(input_channels, channels, size, padding=size // 2) for size in kernel_sizes
        )
        self.dropout = nn.Dropout(dropout)
        self.features = channels * len(kernel_sizes)

    @torch.no_grad()
    def init_strong(self, world: World = OFFICIAL) -> None:
        """Draw large initial weights for what a cell holds, and for where the agent is from it.

        torch scales its initial weights for dense inputs. On sparse grids both signals then drown
        in that of the other objects nearby, and training spends long on a plateau.

        Args:
            world: `task.world`, which says where the agent's channels are.
        """
        # Each weight is [output channel, input channel, row, column].
        own_cell, *wider = (layer.get_parameter("weight") for layer in self.convolutions)
        own_cell.normal_(0, _OWN_CELL_STD)
        agent_and_heading = slice(world.agent_channel, world.agent_channel + 1 + len(HEADINGS))
        for weight in wider:
            weight[:, agent_and_heading].normal_(0, _AGENT_STD)

    def forward(self, grids: np.ndarray, dense: bool = False) -> Tensor:
        """Return the features of every cell, `[batch, cell, feature]`, row by row.

        Args:
            grids: `grid` observations, `[batch, row, column, channel]`.
            dense: Use torch's convolutions on a CPU too, in place of the faster sparse ones.
        """
        layers: list[Any] = list(self.convolutions)
        device = layers[0].weight.device

        if dense or device.type != "cpu":
            # torch's convolutions want [batch, channel, row, column].
            images = torch.tensor(grids, device=device).float().permute(0, 3, 1, 2)
            features = torch.cat([layer(images) for layer in layers], 1).relu()
            features = features.permute(0, 2, 3, 1)
        else:
            features = sparse_convolutions(grids, layers)

        return self.dropout(features.flatten(1, 2))
