"""What the agent is shown: the grid in one of two views, the command, and its last actions."""

from typing import Any

import numpy as np

from gscan_env.core.episode import HISTORY, Episode
from gscan_env.core.rules import AGENT, place_agent
from gscan_env.core.world import AGENT_CHANNEL, BOX_BITS, EAST, OBJECT_BITS, SOUTH, WEST, World
from gscan_env.utils.jit import compilable, compilable_view
from gscan_env.utils.memory import copy_array, look_up

VIEWS = ("world", "egocentric")
WORLD_VIEW, EGOCENTRIC_VIEW = VIEWS

_CHANNELS_WITHOUT_BOXES = OBJECT_BITS.shape[1]

# `[code, channel]`: the attributes of an object or a box, and then a 0 for the channel `wall`.
_OBJECT_AND_NO_WALL = np.pad(OBJECT_BITS[:, :AGENT_CHANNEL], ((0, 0), (0, 1)))
_BOX_AND_NO_WALL = np.pad(BOX_BITS, ((0, 0), (0, 1)))


def background_of(world: World, view_size: int | None) -> np.ndarray:
    """Return an egocentric grid with nothing but wall. For the world view, it has no cells."""
    side = view_size or 0
    background = np.zeros((side, side, len(world.egocentric_channels)), np.int8)
    background[:, :, -1] = 1
    return background


@compilable
def observe(
    episode: Episode,
    background: np.ndarray,
    grid: np.ndarray,
    command: np.ndarray,
    history: np.ndarray,
) -> None:
    """Write the episode's observation into the last three arrays. See `background_of`."""
    state = episode.state
    if len(background):
        copy_array(grid, background)
        draw_egocentric_view(grid, episode.cells, episode.boxes, state)
    else:
        draw_world_view(grid, episode.cells, episode.boxes, state)

    copy_array(command, episode.tokens)
    write_history(history, episode)


@compilable
def write_history(history: np.ndarray, episode: Episode) -> None:
    """Write the last actions, oldest first. The padding before the first action fills the rest."""
    oldest = np.uint32(episode.state.steps)  # Unsigned, so indexing need not handle negatives.
    for i in range(HISTORY):
        history[i] = episode.actions[oldest + np.uint32(i)]


@compilable
def draw_world_view(grid: np.ndarray, cells: np.ndarray, boxes: np.ndarray, agent: Any) -> None:
    """Draw the world from above, with north in row 0, into `grid`: `[row, column, channel]`."""
    look_up(grid[:, :, :_CHANNELS_WITHOUT_BOXES], OBJECT_BITS, cells)
    if len(boxes):
        look_up(grid[:, :, _CHANNELS_WITHOUT_BOXES:], BOX_BITS, boxes)
    draw_agent(grid, agent)


@compilable
def draw_agent(grid: np.ndarray, agent: Any) -> None:
    """Set the channel `agent`, and that of its heading, in the world view."""
    grid[agent.row, agent.column, AGENT_CHANNEL] = 1
    grid[agent.row, agent.column, AGENT_CHANNEL + 1 + agent.heading] = 1


@compilable
def draw_egocentric_view(
    grid: np.ndarray, cells: np.ndarray, boxes: np.ndarray, agent: Any
) -> None:
    """Draw the world over a background of wall, with the agent in the middle, facing row 0.

    The channels are an object's attributes, then those of a box if the world has any, then `wall`.
    """
    row, column = _place_when_turned(agent, len(cells))

    # The part of the turned world that lies within reach of the agent, and its place in the view.
    reach = len(grid) // 2
    top, bottom = max(row - reach, 0), min(row + reach + 1, len(cells))
    left, right = max(column - reach, 0), min(column + reach + 1, len(cells))
    down, across = reach - row, reach - column
    window = grid[top + down : bottom + down, left + across : right + across]

    seen_cells = _turned(cells, agent.heading)[top:bottom, left:right]
    look_up(window[:, :, : AGENT_CHANNEL + 1], _OBJECT_AND_NO_WALL, seen_cells)
    if len(boxes):
        seen_boxes = _turned(boxes, agent.heading)[top:bottom, left:right]
        look_up(window[:, :, AGENT_CHANNEL:], _BOX_AND_NO_WALL, seen_boxes)


@compilable_view
def _turned(layer: np.ndarray, heading: int) -> np.ndarray:
    """Return the layer turned so that the heading points to row 0."""
    if heading == EAST:
        return layer.T[::-1, :]
    if heading == SOUTH:
        return layer[::-1, ::-1]
    if heading == WEST:
        return layer.T[:, ::-1]
    return layer[:, :]


@compilable
def _place_when_turned(agent: Any, grid_size: int) -> tuple[int, int]:
    """Return the agent's row and column in a layer that `_turned` has turned."""
    row, column, last = int(agent.row), int(agent.column), grid_size - 1
    if agent.heading == EAST:
        return last - column, row
    if agent.heading == SOUTH:
        return last - row, last - column
    if agent.heading == WEST:
        return column, last - row
    return row, column


def egocentric_grid(cells: np.ndarray, pose: Any, boxes: np.ndarray, view_size: int) -> np.ndarray:
    """Return the egocentric `grid` of one world, `[view_size, view_size, channel]`."""
    grid = background_of(World(has_boxes=len(boxes) > 0), view_size)
    agent = np.empty(1, AGENT)[0]
    place_agent(agent, pose)
    draw_egocentric_view(grid, cells, boxes, agent)
    return grid
