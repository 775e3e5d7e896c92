"""The route to the target in many scenes at once, as `core.search.route_to` gives it for one.

Hundreds of thousands of scenes share a few thousand routes, so each is worked out only once.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gscan_env.core.adverbs import PLAIN, Program
from gscan_env.core.routes import straight_route
from gscan_env.core.scenes import Scenes
from gscan_env.core.search import (
    can_reach,
    is_clear,
    reroute_between_walls,
    shortest_route,
)
from gscan_env.data.ragged import Ragged
from gscan_env.utils.arrays import combine_hashes, distinct_rows
from gscan_env.utils.jit import compiled, kernel

Route = tuple[int, ...]

_ANY_START = (0, 0)


class Routes(NamedTuple):
    """The routes of some scenes. Scenes that share a route also share their adverb."""

    distinct: list[Route]
    of_scene: np.ndarray
    """`[scene]`, a position in `distinct`."""


def official_routes(
    programs: Sequence[Program], manners: np.ndarray, vertical_first: bool, scenes: Scenes
) -> Routes:
    """Return the routes that the scenes would have without walls.

    Args:
        programs: one for each adverb.
        manners: `[scene]`, a position in `programs`.
        vertical_first: as in `Language`.
        scenes: the questions.
    """
    # Only a detour depends on where the grid ends. Other routes are the same from every start.
    is_detour = np.array([program.type == "detour" for program in programs])[manners]
    starts = np.where(is_detour[:, None], scenes.poses[:, :2], 0)

    keys = manners, *scenes.offsets.T, *starts.T
    first_rows, of_scene = distinct_rows(*keys)
    columns = [key[first_rows].tolist() for key in keys]
    distinct = [
        _route(programs[manner], vertical_first, scenes.grid_size, down, right, (row, column))
        for manner, down, right, row, column in zip(*columns, strict=True)
    ]
    return Routes(distinct, of_scene)


@lru_cache(maxsize=1 << 14)
def _route(
    program: Program, vertical_first: bool, size: int, down: int, right: int, start: tuple[int, int]
) -> Route:
    return tuple(program.reroute(straight_route(down, right, vertical_first), start, size))


def routes_around_walls(
    programs: Sequence[Program], manners: np.ndarray, vertical_first: bool, scenes: Scenes
) -> Routes:
    """Return the `official_routes`, and a shortest route wherever a wall is in the way of one."""
    official = official_routes(programs, manners, vertical_first, scenes)
    rows = np.flatnonzero(_enter_walls(official, scenes))
    blocked, manners = scenes.take(rows), manners[rows]
    routes = _shortest_routes(blocked, vertical_first)
    types = np.array([program.type for program in programs])[manners]

    # A zigzag follows from the route alone. It is left out as a whole where it enters a wall.
    zigzagging = np.flatnonzero(types == "zigzag")
    plain, their_manners = _distinct(routes.take(zigzagging), manners[zigzagging])
    rerouted = [
        tuple(programs[manner].reroute(route, _ANY_START, scenes.grid_size))
        for manner, route in zip(their_manners, plain.distinct, strict=True)
    ]
    fits = ~_enter_walls(Routes(rerouted, plain.of_scene), blocked.take(zigzagging))
    routes = routes.replace(zigzagging[fits], Ragged.of(rerouted).take(plain.of_scene[fits]))

    # Each side step of a detour depends on the walls beside it, so each scene gets its own.
    detouring = np.flatnonzero(types == "detour")
    starts = blocked.poses[detouring, :2].tolist()
    detours = [
        reroute_between_walls(programs[manners[i]], routes[i].tolist(), start, blocked.cells[i])
        for i, start in zip(detouring.tolist(), starts, strict=True)
    ]
    routes = routes.replace(detouring, Ragged.of(detours))

    around, _ = _distinct(routes, manners)
    of_scene = official.of_scene.copy()
    of_scene[rows] = len(official.distinct) + around.of_scene
    return Routes(official.distinct + around.distinct, of_scene)


def _distinct(routes: Ragged, manners: np.ndarray) -> tuple[Routes, list[int]]:
    """Find the distinct pairs of a route and an adverb. Return the routes, and their adverbs."""
    keys = combine_hashes(routes.hashes(), manners)
    _, first_rows, of_scene = np.unique(keys, return_index=True, return_inverse=True)
    distinct = [tuple(routes[i].tolist()) for i in first_rows]
    return Routes(distinct, of_scene), manners[first_rows].tolist()


def blocked_by_walls(scenes: Scenes, vertical_first: bool) -> np.ndarray:
    """Return `[scene]` flags, true where a wall is on the official route without an adverb."""
    if not scenes.size:
        return np.zeros(0, bool)
    no_adverb = np.zeros(scenes.size, np.int64)
    return _enter_walls(official_routes([PLAIN], no_adverb, vertical_first, scenes), scenes)


def _enter_walls(routes: Routes, scenes: Scenes) -> np.ndarray:
    """Return `[scene]` flags for the routes that enter a wall."""
    each = Ragged.of(routes.distinct).take(routes.of_scene)
    enters = np.empty(scenes.size, bool)
    _flag_blocked(np.array(scenes.cells), np.array(scenes.poses), each.values, each.starts, enters)
    return enters


@kernel
def _flag_blocked(
    cells: np.ndarray, poses: np.ndarray, walks: np.ndarray, starts: np.ndarray, flags: np.ndarray
) -> None:
    for i in range(len(cells)):
        flags[i] = not is_clear(cells[i], poses[i], walks[starts[i] : starts[i + 1]])


def _shortest_routes(scenes: Scenes, vertical_first: bool) -> Ragged:
    padded = np.empty((scenes.size, scenes.grid_size**2), np.uint8)
    lengths = np.empty(scenes.size, np.int64)
    poses, targets = scenes.poses.astype(np.int64), scenes.targets.astype(np.int64)
    _fill_in_routes(scenes.cells, poses, targets, vertical_first, padded, lengths)
    return Ragged.from_padded(padded, lengths)


@compiled
def _fill_in_routes(
    cells: np.ndarray,
    poses: np.ndarray,
    targets: np.ndarray,
    vertical_first: bool,
    padded: np.ndarray,
    lengths: np.ndarray,
) -> None:
    for i in range(len(cells)):
        route = shortest_route(cells[i], poses[i], targets[i], vertical_first)
        lengths[i] = len(route)
        for j in range(len(route)):
            padded[i, j] = route[j]


def walled_off(scenes: Scenes) -> np.ndarray:
    """Return `[scene]` flags, true where walls cut the agent off from its target."""
    flags = np.empty(scenes.size, bool)
    poses, targets = scenes.poses.astype(np.int64), scenes.targets.astype(np.int64)
    _flag_walled_off(np.array(scenes.cells), poses, targets, flags)
    return flags


@compiled
def _flag_walled_off(
    cells: np.ndarray, poses: np.ndarray, targets: np.ndarray, flags: np.ndarray
) -> None:
    for i in range(len(cells)):
        flags[i] = not can_reach(cells[i], poses[i], targets[i])
