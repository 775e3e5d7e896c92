"""Demonstrations: the actions that answer a command, for many scenes at once."""

from collections.abc import Sequence

import numpy as np

from gscan_env.language.adverbs import steps_of, straight_route
from gscan_env.language.commands import Command, Language
from gscan_env.ragged import Ragged, distinct_rows
from gscan_env.world.rules import room_to_move
from gscan_env.world.state import HEAVY, PULL, PUSH, WALK

_VERB_ACTIONS = {"push": PUSH, "pull": PULL}


def _routes(
    language: Language,
    commands: Sequence[Command],
    which: np.ndarray,
    poses: np.ndarray,
    targets: np.ndarray,
    grid_size: int,
) -> tuple[list[list[int]], np.ndarray]:
    """The distinct routes, with zigzags and detours in them, and which one each scene takes."""
    programs = [language.program(command.adverb) for command in commands]
    program_ids = np.unique([command.adverb for command in commands], return_inverse=True)[1]
    # Only a detour depends on where the walls are; other routes are shared between places.
    walls_matter = np.array([program.type == "detour" for program in programs])[which]
    offsets = targets - poses[:, :2]
    first, route_of = distinct_rows(
        program_ids[which], *offsets.T, *(poses[:, :2] * walls_matter[:, None]).T
    )
    distinct = []
    for i in first:
        down, right = offsets[i].tolist()
        moves = straight_route(down, right, language.vertical_first)
        distinct.append(programs[which[i]].reroute(moves, poses[i].tolist(), grid_size))
    return distinct, route_of


def demonstrate(
    language: Language,
    commands: Sequence[Command],
    which: np.ndarray,
    cells: np.ndarray,
    poses: np.ndarray,
    targets: np.ndarray,
    efforts: np.ndarray | int = 0,
) -> Ragged:
    """The actions, without DONE, for `commands[which[i]]` in scene `i`.

    `efforts` is 1 where the agent has already spent one push or pull on the object under it.
    """
    if len(which) == 0:
        return Ragged.of([])
    poses, targets = poses.astype(np.int64), targets.astype(np.int64)
    paths, route_of = _routes(language, commands, which, poses, targets, cells.shape[1])
    last_moves = np.array([path[-1] if path else -1 for path in paths])[route_of]
    arrivals = np.where(last_moves < 0, poses[:, 2], last_moves)

    verbs = np.array([_VERB_ACTIONS.get(command.verb, WALK) for command in commands])[which]
    heavy = HEAVY[cells[np.arange(len(cells)), targets[:, 0], targets[:, 1]]]
    room = room_to_move(np.array(cells), targets, arrivals, verbs) * (verbs != WALK)
    counts = np.maximum(room * (1 + heavy) - efforts * (last_moves < 0), 0)

    # Hundreds of thousands of scenes share a few thousand answers: work each one out once.
    first, answer_of = distinct_rows(route_of, poses[:, 2], verbs, counts)
    answers = []
    for i in first:
        heading = int(poses[i, 2])
        steps = steps_of(paths[route_of[i]], heading, int(verbs[i]), counts[i])
        program = language.program(commands[which[i]].adverb)
        answers.append(program.perform(steps, heading, language.half_turn))
    return Ragged.of(answers).take(answer_of)
