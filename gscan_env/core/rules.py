"""What each action does. The environments, the evaluator and the oracle all rely on this file."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gscan_env.core.actions import PULL, PUSH, TURN_LEFT, TURN_RIGHT, WALK
from gscan_env.core.world import COLUMN_STEP, HEADINGS, HEAVY, ROW_STEP, WALL, Pose
from gscan_env.utils.jit import compilable, compilable_apart, compiled, kernel, record_type
from gscan_env.utils.memory import copy_array

AGENT_FIELDS = [("row", "i4"), ("column", "i4"), ("heading", "i4"), ("effort", "i4")]
"""A heavy object needs two pushes or pulls for each cell. `effort` is 1 after the first."""
AGENT = record_type(*AGENT_FIELDS)

_DIRECTIONS = len(HEADINGS)


@compilable
def act(cells: np.ndarray, agent: Any, action: int) -> bool:
    """Apply one action to the cells and the agent, in place. Return whether an object moved."""
    if is_turn(action):
        agent.heading = turned(agent.heading, action)
    elif action == WALK:
        _walk(cells, agent)
    elif is_push_or_pull(action):
        return _move_object(cells, agent, travel_direction(agent.heading, action))
    # STAY and DONE change nothing.
    return False


@compilable
def _walk(cells: np.ndarray, agent: Any) -> None:
    """Go one cell ahead, unless a wall or the edge of the grid is in the way."""
    row, column = neighbor(agent.row, agent.column, agent.heading)
    if can_walk_on(cells, row, column):
        agent.row, agent.column = row, column
        agent.effort = 0


@compilable
def _move_object(cells: np.ndarray, agent: Any, direction: int) -> bool:
    """Take the object under the agent into the next cell, if that is vacant."""
    code = cells[agent.row, agent.column]
    row, column = neighbor(agent.row, agent.column, direction)
    if code == 0 or not vacant(cells, row, column):
        return False
    if HEAVY[code] and agent.effort == 0:  # Only a second push or pull moves a heavy object.
        agent.effort = 1
        return False

    cells[agent.row, agent.column] = 0
    cells[row, column] = code
    agent.row, agent.column = row, column
    agent.effort = 0
    return True


@compilable
def place_agent(agent: Any, pose: Any) -> None:
    """Put the agent at a row, a column and a heading, with no effort spent."""
    agent.row, agent.column, agent.heading = pose[0], pose[1], pose[2]
    agent.effort = 0


# Kinds of action, and directions.


@compilable
def is_turn(action: int) -> bool:
    """Return whether the action is a turn to the left or to the right."""
    return action in (TURN_LEFT, TURN_RIGHT)


@compilable
def is_push_or_pull(action: int) -> bool:
    """Return whether the action is one that moves objects."""
    return action in (PUSH, PULL)


@compilable
def is_move(action: int) -> bool:
    """Return whether the action is a walk, a push or a pull."""
    return action == WALK or is_push_or_pull(action)


@compilable
def turned(heading: int, action: int) -> int:
    """Return the heading after an action. Headings are numbered clockwise."""
    if action == TURN_RIGHT:
        return (heading + 1) % _DIRECTIONS
    if action == TURN_LEFT:
        return (heading + _DIRECTIONS - 1) % _DIRECTIONS
    return heading


@compilable
def opposite(direction: int) -> int:
    """Return the direction after a half turn."""
    return (direction + 2) % _DIRECTIONS


@compilable
def travel_direction(heading: int, action: int) -> int:
    """Return the direction in which a move takes the agent: backwards for a pull."""
    if action == PULL:
        return opposite(heading)
    return heading


def heading_for(direction: int, action: int) -> int:
    """Return the way to face so that a move takes the agent in `direction`."""
    return travel_direction(direction, action)  # Two half turns cancel out.


# Cells.


@compilable
def neighbor(row: int, column: int, direction: int) -> tuple[int, int]:
    """Return the next cell in a direction, which may be off the grid."""
    return row + ROW_STEP[direction], column + COLUMN_STEP[direction]


@compilable
def inside(size: int, row: int, column: int) -> bool:
    """Return whether a cell is on a grid with a side of `size`."""
    return 0 <= row < size and 0 <= column < size


@compilable
def can_walk_on(cells: np.ndarray, row: int, column: int) -> bool:
    """Return whether the agent could step into a cell. It walks over objects."""
    return inside(len(cells), row, column) and cells[row, column] != WALL


@compilable
def vacant(cells: np.ndarray, row: int, column: int) -> bool:
    """Return whether an object could be moved into a cell."""
    return inside(len(cells), row, column) and cells[row, column] == 0


@compilable
def room_ahead(cells: np.ndarray, row: int, column: int, direction: int) -> int:
    """Return how many cells an object can be moved in a direction before it is blocked."""
    room = 0
    row, column = neighbor(row, column, direction)
    while vacant(cells, row, column):
        room += 1
        row, column = neighbor(row, column, direction)
    return room


def room_to_move(
    cells: np.ndarray, places: np.ndarray, headings: np.ndarray, actions: np.ndarray
) -> np.ndarray:
    """Return `room_ahead` for many worlds at once.

    Args:
        cells: `[world, row, column]`.
        places: `[world, 2]`, the row and the column of an object.
        headings: `[world]`, the way that the agent faces.
        actions: `[world]`, PUSH or PULL.
    """
    room = np.empty(len(cells), np.int64)
    _fill_in_room(cells, places, headings, actions, room)
    return room


@kernel
def _fill_in_room(cells: Any, places: Any, headings: Any, actions: Any, room: Any) -> None:
    for i in range(len(cells)):
        direction = travel_direction(headings[i], actions[i])
        room[i] = room_ahead(cells[i], places[i, 0], places[i, 1], direction)


# Playing out a sequence of actions.


@compilable_apart
def cells_after(cells: np.ndarray, pose: Any, actions: Any) -> np.ndarray:
    """Return a copy of the cells as they are after an agent at `pose` has taken the actions."""
    cells, agent = cells.copy(), np.empty(1, AGENT)[0]
    place_agent(agent, pose)
    for action in actions:
        act(cells, agent, action)
    return cells


@compiled
def _replay(cells: np.ndarray, poses: np.ndarray, actions: np.ndarray) -> None:
    """Fill in the cells and the poses, both `[world, step]`, from those at step 0."""
    agent = np.empty(1, AGENT)[0]
    for i in range(len(actions)):
        place_agent(agent, poses[i, 0])
        for t in range(1, cells.shape[1]):
            copy_array(cells[i, t], cells[i, t - 1])
            act(cells[i, t], agent, actions[i, t - 1])
            poses[i, t, 0], poses[i, t, 1], poses[i, t, 2] = agent.row, agent.column, agent.heading


def replay_each(cells: Any, poses: Any, actions: Any) -> tuple[np.ndarray, np.ndarray]:
    """Play out padded actions `[world, step]` in many worlds.

    Returns:
        The cells `[world, step + 1, row, column]` and the poses `[world, step + 1, 3]`, at the
        start and after each action.
    """
    actions = np.array(actions, np.uint8)
    moments = actions.shape[1] + 1
    all_cells = np.asarray(cells)[:, None].repeat(moments, axis=1)
    all_poses = np.array(poses, np.int64)[:, None].repeat(moments, axis=1)
    _replay(all_cells, all_poses, actions)
    return all_cells, all_poses


def replay(cells: np.ndarray, start: Pose, actions: Iterable[int]) -> list[tuple[np.ndarray, Pose]]:
    """Return one world's cells and the agent's pose, at the start and after each action."""
    agent = np.empty(1, AGENT)[0]
    place_agent(agent, start)
    cells = np.array(cells)
    moments = [(cells, pose_of(agent))]
    for action in actions:
        cells = cells.copy()
        act(cells, agent, action)
        moments.append((cells, pose_of(agent)))
    return moments


def pose_of(agent: Any) -> Pose:
    """Return where the agent stands, and which way it faces."""
    return Pose(int(agent["row"]), int(agent["column"]), int(agent["heading"]))
