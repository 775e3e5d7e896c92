"""Which object a command refers to."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from gscan_env.jit import compiled
from gscan_env.language.commands import Command
from gscan_env.world.state import KINDS


@lru_cache(maxsize=256)
def _scores(shape_word: str, color_word: str, size_word: str) -> bytes:
    scores = [0]
    for shape, color, size in KINDS:
        fits = shape == shape_word and color_word in ("", color)
        scores.append(fits * {"": 1, "big": size, "small": 5 - size}[size_word])
    return bytes(scores)


def preferences(commands: Sequence[Command]) -> np.ndarray:
    """A score for each command and object code: 0 where it is excluded, else higher is better."""
    scores = bytearray().join(_scores(c.shape, c.color, c.size) for c in commands)
    return np.frombuffer(scores, np.uint8).reshape(-1, len(KINDS) + 1)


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
    return _best_cells(preferences(commands), which.astype(np.int64), np.array(cells))
