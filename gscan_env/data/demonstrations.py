"""The oracle, which works out the demonstrations of many scenes at once.

A demonstration is the official route to the target, changed by the adverb. For a push or a pull,
the object is then moved until it is blocked. Hundreds of thousands of scenes share a few thousand
routes and answers, so each distinct one is worked out only once.
"""

from functools import lru_cache

import numpy as np

from gscan_env.core.actions import PULL, WALK
from gscan_env.core.adverbs import Program
from gscan_env.core.meaning import UNTIL_BLOCKED
from gscan_env.core.routes import steps_of
from gscan_env.core.rules import room_to_move
from gscan_env.core.scenes import Scenes
from gscan_env.core.world import COLUMN_STEP, HEAVY, ROW_STEP, Verb
from gscan_env.data.ragged import Ragged
from gscan_env.data.routes import Route, official_routes, routes_around_walls
from gscan_env.language.command_list import CommandList
from gscan_env.utils.arrays import distinct_rows
from gscan_env.utils.errors import GscanError, unknown

_NO_WALK = -1


def demonstrate(commands: CommandList, scenes: Scenes) -> Ragged:
    """Return the actions, without DONE, that carry out each scene's command."""
    actions, _ = solve(commands, scenes)
    return actions


def solve(commands: CommandList, scenes: Scenes) -> tuple[Ragged, np.ndarray]:
    """Return the demonstrations, and the cell on which each leaves the agent, `[scene, 2]`."""
    if not scenes.size:
        return Ragged.of([]), scenes.targets
    _check_verbs(commands, scenes)

    language = commands.language
    adverbs, adverb_of_command = commands.part("adverb")
    programs = [language.program(adverb) for adverb in adverbs.tolist()]
    manners = adverb_of_command[scenes.command_ids]
    verbs, most_cells = (each[scenes.command_ids] for each in verb_meanings(commands))
    headings = scenes.poses[:, 2].astype(np.int64)
    targets = scenes.targets.astype(np.int64)

    find_routes = routes_around_walls if commands.world.has_walls else official_routes
    routes, route_of = find_routes(programs, manners, language.vertical_first, scenes)

    # The agent pushes or pulls facing the way that it arrived.
    last_walks = np.array([route[-1] if route else _NO_WALK for route in routes])[route_of]
    arrivals = np.where(last_walks == _NO_WALK, headings, last_walks)
    room = room_to_move(np.array(scenes.cells), targets, arrivals, verbs)
    moved = np.minimum(room, most_cells)
    counts = np.where(HEAVY[scenes.target_codes], 2 * moved, moved)

    distinct, answer_of = distinct_rows(route_of, headings, verbs, counts)
    columns = [column[distinct].tolist() for column in (manners, route_of, headings, verbs, counts)]
    answers = [
        _answer(programs[manner], language.half_turn, routes[route], heading, verb, count)
        for manner, route, heading, verb, count in zip(*columns, strict=True)
    ]

    forward = np.where(verbs == PULL, -moved, moved)
    ends = targets + np.stack([forward * ROW_STEP[arrivals], forward * COLUMN_STEP[arrivals]], 1)
    return Ragged.of(answers).take(answer_of), ends


def _check_verbs(commands: CommandList, scenes: Scenes) -> None:
    known = commands.world.verbs_by_name
    names, verb_of_command = commands.part("verb")
    for number, name in enumerate(names.tolist()):
        if name not in known and (verb_of_command[scenes.command_ids] == number).any():
            raise GscanError(f"{unknown('verb', name, known)}, or define it with the option verbs")


def verb_meanings(commands: CommandList) -> tuple[np.ndarray, np.ndarray]:
    """Return each command's action, and how far it moves the target at most, both `[command]`.

    They say nothing about a command whose verb is unknown.
    """
    names, verb_of_command = commands.part("verb")
    verbs = [commands.world.verbs_by_name.get(name, Verb(name, WALK)) for name in names.tolist()]
    actions = np.array([verb.action for verb in verbs])
    most_cells = np.array([verb.cells or UNTIL_BLOCKED for verb in verbs])
    most_cells[actions == WALK] = 0
    return actions[verb_of_command], most_cells[verb_of_command]


@lru_cache(maxsize=1 << 15)
def _answer(
    program: Program, half_turn: int, route: Route, heading: int, verb: int, count: int
) -> bytes:
    return bytes(program.perform(steps_of(route, heading, verb, count), heading, half_turn))
