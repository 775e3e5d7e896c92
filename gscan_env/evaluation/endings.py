"""Where an agent ends up, for each adverb. It shows the habits of an agent that cannot see."""

from typing import Any

import numpy as np

from gscan_env.evaluation.failures import trace
from gscan_env.evaluation.rollout import Rollouts


def endings(rollouts: Rollouts) -> dict[str, dict[str, Any]]:
    """For each adverb: the episodes that end on each cell, and the percent that hit a wall."""
    examples, size = rollouts.examples, rollouts.examples.table.grid_size
    bumped = trace(examples, rollouts.actions)["bumps"] > 0
    cells = rollouts.end_poses[:, 0] * size + rollouts.end_poses[:, 1]
    adverbs, which = examples.attribute("adverb")
    return {
        str(adverbs[i]): {
            "cells": np.bincount(cells[which == i], minlength=size**2).reshape(size, size).tolist(),
            "into_wall": round(100 * float(bumped[which == i].mean()), 2),
        }
        for i in np.unique(which)
    }
