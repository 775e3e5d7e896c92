"""Your own model. Train it with:  gscan train demos/own_model.py:Pointer --out runs/pointer"""

import torch
from torch import nn

import gscan_agents


class Pointer(gscan_agents.SequenceModel):
    def __init__(self, task, width: int = 64):  # typed arguments are settings: --set width=96
        super().__init__()
        self.words = nn.EmbeddingBag(len(task.vocabulary), width, mode="sum", padding_idx=0)
        self.around = nn.Conv2d(task.grid_shape[2], width, 5, padding=2)
        self.query = nn.Linear(width, task.grid_shape[2])
        self.rows = nn.Embedding(task.grid_size, width)
        self.columns = nn.Embedding(task.grid_size, width)
        self.mix = nn.Sequential(nn.Linear(3 * width, 128), nn.ReLU(), nn.Linear(128, width))
        self.actions = nn.Embedding(8, width)
        self.decoder = nn.LSTM(2 * width, 128, batch_first=True)
        self.out = nn.Linear(128, 7)

    def forward(self, grid, command, previous):
        words, channels = self.words(command), grid.flatten(1, 2)
        places = (self.rows.weight[:, None] + self.columns.weight).flatten(0, 1)
        cells = self.around(grid.permute(0, 3, 1, 2)).flatten(2).mT + places
        empty = channels[..., :4].sum(2) == 0  # an object has one of four sizes
        scores = (channels * self.query(words)[:, None]).sum(2) - 1e4 * empty
        target = (scores.softmax(1)[..., None] * cells).sum(1)
        agent = channels[..., 11] @ places  # channel 11 marks the agent
        plan = self.mix(torch.cat([words, target, agent], 1))
        actions = self.actions(previous)
        steps = torch.cat([actions, plan[:, None].expand_as(actions)], 2)
        return self.out(self.decoder(steps)[0])  # [batch, step, 7]
