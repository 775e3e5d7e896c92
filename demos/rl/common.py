"""What the recipes share: the task, a network for the flat observation, and a greedy policy."""

import sys

import torch
from gymnasium.spaces import flatdim
from torch import nn

import gscan_env
from gscan_agents.layers import GroundedFeatures

WALKS = {"verb": "walk", "adverb": None}
WIDTH = 128
POINTER = gscan_env.NoteSection("Built in", "The pointer network of the imitation agent.")


class Network(nn.Module):
    """Any network would do. This one has the pointer of the imitation agent, and learns fast."""

    def __init__(self, task, outputs):
        super().__init__()
        self.features = GroundedFeatures(len(task.vocabulary), WIDTH)
        self.head = nn.Linear(WIDTH, outputs)
        self.sizes = [flatdim(part) for part in task.observation_space().values()]
        self.shape = task.grid_shape

    def forward(self, flat):
        grid, command, history = flat.flatten(0, -2).split(self.sizes, dim=1)
        outputs = self.head(self.features(grid.unflatten(1, self.shape), command, history))
        return outputs.unflatten(0, flat.shape[:-1])


class Greedy:
    """All that `gscan_env.evaluate` needs is `act`. The rest is for the report."""

    observation = "flat"

    def __init__(self, logits, library, actions):
        self.logits = logits
        self.result_entries = {"library": library, "budget": f"{actions:,} actions"}

    @torch.no_grad()
    def act(self, observation):
        return self.logits(torch.from_numpy(observation)).argmax(1).numpy()

    def report_sections(self, result):
        return [POINTER]


def main(trained):
    """Usage: python demos/rl/NAME.py [ACTIONS]"""
    data, budget = gscan_env.load(), {"actions": int(sys.argv[1])} if sys.argv[1:] else {}
    policy = trained(gscan_env.Task.of(data), data["train"], **budget)
    scores = gscan_env.evaluate(policy, data["A"].filter(**WALKS))["splits"]["random"]
    print("exact match on plain walks in A:", scores["exact_match"])
