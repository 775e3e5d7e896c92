"""Your own model. Train it with:  gscan train demos/own_model.py:Pointer --out runs/pointer"""

import torch
from torch import nn

import gscan_agents
from gscan_env import Action


class Pointer(gscan_agents.SequenceModel):
    """The command picks a cell, and an LSTM writes the actions that lead there."""

    def __init__(self, task, width: int = 64):  # Typed arguments are settings: --set width=96
        super().__init__()
        self.size_channels = [i for i, name in enumerate(task.channels) if name.startswith("size")]
        self.agent_channel = task.channels.index("agent")
        self.words = nn.EmbeddingBag(len(task.vocabulary), width, mode="sum", padding_idx=0)
        self.around = nn.Conv2d(len(task.channels), width, kernel_size=5, padding=2)
        self.query = nn.Linear(width, len(task.channels))
        self.rows = nn.Embedding(task.grid_size, width)
        self.columns = nn.Embedding(task.grid_size, width)
        self.mix = nn.Sequential(nn.Linear(3 * width, 128), nn.ReLU(), nn.Linear(128, width))
        self.actions = nn.Embedding(len(Action) + 1, width)  # One more symbol marks the start.
        self.decoder = nn.LSTM(2 * width, 128, batch_first=True)
        self.out = nn.Linear(128, len(Action))

    def forward(self, grid, command, previous):
        """Return the logits of each next action, `[batch, step, action]`."""
        words = self.words(command)  # [batch, width]
        cells = grid.flatten(1, 2)  # [batch, cell, channel]

        # Each cell is described by its place and by what lies around it.
        places = (self.rows.weight[:, None] + self.columns.weight).flatten(0, 1)  # [cell, width]
        described = self.around(grid.permute(0, 3, 1, 2)).flatten(2).mT + places

        # The command attends to the cells that hold an object. Every object has a size.
        is_empty = cells[..., self.size_channels].sum(2) == 0
        scores = (cells * self.query(words)[:, None]).sum(2) - 1e4 * is_empty  # [batch, cell]
        target = (scores.softmax(1)[..., None] * described).sum(1)  # [batch, width]
        agent = cells[..., self.agent_channel] @ places  # [batch, width]

        # At every step the decoder sees the last action and the same plan.
        plan = self.mix(torch.cat([words, target, agent], 1))
        actions = self.actions(previous)  # [batch, step, width]
        states, _ = self.decoder(torch.cat([actions, plan[:, None].expand_as(actions)], 2))
        return self.out(states)
