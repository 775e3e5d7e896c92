"""What a cell holds, as one number: how it is read from `grid`, and how it is drawn.

A cell's content is its object's code, plus a multiple of the number of codes if the agent stands
there. Painters keep one small picture for each content, and need to know nothing else of objects.
"""

import hashlib
from functools import cache

import numpy as np

from gscan_env.core.grids import code_terms
from gscan_env.core.world import HEADINGS, OFFICIAL, SIZES, Object, Pose, World
from gscan_env.rendering.board import SHAPE_DRAWINGS, Board
from gscan_env.rendering.canvas import pygame
from gscan_env.rendering.palette import shade_of
from gscan_env.utils.errors import GscanError
from gscan_env.utils.jit import compilable

EMPTY = 0
_SIZE_CHANNELS = len(SIZES)
_HEADING_CHANNELS = len(HEADINGS)

_SAMPLE_DIGEST = "8487fe17826862d3"
"""The digest of the sample in `check_pygame`, as pygame-ce 2.5.8 draws it."""


class Contents:
    """The contents that one world's cells can have."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.terms = code_terms(world)
        """What each of the first channels of `grid` adds to an object's code, `[channel]`."""
        self.codes = len(world.object_types) + 1
        """The number of objects, and one more for the empty cell."""
        self.count = self.codes * (1 + len(HEADINGS))
        """The number of contents."""

    def draw(self, board: Board, row: int, column: int, content: int) -> None:
        """Draw a content in one cell of a board."""
        agent, code = divmod(content, self.codes)
        if code != EMPTY:
            item = Object(*self._world.object_types[code - 1], row, column)
            board.draw_object(item, shade_of(item.color, self._world))
        if agent:
            board.draw_agent(Pose(row, column, heading=agent - 1), on_object=code != EMPTY)


@compilable
def object_code(channels: np.ndarray, terms: np.ndarray, codes: int) -> int:
    """Return the code of the object that one cell's channels describe, or `EMPTY`.

    `terms` and `codes` are those of `Contents`, here and below.
    """
    # Most cells are empty, and the first few channels are enough to tell.
    has_size = False
    for channel in range(_SIZE_CHANNELS):
        has_size |= channels[channel] != 0
    if not has_size:
        return EMPTY

    code = 0
    for channel in range(len(terms)):
        code += int(terms[channel]) * int(channels[channel] != 0)
    # A random sample of the observation space can have every channel set.
    return min(code, codes - 1)


@compilable
def with_agent(code: int, heading: int, codes: int) -> int:
    """Return the content of a cell that holds the object `code` and the agent."""
    return code + codes * (1 + heading)


@compilable
def content_of(channels: np.ndarray, terms: np.ndarray, codes: int) -> int:
    """Return the content of one cell of a `grid` that is seen from above."""
    code = object_code(channels, terms, codes)
    agent_channel = len(terms)
    if channels[agent_channel]:
        for heading in range(_HEADING_CHANNELS):
            if channels[agent_channel + 1 + heading]:
                return with_agent(code, heading, codes)
    return code


def _sample_digest() -> str:
    """Draw every shape in every size, with the agent facing each way, and hash the picture."""
    board = Board(grid_size=len(SHAPE_DRAWINGS), side=300)
    for column, shape in enumerate(SHAPE_DRAWINGS):
        for row, (size, color) in enumerate(zip(SIZES, OFFICIAL.palette, strict=True)):
            board.draw_object(Object(shape, color.name, size, row, column), color.shade)
            board.draw_agent(Pose(row, column, heading=row), on_object=True)
    return hashlib.sha256(board.canvas.pixels().tobytes()).hexdigest()[:16]


@cache
def check_pygame() -> None:
    """Refuse a pygame that draws other pixels than those on which models have been trained."""
    if _sample_digest() != _SAMPLE_DIGEST:
        name = "pygame-ce" if getattr(pygame, "IS_CE", False) else "pygame"
        raise GscanError(
            f"{name} {pygame.version.ver} draws shapes differently, which would change the pixels "
            "observation. Run: pip uninstall pygame pygame-ce, and then: pip install "
            "pygame-ce==2.5.8"
        )
