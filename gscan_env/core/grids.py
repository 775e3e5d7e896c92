"""Turning the codes of cells into the channels of the `grid` observation, and back."""

from functools import lru_cache

import numpy as np

from gscan_env.core.world import BOX, HEADINGS, OFFICIAL, SIZES, WALL, World
from gscan_env.utils.arrays import frozen
from gscan_env.utils.errors import GscanError

_WITH_BOXES = World(has_boxes=True)


@lru_cache(maxsize=64)
def bits_by_code(world: World, channels: tuple[str, ...]) -> np.ndarray:
    """Return `[code, channel]`: which of these channels each object, box and wall sets to 1."""
    bits = np.zeros((world.code_count, len(channels)), np.int8)
    for (shape, color, size), code in world.codes.items():
        if shape == BOX:
            names = f"box size {size}", f"box {color}"
            bits[code] = [channel in names for channel in channels]
        else:
            bits[code] = [channel in (f"size {size}", shape, color) for channel in channels]
    if world.has_walls:
        bits[WALL] = [channel == "wall" for channel in channels]
    return frozen(bits)


def encode_grids(
    cells: np.ndarray, poses: np.ndarray, boxes: np.ndarray | None = None, world: World = OFFICIAL
) -> np.ndarray:
    """Return the `grid` observations of the world view, `[scene, row, column, channel]`.

    Args:
        cells: `[scene, row, column]`.
        poses: `[scene, 3]`, the agent's row, column and heading.
        boxes: `[scene, row, column]`, if the world has boxes.
        world: what the codes stand for. It can be left out for the three benchmarks' own data.
    """
    if world == OFFICIAL and boxes is not None and boxes.shape[1]:
        world = _WITH_BOXES
    bits = bits_by_code(world, world.channels)
    grids = bits.take(cells, axis=0)
    if world.has_boxes and boxes is not None:
        grids |= bits.take(boxes, axis=0)

    scenes, (rows, columns, headings) = np.arange(len(cells)), poses.T
    grids[scenes, rows, columns, world.agent_channel] = 1
    grids[scenes, rows, columns, world.agent_channel + 1 + headings] = 1
    return grids


def decode_grids(grids: np.ndarray, world: World = OFFICIAL) -> tuple[np.ndarray, np.ndarray]:
    """Read `grid` observations of the world view, `[scene, row, column, channel]`.

    Args:
        grids: the observations.
        world: `task.world`. It can be left out for the three benchmarks' own data.

    Returns:
        The code in each cell, `[scene, row, column]`, and the agent's row, column and heading,
        `[scene, 3]`.

    Example:
        >>> examples = gscan_env.load()["dev"][:2]
        >>> cells, poses = decode_grids(examples.grids)
        >>> bool((cells == examples.cells).all())
        True
    """
    count, size, _, channels = grids.shape
    if world == OFFICIAL and channels == len(_WITH_BOXES.channels):
        world = _WITH_BOXES
    if channels != len(world.channels):
        raise GscanError(
            f"these grids have {channels} channels, and the world view of this world has "
            f"{len(world.channels)}. Give task.world, and use view='world'"
        )

    agent = world.agent_channel
    rows, columns = np.divmod(grids[..., agent].reshape(count, size**2).argmax(1), size)
    of_agent = grids[np.arange(count), rows, columns]  # [scene, channel]
    headings = of_agent[:, agent + 1 : agent + 1 + len(HEADINGS)].argmax(1)
    return decode_cells(grids, world, world.channels), np.stack([rows, columns, headings], axis=1)


def code_terms(world: World) -> np.ndarray:
    """Return what each of `world.attribute_channels` adds to an object's code, `[channel]`.

    A code is a sum of one term each for the size, the shape and the colour.
    """
    shape_terms = np.arange(len(world.shapes)) * len(world.colors) * len(SIZES)
    color_terms = np.arange(len(world.colors)) * len(SIZES)
    return np.array([*SIZES, *shape_terms, *color_terms], np.int16)


def decode_cells(grids: np.ndarray, world: World, channels: tuple[str, ...]) -> np.ndarray:
    """Return the code of the object or the wall in each cell of grids with these channels."""
    has_wall = "wall" in channels
    code_type = np.min_scalar_type(WALL) if has_wall else world.code_type

    weights = np.zeros(len(channels), np.int16)
    weights[: world.agent_channel] = code_terms(world)
    if has_wall:
        weights[channels.index("wall")] = WALL
    return np.einsum("...c,c->...", grids, weights).astype(code_type)


def decode_boxes(grids: np.ndarray, world: World, channels: tuple[str, ...]) -> np.ndarray:
    """Return the layer of boxes that grids with these channels show, `[scene, row, column]`."""
    if not world.has_boxes:
        return world.no_boxes(len(grids), 0)
    first = channels.index(world.box_channels[0])
    sizes = grids[..., first : first + len(SIZES)]
    colors = grids[..., first + len(SIZES) : first + len(world.box_channels)]

    first_box = len(world.object_types) + 1
    codes = first_box + colors.argmax(-1) * len(SIZES) + sizes.argmax(-1)
    return np.where(sizes.any(-1), codes, 0).astype(np.uint8)
