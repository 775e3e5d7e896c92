"""The oracle, which works out the demonstrations of many scenes at once.

A demonstration is the official route to the target, changed by the adverb. For a push or a pull,
the object is then moved until it is blocked. Hundreds of thousands of scenes share a few thousand
routes and answers, so each distinct one is worked out only once.
"""

from functools import lru_cache

import numpy as np

from gscan_env.core.adverbs import Program
from gscan_env.core.meaning import VERB_ACTIONS
from gscan_env.core.routes import steps_of, straight_route
from gscan_env.core.rules import room_to_move
from gscan_env.core.world import COLUMN_STEP, HEAVY, PULL, ROW_STEP, WALK, Scenes
from gscan_env.data.ragged import Ragged
from gscan_env.language.command_list import CommandList
from gscan_env.utils.arrays import distinct_rows

Route = tuple[int, ...]
_NO_WALK = -1


def demonstrate(commands: CommandList, scenes: Scenes) -> Ragged:
    """Return the actions, without DONE, that carry out each scene's command."""
    actions, _ = solve(commands, scenes)
    return actions


def solve(commands: CommandList, scenes: Scenes) -> tuple[Ragged, np.ndarray]:
    """Return the demonstrations, and the cell on which each leaves the agent, `[scene, 2]`."""
    if not scenes.size:
        return Ragged.of([]), scenes.targets

    language = commands.language
    adverbs, adverb_of_command = commands.part("adverb")
    programs = [language.program(adverb) for adverb in adverbs.tolist()]
    manners = adverb_of_command[scenes.command_ids]
    verbs = verb_actions(commands)[scenes.command_ids]
    headings = scenes.poses[:, 2].astype(np.int64)
    targets = scenes.targets.astype(np.int64)

    # The agent pushes or pulls facing the way that it arrived.
    routes, route_of = _routes(programs, manners, language.vertical_first, scenes)
    last_walks = np.array([route[-1] if route else _NO_WALK for route in routes])[route_of]
    arrivals = np.where(last_walks == _NO_WALK, headings, last_walks)
    room = room_to_move(np.array(scenes.cells), targets, arrivals, verbs)
    room[verbs == WALK] = 0
    counts = np.where(HEAVY[scenes.target_codes], 2 * room, room)

    distinct, answer_of = distinct_rows(route_of, headings, verbs, counts)
    columns = [column[distinct].tolist() for column in (manners, route_of, headings, verbs, counts)]
    answers = [
        _answer(programs[manner], language.half_turn, routes[route], heading, verb, count)
        for manner, route, heading, verb, count in zip(*columns, strict=True)
    ]

    forward = np.where(verbs == PULL, -room, room)
    ends = targets + np.stack([forward * ROW_STEP[arrivals], forward * COLUMN_STEP[arrivals]], 1)
    return Ragged.of(answers).take(answer_of), ends


def verb_actions(commands: CommandList) -> np.ndarray:
    """Return the action that each command's verb asks for, or WALK where the verb is unknown."""
    verbs, verb_of_command = commands.part("verb")
    return np.array([VERB_ACTIONS.get(verb, WALK) for verb in verbs.tolist()])[verb_of_command]


def _routes(
    programs: list[Program], manners: np.ndarray, vertical_first: bool, scenes: Scenes
) -> tuple[list[Route], np.ndarray]:
    """Return the distinct routes, and the number of the one that each scene takes."""
    # Only a detour depends on where the grid ends. Other routes are the same from every start.
    is_detour = np.array([program.type == "detour" for program in programs])[manners]
    starts = np.where(is_detour[:, None], scenes.poses[:, :2], 0)

    keys = manners, *scenes.offsets.T, *starts.T
    distinct, route_of = distinct_rows(*keys)
    columns = [key[distinct].tolist() for key in keys]
    routes = [
        _route(programs[manner], vertical_first, scenes.grid_size, down, right, (row, column))
        for manner, down, right, row, column in zip(*columns, strict=True)
    ]
    return routes, route_of


@lru_cache(maxsize=1 << 14)
def _route(
    program: Program, vertical_first: bool, size: int, down: int, right: int, start: tuple[int, int]
) -> Route:
    return tuple(program.reroute(straight_route(down, right, vertical_first), start, size))


@lru_cache(maxsize=1 << 15)
def _answer(
    program: Program, half_turn: int, route: Route, heading: int, verb: int, count: int
) -> bytes:
    return bytes(program.perform(steps_of(route, heading, verb, count), heading, half_turn))
