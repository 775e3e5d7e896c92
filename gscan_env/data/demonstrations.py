"""Demonstrations: the actions that answer a command, for many scenes at once."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from gscan_env.core.adverbs import Program, steps_of, straight_route
from gscan_env.core.rules import room_to_move, travel_direction
from gscan_env.core.world import COLUMN_STEP, HEAVY, PULL, PUSH, ROW_STEP, WALK, Action, Scenes
from gscan_env.data.ragged import Ragged
from gscan_env.language.command_list import CommandList
from gscan_env.utils.arrays import distinct_rows

_VERB_ACTIONS = {"push": PUSH, "pull": PULL}
_STEPS = np.c_[ROW_STEP, COLUMN_STEP]
_TRAVEL = _STEPS[[travel_direction(heading, action) for action in Action for heading in range(4)]]
Route = tuple[int, ...]


@lru_cache(maxsize=1 << 14)
def _route(
    program: Program, vertical_first: bool, size: int, down: int, right: int, *start: int
) -> Route:
    return tuple(program.reroute(straight_route(down, right, vertical_first), start, size))


@lru_cache(maxsize=1 << 15)
def _answer(
    program: Program, half_turn: int, route: Route, heading: int, verb: int, count: int
) -> bytes:
    return bytes(program.perform(steps_of(route, heading, verb, count), heading, half_turn))


def _routes(
    programs: Sequence[Program], manners: np.ndarray, vertical_first: bool, scenes: Scenes
) -> tuple[list[Route], np.ndarray]:
    """The distinct routes, with zigzags and detours in them, and which one each scene takes."""
    # Only a detour depends on where the walls are; other routes are shared between places.
    walls_matter = np.array([program.type == "detour" for program in programs])[manners]
    starts = scenes.poses[:, :2] * walls_matter[:, None]
    columns = manners, *scenes.offsets.T, *starts.T
    first, route_of = distinct_rows(*columns)
    routes = [
        _route(programs[manner], vertical_first, scenes.grid_size, *where)
        for manner, *where in zip(*(column[first].tolist() for column in columns), strict=True)
    ]
    return routes, route_of


def demonstrate(commands: CommandList, scenes: Scenes, efforts: np.ndarray | int = 0) -> Ragged:
    """The actions, without DONE, that take each scene's command to its target.

    `efforts` is 1 where the agent has already spent one push or pull on the object under it.
    """
    return solve(commands, scenes, efforts)[0]


def solve(
    commands: CommandList, scenes: Scenes, efforts: np.ndarray | int = 0
) -> tuple[Ragged, np.ndarray]:
    """The demonstrations, and the cell on which each leaves the agent."""
    if not scenes.size:
        return Ragged.of([]), scenes.targets
    language, which = commands.language, scenes.command_ids
    adverbs, adverb_of = commands.part("adverb")
    programs = [language.program(adverb) for adverb in adverbs.tolist()]
    manners, headings = adverb_of[which], scenes.poses[:, 2].astype(np.int64)
    routes, route_of = _routes(programs, manners, language.vertical_first, scenes)
    last_moves = np.array([route[-1] if route else -1 for route in routes])[route_of]
    arrivals = np.where(last_moves < 0, headings, last_moves)

    words, verb_of = commands.part("verb")
    verbs = np.array([_VERB_ACTIONS.get(word, WALK) for word in words.tolist()])[verb_of[which]]
    targets = scenes.targets.astype(np.int64)
    room = room_to_move(np.array(scenes.cells), targets, arrivals, verbs) * (verbs != WALK)
    counts = np.maximum(room * (1 + HEAVY[scenes.target_codes]) - efforts * (last_moves < 0), 0)

    # Hundreds of thousands of scenes share a few thousand answers: work each one out once.
    first, answer_of = distinct_rows(route_of, headings, verbs, counts)
    columns = (column[first].tolist() for column in (manners, route_of, headings, verbs, counts))
    answers = [
        _answer(programs[manner], language.half_turn, routes[route], *rest)
        for manner, route, *rest in zip(*columns, strict=True)
    ]
    ends = targets + room[:, None] * _TRAVEL.take(4 * verbs + arrivals, axis=0)
    return Ragged.of(answers).take(answer_of), ends
