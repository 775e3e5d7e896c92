"""A plain recurrent network that sees the grid after each of its actions, with an auxiliary loss.

Usage: gscan train demos/closed_loop.py:Watcher --out runs/watcher
"""

import torch
from torch import nn

import gscan_agents
from gscan_env import Action


class Watcher(gscan_agents.SequenceModel):
    """A GRU over the grids. With `pointing`, its attention is also trained to find the target."""

    closed_loop = True  # `grid` gets an axis for the step.
    recipes = {"cpu": {"steps": 6000, "batch_size": 64, "brevity": 1.0, "evaluations": 4}}

    def __init__(self, task, width: int = 64, pointing: float = 0.0):
        super().__init__()
        self.pointing = pointing
        cells, channels = task.grid_size**2, len(task.channels)
        self.words = nn.EmbeddingBag(len(task.vocabulary), width, mode="sum", padding_idx=0)
        self.query = nn.Linear(width, channels)
        self.actions = nn.Embedding(len(Action) + 1, width)  # One more symbol marks the start.
        self.grid = nn.Linear(cells * channels + cells, width)
        self.memory = nn.GRU(width, width, batch_first=True)
        self.out = nn.Linear(width, len(Action))

    def attention(self, grid, command):
        """Return how well each cell fits the command, as logits `[batch, step, cell]`."""
        query = self.query(self.words(command))  # [batch, channel]
        return torch.einsum("btnc,bc->btn", grid.flatten(2, 3), query)

    def forward(self, grid, command, previous):
        """Map `[batch, step, row, column, channel]` grids to logits `[batch, step, action]`."""
        attention = self.attention(grid, command).softmax(2)
        seen = torch.cat([grid.flatten(2), attention], 2)
        inputs = self.grid(seen) + self.words(command)[:, None] + self.actions(previous)
        states, _ = self.memory(inputs.relu())  # [batch, step, width]
        return self.out(states)

    def loss(self, batch):
        """Return the terms of the loss by name. The trainer adds them up, and logs each."""
        terms = {"actions": super().loss(batch)}
        if self.pointing:
            first_grid = batch["grid"][:, :1]
            logits = self.attention(first_grid, batch["command"])[:, 0]  # [batch, cell]
            terms["target"] = self.pointing * nn.functional.cross_entropy(logits, batch["target"])
        return terms
