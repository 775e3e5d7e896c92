"""What replaying a demonstration through the world's rules shows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gscan_agents.zoo.inducer.rules import Command
from gscan_env import Action
from gscan_env.toolkit import Pose, Ragged, decode_grids, replay, room_to_move

OBJECT_ACTIONS = (Action.PUSH, Action.PULL)
"""The actions that move an object."""


class Demonstration(NamedTuple):
    """One training example, with what its replay shows."""

    command: Command
    cells: np.ndarray
    """`[row, column]`: the code of the object in each cell at the start, or 0."""
    start: Pose
    actions: bytes
    target: tuple[int, int]
    """The cell where the last walk ends, which is taken to hold the target."""
    verb: int
    """The action that is done to the target, or `WALK` if there is none."""
    repeats: int
    """How many times that action is taken."""
    room: dict[int, int]
    """For each of the `OBJECT_ACTIONS`, how many cells it could have moved the target."""


def replay_all(
    commands: Sequence[Command], command_ids: np.ndarray, grids: np.ndarray, answers: Ragged
) -> list[Demonstration]:
    """Replay each example's answer. The other arguments are as for `Rules.answer`."""
    cells, poses = decode_grids(grids)
    return [
        _replay_one(commands[command_ids[i]], cells[i], Pose(*pose), answers[i].tobytes())
        for i, pose in enumerate(poses.tolist())
    ]


def _replay_one(command: Command, cells: np.ndarray, start: Pose, actions: bytes) -> Demonstration:
    poses = [pose for _, pose in replay(cells, start, actions)]  # at the start, and after each
    arrival = start
    for step, action in enumerate(actions):
        if action == Action.WALK:
            arrival = poses[step + 1]
    target = (arrival.row, arrival.column)

    on_target = [action for action in actions if action in OBJECT_ACTIONS]
    verb = on_target[0] if on_target else Action.WALK

    # `room_to_move` takes a batch, so the scene is repeated for each action.
    count = len(OBJECT_ACTIONS)
    distances = room_to_move(
        np.stack([cells] * count),
        np.array([target] * count),
        np.array([arrival.heading] * count),
        np.array(OBJECT_ACTIONS),
    )
    room: dict[int, int] = dict(zip(OBJECT_ACTIONS, distances.tolist(), strict=True))
    return Demonstration(command, cells, start, actions, target, verb, len(on_target), room)
