"""What the recipes in this folder share: the task, a network, and a way to score it.

Each recipe has a function `trained(task, train_split, seed, ...)`, which returns a policy. Run a
recipe as `python demos/rl/NAME.py [ACTIONS]`, or name that function in a sweep.
"""

import sys

import torch
from gymnasium.spaces import flatdim
from torch import nn

import gscan_env
from gscan_agents.layers import GroundedFeatures

WALKS = {"verb": "walk", "adverb": None}
"""The filter for the simplest commands, which are learned in a minute."""
ACTIONS = len(gscan_env.Action)
WIDTH = 128
POINTER = gscan_env.NoteSection("Built in", "The pointer network of the imitation agent.")


class FlatFeatures(nn.Module):
    """Any network would do. This one has the pointer of the imitation agent, and learns fast."""

    def __init__(self, task):
        super().__init__()
        self.features = GroundedFeatures(len(task.vocabulary), WIDTH, world=task.world)
        self.part_sizes = [flatdim(part) for part in task.observation_space().values()]
        self.grid_shape = task.grid_shape

    def forward(self, flat):
        """Map `flat` observations, `[batch, number]`, to `[batch, WIDTH]`."""
        grid, command, history = flat.split(self.part_sizes, dim=1)
        return self.features(grid.unflatten(1, self.grid_shape), command, history)


class Network(nn.Module):
    """`FlatFeatures` and a linear head, for an actor or a critic."""

    def __init__(self, task, outputs):
        super().__init__()
        self.body = FlatFeatures(task)
        self.head = nn.Linear(WIDTH, outputs)

    def forward(self, flat):
        """Map `[..., number]` to `[..., outputs]`. Some libraries add an axis for time."""
        outputs = self.head(self.body(flat.flatten(0, -2)))
        return outputs.unflatten(0, flat.shape[:-1])


class Greedy:
    """A policy that takes the action with the highest logit.

    All that `gscan_env.evaluate` needs is `observation` and `act`. The rest is for the report.
    """

    observation = "flat"

    def __init__(self, logits, library, actions):
        self.logits = logits
        self.result_entries = {"library": library, "budget": f"{actions:,} actions"}

    @torch.no_grad()
    def act(self, observation):
        """Return an action for each row of `[batch, number]`."""
        return self.logits(torch.from_numpy(observation)).argmax(1).numpy()

    def report_sections(self, result):
        """Say beside the scores what the network has built in."""
        return [POINTER]


def main(trained):
    """Train a recipe, on as many actions as the command line says, and print its score."""
    data = gscan_env.load()
    budget = {"actions": int(sys.argv[1])} if len(sys.argv) > 1 else {}
    policy = trained(gscan_env.Task.of(data), data["train"], **budget)

    result = gscan_env.evaluate(policy, data["A"].filter(**WALKS))
    print("exact match on plain walks in A:", result["splits"]["random"]["exact_match"])
