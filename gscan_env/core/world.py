"""What a grid can hold, and how it is stored.

A scene is a square array of `cells`, each with one number, its code:

- 0 is an empty cell, and `WALL` is a wall.
- The codes from 1 on are the objects, in the order of `World.object_types`. The official world has
  48 of them. The size changes fastest, so a code tells its size in every world.
- ReaSCAN's boxes follow. They lie in a second array, at their top left corners. No rule reads that
  array, because a box blocks nothing.
"""

import itertools
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gscan_env.core.actions import PULL, PUSH, WALK
from gscan_env.utils.arrays import frozen


class Cell(NamedTuple):
    """A place on the grid. Both numbers count from 0 at the top left."""

    row: int
    column: int


class Pose(NamedTuple):
    """Where the agent stands, and which way it faces."""

    row: int
    column: int
    heading: int = 0
    """0 east, 1 south, 2 west, 3 north."""


class Object(NamedTuple):
    """One thing in a scene. A box has the shape "box", and stands at its top left corner.

    Example:
        >>> Object("circle", "red", size=2, row=3, column=1).color
        'red'
    """

    shape: str
    color: str
    size: int
    row: int
    column: int


class Color(NamedTuple):
    """A colour's word, and the shade in which it is drawn, as "#rrggbb"."""

    name: str
    shade: str


class Verb(NamedTuple):
    """A verb's word, and what the agent does once it has reached the target."""

    name: str
    action: int
    """WALK for nothing more, or else PUSH or PULL."""
    cells: int | None = None
    """How far the target is moved at most. With None, it is moved until it is blocked."""


EAST, SOUTH, WEST, NORTH = range(4)
HEADINGS = ("east", "south", "west", "north")
ROW_STEP = np.array([0, 1, 0, -1])
COLUMN_STEP = np.array([1, 0, -1, 0])
"""How a step in each direction changes the row, and the column."""

SIZES = (1, 2, 3, 4)
BOX = "box"

MAX_GRID_SIZE = 64
MAX_COLORS = 16
MAX_SHAPES = 8

WALL = MAX_SHAPES * MAX_COLORS * len(SIZES) + 1
"""The code of a wall, which follows the last object of the largest world."""
SIZE_OF = np.array([0, *SIZES * (MAX_SHAPES * MAX_COLORS), 0], np.int8)
"""`[code]`: the size of each object, and 0 for an empty cell and for a wall."""
HEAVY = SIZE_OF >= 3
"""`[code]`: whether an object needs two pushes or pulls for each cell."""

NO_ATTRIBUTE = -1


@dataclass(frozen=True)
class World:
    """What a dataset's scenes can hold, and its verbs. The defaults are gSCAN's.

    Every dataset carries one, as `data.world`. Make your own through the options `colors`,
    `shapes`, `verbs` and `walls` of `load`.

    Example:
        >>> gscan_env.load().world.colors
        ('yellow', 'green', 'red', 'blue')
    """

    palette: tuple[Color, ...] = (
        Color("yellow", "#f2c72e"),
        Color("green", "#2fa872"),
        Color("red", "#dc4437"),
        Color("blue", "#3178d6"),
    )
    shapes: tuple[str, ...] = ("square", "cylinder", "circle")
    verbs: tuple[Verb, ...] = (Verb("walk", WALK), Verb("push", PUSH), Verb("pull", PULL))
    has_walls: bool = False
    has_boxes: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        return World, astuple(self)  # A pickle leaves out the tables below.

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """It is kept, because painters and tables are looked up by their world at every step."""
        return hash(astuple(self))

    # Words.

    @cached_property
    def colors(self) -> tuple[str, ...]:
        """The names of the colours."""
        return tuple(color.name for color in self.palette)

    @cached_property
    def verbs_by_name(self) -> dict[str, Verb]:
        """Each verb, by its word."""
        return {verb.name: verb for verb in self.verbs}

    @property
    def all_shapes(self) -> tuple[str, ...]:
        """The shapes, and then "box" in a world with boxes."""
        return (*self.shapes, BOX) if self.has_boxes else self.shapes

    # Codes.

    @cached_property
    def object_types(self) -> tuple[tuple[str, str, int], ...]:
        """The shape, the colour and the size of the objects with the codes 1, 2 and so on."""
        return tuple(itertools.product(self.shapes, self.colors, SIZES))

    @cached_property
    def thing_types(self) -> tuple[tuple[str, str, int], ...]:
        """`object_types`, followed by those of any boxes."""
        return tuple(itertools.product(self.all_shapes, self.colors, SIZES))

    @cached_property
    def codes(self) -> dict[tuple[str, str, int], int]:
        """The code for each shape, colour and size."""
        return {parts: code for code, parts in enumerate(self.thing_types, start=1)}

    @property
    def code_count(self) -> int:
        """The length of a table that has an entry for every code."""
        return 1 + (WALL if self.has_walls else len(self.thing_types))

    @property
    def code_type(self) -> np.dtype[Any]:
        """The type of `cells`: one byte where that holds every code, and else two."""
        return np.min_scalar_type(self.code_count - 1)

    @cached_property
    def shape_of(self) -> np.ndarray:
        """`[code]`: the position of each code's shape in `all_shapes`, or `NO_ATTRIBUTE`."""
        return self._by_code([self.all_shapes.index(shape) for shape, _, _ in self.thing_types])

    @cached_property
    def color_of(self) -> np.ndarray:
        """`[code]`: the position of each code's colour in `colors`, or `NO_ATTRIBUTE`."""
        return self._by_code([self.colors.index(color) for _, color, _ in self.thing_types])

    def _by_code(self, values: list[int]) -> np.ndarray:
        table = np.full(self.code_count, NO_ATTRIBUTE, np.int8)
        table[1 : 1 + len(values)] = values
        return frozen(table)

    def objects_in(self, layer: np.ndarray) -> tuple[Object, ...]:
        """Return the objects in one scene's `cells`, or its boxes, in reading order."""
        size, types = len(layer), self.thing_types
        return tuple(
            Object._make((*types[code - 1], *divmod(place, size)))
            for place, code in enumerate(layer.reshape(-1).tolist())
            if code != 0 and code != WALL
        )

    def no_boxes(self, count: int, grid_size: int) -> np.ndarray:
        """Return `count` empty layers of boxes. In a world without boxes they take no memory."""
        side = grid_size if self.has_boxes else 0
        return np.zeros((count, side, side), np.uint8)

    # The channels of the `grid` observation.

    @cached_property
    def attribute_channels(self) -> tuple[str, ...]:
        """The first channels in either view: an object's size, shape and colour."""
        return (*(f"size {size}" for size in SIZES), *self.shapes, *self.colors)

    @property
    def agent_channel(self) -> int:
        """In the world view, the channel that marks the agent. Its four headings follow."""
        return len(self.attribute_channels)

    @property
    def box_channels(self) -> tuple[str, ...]:
        """A box's size and colour, in a world with boxes."""
        if not self.has_boxes:
            return ()
        return (*(f"box size {size}" for size in SIZES), *(f"box {name}" for name in self.colors))

    @cached_property
    def channels(self) -> tuple[str, ...]:
        """The name of each channel in the world view."""
        wall = ("wall",) if self.has_walls else ()
        return (*self.attribute_channels, "agent", *HEADINGS, *self.box_channels, *wall)

    @cached_property
    def egocentric_channels(self) -> tuple[str, ...]:
        """The name of each channel in the egocentric view, where `wall` also marks the outside."""
        return (*self.attribute_channels, *self.box_channels, "wall")


OFFICIAL = World()
"""The world of gSCAN's own data."""


def walls_in(cells: np.ndarray) -> tuple[Cell, ...]:
    """Return the cells of one scene that are walls, in reading order."""
    return tuple(Cell(row, column) for row, column in np.argwhere(cells == WALL).tolist())
