"""What the tests of several folders share."""

from pathlib import Path

from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parent.parent

# The settings of a property test that tries the same cases on every run.
SEEDED = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)

# The source of a small model of a user's. Importing it leaves a file behind.
MODEL = """
import pathlib, torch, gscan_agents
from torch import nn
pathlib.Path("imported").touch()

class Mine(gscan_agents.SequenceModel):
    def __init__(self, task, width: int = 8):
        super().__init__()
        self.words, self.actions = nn.Embedding(len(task.vocabulary), width), nn.Embedding(8, width)
        self.gru, self.out = nn.GRU(width, width, batch_first=True), nn.Linear(width, 7)
        self.extra = nn.Linear(width, width)

    def forward(self, grid, command, previous):
        x = self.actions(previous) + self.extra(self.words(command)).mean(1, keepdim=True)
        return self.out(self.gru(x)[0])
"""


OWN_WORLD = {
    "colors": 12,
    "shapes": 8,
    "verbs": {"nudge": {"action": "push", "cells": 1}, "drag": {"action": "pull", "cells": 2}},
    "walls": 3,
}
"""Options of `load` that change everything that an own world can change."""

SMALL_OWN_WORLD = {
    "colors": {"purple": None, "ochre": "rgb(204, 119, 34)"},
    "shapes": 8,
    "verbs": {"tug": {"action": "pull"}, "nudge": {"action": "push", "cells": 1}},
    "walls": 6,
    "resampling": 1,
}
"""Another such world, with fewer examples, an own shade, and tables that are not sorted."""
