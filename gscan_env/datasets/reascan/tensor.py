"""The encoding of a scene that the models of ReaSCAN's authors read."""

import numpy as np

from gscan_env.core.official import AGENT_BITS, AGENT_CHANNEL, THING_TYPES
from gscan_env.core.world import BOX, SIZES
from gscan_env.data.example import Example, layers_of
from gscan_env.data.selection import Examples

_FEATURES = (*SIZES, "circle", "cylinder", "square", BOX, "red", "blue", "green", "yellow")
_EMPTY_CELL = ()

OBJECT_VECTORS = np.array(
    [[name in attributes for name in _FEATURES] for attributes in (_EMPTY_CELL, *THING_TYPES)],
    np.int8,
)
"""`[code, feature]`: the authors' vector for each object and box."""


def reascan_tensor(examples: Example | Examples) -> np.ndarray:
    """Return scenes as the tensor that ReaSCAN's authors use, for porting one of their models.

    The 17 channels are the sizes 1 to 4; circle, cylinder, square and box; red, blue, green and
    yellow; the agent; and its heading east, south, west or north. A box is added to whatever stands
    on its corner, so a channel can hold a 2.

    Args:
        examples: one example, or a split.

    Returns:
        `[row, column, 17]` for one example, and `[example, row, column, 17]` for a split.

    Example:
        >>> gscan_env.reascan_tensor(gscan_env.load("reascan")["C2"][0]).shape
        (6, 6, 17)
    """
    if isinstance(examples, Example):
        cells, boxes = layers_of(examples)
        return _tensors(cells[None], boxes[None], np.array([examples.agent]))[0]
    return _tensors(examples.cells, examples.scenes.boxes, examples.poses)


def _tensors(cells: np.ndarray, boxes: np.ndarray, poses: np.ndarray) -> np.ndarray:
    objects = OBJECT_VECTORS[cells]  # [example, row, column, feature]
    if boxes.size:
        objects += OBJECT_VECTORS[boxes]

    vectors_by_heading = AGENT_BITS[:, AGENT_CHANNEL:]
    agents = np.zeros((*cells.shape, vectors_by_heading.shape[1]), np.int8)
    rows, columns, headings = poses.T
    agents[np.arange(len(cells)), rows, columns] = vectors_by_heading[headings]
    return np.concatenate([objects, agents], axis=3)
