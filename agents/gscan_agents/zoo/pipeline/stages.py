"""The true input and output of each module, read off the demonstrations."""

from dataclasses import dataclass

import numpy as np

from gscan_agents.layers import PADDING, SYMBOLS
from gscan_env import Action, Examples, Program
from gscan_env.toolkit import ACTION_NAMES, COMPASS, Ragged, combine_hashes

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

    @property
    def unmannered(self) -> Ragged:
        """The plan, then the interaction."""
        rows = np.c_[self.plans.padded(), self.interactions.padded()]
        rows = np.take_along_axis(rows, np.argsort(rows == PADDING, axis=1, kind="stable"), axis=1)
        return Ragged.from_padded(rows, (rows != PADDING).sum(1))

    def take(self, rows: np.ndarray) -> "Stages":
        sequences = (part.take(rows) for part in (self.plans, self.interactions, self.actions))
        return Stages(self.poses[rows], self.targets[rows], *sequences)


def steps_in(answer: list[int], heading: int) -> list[tuple[int, int]]:
    """Its walks, pushes and pulls, each after the direction that the agent then faces."""
    steps = []
    for action in answer:
        heading = (heading + (action == Action.TURN_RIGHT) - (action == Action.TURN_LEFT)) % 4
        if Action.WALK <= action <= Action.PULL:
            steps.append((heading, action))
    return steps


def true_stages(examples: Examples) -> Stages:
    """Plans are egocentric for no adverb and the cautious type, and otherwise on the compass."""
    table, poses, actions = examples.table, examples.poses, examples.actions
    types = [table.language.program(outline.adverb).type for outline in table.commands.outlines]
    egocentric = np.array([name in (None, "cautious") for name in types])[examples.command_ids]
    keys = combine_hashes(actions.hashes(), poses[:, 2], egocentric)
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    plans, interactions, half_turn = [], [], table.language.half_turn
    for i in first.tolist():
        steps = steps_in(actions[i].tolist(), heading := int(poses[i, 2]))
        walks = [step for step in steps if step[1] == Action.WALK]
        compass = [FIRST_COMPASS + direction for direction, _ in walks]
        plans.append(Program().perform(walks, heading, half_turn) if egocentric[i] else compass)
        interactions.append([action for _, action in steps if action != Action.WALK])
    sequences = Ragged.of(plans).take(which), Ragged.of(interactions).take(which)
    return Stages(poses, examples.targets, *sequences, actions)
