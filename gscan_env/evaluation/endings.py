"""Where an agent ends up and which paths it takes, for each adverb.

A result stores both, so that `gscan endings` and `gscan paths` can draw it without the agent.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from gscan_env.core.rules import replay
from gscan_env.core.world import COLUMN_STEP, ROW_STEP, Pose
from gscan_env.evaluation.rollout import Rollouts
from gscan_env.utils.rng import Stream

# These limits keep a result file small.
_MAX_ADVERBS = 8
_PATHS_PER_ADVERB = 16
_MAX_MOVES_PER_PATH = 60

_STEP_OF_LETTER = {
    letter: (int(ROW_STEP[heading]), int(COLUMN_STEP[heading]))
    for heading, letter in enumerate("ESWN")
}
_LETTER_OF_STEP = {step: letter for letter, step in _STEP_OF_LETTER.items()}


def _by_adverb(rollouts: Rollouts) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each adverb that occurs, with an `[episode]` mask of the episodes that have it."""
    adverbs, adverb_ids = rollouts.examples.attribute("adverb")
    occurring = np.flatnonzero(np.bincount(adverb_ids))
    for adverb_id in occurring[:_MAX_ADVERBS]:
        yield str(adverbs[adverb_id]), adverb_ids == adverb_id


def endings(rollouts: Rollouts) -> dict[str, dict[str, Any]]:
    """Return where the episodes of each adverb end.

    Under each adverb, `cells` is `[row, column]`, the number of episodes that end there, and
    `into_wall` is the percentage of episodes that walk into a wall.
    """
    size = rollouts.examples.grid_size
    end_cells = rollouts.end_poses[:, 0] * size + rollouts.end_poses[:, 1]  # [episode]
    bumped = rollouts.traces["bumps"] > 0  # [episode]

    found = {}
    for adverb, has_adverb in _by_adverb(rollouts):
        counts = np.bincount(end_cells[has_adverb], minlength=size * size)
        found[adverb] = {
            "cells": counts.reshape(size, size).tolist(),
            "into_wall": round(100 * float(bumped[has_adverb].mean()), 2),
        }
    return found


def _path_text(rollouts: Rollouts, episode: int) -> str:
    """Write an episode as in "right 2 3 EES": the verdict, the first cell, and each move."""
    example = rollouts.examples[episode : episode + 1]
    start = Pose(*example.poses[0].tolist())
    states = replay(example.cells[0], start, rollouts.actions[episode].tolist())

    moves = ""
    for (_, before), (_, after) in pairwise(states):
        step = (after.row - before.row, after.column - before.column)
        if step != (0, 0):
            moves += _LETTER_OF_STEP[step]

    verdict = "right" if rollouts.exact_match[episode] else "wrong"
    return f"{verdict} {start.row} {start.column} {moves[:_MAX_MOVES_PER_PATH]}"


def read_path(text: str) -> tuple[bool, np.ndarray]:
    """Return whether a stored path was an exact match, and its cells as `[moves + 1, 2]`."""
    verdict, row, column, moves = text.split(" ")
    if not set(moves) <= _STEP_OF_LETTER.keys():
        raise ValueError(f"a path's moves are the letters E, S, W and N, not {moves!r}")
    steps = [_STEP_OF_LETTER[letter] for letter in moves]
    cells = np.cumsum([(int(row), int(column)), *steps], axis=0)
    return verdict == "right", cells


def paths(rollouts: Rollouts) -> dict[str, list[str]]:
    """Return a seeded sample of paths for each adverb, as the texts that `read_path` reads."""
    shuffled = Stream("paths").permutation(len(rollouts))
    found = {}
    for adverb, has_adverb in _by_adverb(rollouts):
        episodes = shuffled[has_adverb[shuffled]][:_PATHS_PER_ADVERB]
        found[adverb] = [_path_text(rollouts, episode) for episode in episodes.tolist()]
    return found
