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


def as_table(rows: np.ndarray) -> np.ndarray:
    """Return `[code, channel]` bytes as one record for each code, as `look_up` takes them.

    The number of channels is then part of the array's type, so compiled code knows it in advance.
    """
    table = np.empty(len(rows), [("row", rows.dtype, rows.shape[1:])])
    table["row"] = rows
    return table


def look_up(target: np.ndarray, table: np.ndarray, codes: np.ndarray) -> None:
    """Fill the first channels of `[row, column, channel]` with the table's row for each code."""
    target[:, :, : table.itemsize] = table["row"][codes]
