"""The labels for training, which all come from replaying a demonstration.

The replay shows where the agent went and which moves it made. It does not show which moves were
part of a detour, nor which turns belong to an adverb. Those are the hidden variables.
"""

from typing import NamedTuple

import numpy as np

from gscan_agents.zoo.composer.features import GridReader, Situation
from gscan_agents.zoo.composer.symbols import GO, NO_MOVE, bearings_of, to_gestures, to_moves
from gscan_env import Action, Examples


class Demonstrations(NamedTuple):
    """All that the composer learns from. The dataset's own record of the target is not in it."""

    tokens: np.ndarray
    """`[batch, position]`: the commands."""
    grids: np.ndarray
    """`[batch, step, row, column, channel]`: the grid before each action."""
    actions: np.ndarray
    """`[batch, step]`: the actions up to and including `DONE`, padded with a negative number."""

    @classmethod
    def of(cls, examples: Examples) -> "Demonstrations":
        """Take the demonstrations of some examples."""
        return cls(examples.tokens, examples.step_grids, examples.training_arrays()["actions"])


class MoveLabels(NamedTuple):
    """Every move of a batch, one example after another. Each field has an entry for each move."""

    example: np.ndarray
    """The index in the batch of the move's example."""
    situation: Situation
    move: np.ndarray
    """The move that the demonstration makes."""


class GestureLabels(NamedTuple):
    """Every action of a batch, one example after another. Each field has an entry for each."""

    example: np.ndarray
    """The index in the batch of the action's example."""
    move_index: np.ndarray
    """The index in `MoveLabels` of the move that the action makes or leads up to."""
    bearing: np.ndarray
    """The quarter turns from the agent's heading to that move."""
    at_start: np.ndarray
    """Whether that move is the first of its example."""
    gesture: np.ndarray
    """The gesture that the demonstration makes, or `GO`."""


class Labels(NamedTuple):
    """The labels for the three losses."""

    targets: np.ndarray
    """`[batch, 2]`: the cell where the last walk ends, which is taken to hold the target."""
    moves: MoveLabels
    gestures: GestureLabels


def labels_of(demonstrations: Demonstrations, reader: GridReader) -> Labels:
    """Read the target, the moves and the gestures off a batch of demonstrations."""
    # Drop the padding. From here on, the first axis runs over all the actions of the batch.
    example, step = np.nonzero(demonstrations.actions >= 0)
    actions = demonstrations.actions[example, step]
    grids = demonstrations.grids[example, step]
    cells, headings = reader.agent_poses(grids)

    # Where there is no walk, the agent starts on the target. Otherwise each walk overwrites its
    # example's entry with the cell that it leads to, and the last walk's cell remains.
    targets = cells[step == 0]
    walks = np.flatnonzero(actions == Action.WALK)
    targets[example[walks]] = cells[walks + 1]

    gestures = to_gestures(actions)
    move_steps = np.flatnonzero(gestures == GO)  # [move]
    move_example = example[move_steps]
    moves = to_moves(actions[move_steps], headings[move_steps])
    # Each example ends with END, which equals NO_MOVE. So the shift also gives the first move of
    # each example the right predecessor.
    previous_moves = np.roll(moves, 1)
    situation = reader.situation(grids[move_steps], targets[move_example], previous_moves)

    move_index = np.searchsorted(move_steps, np.arange(len(actions)))
    gesture_labels = GestureLabels(
        example=example,
        move_index=move_index,
        bearing=bearings_of(moves[move_index], headings),
        at_start=previous_moves[move_index] == NO_MOVE,
        gesture=gestures,
    )
    return Labels(targets, MoveLabels(move_example, situation, moves), gesture_labels)
