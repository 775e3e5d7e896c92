"""The `pixels` observation: the board alone, with nothing that the grid tensor lacks.

Trained models depend on every pixel, so `draw_world` must not change. At the default size an
object's pixels follow from its code, and `paint` copies ready-made tiles. The agent's patch goes on
top: on an object its outline reaches one pixel into the next cell, and at the top and left walls
pygame rounds it otherwise.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from PIL import Image, ImageColor

from gscan_env.core.world import (
    AGENT_CHANNEL,
    CHANNELS,
    COLOR_OF,
    COLORS,
    HEADINGS,
    NORTH,
    OBJECT_BITS,
    SIZE_OF,
    SIZES,
    WEST,
    Pose,
    decode_boxes,
    decode_grids,
    objects_in,
)
from gscan_env.rendering.canvas import Board, Canvas
from gscan_env.rendering.palette import PAINTS
from gscan_env.utils.jit import compilable, kernel

TILE = 16
_TILE_WORDS = TILE * 3 // 8
_RGB = np.array([ImageColor.getrgb(PAINTS[color]) for color in COLORS], np.uint8)
_LARGEST = max(SIZES)
_CODE_STEPS = np.array([1, 2, 3, 4, 0, 16, 32, 0, 4, 8, 12])
"""What each object channel adds to an object's code."""
_PATCH = TILE + 2


def draw_world(cells: np.ndarray, pose: Sequence[int] | None, size: int) -> np.ndarray:
    """One board without its boxes, `size` pixels square."""
    side = max(size, 32 * len(cells))
    canvas = Canvas(side, side)
    board = Board(canvas, len(cells), (0, 0), side)
    board.floor()
    for thing in objects_in(cells):
        board.thing(thing)
    if pose is not None:
        board.agent(Pose(*pose), *((0.18, 0.27) if cells[pose[0], pose[1]] else (0.3, 0.0)))
    return np.array(Image.fromarray(canvas.pixels()).resize((size, size), Image.Resampling.BOX))


def _patch(code: int, row: int, column: int, heading: int | None) -> np.ndarray:
    """One cell of a small board, with a margin of one pixel."""
    cells = np.zeros((3, 3), np.uint8)
    cells[row, column] = code
    picture = draw_world(cells, None if heading is None else (row, column, heading), 3 * TILE)
    framed = np.pad(picture, ((1, 1), (1, 1), (0, 0)))
    return framed[row * TILE :, column * TILE :][:_PATCH, :_PATCH]


@cache
def _pieces() -> tuple[np.ndarray, np.ndarray]:
    """Tiles as `[code, row, word]`, and patches as `[code, heading, at a wall, row, byte]`."""
    codes = len(OBJECT_BITS)
    tiles = np.array([_patch(code, 1, 1, None)[1:-1, 1:-1] for code in range(codes)])
    patches = np.empty((codes, len(HEADINGS), 2, _PATCH, _PATCH, 3), np.uint8)
    for code, heading in np.ndindex(patches.shape[:2]):
        patches[code, heading] = _patch(code, 1, 1, heading)
        if heading in (NORTH, WEST):
            row, column = (0, 1) if heading == NORTH else (1, 0)
            patches[code, heading, 1] = _patch(code, row, column, heading)
    return tiles.reshape(codes, TILE, -1).view(np.uint64), patches.reshape(*patches.shape[:4], -1)


@compilable
def _code(bits: np.ndarray) -> int:
    code = 0
    for channel in range(AGENT_CHANNEL):
        code += (bits[channel] != 0) * _CODE_STEPS[channel]
    return min(code, len(OBJECT_BITS) - 1)


@compilable
def _stamp_agent(bits: np.ndarray, row: int, column: int, patches: np.ndarray, image: Any) -> None:
    heading = 0
    for each in range(patches.shape[1]):
        if bits[AGENT_CHANNEL + 1 + each]:
            heading = each
    at_wall = (heading == NORTH and row == 0) or (heading == WEST and column == 0)
    patch = patches[_code(bits), heading, int(at_wall)]
    top = row * TILE - 1
    left = column * TILE - 1
    first, last = max(-3 * left, 0), min(3 * _PATCH, image.shape[1] - 3 * left)
    for y in range(max(-top, 0), min(_PATCH, len(image) - top)):
        source, sink = patch[y, first:last], image[top + y, 3 * left + first :]
        for x in range(len(source)):
            sink[x] = source[x]


@kernel
def _copy_tiles(grids: Any, tiles: Any, patches: Any, words: Any, images: Any) -> None:
    """`words` and `images` are the same memory, as 64-bit words and as bytes."""
    size = grids.shape[1]
    for i in range(len(grids)):
        agent = -1
        for row in range(size):
            for column in range(size):
                tile = tiles[_code(grids[i, row, column])]
                for y in range(TILE):
                    for x in range(_TILE_WORDS):
                        words[i, row * TILE + y, column * _TILE_WORDS + x] = tile[y, x]
                if grids[i, row, column, AGENT_CHANNEL]:
                    agent = row * size + column
        if agent >= 0:
            row, column = divmod(agent, size)
            _stamp_agent(grids[i, row, column], row, column, patches, images[i])


@kernel
def outline_boxes(images: Any, boxes: np.ndarray, cell: float, line: int) -> None:
    """Frame the cells of each box. A smaller box lies further in, so that frames rarely overlap."""
    for i in range(len(boxes)):
        for row in range(boxes.shape[1]):
            for column in range(boxes.shape[2]):
                code = boxes[i, row, column]
                if not code:
                    continue
                size, color = SIZE_OF[code], _RGB[COLOR_OF[code]]
                inset = min((_LARGEST - size) * line, int(cell / 4))
                top, left = int(row * cell) + inset, int(column * cell) + inset
                side = min(int(size * cell), images.shape[1] - max(top, left) + inset) - 2 * inset
                for along in range(side):
                    for depth in range(min(line, side)):
                        for across in (depth, side - 1 - depth):
                            for channel in range(3):
                                images[i, top + across, left + along, channel] = color[channel]
                                images[i, top + along, left + across, channel] = color[channel]


def paint(grids: np.ndarray, size: int) -> np.ndarray:
    """`[batch, size, size, 3]` bytes for `grid` observations."""
    count, cells_a_side = grids.shape[:2]
    if size == TILE * cells_a_side:
        rows = np.empty((count, size, 3 * size), np.uint8)
        _copy_tiles(grids, *_pieces(), rows.view(np.uint64), rows)
        images = rows.reshape(count, size, size, 3)
    else:
        worlds = zip(*decode_grids(grids.astype(np.int8)), strict=True)
        images = np.stack([draw_world(cells, pose.tolist(), size) for cells, pose in worlds])
    if grids.shape[3] > len(CHANNELS):
        cell = size / cells_a_side
        outline_boxes(images, decode_boxes(grids), cell, max(round(cell / TILE), 1))
    return images
