"""The route to a cell in one scene: the official one, or a shortest one around walls."""

from typing import Any

import numpy as np

from gscan_env.core.adverbs import Program
from gscan_env.core.routes import straight_route
from gscan_env.core.rules import can_walk_on, neighbor
from gscan_env.core.world import EAST, HEADINGS, NORTH, SOUTH, WEST
from gscan_env.utils.jit import compilable, compilable_apart

Cell = tuple[int, int]

UNREACHED = -1
_DIRECTIONS = len(HEADINGS)


def route_to(
    cells: np.ndarray, start: Cell, target: Cell, program: Program, vertical_first: bool
) -> list[int]:
    """Return a demonstration's route: the official one, unless a wall is in its way."""
    straight = straight_route(target[0] - start[0], target[1] - start[1], vertical_first)
    official = program.reroute(straight, start, len(cells))
    if is_clear(cells, start, official):
        return official
    shortest = shortest_route(cells, start, target, vertical_first).tolist()
    return reroute_between_walls(program, shortest, start, cells)


def reroute_between_walls(
    program: Program, route: list[int], start: Cell, cells: np.ndarray
) -> list[int]:
    """Return `program.reroute` of a route, but no zigzag or side step that enters a wall."""
    if program.type == "zigzag":
        zigzag = program.reroute(route, start, len(cells))
        return zigzag if is_clear(cells, start, zigzag) else route

    new_route, cell = [], start
    for direction in route:
        detour = program.reroute([direction], cell, len(cells))
        new_route += detour if is_clear(cells, cell, detour) else [direction]
        cell = neighbor(*cell, direction)
    return new_route


@compilable
def is_clear(cells: np.ndarray, start: Any, route: Any) -> bool:
    """Return whether a route from `start` stays on the grid and enters no wall."""
    row, column = int(start[0]), int(start[1])
    for direction in route:
        row, column = neighbor(row, column, direction)
        if not can_walk_on(cells, row, column):
            return False
    return True


@compilable
def preferred_directions(vertical_first: bool) -> tuple[int, int, int, int]:
    """Return the order in which a route tries the directions, where several are equally short.

    It takes the axes in the order of the official route.
    """
    return (SOUTH, NORTH, EAST, WEST) if vertical_first else (EAST, WEST, SOUTH, NORTH)


@compilable_apart
def shortest_route(cells: np.ndarray, start: Any, target: Any, vertical_first: bool) -> np.ndarray:
    """Return the directions of a shortest route. It is empty if the target cannot be reached."""
    preferred = preferred_directions(vertical_first)
    distances = _distances_to(cells, start, target)
    row, column = int(start[0]), int(start[1])

    route = np.empty(max(distances[row, column], 0), np.uint8)
    for i in range(len(route)):
        for direction in preferred:
            next_row, next_column = neighbor(row, column, direction)
            is_open = can_walk_on(cells, next_row, next_column)
            if is_open and distances[next_row, next_column] == distances[row, column] - 1:
                route[i] = direction
                row, column = next_row, next_column
                break
    return route


@compilable_apart
def can_reach(cells: np.ndarray, start: Any, target: Any) -> bool:
    """Return whether any route leads from `start` to the target."""
    return bool(_distances_to(cells, start, target)[start[0], start[1]] != UNREACHED)


@compilable_apart
def _distances_to(cells: np.ndarray, start: Any, target: Any) -> np.ndarray:
    """Return `[row, column]`: the fewest walks from each cell to the target, or `UNREACHED`.

    It is a breadth-first search outwards from the target, which stops once it has reached `start`.
    """
    distances = np.empty(cells.shape, np.int64)
    distances.fill(UNREACHED)
    distances[target[0], target[1]] = 0

    queue = np.empty((cells.size, 2), np.int64)
    queue[0, 0], queue[0, 1] = target[0], target[1]
    visited, queued = 0, 1
    while visited < queued and distances[start[0], start[1]] == UNREACHED:
        row, column = queue[visited, 0], queue[visited, 1]
        visited += 1
        for direction in range(_DIRECTIONS):
            next_row, next_column = neighbor(row, column, direction)
            is_open = can_walk_on(cells, next_row, next_column)
            if is_open and distances[next_row, next_column] == UNREACHED:
                distances[next_row, next_column] = distances[row, column] + 1
                queue[queued, 0], queue[queued, 1] = next_row, next_column
                queued += 1
    return distances
