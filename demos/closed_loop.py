"""A plain recurrent network that sees the grid after each of its actions, with an auxiliary loss.

Usage: gscan train demos/closed_loop.py:Watcher --out runs/watcher
"""

import torch
from torch import nn

import gscan_agents


class Watcher(gscan_agents.SequenceModel):
    closed_loop = True
    recipes = {"cpu": {"steps": 6000, "batch_size": 64, "brevity": 1.0, "evaluations": 4}}

    def __init__(self, task, width: int = 64, pointing: float = 0.0):
        super().__init__()
        self.pointing, cells = pointing, task.grid_size**2
        self.words = nn.EmbeddingBag(len(task.vocabulary), width, mode="sum", padding_idx=0)
        self.query = nn.Linear(width, task.grid_shape[2])
        self.actions = nn.Embedding(8, width)
        self.grid = nn.Linear(torch.Size(task.grid_shape).numel() + cells, width)
        self.memory = nn.GRU(width, width, batch_first=True)
        self.out = nn.Linear(width, 7)

    def attention(self, grid, command):
        """Logits `[batch, step, cell]`."""
        return torch.einsum("btnc,bc->btn", grid.flatten(2, 3), self.query(self.words(command)))

    def forward(self, grid, command, previous):
        seen = torch.cat([grid.flatten(2), self.attention(grid, command).softmax(2)], 2)
        inputs = self.grid(seen) + self.words(command)[:, None] + self.actions(previous)
        return self.out(self.memory(inputs.relu())[0])

    def loss(self, batch):
        terms = {"actions": super().loss(batch)}
        if self.pointing:
            logits = self.attention(batch["grid"][:, :1], batch["command"])[:, 0]
            terms["target"] = self.pointing * nn.functional.cross_entropy(logits, batch["target"])
        return terms
