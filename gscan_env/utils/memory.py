"""Moving memory about, for compiled code.

Each function here says in Python what it does. In compiled code, `numba_backend.py` puts a few
instructions of the processor in its place, which run and compile several times faster.
"""

import numpy as np


def prefetch(array: np.ndarray, offset: int) -> None:
    """Ask the processor to start loading the byte at `offset`. It changes nothing."""


def copy_bytes(target: np.ndarray, at: int, source: np.ndarray, start: int, count: int) -> None:
    """Copy `count` bytes between contiguous arrays, from byte `start` to byte `at`."""
    target_bytes = target.reshape(-1).view(np.uint8)
    source_bytes = source.reshape(-1).view(np.uint8)
    target_bytes[at : at + count] = source_bytes[start : start + count]


def copy_array(target: np.ndarray, source: np.ndarray) -> None:
    """Copy a contiguous array into another of the same shape and type."""
    target[...] = source


def look_up(target: np.ndarray, table: np.ndarray, codes: np.ndarray) -> None:
    """Fill `[row, column, channel]` with the row of `table` for each of `[row, column]` codes.

    The entries of `target` and `table` are single bytes, and each row of `table` is contiguous.
    """
    target[...] = table[codes]
