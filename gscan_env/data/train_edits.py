"""Chooses the rows of a changed train split, so that every hold-out stays intact.

A split's *shots* are the few of its examples that train is allowed to have. gSCAN's split G holds
out the adverb "cautiously", apart from k shots.
"""

import warnings
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from gscan_env.data.conditions import SHOTS, Condition, matches, meets_any
from gscan_env.data.example_arrays import ExampleArrays
from gscan_env.data.leaks import NO_KEYS
from gscan_env.utils.arrays import among
from gscan_env.utils.errors import GscanError
from gscan_env.utils.rng import Stream


def move_shots(
    train: ExampleArrays,
    split: ExampleArrays,
    condition: Condition,
    other_conditions: Iterable[Condition],
    count: int,
    seed: int,
    option: str,
) -> tuple[np.ndarray, np.ndarray]:
    """Move examples between train and a split, until `count` in train meet the split's condition.

    With one seed, the shots for a smaller count are among those for a larger count. `option`
    is what an error message calls the count.

    Returns:
        The new rows of train, and the new rows of the split.
    """
    shots = np.flatnonzero(matches(train, condition))
    if count == len(shots):
        return train.rows, split.rows
    if count < len(shots):
        surplus = shots[count:]
        return np.delete(train.rows, surplus), np.concatenate([split.rows, train.rows[surplus]])

    candidates = Stream(seed, "k-shot").permutation(len(split))
    for other in other_conditions:  # A shot must not leak what another split holds out.
        candidates = candidates[~matches(split, other)[candidates]]
    available = len(shots) + len(candidates)
    if count > available:
        raise GscanError(
            f"{option} is {count:,}, but the data has only {available:,} such examples"
        )

    drawn = candidates[: count - len(shots)]
    return np.concatenate([train.rows, split.rows[drawn]]), np.delete(split.rows, drawn)


def fraction_of(
    train: ExampleArrays, held_out: Mapping[str, Condition], fraction: float, seed: int
) -> np.ndarray:
    """Return the rows of a seeded fraction of train, together with all its shots."""
    # Each example draws a rank, so that a smaller fraction lies inside a larger one.
    ranks = Stream(seed, "fraction").permutation(len(train))
    kept = ranks < max(fraction * len(train), 1)
    for condition in held_out.values():
        if condition.get(SHOTS):
            kept |= matches(train, condition)
    return train.rows[kept]


def without_leaks(
    added: ExampleArrays,
    train: ExampleArrays,
    tests: Sequence[ExampleArrays],
    held_out: Mapping[str, Condition],
) -> np.ndarray:
    """Return the rows of `added` that may join `train`, and warn if any are left out.

    Args:
        added: the new examples.
        train: the examples that train has already.
        tests: all other splits, dev included.
        held_out: the conditions of those splits.
    """
    is_held_out = meets_any(added, held_out)

    test_questions = np.concatenate([NO_KEYS, *(split.question_keys() for split in tests)])
    is_copy = among(added.question_keys(), test_questions)

    # Some splits have near-copies in train by design. "Push a square" on a blue square is one for
    # the same command on a red square, which C holds out. Another such copy gives nothing away.
    keys = added.near_copy_keys()
    test_keys = np.concatenate([NO_KEYS, *(split.near_copy_keys() for split in tests)])
    is_copy |= among(keys, test_keys) & ~among(keys, train.near_copy_keys())

    left_out = is_held_out | is_copy
    if left_out.any():
        warnings.warn(
            f"with_train left out {left_out.sum():,} of the {len(added):,} examples: "
            f"{is_held_out.sum():,} meet a hold-out, and {(is_copy & ~is_held_out).sum():,} more "
            "are copies or near-copies (the same command, actions and target cell) of an example "
            "in dev or in a test split",
            stacklevel=3,
        )
    return added.rows[~left_out]
