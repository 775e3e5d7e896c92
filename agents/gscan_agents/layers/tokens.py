"""The nine symbols that the baseline's decoder reads and writes.

They are the six actions that move the agent, by their own numbers, and STOP, PADDING and BEGIN.
"""

import numpy as np

from gscan_env.core.actions import DONE, NO_ACTION
from gscan_env.data.ragged import Ragged

STOP = DONE
"""Ends a sequence."""

PADDING = NO_ACTION
"""Fills a row after its end. Losses skip it."""

BEGIN = PADDING + 1
"""The decoder's first input."""

SYMBOLS = BEGIN + 1
"""How many symbols there are."""


def teacher_forcing(answers: Ragged) -> tuple[np.ndarray, np.ndarray]:
    """Return a decoder's inputs and targets, for training on true sequences.

    Args:
        answers: The true sequences, such as `examples.actions`.

    Returns:
        The inputs, which start with BEGIN, and the targets, which end with STOP. Both are
        `[batch, length of the longest + 1]`, and are filled with PADDING.

    Example:
        >>> inputs, targets = teacher_forcing(Ragged.of([[2, 3], [2]]))
        >>> inputs.tolist(), targets.tolist()
        ([[8, 2, 3], [8, 2, 7]], [[2, 3, 6], [2, 6, 7]])
    """
    lengths = answers.lengths
    targets = answers.padded(lengths.max() + 1, PADDING).astype(np.int64)

    # The inputs are the targets, one step later. They are taken first, as STOP is never an input.
    inputs = np.c_[np.full(len(answers), BEGIN), targets[:, :-1]]
    targets[np.arange(len(answers)), lengths] = STOP
    return inputs, targets


def until_stop(symbols: np.ndarray) -> Ragged:
    """Cut each row off at its first STOP.

    Args:
        symbols: A decoder's output, `[batch, step]`.

    Returns:
        Each row's symbols before its first STOP, or all of them if it has none.

    Example:
        >>> until_stop(np.array([[2, 3, STOP, 2]]))[0].tolist()
        [2, 3]
    """
    stops_so_far = np.cumsum(symbols == STOP, axis=1)
    lengths = (stops_so_far == 0).sum(1)
    return Ragged.from_padded(symbols, lengths)
