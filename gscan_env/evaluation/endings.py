"""Where an agent ends up and which ways it takes, for each adverb, which shows its habits."""

from itertools import pairwise
from typing import Any

import numpy as np

from gscan_env.core.rules import replay
from gscan_env.core.world import COLUMN_STEP, ROW_STEP, Pose
from gscan_env.evaluation.rollout import Rollouts
from gscan_env.utils.rng import Stream

_MOST_ADVERBS = 8
_PATHS = 16
_LONGEST_PATH = 60
_LETTERS = "ESWN"
_STEPS = list(zip(ROW_STEP.tolist(), COLUMN_STEP.tolist(), strict=True))


def endings(rollouts: Rollouts) -> dict[str, dict[str, Any]]:
    """For each adverb: the episodes that end on each cell, and the percent that hit a wall."""
    examples, size = rollouts.examples, rollouts.examples.table.grid_size
    bumped = rollouts.traces["bumps"] > 0
    cells = rollouts.end_poses[:, 0] * size + rollouts.end_poses[:, 1]
    adverbs, which = examples.attribute("adverb")
    return {
        str(adverbs[i]): {
            "cells": np.bincount(cells[which == i], minlength=size**2).reshape(size, size).tolist(),
            "into_wall": round(100 * float(bumped[which == i].mean()), 2),
        }
        for i in np.flatnonzero(np.bincount(which))[:_MOST_ADVERBS]
    }


def _path(rollouts: Rollouts, i: int) -> str:
    """As in "right 2 3 EES": the verdict, the first cell, and each move by the compass."""
    one, letters = rollouts.examples[i : i + 1], dict(zip(_STEPS, _LETTERS, strict=True))
    start = Pose(*one.poses[0].tolist())
    poses = [pose for _, pose in replay(one.cells[0], start, rollouts.actions[i].tolist())]
    moves = "".join(letters.get((b[0] - a[0], b[1] - a[1]), "") for a, b in pairwise(poses))
    verdict = "right" if rollouts.exact_match[i] else "wrong"
    return f"{verdict} {start.row} {start.column} {moves[:_LONGEST_PATH]}"


def read_path(text: str) -> tuple[bool, np.ndarray]:
    """Whether it was an exact match, and the cells that it visits."""
    verdict, row, column, moves = text.split(" ")
    steps = [_STEPS[_LETTERS.index(letter)] for letter in moves]
    return verdict == "right", np.cumsum([(int(row), int(column)), *steps], axis=0)


def paths(rollouts: Rollouts) -> dict[str, list[str]]:
    """For each adverb, a seeded sample of paths."""
    adverbs, which = rollouts.examples.attribute("adverb")
    order = Stream("paths").permutation(len(which))
    return {
        str(adverbs[i]): [_path(rollouts, j) for j in order[which[order] == i][:_PATHS].tolist()]
        for i in np.flatnonzero(np.bincount(which))[:_MOST_ADVERBS]
    }
