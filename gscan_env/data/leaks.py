"""When one example gives away the answer to another.

A *repeat* of an example has the same command in the same scene. A *near-copy* has the same command,
the same actions and the same target cell, whatever else is in the scene. For instance, removing a
distractor makes a near-copy. A lookup table that has seen one can answer the other, so gSCAN's
authors remove from their random split every example that has a near-copy in train.

Making splits, endless scenes, `with_train`, support sets, the audit and the caveats all compare
examples by the two hashes here. Run folders store them, so they must not change.
"""

import numpy as np

from gscan_env.data.ragged import Ragged
from gscan_env.data.storage import object_hashes
from gscan_env.utils.arrays import combine_hashes

NO_KEYS = np.zeros(0, np.uint64)


def question_keys(
    commands: np.ndarray, cells: np.ndarray, boxes: np.ndarray, poses: np.ndarray
) -> np.ndarray:
    """Return `[example]` hashes that are equal for repeats.

    Args:
        commands: `[example]`, the hash of each command's words.
        cells: `[example, row, column]`, the objects.
        boxes: `[example, row, column]`, the boxes.
        poses: `[example, 3]`, the agent's row, column and heading.
    """
    return combine_hashes(commands, object_hashes(cells, boxes), *poses.T)


def near_copy_keys(commands: np.ndarray, actions: Ragged, targets: np.ndarray) -> np.ndarray:
    """Return `[example]` hashes that are equal for near-copies.

    Args:
        commands: `[example]`, the hash of each command's words.
        actions: the demonstrations.
        targets: `[example, 2]`, the target's row and column.
    """
    return combine_hashes(commands, actions.hashes(), *targets.T)
