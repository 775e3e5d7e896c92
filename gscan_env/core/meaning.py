"""What a command asks for, as numbers that compiled code can read."""

import numpy as np

from gscan_env.core.actions import PULL, PUSH, WALK
from gscan_env.core.adverb_rules import MAX_RULE_LENGTH
from gscan_env.core.adverbs import Program
from gscan_env.core.world import HEADINGS, MAX_GRID_SIZE
from gscan_env.utils.jit import record_type

UNTIL_BLOCKED = MAX_GRID_SIZE
"""The `most_cells` of a verb without a limit. No object can be moved this far."""

_MOVES = (WALK, PUSH, PULL)
_EACH_MOVE = (len(_MOVES), len(HEADINGS))

MEANING = record_type(
    # False where the verb or the adverb is unknown. The other fields then say nothing.
    ("understood", "?"),
    # The verb: WALK, PUSH or PULL, and how many cells it moves the target at most.
    ("action", "i1"),
    ("most_cells", "i1"),
    # The gestures that the adverb writes before and after a move: `[action - WALK, heading, step]`.
    ("before", "u1", (*_EACH_MOVE, MAX_RULE_LENGTH)),
    ("after", "u1", (*_EACH_MOVE, MAX_RULE_LENGTH)),
    ("before_length", "i1", _EACH_MOVE),
    ("after_length", "i1", _EACH_MOVE),
    # Whether the agent turns towards a move first, and then makes the gestures before it.
    ("turns_first", "?"),
    # Whether the adverb is a zigzag or a detour.
    ("changes_route", "?"),
    # `[direction, next direction]`: 1 where a zigzag swaps two such walks.
    ("swaps", "u1", (len(HEADINGS), len(HEADINGS))),
)


def manner_of(program: Program) -> np.ndarray:
    """Return a record of the type `MEANING`, in which the adverb's fields are filled in."""
    meaning = np.zeros((), MEANING)
    meaning["turns_first"] = program.turns_first
    meaning["changes_route"] = program.changes_route

    for heading in range(len(HEADINGS)):
        for action in _MOVES:
            move = action - WALK, heading
            before, after = program.gestures(heading, action)
            meaning["before"][move][: len(before)] = before
            meaning["after"][move][: len(after)] = after
            meaning["before_length"][move] = len(before)
            meaning["after_length"][move] = len(after)
        for next_heading in range(len(HEADINGS)):
            meaning["swaps"][heading, next_heading] = program.swaps(heading, next_heading)
    return meaning
