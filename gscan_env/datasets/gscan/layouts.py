"""Where the agent and the target stand, by the authors' recipe.

A layout is four numbers: the agent's row and column, and then the target's.
"""

import numpy as np

from gscan_env.core.official import OBJECT_TYPES
from gscan_env.core.world import COLUMN_STEP, EAST, ROW_STEP
from gscan_env.utils.rng import Stream, below_each, scale_below

LAYOUT_LENGTH = 4
_DIAGONALS = ((-1, 1), (1, 1), (1, -1), (-1, -1))


def directions_and_distances(grid_size: int, resampling: int) -> np.ndarray:
    """Return `[layout, 3]`: the signs of a target's rows and columns, and its distance in steps.

    Each combination occurs `resampling` times, except that the authors use the most extreme
    distances once.
    """
    farthest = grid_size - 1
    found = []
    for down, right in zip(ROW_STEP, COLUMN_STEP, strict=True):
        for distance in range(1, farthest + 1):
            repeats = 1 if distance in (1, farthest) else resampling
            found += [(down, right, distance)] * repeats
    for down, right in _DIAGONALS:
        for distance in range(2, 2 * farthest + 1):
            repeats = 1 if distance == 2 * farthest else resampling
            found += [(down, right, distance)] * repeats
    return np.array(found, np.int64)


def _agent_range(offsets: np.ndarray, grid_size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the agent's least coordinate that keeps the target on the grid, and how many do."""
    return np.maximum(-offsets, 0), grid_size - np.abs(offsets)


def draw_layouts(wanted: np.ndarray, grid_size: int, stream: Stream) -> np.ndarray:
    """Draw a layout for each object and each of the `directions_and_distances`.

    Returns:
        `[object code - 1, layout, 4]`.
    """
    down, right, distance = np.tile(wanted, (len(OBJECT_TYPES), 1)).T
    is_diagonal = (down != 0) & (right != 0)

    # Each layout uses a random number for its row and one for its column. A diagonal layout first
    # uses one more, which divides its distance between rows and columns.
    is_used = np.ones((len(distance), 3), bool)
    is_used[:, 0] = is_diagonal
    numbers = np.zeros(is_used.shape, np.uint64)
    numbers[is_used] = stream.next_numbers(int(is_used.sum()))

    farthest = grid_size - 1
    fewest_rows = np.maximum(1, distance - farthest)
    most_rows = np.minimum(farthest, distance - 1)
    diagonal_rows = fewest_rows + scale_below(numbers[:, 0], most_rows - fewest_rows + 1)
    rows = np.where(is_diagonal, diagonal_rows, distance * np.abs(down))
    offsets = np.stack([down * rows, right * (distance - rows)], axis=1)

    least, choices = _agent_range(offsets, grid_size)
    agents = least + scale_below(numbers[:, 1:], choices)
    layouts = np.hstack([agents, agents + offsets]).astype(np.int16)
    return layouts.reshape(len(OBJECT_TYPES), len(wanted), LAYOUT_LENGTH)


def layouts_with_offsets(offsets: np.ndarray, grid_size: int, states: np.ndarray) -> np.ndarray:
    """Draw `[scene, 4]` layouts with the given `[scene, 2]` offsets, each from its own stream."""
    least, choices = _agent_range(offsets, grid_size)
    rows = least[:, 0] + below_each(states, choices[:, 0])
    columns = least[:, 1] + below_each(states, choices[:, 1])
    agents = np.stack([rows, columns], axis=1)
    return np.hstack([agents, agents + offsets]).astype(np.int16)


def poses_facing_east(agents: np.ndarray) -> np.ndarray:
    """Return `[scene, 3]` poses for `[scene, 2]` cells. Every generated agent starts so."""
    return np.pad(agents, ((0, 0), (0, 1)), constant_values=EAST)


def flat_cells(cells: np.ndarray, grid_size: int) -> np.ndarray:
    """Return the position in a flattened grid, `[scene]`, of each of the `[scene, 2]` cells."""
    return cells[:, 0].astype(np.int64) * grid_size + cells[:, 1]


def rows_and_columns(flat: np.ndarray, grid_size: int) -> np.ndarray:
    """Undo `flat_cells`."""
    return np.stack(np.divmod(flat, grid_size), axis=1)
