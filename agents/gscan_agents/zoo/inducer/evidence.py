"""What replaying a demonstration through the world's rules reveals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gscan_agents.zoo.inducer.rules import Words
from gscan_env import Action
from gscan_env.toolkit import Pose, Ragged, decode_grids, replay, room_to_move


class Case(NamedTuple):
    words: Words
    cells: np.ndarray
    start: Pose
    actions: bytes
    target: tuple[int, int]
    """Where the last walk led."""
    verb: int
    """The action done to the target, or WALK if there was none."""
    repeats: int
    room: dict[int, int]
    """For each such action, how many cells the target could have gone."""


def study(
    commands: Sequence[Words], which: np.ndarray, grids: np.ndarray, answers: Ragged
) -> list[Case]:
    cases = []
    for i, (cells, pose) in enumerate(zip(*decode_grids(grids), strict=True)):
        start, actions = Pose(*pose.tolist()), answers[i].tobytes()
        poses = [each for _, each in replay(cells, start, actions)]
        arrival = poses[
            max((t + 1 for t, action in enumerate(actions) if action == Action.WALK), default=0)
        ]
        done = [action for action in actions if action in (Action.PUSH, Action.PULL)]
        room = room_to_move(
            np.stack([cells] * 2),
            np.array([arrival[:2]] * 2),
            np.array([arrival.heading] * 2),
            np.array([Action.PUSH, Action.PULL]),
        )
        rooms: dict[int, int] = dict(zip((Action.PUSH, Action.PULL), room.tolist(), strict=True))
        cases.append(
            Case(
                commands[which[i]],
                cells,
                start,
                actions,
                arrival[:2],
                (done or [Action.WALK])[0],
                len(done),
                rooms,
            )
        )
    return cases
