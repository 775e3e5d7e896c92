"""The nine symbols that the baseline's decoder reads and writes."""

import numpy as np

from gscan_env.core.world import DONE, NO_ACTION
from gscan_env.data.ragged import Ragged

STOP, PADDING, BEGIN = DONE, NO_ACTION, NO_ACTION + 1
SYMBOLS = BEGIN + 1


def teacher_forcing(answers: Ragged) -> tuple[np.ndarray, np.ndarray]:
    """The decoder's inputs and targets, padded."""
    lengths = answers.lengths
    targets = answers.padded(lengths.max() + 1, PADDING).astype(np.int64)
    inputs = np.c_[np.full(len(answers), BEGIN), targets[:, :-1]]
    targets[np.arange(len(answers)), lengths] = STOP
    return inputs, targets


def until_stop(symbols: np.ndarray) -> Ragged:
    """Each row up to its first STOP."""
    return Ragged.from_padded(symbols, (np.cumsum(symbols == STOP, axis=1) == 0).sum(1))
