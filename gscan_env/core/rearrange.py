"""Bringing objects to where the demonstration leaves them, after an agent has moved them about.

This is always possible, because the agent can walk wherever it has been, and can undo any push.
"""

import itertools
from collections import deque
from typing import NamedTuple

import numpy as np

from gscan_env.core.episode import Episode, actions_taken
from gscan_env.core.rules import cells_after, inside, neighbor, opposite, replay
from gscan_env.core.world import HEADINGS, Pose

Cell = tuple[int, int]


class ObjectMove(NamedTuple):
    """The object with this `code` goes from `cell` to the next one in `direction`."""

    cell: Cell
    direction: int
    code: int


def moves_to_goal(episode: Episode) -> list[ObjectMove]:
    """Return moves of objects that lead from the episode's cells to its goal."""
    goal = cells_after(episode.first_cells, episode.facts["agent"], episode.demonstration)
    end_row, end_column = episode.facts["end"].tolist()
    # The object on which the demonstration ends comes last, so that the agent ends there too.
    homes = sorted(_cells_where(goal != 0), key=lambda cell: cell == (end_row, end_column))

    direct = _direct_moves(episode.cells, goal, homes)
    if direct is not None:
        return direct

    # Objects block each other, as when two have changed places. Undo moves until they do not.
    cells, way_back, moves = episode.cells, _way_back(episode), []
    while direct is None:
        earlier = way_back[cells.tobytes()]
        moves.append(_move_between(cells, earlier))
        cells = earlier
        direct = _direct_moves(cells, goal, homes)
    return moves + direct


def _direct_moves(
    cells: np.ndarray, goal: np.ndarray, homes: list[Cell]
) -> list[ObjectMove] | None:
    """Take each object straight to its home, or return None if some are left that cannot move."""
    cells, moves = cells.copy(), []
    while not np.array_equal(cells, goal):
        candidates = (_move_towards(home, cells, goal) for home in homes if cells[home] == 0)
        move = next((move for move in candidates if move is not None), None)
        if move is None:
            return None
        cells[move.cell] = 0
        cells[neighbor(*move.cell, move.direction)] = move.code
        moves.append(move)
    return moves


def _move_towards(home: Cell, cells: np.ndarray, goal: np.ndarray) -> ObjectMove | None:
    """Return the first move of the nearest stray object that belongs in `home` and can get there.

    It is a breadth-first search through the vacant cells, outwards from the home.
    """
    code, frontier, seen = int(goal[home]), deque([home]), {home}
    while frontier:
        here = frontier.popleft()
        for direction in range(len(HEADINGS)):
            row, column = neighbor(*here, direction)
            cell = int(row), int(column)
            if cell in seen or not inside(len(cells), *cell):
                continue
            seen.add(cell)
            if cells[cell] == code and goal[cell] != code:
                return ObjectMove(cell, opposite(direction), code)
            if cells[cell] == 0:
                frontier.append(cell)
    return None


def _way_back(episode: Episode) -> dict[bytes, np.ndarray]:
    """Map each arrangement of objects to the next on a sure way to the goal.

    That way undoes the agent's moves, and then makes those of the demonstration.
    """
    start = Pose(*episode.facts["agent"].tolist())
    past = replay(episode.first_cells, start, actions_taken(episode))
    demonstrated = replay(episode.first_cells, start, episode.demonstration)
    way = [cells for cells, _ in [*reversed(past), *demonstrated]]

    # Where an arrangement occurs twice, the later entry wins, which cuts out the loop between.
    return {
        cells.tobytes(): following
        for cells, following in itertools.pairwise(way)
        if not np.array_equal(cells, following)
    }


def _move_between(before: np.ndarray, after: np.ndarray) -> ObjectMove:
    (cell,) = _cells_where(before > after)
    (new_cell,) = _cells_where(before < after)
    direction = next(each for each in range(len(HEADINGS)) if neighbor(*cell, each) == new_cell)
    return ObjectMove(cell, direction, int(before[cell]))


def _cells_where(mask: np.ndarray) -> list[Cell]:
    return [(row, column) for row, column in np.argwhere(mask).tolist()]
