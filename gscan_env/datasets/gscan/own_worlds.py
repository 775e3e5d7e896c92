"""What the generator adds in an own world: more colours and shapes, and walls.

A scene is drawn as in the official world. Its four colours and three shapes are then replaced by as
many of the larger world's, so that distractors resemble the target as often as they officially do.
"""

import numpy as np

from gscan_env.core.search import can_reach
from gscan_env.core.world import WALL
from gscan_env.datasets.gscan.distractors import (
    COLOR_COUNT,
    SHAPE_COUNT,
    SIZE_COUNT,
    random_free_cell,
    stream_of,
)
from gscan_env.utils.jit import compilable, compiled
from gscan_env.utils.rng import below


@compiled
def add_walls(
    cells: np.ndarray, layouts: np.ndarray, counts: np.ndarray, states: np.ndarray
) -> None:
    """Put walls into scenes that hold only their targets, and leave each agent a way there.

    Args:
        cells: `[scene, row, column]`.
        layouts: `[scene, 4]`, the agent's row and column, and then the target's.
        counts: `[scene]`, the number of walls.
        states: the random states, as for `add_distractors`.
    """
    for i in range(len(cells)):
        rng, grid = stream_of(states, i), cells[i].reshape(-1)
        row, column = layouts[i, 0], layouts[i, 1]
        while True:
            for _ in range(counts[i]):
                grid[random_free_cell(grid, row * cells.shape[2] + column, rng)] = WALL
            if can_reach(cells[i], layouts[i, :2], layouts[i, 2:]):
                break
            for cell in range(len(grid)):
                if grid[cell] == WALL:
                    grid[cell] = 0


@compiled
def replace_kinds(
    grids: np.ndarray,
    target_shapes: np.ndarray,
    target_colors: np.ndarray,
    shape_count: int,
    color_count: int,
    states: np.ndarray,
) -> None:
    """Turn official codes into a larger world's. Each target has the first official kind.

    Args:
        grids: `[scene, cell]`.
        target_shapes: `[scene]`, the shape that takes the place of the first official one.
        target_colors: `[scene]`, likewise. The other shapes and colours are drawn at random.
        shape_count: the number of shapes in the larger world.
        color_count: the number of its colours.
        states: the random states, as for `add_distractors`.
    """
    shapes, colors = np.empty(shape_count, np.int64), np.empty(color_count, np.int64)
    for i in range(len(grids)):
        rng = stream_of(states, i)
        _draw_distinct(shapes, SHAPE_COUNT, target_shapes[i], rng)
        _draw_distinct(colors, COLOR_COUNT, target_colors[i], rng)

        for cell in range(grids.shape[1]):
            code = np.int64(grids[i, cell])
            if code != 0 and code != WALL:
                kind, size = (code - 1) // SIZE_COUNT, (code - 1) % SIZE_COUNT + 1
                shape, color = shapes[kind // COLOR_COUNT], colors[kind % COLOR_COUNT]
                grids[i, cell] = (shape * color_count + color) * SIZE_COUNT + size


@compilable
def _draw_distinct(values: np.ndarray, count: int, first: int, rng: np.ndarray) -> None:
    """Fill `values` with its positions: `first`, then `count` - 1 random others, then the rest."""
    for n in range(len(values)):
        values[n] = n
    values[0], values[first] = first, 0
    for n in range(1, count):
        drawn = n + below(rng, 0, len(values) - n)
        values[n], values[drawn] = values[drawn], values[n]
