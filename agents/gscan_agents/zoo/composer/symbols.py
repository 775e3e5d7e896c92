"""Moves and gestures: the two alphabets in which the composer describes a demonstration.

A move is a walk, push or pull together with the direction that the agent faces, or the end of the
episode. A gesture is an action that leaves the agent in its cell. For an agent that starts facing
east, the actions "walk, turn right, walk, done" are written twice:

    moves       walk east   walk south       END
    gestures    GO          turn right, GO   GO

`GO` means "now make the move". The way and the route predict the first line. Given that line, the
actor and the manner predict the second.
"""

import numpy as np

from gscan_env import Action
from gscan_env.toolkit import COLUMN_STEP, HEADINGS, ROW_STEP

DIRECTION_COUNT = len(HEADINGS)
DIRECTIONS = np.arange(DIRECTION_COUNT)
"""East, south, west and north. Adding 1 is a quarter turn to the right."""
HALF_TURN = 2
DIRECTION_STEPS = np.stack([ROW_STEP, COLUMN_STEP], axis=1)
"""`[direction, 2]`: the rows and the columns that one step in each direction adds."""

DIRECTED_ACTIONS = (Action.WALK, Action.PUSH, Action.PULL)
MOVE_ACTIONS = np.array([*DIRECTED_ACTIONS, Action.DONE])
"""The actions that make a move, in ascending order. A move's kind is its action's index here."""
END = len(DIRECTED_ACTIONS) * DIRECTION_COUNT
"""The move that ends the episode. Any other move has the number `4 * kind + direction`.

Walking is kind 0, so a walk has the same number as its direction.
"""
NO_MOVE = END
"""The previous move at the start of an episode. Nothing follows `END`, so its number is free."""

GESTURE_ACTIONS = np.array([Action.TURN_LEFT, Action.TURN_RIGHT, Action.STAY])
"""The actions that are gestures, in ascending order. A gesture is its action's index here."""
GESTURE_COUNT = len(GESTURE_ACTIONS)
GO = GESTURE_COUNT
"""The symbol after the three gestures, which means that the agent makes its move."""
GESTURE_SYMBOL_COUNT = GESTURE_COUNT + 1

AT_END = DIRECTION_COUNT
"""The bearing of the move `END`, which has no direction."""
BEARING_COUNT = DIRECTION_COUNT + 1


def kind_of(moves: np.ndarray) -> np.ndarray:
    """Return the index in `MOVE_ACTIONS` of each move's action."""
    return moves // DIRECTION_COUNT


def direction_of(moves: np.ndarray) -> np.ndarray:
    """Return the direction of each move. The value for `END` has no meaning."""
    return moves % DIRECTION_COUNT


def bearings_of(moves: np.ndarray, headings: np.ndarray) -> np.ndarray:
    """Return the quarter turns to the right from each heading to its move, or `AT_END`."""
    quarter_turns = (direction_of(moves) - headings) % DIRECTION_COUNT
    return np.where(moves == END, AT_END, quarter_turns)


def to_moves(actions: np.ndarray, headings: np.ndarray) -> np.ndarray:
    """Return the move that each of these `MOVE_ACTIONS` makes, given the agent's heading."""
    kinds = np.searchsorted(MOVE_ACTIONS, actions)
    return np.where(actions == Action.DONE, END, DIRECTION_COUNT * kinds + headings)


def to_gestures(actions: np.ndarray) -> np.ndarray:
    """Return the gesture of each action, or `GO` for an action that makes a move."""
    return np.where(np.isin(actions, MOVE_ACTIONS), GO, np.searchsorted(GESTURE_ACTIONS, actions))


def to_actions(gestures: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Return the action of each gesture. Where it is `GO`, return the action of the move."""
    actions = MOVE_ACTIONS[kind_of(moves)]
    stays_in_cell = gestures != GO
    actions[stays_in_cell] = GESTURE_ACTIONS[gestures[stays_in_cell]]
    return actions


def move_name(move: int) -> str:
    """Return a move as text, such as "walk facing east"."""
    if move == END:
        return Action.DONE.text
    kind, direction = divmod(move, DIRECTION_COUNT)
    return f"{DIRECTED_ACTIONS[kind].text} facing {HEADINGS[direction]}"
