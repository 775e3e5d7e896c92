"""Which object a command refers to."""

from collections.abc import Sequence

import numpy as np

from gscan_env.jit import compiled
from gscan_env.language.commands import Command
from gscan_env.world.state import KINDS


def preference(command: Command) -> list[int]:
    """A score for each object code: 0 where the command excludes it, else higher is better."""
    scores = [0]
    for shape, color, size in KINDS:
        fits = shape == command.shape and command.color in ("", color)
        scores.append(fits * {"": 1, "big": size, "small": 5 - size}[command.size])
    return scores


@compiled
def _best_cells(
    scores: np.ndarray, which: np.ndarray, cells: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    targets = np.zeros((len(cells), 2), np.int64)
    matches = np.zeros(len(cells), np.int64)
    for i in range(len(cells)):
        best = 1
        for row in range(cells.shape[1]):
            for column in range(cells.shape[2]):
                score = scores[which[i], cells[i, row, column]]
                if score > best:
                    best, matches[i] = score, 0
                if score == best:
                    targets[i, 0], targets[i, 1] = row, column
                    matches[i] += 1
    return targets, matches


def resolve(
    commands: Sequence[Command], which: np.ndarray, cells: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The cell that `commands[which[i]]` picks in `cells[i]`, and how many objects fit as well."""
    scores = np.array([preference(command) for command in commands], np.int8, ndmin=2)
    return _best_cells(scores, which.astype(np.int64), np.array(cells))
