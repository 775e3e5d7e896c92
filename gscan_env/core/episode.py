"""What an episode consists of. Only `start` and `step`, and what they call, change one."""

from typing import Any, NamedTuple

import numpy as np

from gscan_env.core.actions import DONE
from gscan_env.core.rules import AGENT_FIELDS
from gscan_env.utils.jit import compilable, compilable_view, record_type

HISTORY = 8
"""How many of its last actions the agent is shown."""

NO_DIRECTION = -1

STATE = record_type(
    *AGENT_FIELDS,
    ("steps", "i4"),
    # Where the target stands now, and the direction in which the command's verb last moved it.
    ("target_row", "i4"),
    ("target_column", "i4"),
    ("target_direction", "i4"),
    # Whether every action so far was the demonstration's.
    ("on_demonstration", "?"),
    # Whether an object has been moved in a way that the command does not allow.
    ("moved_wrongly", "?"),
    ("terminated", "?"),
    ("truncated", "?"),
    # The verdicts, which stay false, or 0, until the agent says DONE.
    ("exact_match", "?"),
    ("goal_reached", "?"),
    ("obeyed", "?"),
    ("command_reward", "f8"),
)
"""The numbers that change during an episode. They are a NumPy record, and not a class of ours, so
that plain Python and compiled code can both change them in place."""


class Episode(NamedTuple):
    """One agent's attempt at one example. A step changes the first three fields in place."""

    state: Any
    """A record of the type `STATE`."""
    cells: np.ndarray
    """`[row, column]`: the code of the object or the wall in each cell, or 0."""
    actions: np.ndarray
    """`HISTORY` entries of padding, and then the actions that were taken, with room for more."""

    facts: Any
    """A record with the example's first `agent` pose and `target` cell, and the cell on which the
    demonstration comes to its `end`."""
    first_cells: np.ndarray
    """`[row, column]`: the cells at the start."""
    boxes: np.ndarray
    """`[row, column]`: ReaSCAN's boxes, which are frames drawn around some cells. They block
    nothing and never move. The array is empty in a world without them."""
    demonstration: np.ndarray
    """The example's actions, without DONE."""
    tokens: np.ndarray
    """The command as the agent sees it."""
    meaning: Any
    """What the command asks for, as a record of the type `meaning.MEANING`."""

    reward_kind: int
    """The position of the reward's name in `rewards.REWARDS`."""
    max_steps: int


@compilable_view
def actions_taken(episode: Episode) -> np.ndarray:
    """Return the actions of the episode so far."""
    return episode.actions[HISTORY : HISTORY + episode.state.steps]


@compilable
def demonstrated_action(episode: Episode) -> int:
    """Return the demonstration's action for this step. After its last one, that is DONE."""
    if episode.state.steps < len(episode.demonstration):
        return int(episode.demonstration[episode.state.steps])
    return DONE


@compilable
def stands_on_target(state: Any) -> bool:
    """Return whether the agent and the target are in the same cell."""
    return bool(state.row == state.target_row and state.column == state.target_column)


@compilable
def cells_left_to_move(episode: Episode) -> int:
    """Return how much further the verb moves the target, unless it is blocked before."""
    state, first = episode.state, episode.facts["target"]
    moved = abs(state.target_row - first[0]) + abs(state.target_column - first[1])
    return int(episode.meaning.most_cells - moved)


@compilable
def demonstration_moves_target(episode: Episode) -> bool:
    """Return whether the demonstration ends in another cell than the target's first one."""
    target, end = episode.facts["target"], episode.facts["end"]
    return bool(target[0] != end[0] or target[1] != end[1])
