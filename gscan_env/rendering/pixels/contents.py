"""What a cell holds, as one number: how it is read from `grid`, and how it is drawn.

A cell's content is its object's code, plus a multiple of `OBJECT_CODES` if the agent stands there.
Painters keep one small picture for each content, and need to know nothing else about objects.
"""

import hashlib
from functools import cache

import numpy as np

from gscan_env.core.official import AGENT_CHANNEL, COLORS, OBJECT_TYPES, SHAPES
from gscan_env.core.world import HEADINGS, SIZES, Object, Pose
from gscan_env.rendering.board import Board
from gscan_env.rendering.canvas import pygame
from gscan_env.utils.errors import GscanError
from gscan_env.utils.jit import compilable

EMPTY = 0
OBJECT_CODES = len(OBJECT_TYPES) + 1
"""The number of objects, and one more for the empty cell."""
OBJECT_CHANNELS = AGENT_CHANNEL
"""In both views, this many channels come first and describe the cell's object."""
_SIZE_CHANNELS = len(SIZES)
_HEADING_CHANNELS = len(HEADINGS)
CONTENTS = OBJECT_CODES * (1 + len(HEADINGS))

_CODE_PARTS = np.concatenate(
    [
        1 + np.arange(len(SIZES)),
        np.arange(len(SHAPES)) * len(COLORS) * len(SIZES),
        np.arange(len(COLORS)) * len(SIZES),
    ]
)
"""What each object channel adds to an object's code, `[channel]`."""

_SAMPLE_DIGEST = "7816d01232bf31fd"
"""The digest of the sample in `check_pygame`, as every release has drawn it."""


@compilable
def object_code(channels: np.ndarray) -> int:
    """Return the code of the object that one cell's channels describe, or `EMPTY`."""
    # Most cells are empty, and the first few channels are enough to tell.
    has_size = False
    for channel in range(_SIZE_CHANNELS):
        has_size |= channels[channel] != 0
    if not has_size:
        return EMPTY

    code = 0
    for channel in range(OBJECT_CHANNELS):
        code += _CODE_PARTS[channel] if channels[channel] else 0
    # A random sample of the observation space can have every channel set.
    return min(code, OBJECT_CODES - 1)


@compilable
def with_agent(code: int, heading: int) -> int:
    """Return the content of a cell that holds the object `code` and the agent."""
    return code + OBJECT_CODES * (1 + heading)


@compilable
def content_of(channels: np.ndarray) -> int:
    """Return the content of one cell of a `grid` that is seen from above."""
    code = object_code(channels)
    if channels[AGENT_CHANNEL]:
        for heading in range(_HEADING_CHANNELS):
            if channels[AGENT_CHANNEL + 1 + heading]:
                return with_agent(code, heading)
    return code


def draw_content(board: Board, row: int, column: int, content: int) -> None:
    """Draw a content in one cell of a board."""
    agent, code = divmod(content, OBJECT_CODES)
    if code != EMPTY:
        board.draw_object(Object(*OBJECT_TYPES[code - 1], row, column))
    if agent:
        board.draw_agent(Pose(row, column, heading=agent - 1), on_object=code != EMPTY)


def _sample_digest() -> str:
    board = Board(grid_size=4, side=150)
    # Every third object has each shape, colour and size. The agent faces each way on them.
    for place, code in enumerate(range(1, OBJECT_CODES, 3)):
        row, column = divmod(place, 4)
        draw_content(board, row, column, with_agent(code, heading=row))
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
