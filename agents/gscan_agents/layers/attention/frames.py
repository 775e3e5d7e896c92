"""Where things are, as seen from the agent. This is all the geometry that the network is given.

A place is given by the signs of its offset: before, at or after the agent's row, and likewise for
its column. These are the clipped relative positions of Shaw et al. (2018), clipped at one cell.
They mean the same on a grid of any size.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, one_hot, pad

from gscan_agents.layers.attention.tokens import Bins, Tokens

SIGNS = 3
NEAR_OFFSETS = np.array([(0, 0), (-1, 0), (0, 1), (1, 0), (0, -1)])
"""The agent's own cell and its four neighbours, as steps down and to the right."""
_AGENT_GAIN = 5.0
"""Lets the head that finds the agent become sharp at the rate that suits the other layers."""


class EgocentricFrame(nn.Module):
    """The agent is always in the middle cell, so each row's sign is known in advance."""

    def bins(self, side: int) -> Bins:
        """Return the bin of each row or column: 0 before the middle, 1 at it, and 2 after it."""
        return Bins(np.sign(np.arange(side) - side // 2) + 1, SIGNS)

    def forward(
        self, places: Tensor, cells: np.ndarray, values: Tensor, tokens: Tokens, keys: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return where each head attends, and what is near the agent.

        Args:
            places: What the heads have read of the tokens' places, `[batch, head, 2 x bin]`.
            cells: The number of each cell's look, `[batch, row, column]`.
            values: What a neighbour of each look tells the agent, `[look, value]`.
            tokens, keys: The tokens, and their features, `[batch, token, feature]`.

        Returns:
            The signs, `[batch, head, 2 x sign]`, and the values of `[batch, near cell, value]`.
        """
        side = cells.shape[1]
        # A view of a single cell has no neighbours, so that cell stands in for them.
        rows, columns = np.clip(side // 2 + NEAR_OFFSETS, 0, side - 1).T
        near = torch.from_numpy(cells[:, rows, columns]).to(values.device)
        return places, embedding(near, values)


class WorldFrame(nn.Module):
    """The agent can be anywhere, so one more head of attention learns to find it."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.agent_query = nn.Linear(features, 1, bias=False)

    def bins(self, side: int) -> Bins:
        """Return a bin of its own for each row or column."""
        return Bins(np.arange(side), side)

    def forward(
        self, places: Tensor, cells: np.ndarray, values: Tensor, tokens: Tokens, keys: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Take and return what `EgocentricFrame.forward` does."""
        side = cells.shape[1]
        logits = _AGENT_GAIN * self.agent_query(keys)[..., 0] + tokens.padding  # [batch, token]
        agent = (logits.softmax(1)[:, None] @ tokens.places).view(-1, 2, side)  # [b, axis, line]

        # For each line, the chance that it lies before, at or after the agent's.
        lines = torch.arange(side, device=values.device)
        sign_of = one_hot((lines - lines[:, None]).sign() + 1, SIGNS).float()  # [agent's, line, 3]
        line_signs = torch.einsum("bxa,als->bxls", agent, sign_of)
        signs = torch.einsum("bhxl,bxls->bhxs", places.unflatten(2, (2, side)), line_signs)

        # The chance that each cell is each of the near ones. What is off the grid counts as zeros.
        here = pad(agent[:, 0, :, None] * agent[:, 1, None, :], (1, 1, 1, 1))
        near = [
            here[:, 1 - down : 1 - down + side, 1 - right : 1 - right + side].flatten(1)
            for down, right in NEAR_OFFSETS
        ]
        cell_values = embedding(torch.from_numpy(cells).to(values.device).flatten(1), values)
        return signs.flatten(2), torch.stack(near, 1) @ cell_values
