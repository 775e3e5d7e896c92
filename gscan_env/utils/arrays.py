"""Helpers for NumPy arrays."""

import numpy as np

from gscan_env.utils.rng import GOLDEN

_MOST_TABLE_ENTRIES_PER_ROW = 8
"""`distinct_rows` sorts when a table of all possible keys would be larger than this."""

HASH_SHIFT = 29
"""A round of hashing folds the state's top bits into its low ones with this shift."""


def frozen(array: np.ndarray) -> np.ndarray:
    """Return a contiguous, read-only view of an array.

    Numba compiles a function once for writable arrays and again for read-only ones. Arrays from
    the cache are read-only, so freezing all shared data saves the second compilation.
    """
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def distinct_rows(*columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Group the equal rows of a table of small integers, which is given as columns, each `[row]`.

    Returns:
        The position of one row from each group, `[group]`, and the group of each row, `[row]`.
    """
    # Read each row as a number whose digits are its columns.
    keys = np.zeros(len(columns[0]), np.int64)
    possible_keys = 1
    for column in columns:
        least = int(column.min())
        base = int(column.max()) - least + 1
        if base > 1:
            keys *= base
            keys += column
            keys -= least
            possible_keys *= base

    if possible_keys > _MOST_TABLE_ENTRIES_PER_ROW * len(keys):
        _, representatives, groups = np.unique(keys, return_index=True, return_inverse=True)
        return representatives, groups

    # There are so few possible keys that a table of them all is quicker than sorting.
    table = np.full(possible_keys, -1)
    table[keys] = np.arange(len(keys))
    used_keys = np.flatnonzero(table >= 0)
    representatives = table[used_keys]
    table[used_keys] = np.arange(len(used_keys))
    return representatives, table[keys]


def among(hashes: np.ndarray, pool: np.ndarray) -> np.ndarray:
    """Say of each hash whether it is in the pool. `np.isin` is several times slower at this."""
    ordered = np.sort(pool)
    return np.searchsorted(ordered, hashes, "right") > np.searchsorted(ordered, hashes, "left")


def combine_hashes(*columns: np.ndarray) -> np.ndarray:
    """Return a 64-bit hash of each row of a table of integers, given as columns, each `[row]`."""
    state = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        state += column.astype(np.uint64, copy=False)
        state += 1  # Without this, leading zeros would leave the state at zero.
        state *= GOLDEN
        state ^= state >> HASH_SHIFT
    return state
