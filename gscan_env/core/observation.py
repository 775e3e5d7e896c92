"""What the agent is shown: the grid in one of two views, the command, and its last actions."""

from typing import Any, NamedTuple

import numpy as np

from gscan_env.core.episode import HISTORY, Episode
from gscan_env.core.grids import bits_by_code
from gscan_env.core.world import EAST, SOUTH, WEST, World
from gscan_env.utils.jit import compilable, compilable_view
from gscan_env.utils.memory import as_table, copy_array, look_up

VIEWS = ("world", "egocentric")
WORLD_VIEW, EGOCENTRIC_VIEW = VIEWS


class View(NamedTuple):
    """The tables with which one world is drawn in one of the `VIEWS`."""

    cell_bits: np.ndarray
    """For each code in `cells`, the first channels: all of them, in a world without boxes."""
    box_bits: np.ndarray
    """For each code in `boxes`, the remaining channels."""
    background: np.ndarray
    """An egocentric grid with nothing but wall. In the world view, it has no cells."""
    agent_channel: int


def view_of(world: World, view_size: int | None) -> View:
    """Return the egocentric view with this side, or the world view for None."""
    channels = world.channels if view_size is None else world.egocentric_channels
    first_of_boxes = channels.index(world.box_channels[0]) if world.has_boxes else len(channels)
    bits = bits_by_code(world, channels)

    side = view_size or 0
    background = np.zeros((side, side, len(channels)), np.int8)
    background[:, :, -1] = 1
    cell_bits, box_bits = as_table(bits[:, :first_of_boxes]), as_table(bits[:, first_of_boxes:])
    return View(cell_bits, box_bits, background, world.agent_channel)


@compilable
def observe(
    episode: Episode, view: View, grid: np.ndarray, command: np.ndarray, history: np.ndarray
) -> None:
    """Write the episode's observation into the last three arrays."""
    is_egocentric = len(view.background) > 0
    if is_egocentric:
        draw_egocentric_view(grid, view, episode.cells, episode.boxes, episode.state)
    else:
        draw_things(grid, view, episode.cells, episode.boxes)
        draw_agent(grid, view, episode.state)

    copy_array(command, episode.tokens)
    write_history(history, episode)


@compilable
def write_history(history: np.ndarray, episode: Episode) -> None:
    """Write the last actions, oldest first. The padding before the first action fills the rest."""
    # `actions` begins with `HISTORY` entries of padding, so the last ones start at `steps`.
    oldest = np.uint32(episode.state.steps)  # Unsigned, so indexing need not handle negatives.
    for i in range(HISTORY):
        history[i] = episode.actions[oldest + np.uint32(i)]


@compilable
def draw_things(grid: np.ndarray, view: View, cells: np.ndarray, boxes: np.ndarray) -> None:
    """Draw objects, walls and boxes into `grid`: `[row, column, channel]`."""
    look_up(grid, view.cell_bits, cells)
    if len(boxes):
        first_box_channel = view.cell_bits.itemsize  # An entry has one byte for each channel.
        look_up(grid[:, :, first_box_channel:], view.box_bits, boxes)


@compilable
def draw_agent(grid: np.ndarray, view: View, agent: Any) -> None:
    """Set the channel `agent`, and that of its heading, in the world view."""
    grid[agent.row, agent.column, view.agent_channel] = 1
    grid[agent.row, agent.column, view.agent_channel + 1 + agent.heading] = 1


@compilable
def draw_egocentric_view(
    grid: np.ndarray, view: View, cells: np.ndarray, boxes: np.ndarray, agent: Any
) -> None:
    """Draw the world over a background of wall, with the agent in the middle, facing row 0."""
    copy_array(grid, view.background)
    row, column = _place_when_turned(agent, len(cells))

    # The part of the turned world that lies within reach of the agent, and its place in the view.
    reach = len(grid) // 2
    top, bottom = max(row - reach, 0), min(row + reach + 1, len(cells))
    left, right = max(column - reach, 0), min(column + reach + 1, len(cells))
    down, across = reach - row, reach - column
    window = grid[top + down : bottom + down, left + across : right + across]

    seen_cells = _turned(cells, agent.heading)[top:bottom, left:right]
    seen_boxes = _turned(boxes, agent.heading)[top:bottom, left:right]
    draw_things(window, view, seen_cells, seen_boxes)


def from_egocentric(values: np.ndarray, agent: Any, grid_size: int) -> np.ndarray:
    """Return a value for each cell of the world, from one for each cell of the agent's view.

    The cells that are out of view get 0.
    """
    row, column = _place_when_turned(agent, grid_size)
    padded = np.pad(values, grid_size)
    top, left = len(padded) // 2 - row, len(padded) // 2 - column
    world = np.zeros((grid_size, grid_size), values.dtype)
    _turned(world, agent.heading)[:] = padded[top : top + grid_size, left : left + grid_size]
    return world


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
