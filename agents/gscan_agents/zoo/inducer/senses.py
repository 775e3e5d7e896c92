"""The senses that a word can have when it helps to pick the target.

A sense either demands one attribute, as "red" does, or picks the smallest or the largest of the
objects that meet the other demands, as "small" does. A sense is an index into `SENSE_NAMES`.
"""

from collections.abc import Collection

import numpy as np

from gscan_env.toolkit import AGENT_CHANNEL, CHANNELS, OBJECT_BITS, SIZE_OF

ATTRIBUTE_COUNT = AGENT_CHANNEL
"""The attributes are the grid's channels before the agent's. Sense i demands attribute i."""
SMALLEST = ATTRIBUTE_COUNT
LARGEST = ATTRIBUTE_COUNT + 1
SENSE_NAMES = (
    *(f"has {name}" for name in CHANNELS[:ATTRIBUTE_COUNT]),
    "least in size",
    "most in size",
)


def referents(senses: Collection[int], cells: np.ndarray) -> np.ndarray:
    """Return `[scene, cell]`, which is true for the objects that fit all the senses.

    Args:
        senses: The senses of a command's words.
        cells: `[scene, cell]`, the code of the object in each cell of a flattened grid, or 0.
    """
    # Each kind of object gets a rank, which is 0 if it lacks a demanded attribute.
    sizes = SIZE_OF[: len(OBJECT_BITS)]  # [code]; the empty cell has size 0
    demanded = [sense for sense in senses if sense < ATTRIBUTE_COUNT]
    fits = OBJECT_BITS[:, demanded].all(1) & (sizes > 0)
    if LARGEST in senses:
        preference = sizes
    elif SMALLEST in senses:
        preference = sizes.max() + 1 - sizes
    else:
        preference = np.ones_like(sizes)
    ranks = np.where(fits, preference, 0)[cells]
    return (ranks > 0) & (ranks == ranks.max(1, keepdims=True))
