"""The true input and output of each module, read off the demonstrations."""

from dataclasses import dataclass

import numpy as np

from gscan_agents.layers import SYMBOLS
from gscan_env import Examples
from gscan_env.toolkit import (
    ACTION_NAMES,
    COMPASS,
    PLAIN,
    PULL,
    PUSH,
    WALK,
    Ragged,
    combine_hashes,
    steps_of,
    turned,
)

FIRST_COMPASS = SYMBOLS
PLAN_SYMBOLS = FIRST_COMPASS + len(COMPASS)


def spell(symbols: np.ndarray) -> str:
    names = dict(enumerate(ACTION_NAMES)) | dict(enumerate(COMPASS, FIRST_COMPASS))
    return ", ".join(names[symbol] for symbol in symbols.tolist()) or "nothing"


@dataclass(frozen=True)
class Stages:
    """What flows through the chain, for a batch."""

    poses: np.ndarray
    targets: np.ndarray
    plans: Ragged
    interactions: Ragged
    actions: Ragged

    def take(self, rows: np.ndarray) -> "Stages":
        sequences = (part.take(rows) for part in (self.plans, self.interactions, self.actions))
        return Stages(self.poses[rows], self.targets[rows], *sequences)


def true_stages(examples: Examples) -> Stages:
    """Plans are egocentric for no adverb and the cautious type, and otherwise on the compass."""
    table, poses, actions = examples.table, examples.poses, examples.actions
    types = [table.language.program(outline.adverb).type for outline in table.commands.outlines]
    egocentric = np.array([name in (None, "cautious") for name in types])[examples.command_ids]
    keys = combine_hashes(actions.hashes(), poses[:, 2], egocentric)
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    turn = [
        [turned(heading, action) for action in range(len(ACTION_NAMES))] for heading in range(4)
    ]
    plans, interactions = [], []
    for i in first.tolist():
        heading = start = int(poses[i, 2])
        moves, answer = [], actions[i].tolist()
        for action in answer:
            heading = turn[heading][action]
            if action == WALK:
                moves.append(heading)
        if egocentric[i]:
            plans.append(
                PLAIN.perform(steps_of(moves, start, WALK, 0), start, table.language.half_turn)
            )
        else:
            plans.append([FIRST_COMPASS + move for move in moves])
        interactions.append([action for action in answer if action in (PUSH, PULL)])
    return Stages(
        poses,
        examples.targets,
        Ragged.of(plans).take(which),
        Ragged.of(interactions).take(which),
        actions,
    )
