"""Actions, objects, and the arrays that hold a world.

A world is a square `cells` array of object codes and an agent record. Code 0 is an empty cell;
1 to 48 are the objects, in the order of `KINDS`.
"""

import itertools
from enum import IntEnum
from typing import NamedTuple

import numpy as np


class Action(IntEnum):
    TURN_LEFT = 0
    TURN_RIGHT = 1
    WALK = 2
    PUSH = 3
    PULL = 4
    STAY = 5
    DONE = 6

    @property
    def text(self) -> str:
        """The name used in `dataset.txt`, such as "turn left"."""
        return ACTION_NAMES[self]


class Cell(NamedTuple):
    row: int
    column: int


class Pose(NamedTuple):
    row: int
    column: int
    heading: int = 0
    """0 east, 1 south, 2 west, 3 north."""


class Object(NamedTuple):
    shape: str
    color: str
    size: int
    row: int
    column: int


TURN_LEFT, TURN_RIGHT, WALK, PUSH, PULL, STAY, DONE = range(len(Action))
NO_ACTION = len(Action)
"""Pads the `history` observation and arrays of action sequences."""
ACTION_NAMES = tuple(action.name.lower().replace("_", " ") for action in Action)

EAST, SOUTH, WEST, NORTH = range(4)
HEADINGS = ("east", "south", "west", "north")
ROW_STEP = np.array([0, 1, 0, -1])
COLUMN_STEP = np.array([1, 0, -1, 0])

SIZES = (1, 2, 3, 4)
SHAPES = ("square", "cylinder", "circle")
COLORS = ("yellow", "green", "red", "blue")
KINDS = tuple(itertools.product(SHAPES, COLORS, SIZES))
CODES = {kind: code for code, kind in enumerate(KINDS, start=1)}

# Attributes by object code. The empty cell has none.
SHAPE_OF = np.array([-1] + [SHAPES.index(shape) for shape, _, _ in KINDS], np.int8)
COLOR_OF = np.array([-1] + [COLORS.index(color) for _, color, _ in KINDS], np.int8)
SIZE_OF = np.array([0] + [size for _, _, size in KINDS], np.int8)
HEAVY = SIZE_OF >= 3

CHANNELS = (*(f"size {size}" for size in SIZES), *SHAPES, *COLORS, "agent", *HEADINGS)
AGENT_CHANNEL = CHANNELS.index("agent")
OBJECT_BITS = np.array(
    [[0] * len(CHANNELS)]
    + [
        [name in (f"size {size}", shape, color) for name in CHANNELS]
        for shape, color, size in KINDS
    ],
    np.int8,
)
AGENT_BITS = np.array([[name in ("agent", to) for name in CHANNELS] for to in HEADINGS], np.int8)

MAX_GRID_SIZE = 64

AGENT_FIELDS = [("row", "i4"), ("column", "i4"), ("heading", "i4"), ("effort", "i4")]
"""`effort` is 1 while a heavy object has had the first of its two pushes or pulls."""
AGENT = np.dtype(AGENT_FIELDS)


def objects_in(cells: np.ndarray) -> tuple[Object, ...]:
    return tuple(
        Object._make((*KINDS[cells[r, c] - 1], r, c)) for r, c in np.argwhere(cells).tolist()
    )


def encode_grids(cells: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """Grid tensors `[n, g, g, 16]` for cells `[n, g, g]` and poses `[n, 3]`."""
    grids = OBJECT_BITS.take(cells, axis=0)
    rows, columns, headings = poses.T
    grids[np.arange(len(cells)), rows, columns] |= AGENT_BITS[headings]
    return grids


_BIT_VALUES = (1 << np.arange(AGENT_CHANNEL)).astype(np.int16)
_CODE_OF_BITS = np.zeros(1 << AGENT_CHANNEL, np.uint8)
_CODE_OF_BITS[OBJECT_BITS[:, :AGENT_CHANNEL] @ _BIT_VALUES] = np.arange(len(OBJECT_BITS))


def decode_grids(grids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The inverse of `encode_grids`."""
    count, size = grids.shape[:2]
    cells = _CODE_OF_BITS[np.einsum("nrcb,b->nrc", grids[..., :AGENT_CHANNEL], _BIT_VALUES)]
    rows, columns = np.divmod(grids[..., AGENT_CHANNEL].reshape(count, size**2).argmax(1), size)
    headings = grids[np.arange(count), rows, columns, AGENT_CHANNEL + 1 :].argmax(1)
    return cells, np.stack([rows, columns, headings], axis=1)
