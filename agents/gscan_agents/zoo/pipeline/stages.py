"""What flows between the modules, and its true values, which are read off the demonstrations."""

from dataclasses import dataclass

import numpy as np

from gscan_agents.layers import PADDING, SYMBOLS
from gscan_env import Action, Examples, Program
from gscan_env.toolkit import ACTION_NAMES, COMPASS, HEADINGS, Ragged, combine_hashes

FIRST_COMPASS = SYMBOLS
"""A plan has the decoder's usual symbols, and from this number on the four compass moves."""

PLAN_SYMBOLS = FIRST_COMPASS + len(COMPASS)
"""How many symbols that makes."""

_EGOCENTRIC_TYPES = (None, "cautious")
"""The adverb types whose plans are turns and walks. None is the type of no adverb."""


@dataclass(frozen=True)
class Stages:
    """The output of every module for a batch, whether true or predicted."""

    poses: np.ndarray
    """From perception: the agent's row, column and heading, `[batch, 3]`."""
    targets: np.ndarray
    """From perception: the target's row and column, `[batch, 2]`."""
    plans: Ragged
    """From navigation: the route to the target, as turns and walks or as compass moves."""
    interactions: Ragged
    """From interaction: the pushes or pulls."""
    actions: Ragged
    """From transformation: the answer."""

    @classmethod
    def empty(cls) -> "Stages":
        """Return the stages before any module has run."""
        nothing = Ragged.of([])
        return cls(np.zeros(0), np.zeros(0), nothing, nothing, nothing)

    @property
    def plan_and_interaction(self) -> Ragged:
        """Each plan followed by its interaction, which is what transformation rewrites."""
        rows = np.c_[self.plans.padded(), self.interactions.padded()]

        # A stable sort moves the padding that lies between the two to the end.
        order = np.argsort(rows == PADDING, axis=1, kind="stable")
        rows = np.take_along_axis(rows, order, axis=1)
        return Ragged.from_padded(rows, (rows != PADDING).sum(1))

    def take(self, rows: np.ndarray) -> "Stages":
        """Return the stages of some rows."""
        return Stages(
            self.poses[rows],
            self.targets[rows],
            self.plans.take(rows),
            self.interactions.take(rows),
            self.actions.take(rows),
        )

    def hashes(self) -> np.ndarray:
        """Return a number for each row, `[batch]`, which changes if any of its stages does."""
        return combine_hashes(
            *self.poses.T,
            *self.targets.T,
            self.plans.hashes(),
            self.interactions.hashes(),
            self.actions.hashes(),
        )


def true_stages(examples: Examples) -> Stages:
    """Return what each module should give for these examples.

    As in the paper, a plan is egocentric for no adverb and for adverbs of the cautious type, and is
    made of compass moves for all others.
    """
    language = examples.table.language
    outlines = examples.table.commands.outlines
    adverb_types = [language.program(outline.adverb).type for outline in outlines]
    command_is_egocentric = np.array([name in _EGOCENTRIC_TYPES for name in adverb_types])
    is_egocentric = command_is_egocentric[examples.command_ids]  # [example]

    # Many examples have the same answer and heading, so work each distinct case out once.
    answers, poses = examples.actions, examples.poses
    cases = combine_hashes(answers.hashes(), poses[:, 2], is_egocentric)
    _, one_of_each, case_of_example = np.unique(cases, return_index=True, return_inverse=True)

    plans = []
    interactions = []
    for example in one_of_each.tolist():
        heading = int(poses[example, 2])
        moves = moves_in(answers[example].tolist(), heading)
        walks = [(direction, action) for direction, action in moves if action == Action.WALK]
        if is_egocentric[example]:
            # The program with no rules adds just the turns that the walks need.
            plans.append(Program().perform(walks, heading, language.half_turn))
        else:
            plans.append([FIRST_COMPASS + direction for direction, _ in walks])
        interactions.append([action for _, action in moves if action != Action.WALK])

    return Stages(
        poses=poses,
        targets=examples.targets,
        plans=Ragged.of(plans).take(case_of_example),
        interactions=Ragged.of(interactions).take(case_of_example),
        actions=answers,
    )


def moves_in(actions: list[int], heading: int) -> list[tuple[int, int]]:
    """Return each walk, push and pull of an answer as (the heading at that time, the action)."""
    moves = []
    for action in actions:
        if action == Action.TURN_RIGHT:
            heading = (heading + 1) % len(HEADINGS)
        elif action == Action.TURN_LEFT:
            heading = (heading - 1) % len(HEADINGS)
        elif action in (Action.WALK, Action.PUSH, Action.PULL):
            moves.append((heading, action))
    return moves


def cell_numbers(places: np.ndarray, grid_size: int) -> np.ndarray:
    """Number cells row by row. Each row of `places` starts with a cell's row and column."""
    return places[:, 0].astype(np.int64) * grid_size + places[:, 1]


def describe(symbols: np.ndarray) -> str:
    """Return a plan or an interaction in words, such as "East, South"."""
    names = dict(enumerate(ACTION_NAMES)) | dict(enumerate(COMPASS, FIRST_COMPASS))
    return ", ".join(names[symbol] for symbol in symbols.tolist()) or "nothing"
