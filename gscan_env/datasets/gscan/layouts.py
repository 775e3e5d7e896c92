"""Where the agent and the target stand, by the authors' recipe."""

import numpy as np

from gscan_env.core.world import COLUMN_STEP, OBJECT_TYPES, ROW_STEP
from gscan_env.utils.rng import Stream, below_each

Offset = tuple[int, int, int]
"""The sign of the rows, the sign of the columns, and the distance."""


def offset_plan(grid_size: int, resampling: int) -> list[Offset]:
    """One offset for every layout."""
    far, plan = grid_size - 1, []
    for down, right in zip(ROW_STEP.tolist(), COLUMN_STEP.tolist(), strict=True):
        for distance in range(1, far + 1):
            plan += [(down, right, distance)] * (1 if distance in (1, far) else resampling)
    for down, right in ((-1, 1), (1, 1), (1, -1), (-1, -1)):
        for distance in range(2, 2 * far + 1):
            plan += [(down, right, distance)] * (1 if distance == 2 * far else resampling)
    return plan


def _draw_layout(offset: Offset, grid_size: int, stream: Stream) -> tuple[int, int, int, int]:
    down, right, distance = offset
    far = grid_size - 1
    vertical = distance * abs(down)
    if down and right:
        vertical = stream.between(max(1, distance - far), min(far, distance - 1))
    down, right = down * vertical, right * (distance - vertical)
    row = stream.between(max(0, -down), min(far, far - down))
    column = stream.between(max(0, -right), min(far, far - right))
    return row, column, row + down, column + right


def draw_layouts(plan: list[Offset], grid_size: int, stream: Stream) -> np.ndarray:
    """`[object code - 1, layout]`: the agent's row and column, then the target's."""
    layouts = [[_draw_layout(offset, grid_size, stream) for offset in plan] for _ in OBJECT_TYPES]
    return np.array(layouts, np.int16)


def shifted(offsets: np.ndarray, grid_size: int, states: np.ndarray) -> np.ndarray:
    """Layouts with the given offsets, each anywhere that it fits, from its own random state."""
    rows, columns = (
        np.maximum(-offset, 0) + below_each(states, grid_size - np.abs(offset))
        for offset in offsets.T
    )
    agents = np.stack([rows, columns], axis=1)
    return np.hstack([agents, agents + offsets]).astype(np.int16)


def facing_east(layouts: np.ndarray) -> np.ndarray:
    """The agents' poses."""
    return np.pad(layouts[:, :2], ((0, 0), (0, 1)))
