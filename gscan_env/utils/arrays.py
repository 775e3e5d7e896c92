"""Helpers for NumPy arrays."""

import numpy as np


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only view. Numba compiles anew for writable arrays, so shared data is frozen."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def distinct_rows(*columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Group rows of small integers: one row of each group, and the group of each row."""
    keys, span = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        least, count = int(column.min()), int(column.max()) - int(column.min()) + 1
        keys, span = keys * count + column - least, span * count
    if span > 8 * len(keys):
        return np.unique(keys, return_index=True, return_inverse=True)[1:]
    # A table of all possible keys spares the sorting.
    table = np.full(span, -1)
    table[keys] = np.arange(len(keys))
    rows = table[used := np.flatnonzero(table >= 0)]
    table[used] = np.arange(len(used))
    return rows, table[keys]


def among(hashes: np.ndarray, pool: np.ndarray) -> np.ndarray:
    """As `np.isin`, which is several times slower on a large pool of hashes."""
    ordered = np.sort(pool)
    return np.searchsorted(ordered, hashes, "right") > np.searchsorted(ordered, hashes)


def combine_hashes(*columns: np.ndarray) -> np.ndarray:
    state = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        state = (state + column.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        state ^= state >> np.uint64(29)
    return state
