"""What each action does. Every environment, the evaluator and the oracle rely on this file."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gscan_env.core.world import (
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
from gscan_env.utils.jit import compilable, compiled


@compilable
def turned(heading: int, action: int) -> int:
    return (heading + (action == TURN_RIGHT) - (action == TURN_LEFT)) & 3


@compilable
def travel_direction(heading: int, action: int) -> int:
    return heading ^ 2 if action == PULL else heading


@compilable
def inside(size: int, row: int, column: int) -> bool:
    return (row >= 0) & (row < size) & (column >= 0) & (column < size)


@compilable
def vacant(cells: np.ndarray, row: int, column: int) -> bool:
    return inside(len(cells), row, column) and cells[row, column] == 0


@compilable
def act(cells: np.ndarray, agent: Any, action: int) -> bool:
    """Apply one action in place, and say whether it moved an object."""
    agent.heading = heading = turned(agent.heading, action)
    direction = np.uint8(travel_direction(heading, action))
    down, right = ROW_STEP[direction], COLUMN_STEP[direction]
    here, beside = agent.row, agent.column
    row, column = here + down, beside + right
    # Arithmetic in place of a branch, which a processor cannot predict under a random policy.
    walks = (action == WALK) & inside(len(cells), row, column)
    held = cells[np.uint32(here), np.uint32(beside)]
    agent.row, agent.column = here + walks * down, beside + walks * right
    agent.effort *= not walks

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


@compiled
def _replay(cells: np.ndarray, poses: np.ndarray, actions: np.ndarray, agents: Any) -> None:
    agent = agents[0]
    for i in range(len(actions)):
        agent.row, agent.column, agent.heading = poses[i, 0, 0], poses[i, 0, 1], poses[i, 0, 2]
        agent.effort, world = 0, cells[i, 0].copy()
        for t in range(1, cells.shape[1]):
            act(world, agent, actions[i, t - 1])
            for j in range(world.size):
                cells[i, t].flat[j] = world.flat[j]
            poses[i, t, 0], poses[i, t, 1], poses[i, t, 2] = agent.row, agent.column, agent.heading


def replay_each(cells: Any, poses: Any, actions: Any) -> tuple[np.ndarray, np.ndarray]:
    """`[world, step]`: the cells and the pose at the start and after each of the padded actions."""
    actions = np.array(actions, np.uint8)
    cells, poses = (
        np.array(first, kind)[:, None].repeat(actions.shape[1] + 1, axis=1)
        for first, kind in ((cells, np.uint8), (poses, np.int64))
    )
    _replay(cells, poses, actions, np.zeros(1, AGENT))
    return cells, poses


def replay(cells: np.ndarray, start: Pose, actions: Iterable[int]) -> list[tuple[np.ndarray, Pose]]:
    """One world's cells and pose, at the start and after each action."""
    (worlds,), (poses,) = replay_each([cells], [start], [list(actions)])
    return list(zip(worlds, map(Pose._make, poses.tolist()), strict=True))
