"""What the recipes in this folder share: the task, a network, and a way to score it.

Each recipe has a function `trained(task, train_split, seed, ...)`, which returns a policy. Run a
recipe as `python demos/rl/NAME.py [ACTIONS]`, or name that function in a sweep.
"""

import sys
from dataclasses import replace

import torch
from gymnasium.spaces import flatdim
from torch import nn

import gscan_env
from gscan_agents.layers import AttentionFeatures

WALKS = {"verb": "walk", "adverb": None}
"""The filter for the simplest commands, which are learned in a minute."""
ACTIONS = len(gscan_env.Action)
WIDTH = 128
BUILT_IN = gscan_env.NoteSection("Built in", "The attention network, which knows the geometry.")
ENVIRONMENT = {"filter": WALKS, "view": "egocentric"}
"""The arguments of the environment that all recipes share."""


class FlatFeatures(nn.Module):
    """The general attention network, for libraries that want an observation to be one vector."""

    def __init__(self, task):
        super().__init__()
        task = replace(task, view_size=2 * task.grid_size - 1)  # This is the egocentric view.
        self.parts = task.observation_space()
        self.features = AttentionFeatures(self.parts, WIDTH)

    def forward(self, flat):
        """Map `flat` observations, `[batch, number]`, to `[batch, WIDTH]`."""
        sizes = [flatdim(part) for part in self.parts.values()]
        observations = {}
        for (key, part), numbers in zip(self.parts.items(), flat.split(sizes, 1), strict=True):
            numbers = numbers.cpu().numpy().reshape(len(flat), *part.shape, -1)
            # The grid is as it was, and every id has become one-hot.
            observations[key] = numbers[..., 0] if key == "grid" else numbers.argmax(-1)
        return self.features(observations)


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

    All that `gscan_env.evaluate` needs is `observation`, `view` and `act`.
    The rest is for the report.
    """

    observation = "flat"
    view = "egocentric"

    def __init__(self, logits, library, actions):
        self.logits = logits
        self.result_entries = {"library": library, "budget": f"{actions:,} actions"}

    @torch.no_grad()
    def act(self, observation):
        """Return an action for each row of `[batch, number]`."""
        return self.logits(torch.from_numpy(observation)).argmax(1).numpy()

    def report_sections(self, result):
        """Say beside the scores what the network has built in."""
        return [BUILT_IN]


def main(trained):
    """Train a recipe, on as many actions as the command line says, and print its score."""
    data = gscan_env.load()
    budget = {"actions": int(sys.argv[1])} if len(sys.argv) > 1 else {}
    policy = trained(gscan_env.Task.of(data), data["train"], **budget)

    result = gscan_env.evaluate(policy, data["A"].filter(**WALKS))
    print("exact match on plain walks in A:", result["splits"]["random"]["exact_match"])
