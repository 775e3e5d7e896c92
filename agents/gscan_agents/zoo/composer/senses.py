"""What the network is shown of a grid, and what it learns from a replayed demonstration.

This file is all that it knows in advance: the grid's geometry, which channels are the agent's, and
which actions move it. Every other channel, and every word, is just a number to it.
"""

from typing import NamedTuple

import numpy as np

from gscan_env import Action
from gscan_env.toolkit import AGENT_CHANNEL, COLUMN_STEP, HEADINGS, ROW_STEP

COMPASS = np.c_[ROW_STEP, COLUMN_STEP]
MOVING = np.array([Action.WALK, Action.PUSH, Action.PULL, Action.DONE])
STILL = np.array([Action.TURN_LEFT, Action.TURN_RIGHT, Action.STAY])

END = 3 * len(COMPASS)
"""A move is 4 * (its action's place in MOVING) + the way that the agent faces. This one is DONE;
as the last move, it means that there has been none."""
GO = len(STILL)
"""A gesture is its action's place in STILL, or this: make the move."""

_FACING = slice(AGENT_CHANNEL + 1, AGENT_CHANNEL + 1 + len(HEADINGS))


def attribute_channels(channels: int) -> np.ndarray:
    return np.r_[:AGENT_CHANNEL, _FACING.stop : channels]


def poses_in(grids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The agent's cell, and its heading."""
    cell = np.divmod(grids[..., AGENT_CHANNEL].reshape(len(grids), -1).argmax(1), grids.shape[1])
    return np.stack(cell, 1), grids[np.arange(len(grids)), *cell, _FACING].argmax(1)


class Things(NamedTuple):
    """`[scene, thing]`, padded with things that have no channel."""

    channels: np.ndarray
    cells: np.ndarray


def layers_of(channels: int) -> np.ndarray:
    """`[layer, attribute]`. Any channels after the agent's are a second layer, such as boxes."""
    second = attribute_channels(channels) > AGENT_CHANNEL
    return np.unique(second)[:, None] == second


def things_in(grids: np.ndarray) -> Things:
    side, channels = grids.shape[2:]
    flat = grids.reshape(len(grids), side**2, channels)[..., attribute_channels(channels)]
    things = np.concatenate([flat * layer for layer in layers_of(channels)], 1)
    there = things.any(2)
    places = np.argsort(~there, 1, kind="stable")[:, : max(there.sum(1).max(), 1)]
    cells = np.stack(np.divmod(places % side**2, side), 2)
    return Things(things[np.arange(len(grids))[:, None], places].astype(np.float32), cells)


class Situation(NamedTuple):
    """What decides the next move. It has neither the agent's place nor its heading."""

    ahead: np.ndarray
    """For each direction, the sign of the steps to the target along it."""
    around: np.ndarray
    """For each direction, the channels of the next cell, and whether it is a wall."""
    last: np.ndarray


def situation(grids: np.ndarray, targets: np.ndarray, last: np.ndarray) -> Situation:
    cell = poses_in(grids)[0]
    near = cell[:, None] + COMPASS
    inside = near.clip(0, grids.shape[1] - 1)
    wall = (near != inside).any(2, keepdims=True)
    seen = grids[np.arange(len(grids))[:, None], inside[..., 0], inside[..., 1]]
    around = np.concatenate([seen[..., attribute_channels(grids.shape[3])] * ~wall, wall], 2)
    return Situation(np.sign((targets - cell) @ COMPASS.T), around.astype(np.float32), last)


def bearing(moves: np.ndarray, headings: np.ndarray) -> np.ndarray:
    """The quarter turns from each heading to its move's direction; 4 for the end."""
    return np.where(moves == END, 4, (moves - headings) % 4)


class Moves(NamedTuple):
    """Every move of some demonstrations, one after another."""

    example: np.ndarray
    situation: Situation
    taken: np.ndarray


class Gestures(NamedTuple):
    """Every action of some demonstrations, as a gesture on the way to the next move."""

    example: np.ndarray
    move: np.ndarray
    """Numbers the moves, as they stand in `Moves`."""
    bearing: np.ndarray
    first: np.ndarray
    """Whether no move has been made yet."""
    taken: np.ndarray


def replayed(grids: np.ndarray, actions: np.ndarray) -> tuple[np.ndarray, Moves, Gestures]:
    """From padded actions and the grid before each: where the last walk ends, and every step."""
    example, step = np.nonzero(actions >= 0)
    taken, (cells, headings) = actions[example, step], poses_in(grids[example, step])
    targets, walks = cells[step == 0], np.flatnonzero(taken == Action.WALK)
    targets[example[walks]] = cells[walks + 1]  # the last one of each example stays

    at = np.flatnonzero(np.isin(taken, MOVING))
    moves = np.minimum(4 * np.searchsorted(MOVING, taken[at]) + headings[at], END)
    last, coming = np.roll(moves, 1), np.searchsorted(at, np.arange(len(taken)))
    seen = situation(grids[example[at], step[at]], targets[example[at]], last)
    gestures = np.where(np.isin(taken, MOVING), GO, np.searchsorted(STILL, taken))
    about = bearing(moves[coming], headings), last[coming] == END
    return targets, Moves(example[at], seen, moves), Gestures(example, coming, *about, gestures)
