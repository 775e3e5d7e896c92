"""What each action does. Every environment, the evaluator and the oracle rely on this file."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from gscan_env.support.jit import compiled, inlined
from gscan_env.world.state import (
    AGENT,
    COLUMN_STEP,
    HEAVY,
    PULL,
    PUSH,
    ROW_STEP,
    TURN_LEFT,
    TURN_RIGHT,
    WALK,
    Pose,
)


@inlined
def turned(heading: int, action: int) -> int:
    return (heading + (action == TURN_RIGHT) - (action == TURN_LEFT)) & 3


@inlined
def travel_direction(heading: int, action: int) -> int:
    return heading ^ 2 if action == PULL else heading


@inlined
def inside(size: int, row: int, column: int) -> bool:
    return (row >= 0) & (row < size) & (column >= 0) & (column < size)


@inlined
def vacant(cells: np.ndarray, row: int, column: int) -> bool:
    return inside(len(cells), row, column) and cells[row, column] == 0


@inlined
def act(cells: np.ndarray, agent: Any, action: int) -> bool:
    """Apply one action in place, and say whether it moved an object."""
    agent.heading = turned(agent.heading, action)
    direction = travel_direction(agent.heading, action)
    row, column = agent.row + ROW_STEP[direction], agent.column + COLUMN_STEP[direction]
    # Arithmetic in place of a branch, which a processor cannot predict under a random policy.
    walks = (action == WALK) & inside(len(cells), row, column)
    agent.row += walks * ROW_STEP[direction]
    agent.column += walks * COLUMN_STEP[direction]
    agent.effort *= not walks

    held = cells[agent.row, agent.column]
    if not ((held != 0) & ((action == PUSH) | (action == PULL)) and vacant(cells, row, column)):
        return False
    if HEAVY[held] and agent.effort == 0:
        agent.effort = 1
        return False
    cells[agent.row, agent.column], cells[row, column] = 0, held
    agent.row, agent.column, agent.effort = row, column, 0
    return True


@compiled
def room_to_move(
    cells: np.ndarray, places: np.ndarray, headings: np.ndarray, actions: np.ndarray
) -> np.ndarray:
    """For each world, how many cells the object at its place can go under a push or a pull."""
    room = np.zeros(len(cells), np.int64)
    for i in range(len(cells)):
        direction = travel_direction(headings[i], actions[i])
        down, right = ROW_STEP[direction], COLUMN_STEP[direction]
        row, column = places[i, 0] + down, places[i, 1] + right
        while vacant(cells[i], row, column):
            room[i] += 1
            row, column = row + down, column + right
    return room


def replay(
    cells: np.ndarray, start: Pose, actions: Iterable[int]
) -> Iterator[tuple[np.ndarray, Pose]]:
    """The cells and the pose at the start and after each action."""
    cells = cells.copy()
    agent = np.array([(*start, 0)], AGENT)[0]
    yield cells.copy(), start
    for action in actions:
        act(cells, agent, int(action))
        yield cells.copy(), Pose(*agent.item()[:3])
