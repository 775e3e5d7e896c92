"""What the agent is shown: the grid in one of two views, the command, and its last actions."""

from typing import Any

import numpy as np

from gscan_env.core.episode import HISTORY, Episode
from gscan_env.core.rules import AGENT, inside, place_agent, turned
from gscan_env.core.world import (
    AGENT_CHANNEL,
    BOX_BITS,
    COLUMN_STEP,
    OBJECT_BITS,
    ROW_STEP,
    TURN_RIGHT,
    World,
)
from gscan_env.utils.jit import compilable
from gscan_env.utils.memory import copy_array

VIEWS = ("world", "egocentric")
WORLD_VIEW, EGOCENTRIC_VIEW = VIEWS

_WORLD_CHANNELS = OBJECT_BITS.shape[1]
_BOX_CHANNELS = BOX_BITS.shape[1]

_EGOCENTRIC_BITS = np.ascontiguousarray(OBJECT_BITS[:, : AGENT_CHANNEL + 1])
"""`[code, channel]`: an object's attributes, and then a 0. Without boxes, that 0 is `wall`."""


@compilable
def observe(
    episode: Episode, egocentric: bool, grid: np.ndarray, command: np.ndarray, history: np.ndarray
) -> None:
    """Write the episode's observation into the three arrays."""
    state = episode.state
    if egocentric:
        draw_egocentric_view(grid, episode.cells, episode.boxes, state)
    else:
        draw_world_view(grid, episode.cells, episode.boxes, state)

    copy_array(command, episode.tokens)
    last_actions = episode.actions[state.steps :]
    for i in range(HISTORY):
        history[i] = last_actions[i]


@compilable
def draw_world_view(grid: np.ndarray, cells: np.ndarray, boxes: np.ndarray, agent: Any) -> None:
    """Draw the world from above, with north in row 0, into `grid`: `[row, column, channel]`."""
    for row in range(len(cells)):
        for column in range(len(cells)):
            copy_array(grid[row, column, :_WORLD_CHANNELS], OBJECT_BITS[cells[row, column]])

    for row in range(len(boxes)):
        for column in range(len(boxes)):
            copy_array(grid[row, column, _WORLD_CHANNELS:], BOX_BITS[boxes[row, column]])

    grid[agent.row, agent.column, AGENT_CHANNEL] = 1
    grid[agent.row, agent.column, AGENT_CHANNEL + 1 + agent.heading] = 1


@compilable
def draw_egocentric_view(
    grid: np.ndarray, cells: np.ndarray, boxes: np.ndarray, agent: Any
) -> None:
    """Draw the world with the agent in the middle cell of `grid`, facing row 0.

    The channels are an object's attributes, then those of a box if the world has any, then `wall`.
    """
    size, wall = len(grid), grid.shape[2] - 1
    middle = size // 2

    # Every cell is off the grid, until one of the world's cells is drawn over it.
    grid.fill(0)
    for view_row in range(size):
        for view_column in range(size):
            grid[view_row, view_column, wall] = 1

    for row in range(len(cells)):
        for column in range(len(cells)):
            ahead, to_the_right = _as_the_agent_sees(agent, row, column)
            view_row, view_column = middle - ahead, middle + to_the_right
            if not inside(size, view_row, view_column):
                continue
            channels = grid[view_row, view_column]
            copy_array(channels[: AGENT_CHANNEL + 1], _EGOCENTRIC_BITS[cells[row, column]])
            if len(boxes):
                copy_array(channels[AGENT_CHANNEL:wall], BOX_BITS[boxes[row, column]])
                channels[wall] = 0


@compilable
def _as_the_agent_sees(agent: Any, row: int, column: int) -> tuple[int, int]:
    """Return how many cells ahead of the agent a cell lies, and how many to its right."""
    south, east = row - agent.row, column - agent.column
    forward, right = agent.heading, turned(agent.heading, TURN_RIGHT)
    return (
        south * ROW_STEP[forward] + east * COLUMN_STEP[forward],
        south * ROW_STEP[right] + east * COLUMN_STEP[right],
    )


def egocentric_grid(cells: np.ndarray, pose: Any, boxes: np.ndarray, view_size: int) -> np.ndarray:
    """Return the egocentric `grid` of one world, `[view_size, view_size, channel]`."""
    channels = World(has_boxes=len(boxes) > 0).egocentric_channels
    grid = np.empty((view_size, view_size, len(channels)), np.int8)
    agent = np.empty(1, AGENT)[0]
    place_agent(agent, pose)
    draw_egocentric_view(grid, cells, boxes, agent)
    return grid
