"""Compiled episode logic: starting, stepping, judging and observing.

The single environment, the batched one and the evaluator all run these functions.
"""

from typing import Any

import numpy as np

from gscan_env.jit import inlined, kernel, prefetch
from gscan_env.rng import below
from gscan_env.world.rules import act
from gscan_env.world.state import (
    AGENT_BITS,
    AGENT_FIELDS,
    DONE,
    NO_ACTION,
    OBJECT_BITS,
)

HISTORY = 8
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

# A cell's 16 channels are written as two 64-bit words.
_OBJECT_WORDS = OBJECT_BITS.view(np.uint64)
_AGENT_WORDS = AGENT_BITS.view(np.uint64)

# Arguments, in the order that `Episodes` keeps them:
#   state = (episodes, cells, taken, streams); its last world is scratch space for `_goal_reached`
#   data = (rows, facts, first cells, demonstrations, command tokens)


@inlined
def _start(state: Any, data: Any, i: int, index: int) -> None:
    episodes, cells, _, _ = state
    rows, facts, first_cells, _, _ = data
    episode, row = episodes[i], rows[index]
    fact, world, first = facts[row], cells[i].flat, first_cells[row].flat
    for j in range(cells[i].size):
        world[j] = first[j]
    episode.row, episode.column, episode.heading = fact.agent[0], fact.agent[1], fact.agent[2]
    episode.target_row, episode.target_column = fact.target[0], fact.target[1]
    episode.end_row, episode.end_column = fact.end[0], fact.end[1]
    episode.index, episode.command = index, fact.command
    episode.first_action, episode.length = fact.first_action, fact.length
    prefetch(data[3], fact.first_action)
    episode.effort, episode.steps, episode.planned_at, episode.faithful = 0, 0, -1, True
    episode.terminated = episode.truncated = episode.exact_match = episode.goal_reached = False


@kernel
def _goal_reached(state: Any, data: Any, i: int) -> bool:
    episodes, cells, _, _ = state
    scratch = len(episodes) - 1
    _start(state, data, scratch, episodes[i].index)
    expert = episodes[scratch]
    for j in range(expert.first_action, expert.first_action + expert.length):
        act(cells[scratch], expert, data[3][j])
    for row in range(cells.shape[1]):
        for column in range(cells.shape[2]):
            if cells[i, row, column] != cells[scratch, row, column]:
                return False
    return True


@inlined
def _demonstrated(episode: Any, demonstrations: np.ndarray) -> int:
    if episode.steps >= episode.length:
        return DONE
    return demonstrations[episode.first_action + episode.steps]


@inlined
def _step(state: Any, data: Any, i: Any, action: int, reward_mode: int) -> float:
    episodes, cells, taken, _ = state
    episode = episodes[i]
    if episode.faithful:
        episode.faithful = action == _demonstrated(episode, data[3])
    taken[i, HISTORY + episode.steps] = action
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


@inlined
def _observe(state: Any, data: Any, i: int, words: Any, command: Any, history: Any) -> None:
    episodes, cells, taken, _ = state
    episode, world = episodes[i], cells[i].flat
    for j in range(cells[i].size):
        code = world[j]
        words[2 * j], words[2 * j + 1] = _OBJECT_WORDS[code, 0], _OBJECT_WORDS[code, 1]
    place = episode.row * cells.shape[2] + episode.column
    words[2 * place + 1] |= _AGENT_WORDS[episode.heading, 1]
    tokens, recent = data[4][episode.command], taken[i, episode.steps :]
    for j in range(len(command)):
        command[j] = tokens[j]
    for j in range(HISTORY):
        history[j] = recent[j]


@kernel
def start(state: Any, data: Any, which: np.ndarray, indices: np.ndarray) -> None:
    """Start episodes `which` on the examples `indices`, drawing at random where one is -1."""
    for j in range(len(which)):
        index = indices[j] if indices[j] >= 0 else below(state[3], which[j], len(data[0]))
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
) -> bool:
    """Step every running episode; those that are over rest, or restart on a random example.

    Returns False, with nothing changed, if an action is out of range.
    """
    outside = False
    for i in range(len(actions)):
        outside |= (actions[i] < 0) | (actions[i] > DONE)
    if outside:
        return False
    episodes, (rows, facts, first_cells, _, _) = state[0], data
    over, running, drawn = scratch[0], scratch[1], scratch[2]
    overs = runnings = 0
    for i in range(len(actions)):
        ended = episodes[i].terminated | episodes[i].truncated
        over[overs] = running[runnings] = i
        overs, runnings, rewards[i] = overs + ended, runnings + (not ended), 0.0
    restarts = overs * restart
    for j in range(restarts):
        drawn[j] = below(state[3], over[j], len(rows))
        prefetch(rows, drawn[j])
    for j in range(runnings):
        # A random example is never in the processor's cache. Asking for the next ones a few at a
        # time, between steps, hides the wait.
        if j % 4 == 0 and j // 4 < restarts:
            row = rows[drawn[j // 4]]
            prefetch(facts, row)
            prefetch(first_cells, row)
            prefetch(first_cells, row + 1)  # the end of this grid may be on the next line
        own = np.uint64(running[j])  # unsigned, so that indexing need not handle negatives
        rewards[own] = _step(state, data, own, actions[own], reward_mode)
    for j in range(restarts):
        _start(state, data, over[j], drawn[j])
    return True


@kernel
def observe(state: Any, data: Any, grids: Any, commands: Any, histories: Any) -> None:
    words = grids.reshape(len(grids), -1).view(np.uint64)
    for i in range(len(grids)):
        _observe(state, data, i, words[i], commands[i], histories[i])


@kernel
def report(episodes: np.ndarray, indices: np.ndarray, flags: np.ndarray) -> None:
    for i in range(len(indices)):
        e = episodes[i]
        indices[i], flags[0, i], flags[1, i] = e.index, e.terminated, e.truncated
        flags[2, i], flags[3, i] = e.exact_match, e.goal_reached


@kernel
def advance_one(
    state: Any, data: Any, action: int, reward_mode: int, grid: Any, command: Any, history: Any
) -> tuple[float, bool, bool, int, bool, bool]:
    """Step the first episode and observe it, all in one call, since calls cost more than the work.

    NO_ACTION only observes.
    """
    reward = 0.0 if action == NO_ACTION else _step(state, data, 0, action, reward_mode)
    _observe(state, data, 0, grid.reshape(-1).view(np.uint64), command, history)
    e = state[0][0]
    return reward, e.terminated, e.truncated, e.index, e.exact_match, e.goal_reached


@kernel
def follow_plans(state: Any, data: Any, plans: np.ndarray, actions: np.ndarray) -> None:
    """The expert's next actions, or -1 where an episode has left its plan."""
    episodes, _, taken, _ = state
    for i in range(len(actions)):
        episode = episodes[i]
        if episode.terminated or episode.truncated:
            actions[i] = DONE
        elif episode.faithful:
            actions[i] = _demonstrated(episode, data[3])
        elif episode.planned_at < 0:
            actions[i] = -1
        else:
            actions[i] = plans[i, episode.steps - episode.planned_at]
            for j in range(episode.planned_at, episode.steps):
                if taken[i, HISTORY + j] != plans[i, j - episode.planned_at]:
                    actions[i] = -1
