"""Compiled episode logic: starting, stepping, judging and observing.

The single environment, the batched one and the evaluator all run these functions.
"""

from typing import Any, NamedTuple

import numpy as np

from gscan_env.core.observation import HISTORY
from gscan_env.core.rules import act
from gscan_env.core.world import (
    AGENT_CHANNEL,
    AGENT_FIELDS,
    BOX_BITS,
    DONE,
    NO_ACTION,
    OBJECT_BITS,
)
from gscan_env.utils.jit import compilable, kernel
from gscan_env.utils.memory import copy_bytes, prefetch
from gscan_env.utils.rng import below

REWARDS = ("exact", "goal", "dense")
_EXACT, GOAL, _DENSE = range(len(REWARDS))

EPISODE = np.dtype(
    [
        ("first_action", "i8"),
        *AGENT_FIELDS,
        ("index", "i4"),  # in the split
        ("command", "i4"),
        ("length", "i4"),
        ("steps", "i4"),
        ("planned_at", "i4"),  # the step at which the expert last planned afresh, or -1
        ("target_row", "u1"),  # follows the target as it moves
        ("target_column", "u1"),
        ("end_row", "u1"),
        ("end_column", "u1"),
        ("faithful", "?"),  # every action so far was the demonstration's
        ("terminated", "?"),
        ("truncated", "?"),
        ("exact_match", "?"),
        ("goal_reached", "?"),
    ],
    align=True,
)

_WIDTH, _BOX_WIDTH = OBJECT_BITS.shape[1], BOX_BITS.shape[1]
_AHEAD = 12
"""How many episodes early an observation's cell is fetched from memory."""


class State(NamedTuple):
    """What changes. The first two have one more entry, as scratch space for `_goal_reached`."""

    episodes: np.ndarray
    cells: np.ndarray
    taken: np.ndarray
    """Each episode's actions, after `HISTORY` entries of padding."""
    streams: np.ndarray
    rows: np.ndarray
    """Each episode's row of the table."""


class Data(NamedTuple):
    """A table's arrays, and the rows of it that are drawn from."""

    rows: np.ndarray
    facts: np.ndarray
    cells: np.ndarray
    boxes: np.ndarray
    demonstrations: np.ndarray
    tokens: np.ndarray


# Callers pass both as plain tuples, whose types Numba checks faster.


@compilable
def _ask_for(data: Data, row: int) -> None:
    """Have the processor fetch an example, whose parts may each end on another line."""
    size, area = data.facts.itemsize, data.cells.strides[0]
    prefetch(data.facts, row * size)
    prefetch(data.facts, (row + 1) * size - 1)
    prefetch(data.cells, row * area)
    prefetch(data.cells, (row + 1) * area - 1)


@compilable
def _load(state: State, data: Data, i: int, row: int) -> None:
    episode, fact = state.episodes[i], data.facts[row]
    area = state.cells.strides[0]
    copy_bytes(state.cells, i * area, data.cells, row * area, area)
    episode.row, episode.column, episode.heading = fact.agent[0], fact.agent[1], fact.agent[2]
    episode.target_row, episode.target_column = fact.target[0], fact.target[1]
    episode.end_row, episode.end_column = fact.end[0], fact.end[1]
    episode.command = fact.command
    episode.first_action = fact.first_action
    episode.length = fact.length
    prefetch(data.demonstrations, fact.first_action)
    episode.effort = episode.steps = 0
    episode.planned_at = -1
    episode.faithful = True
    episode.terminated = episode.truncated = episode.exact_match = episode.goal_reached = False


@compilable
def _start(state: State, data: Data, i: int, index: int) -> None:
    state.episodes[i].index = index
    state.rows[i] = data.rows[index]
    _load(state, data, i, data.rows[index])


@compilable
def _goal_reached(state: State, data: Data, i: int) -> bool:
    cells, scratch = state.cells, len(state.episodes) - 1
    _load(state, data, scratch, state.rows[i])
    expert = state.episodes[scratch]
    for j in range(expert.first_action, expert.first_action + expert.length):
        act(cells[scratch], expert, data.demonstrations[j])
    for row in range(cells.shape[1]):
        for column in range(cells.shape[2]):
            if cells[i, row, column] != cells[scratch, row, column]:
                return False
    return True


@compilable
def _demonstrated(episode: Any, demonstrations: np.ndarray) -> int:
    """The next action of a faithful episode's demonstration, with no branch to mispredict."""
    within = episode.faithful & (episode.steps < episode.length)
    action = demonstrations[np.uint64((episode.first_action + episode.steps) * within)]
    return action * within + DONE * (not within)


@compilable
def _step(state: State, data: Data, i: Any, action: int, reward_mode: int) -> float:
    episode, cells, taken = state.episodes[i], state.cells, state.taken
    episode.faithful &= action == _demonstrated(episode, data.demonstrations)
    taken[i, np.uint32(HISTORY + episode.steps)] = action
    episode.steps += 1
    on_target = (episode.row == episode.target_row) & (episode.column == episode.target_column)
    if act(cells[i], episode, action) and on_target:
        episode.target_row, episode.target_column = episode.row, episode.column

    done = action == DONE
    episode.exact_match = done & episode.faithful
    if done & (episode.row == episode.end_row) & (episode.column == episode.end_column):
        episode.goal_reached = episode.faithful or _goal_reached(state, data, i)
    episode.terminated = done | ((reward_mode == _DENSE) & (not episode.faithful))
    episode.truncated = (not episode.terminated) & (HISTORY + episode.steps >= taken.shape[1])
    if reward_mode == _DENSE:
        return episode.faithful / (episode.length + 1)
    return 1.0 * (episode.goal_reached if reward_mode == GOAL else episode.exact_match)


@compilable
def _draw(state: State, data: Data, i: int, grids: Any, first: int, last: int) -> None:
    """Write the cells from `first` to `last`, counted through the whole batch, less the agent."""
    cells, width = state.cells.flat, grids.shape[-1]
    for j in range(first, last):
        copy_bytes(grids, j * width, OBJECT_BITS, cells[j] * _WIDTH, _WIDTH)
    if width > _WIDTH:
        boxes, shift = data.boxes.flat, (state.rows[i] - i) * state.cells.strides[0]
        for j in range(first, last):
            code = boxes[j + shift]
            copy_bytes(grids, j * width + _WIDTH, BOX_BITS, code * _BOX_WIDTH, _BOX_WIDTH)


@compilable
def _observe(state: State, data: Data, i: int, seen: Any, was: int) -> int:
    """Write an episode's observation, and return the agent's cell.

    `was` is its cell in the observation that is overwritten, one step before, or else -1.
    """
    (grids, commands, histories), episode = seen, state.episodes[i]
    area, width = state.cells.strides[0], grids.shape[-1]
    place = i * area + episode.row * state.cells.shape[2] + episode.column
    if was < 0:
        _draw(state, data, i, grids, i * area, (i + 1) * area)
        size = data.tokens.strides[0]
        copy_bytes(commands, i * size, data.tokens, episode.command * size, size)
    else:  # an object moves only along with the agent
        _draw(state, data, i, grids, was, was + 1)
        _draw(state, data, i, grids, place, place + 1)
    marks, history = grids.flat, histories.flat
    marks[place * width + AGENT_CHANNEL] = 1
    marks[place * width + AGENT_CHANNEL + 1 + episode.heading] = 1
    taken, first = state.taken.flat, i * state.taken.shape[1] + episode.steps
    for j in range(HISTORY):
        history[i * HISTORY + j] = taken[first + j]
    return place


@kernel
def start(state: Any, data: Any, which: np.ndarray, indices: np.ndarray) -> None:
    """Start episodes `which` on the examples `indices`, drawing at random where one is -1."""
    state, data = State(*state), Data(*data)
    for index in indices:  # each is far from the last, so all are asked for at once
        _ask_for(data, data.rows[max(index, 0)])
    for j in range(len(which)):
        index = indices[j] if indices[j] >= 0 else below(state.streams, which[j], len(data.rows))
        _start(state, data, which[j], index)


@kernel
def step(
    state: Any,
    data: Any,
    actions: np.ndarray,
    reward_mode: int,
    restart: bool,
    rewards: Any,
    scratch: Any,
) -> int:
    """Step every running episode; those that are over rest, or restart on a random example.

    Returns how many were over, and leaves their numbers in `scratch[0]`. If an action is out of
    range, it changes nothing and returns -1.
    """
    outside = False
    for i in range(len(actions)):
        outside |= (actions[i] < 0) | (actions[i] > DONE)
    if outside:
        return -1
    state, data = State(*state), Data(*data)
    episodes, rows = state.episodes, data.rows
    over, running, drawn = scratch[0], scratch[1], scratch[2]
    overs = runnings = 0
    for i in range(len(actions)):
        ended = episodes[i].terminated | episodes[i].truncated
        over[overs] = running[runnings] = i
        overs += ended
        runnings += not ended
        rewards[i] = 0.0
    restarts = overs * restart
    for j in range(restarts):
        drawn[j] = below(state.streams, over[j], len(rows))
        prefetch(rows, drawn[j] * rows.itemsize)
    for j in range(runnings):
        # A random example is never in the processor's cache. Asking for the next ones a few at a
        # time, between steps, hides the wait.
        if j % 4 == 0 and j // 4 < restarts:
            _ask_for(data, rows[drawn[j // 4]])
        own = np.uint64(running[j])  # unsigned, so that indexing need not handle negatives
        rewards[own] = _step(state, data, own, actions[own], reward_mode)
    for j in range(restarts):
        _start(state, data, over[j], drawn[j])
    return overs


@kernel
def observe(state: Any, data: Any, seen: Any, places: np.ndarray) -> None:
    """Write the grids, commands and histories. `places` is empty, or else kept with `seen`."""
    state, data = State(*state), Data(*data)
    last, width = len(state.rows) - 1, seen[0].shape[-1]
    for i in range(last + 1):
        if len(places):
            prefetch(seen[0], places[min(i + _AHEAD, last)] * width)
            places[i] = _observe(state, data, i, seen, places[i] if state.episodes[i].steps else -1)
        else:
            _observe(state, data, i, seen, -1)


@kernel
def report(episodes: np.ndarray, indices: np.ndarray, flags: np.ndarray) -> None:
    for i in range(len(indices)):
        e = episodes[i]
        indices[i], flags[0, i], flags[1, i] = e.index, e.terminated, e.truncated
        flags[2, i], flags[3, i] = e.exact_match, e.goal_reached


@kernel
def advance_one(
    state: Any, data: Any, action: int, reward_mode: int, seen: Any
) -> tuple[float, bool, bool, int, bool, bool]:
    """Step the first episode and observe it, all in one call, since calls cost more than the work.

    NO_ACTION only observes.
    """
    state, data = State(*state), Data(*data)
    reward = 0.0 if action == NO_ACTION else _step(state, data, 0, action, reward_mode)
    _observe(state, data, 0, seen, -1)
    e = state.episodes[0]
    return reward, e.terminated, e.truncated, e.index, e.exact_match, e.goal_reached


@kernel
def follow_plans(state: Any, data: Any, plans: np.ndarray, actions: np.ndarray) -> None:
    """The expert's next actions, or -1 where an episode has left its plan."""
    state, data = State(*state), Data(*data)
    episodes, taken = state.episodes, state.taken
    for i in range(len(actions)):
        episode = episodes[i]
        if episode.terminated or episode.truncated:
            actions[i] = DONE
        elif episode.faithful:
            actions[i] = _demonstrated(episode, data.demonstrations)
        elif episode.planned_at < 0:
            actions[i] = -1
        else:
            actions[i] = plans[i, episode.steps - episode.planned_at]
            for j in range(episode.planned_at, episode.steps):
                if taken[i, HISTORY + j] != plans[i, j - episode.planned_at]:
                    actions[i] = -1
