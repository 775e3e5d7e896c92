"""Actions, objects, and the arrays that hold a world.

A world is a square `cells` array of object codes and an agent record. Code 0 is an empty cell;
1 to 48 are the objects, in the order of `OBJECT_TYPES`. Where a world has boxes, a second array
holds the codes 49 to 64 at their top left corners. No rule reads it: a box blocks nothing.
"""

import itertools
import string
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from gscan_env.utils.errors import GscanError, brief, unknown


class Action(IntEnum):
    """What an agent can do in one step. Numbers 0, 1, 2 and 6 agree with Minigrid's."""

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
    """One thing in a scene. A box has the shape "box", and stands at its top left corner."""

    shape: str
    color: str
    size: int
    row: int
    column: int


TURN_LEFT, TURN_RIGHT, WALK, PUSH, PULL, STAY, DONE = range(len(Action))
NO_ACTION = len(Action)
"""Pads the `history` observation and arrays of action sequences."""
ACTION_NAMES = tuple(action.name.lower().replace("_", " ") for action in Action)


_AROUND_A_NAME = string.punctuation + string.whitespace
_ACTIONS: dict[Any, Action] = {
    key: action for action in Action for key in (action.text, int(action))
}


def action_of(token: Any) -> Action:
    """From its number, or from its name as a person or a model writes it: "Turn_left."."""
    key = token
    if isinstance(token, str):
        key = " ".join(token.lower().replace("_", " ").strip(_AROUND_A_NAME).split())
    if (
        isinstance(token, bool)
        or not isinstance(key, str | int | np.integer)
        or key not in _ACTIONS
    ):
        raise GscanError(f"{unknown('action', token, ACTION_NAMES)}, or their numbers 0 to {DONE}")
    return _ACTIONS[key]


def tokens_of(actions: Any) -> list[Any]:
    """The items of a list or an array, or of a text with commas."""
    if isinstance(actions, str):
        return [token.strip() for token in actions.split(",")] if actions.strip() else []
    if not isinstance(actions, Iterable) or isinstance(actions, Mapping):
        raise GscanError(f"actions are a list or a text with commas, not {brief(actions)}")
    return [token.tolist() if hasattr(token, "tolist") else token for token in actions]


EAST, SOUTH, WEST, NORTH = range(4)
HEADINGS = ("east", "south", "west", "north")
ROW_STEP = np.array([0, 1, 0, -1])
COLUMN_STEP = np.array([1, 0, -1, 0])

SIZES = (1, 2, 3, 4)
SHAPES = ("square", "cylinder", "circle")
COLORS = ("yellow", "green", "red", "blue")
OBJECT_TYPES = tuple(itertools.product(SHAPES, COLORS, SIZES))
BOX = "box"
ALL_SHAPES = (*SHAPES, BOX)
THING_TYPES = tuple(itertools.product(ALL_SHAPES, COLORS, SIZES))
FIRST_BOX = len(OBJECT_TYPES) + 1
CODES = {parts: code for code, parts in enumerate(THING_TYPES, start=1)}

# Attributes by code. The empty cell has none.
SHAPE_OF = np.array([-1] + [ALL_SHAPES.index(shape) for shape, _, _ in THING_TYPES], np.int8)
COLOR_OF = np.array([-1] + [COLORS.index(color) for _, color, _ in THING_TYPES], np.int8)
SIZE_OF = np.array([0] + [size for _, _, size in THING_TYPES], np.int8)
HEAVY = SIZE_OF >= 3

CHANNELS = (*(f"size {size}" for size in SIZES), *SHAPES, *COLORS, "agent", *HEADINGS)
AGENT_CHANNEL = CHANNELS.index("agent")
OBJECT_BITS = np.array(
    [[0] * len(CHANNELS)]
    + [
        [name in (f"size {size}", shape, color) for name in CHANNELS]
        for shape, color, size in OBJECT_TYPES
    ],
    np.int8,
)
AGENT_BITS = np.array([[name in ("agent", to) for name in CHANNELS] for to in HEADINGS], np.int8)
BOX_CHANNELS = (*(f"box size {size}" for size in SIZES), *(f"box {color}" for color in COLORS))
BOX_BITS = np.c_[SIZE_OF[:, None] == SIZES, COLOR_OF[:, None] == range(len(COLORS))].astype(np.int8)

MAX_GRID_SIZE = 64


class World(NamedTuple):
    """Which layers a benchmark's scenes have."""

    has_boxes: bool = False

    @property
    def channels(self) -> tuple[str, ...]:
        return CHANNELS + BOX_CHANNELS if self.has_boxes else CHANNELS

    @property
    def egocentric_channels(self) -> tuple[str, ...]:
        """The same for the egocentric view, in which `wall` takes the place of the agent."""
        attributes, boxes = self.channels[:AGENT_CHANNEL], self.channels[len(CHANNELS) :]
        return (*attributes, *boxes, "wall")

    def no_boxes(self, count: int, grid_size: int) -> np.ndarray:
        """An empty layer of boxes. In a world without them it takes no memory."""
        side = grid_size if self.has_boxes else 0
        return np.zeros((count, side, side), np.uint8)


class Scenes(NamedTuple):
    """Examples without their answers, one a row."""

    command_ids: np.ndarray
    cells: np.ndarray
    poses: np.ndarray
    targets: np.ndarray
    boxes: np.ndarray
    references: np.ndarray
    """For each clause, its object's place among the flat cells and then the flat boxes, or -1."""

    @classmethod
    def plain(
        cls, command_ids: np.ndarray, cells: np.ndarray, poses: np.ndarray, targets: np.ndarray
    ) -> "Scenes":
        """Scenes with neither boxes nor clauses."""
        boxes, references = World().no_boxes(len(cells), 0), np.zeros((len(cells), 0), np.int16)
        return cls(command_ids, cells, poses, targets, boxes, references)

    @classmethod
    def concatenate(cls, parts: Sequence["Scenes"]) -> "Scenes":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def size(self) -> int:
        return len(self.cells)

    @property
    def grid_size(self) -> int:
        return int(self.cells.shape[1])

    @property
    def offsets(self) -> np.ndarray:
        """Rows and columns from each agent to its target."""
        return self.targets.astype(np.int64) - self.poses[:, :2]

    @property
    def target_codes(self) -> np.ndarray:
        return self.cells[np.arange(self.size), *self.targets.T]

    @property
    def things(self) -> np.ndarray:
        """The codes that `references` indexes."""
        layers = self.cells, self.boxes
        return np.hstack([layer.reshape(self.size, layer.shape[1] ** 2) for layer in layers])

    @property
    def reference_codes(self) -> np.ndarray:
        """0 where a command has no such clause."""
        return np.take_along_axis(self.things, self.references, 1) * (self.references >= 0)

    def take(self, rows: np.ndarray) -> "Scenes":
        return Scenes(*(array[rows] for array in self))


def objects_in(cells: np.ndarray) -> tuple[Object, ...]:
    """The things in one layer, in reading order."""
    size = len(cells)
    return tuple(
        Object._make((*THING_TYPES[code - 1], *divmod(place, size)))
        for place, code in enumerate(cells.reshape(-1).tolist())
        if code
    )


def encode_grids(
    cells: np.ndarray, poses: np.ndarray, boxes: np.ndarray | None = None
) -> np.ndarray:
    """Grid tensors `[n, g, g, channels]` for cells and boxes `[n, g, g]` and poses `[n, 3]`."""
    grids = OBJECT_BITS.take(cells, axis=0)
    rows, columns, headings = poses.T
    grids[np.arange(len(cells)), rows, columns] |= AGENT_BITS[headings]
    if boxes is None or not boxes.shape[1]:
        return grids
    return np.concatenate([grids, BOX_BITS.take(boxes, axis=0)], axis=3)


_BIT_VALUES = (1 << np.arange(AGENT_CHANNEL)).astype(np.int16)
_CODE_OF_BITS = np.zeros(1 << AGENT_CHANNEL, np.uint8)
_CODE_OF_BITS[OBJECT_BITS[:, :AGENT_CHANNEL] @ _BIT_VALUES] = np.arange(len(OBJECT_BITS))


def decode_grids(grids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cells and the poses that `grid` observations show."""
    count, size = grids.shape[:2]
    cells = _CODE_OF_BITS[np.einsum("nrcb,b->nrc", grids[..., :AGENT_CHANNEL], _BIT_VALUES)]
    rows, columns = np.divmod(grids[..., AGENT_CHANNEL].reshape(count, size**2).argmax(1), size)
    headings = grids[np.arange(count), rows, columns, AGENT_CHANNEL + 1 : len(CHANNELS)].argmax(1)
    return cells, np.stack([rows, columns, headings], axis=1)


def decode_boxes(grids: np.ndarray) -> np.ndarray:
    """The layer of boxes that `grid` observations show."""
    bits = grids[..., len(CHANNELS) :]
    if not bits.shape[3]:
        return World().no_boxes(len(grids), 0)
    sizes, colors = np.split(bits, [len(SIZES)], axis=3)
    codes = FIRST_BOX + colors.argmax(3) * len(SIZES) + sizes.argmax(3)
    return (codes * sizes.any(3)).astype(np.uint8)
