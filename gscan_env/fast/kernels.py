"""The compiled loops over a batch of episodes.

They hold no rule of the task: each calls the core for one episode after another. What they add is
the order of the work, which is chosen so that the processor seldom waits for memory or guesses a
branch wrongly.
"""

from typing import Any, NamedTuple

import numpy as np

from gscan_env.core.actions import DONE
from gscan_env.core.episode import Episode, demonstrated_action
from gscan_env.core.observation import View, observe
from gscan_env.core.step import start, step
from gscan_env.utils.jit import compilable, compilable_view, kernel
from gscan_env.utils.memory import prefetch
from gscan_env.utils.rng import below

AT_RANDOM = -1
"""Given to `start_some` in place of an example's index."""
OFF_DEMONSTRATION = -1
"""What `demonstrated_actions` writes for an episode that has left its demonstration."""
BAD_ACTION = -1
"""What `step_all` returns if an action is out of range."""

ENDED = DONE + 1
GROUPS = ENDED + 1
"""`step_all` sorts episodes into groups: one for each action, and one for those that have ended."""

VERDICTS = ("terminated", "truncated", "exact_match", "goal_reached", "obeyed")

_STEPS_PER_PREFETCH = 4


class Batch(NamedTuple):
    """The arrays in which episodes are kept. Kernels take them as a plain, quicker tuple."""

    # One entry for each episode.
    states: np.ndarray
    cells: np.ndarray
    actions: np.ndarray
    facts: np.ndarray
    """A copy of its example's facts, which is closer at hand than the one in the table."""
    rows: np.ndarray
    """Its example's row in the table."""

    # The table of all examples.
    table_cells: np.ndarray
    table_boxes: np.ndarray
    table_actions: np.ndarray
    tokens: np.ndarray
    meanings: np.ndarray

    reward_kind: int
    max_steps: int


class Draws(NamedTuple):
    """The further arrays that starting an episode needs."""

    pool: np.ndarray
    """The rows of the table that are drawn from."""
    table_facts: np.ndarray
    indices: np.ndarray
    """For each episode, its example's position in `pool`."""
    streams: np.ndarray
    """For each episode, the state of the random stream from which it draws its next example."""


@compilable_view
def episode_at(batch: Batch, i: Any) -> Episode:
    """Return episode `i`, as views of the batch's arrays. Compiled, that costs nothing."""
    facts, row = batch.facts[i], np.uint64(batch.rows[i])
    first_action, command = facts["first_action"], np.uint32(facts["command"])
    return Episode(
        batch.states[i],
        batch.cells[i],
        batch.actions[i],
        facts,
        batch.table_cells[row],
        batch.table_boxes[row],
        batch.table_actions[first_action : first_action + facts["length"]],
        batch.tokens[command],
        batch.meanings[command],
        batch.reward_kind,
        batch.max_steps,
    )


@compilable
def _prefetch_example(batch: Batch, draws: Draws, index: int) -> None:
    """Have the processor fetch an example. Each part of it may span two cache lines."""
    row = draws.pool[index]
    facts_bytes, cells_bytes = draws.table_facts.strides[0], batch.table_cells.strides[0]
    prefetch(draws.table_facts, row * facts_bytes)
    prefetch(draws.table_facts, (row + 1) * facts_bytes - 1)
    prefetch(batch.table_cells, row * cells_bytes)
    prefetch(batch.table_cells, (row + 1) * cells_bytes - 1)


@compilable
def _start(batch: Batch, draws: Draws, i: int, index: int) -> None:
    row = draws.pool[index]
    draws.indices[i], batch.rows[i] = index, row
    batch.facts[i] = draws.table_facts[row]
    prefetch(batch.table_actions, batch.facts[i]["first_action"])
    start(episode_at(batch, i))


@kernel
def start_some(batch: Any, draws: Any, which: np.ndarray, indices: np.ndarray) -> None:
    """Start the episodes `which` on the examples at `indices`, where each draw is filled in."""
    batch, draws = Batch(*batch), Draws(*draws)
    for j in range(len(which)):
        if indices[j] == AT_RANDOM:
            indices[j] = below(draws.streams, which[j], len(draws.pool))
        prefetch(draws.pool, indices[j] * draws.pool.itemsize)
    for index in indices:
        _prefetch_example(batch, draws, index)
    for j in range(len(which)):
        _start(batch, draws, which[j], indices[j])


@kernel
def step_all(
    batch: Any,
    draws: Any,
    actions: np.ndarray,
    restart: bool,
    rewards: np.ndarray,
    scratch: np.ndarray,
) -> int:
    """Step every running episode. With `restart`, start the ended ones on random examples.

    Args:
        scratch: `[GROUPS + 2, at least GROUPS and episodes]`. The numbers of the episodes that had
            ended are left in `scratch[ENDED]`.

    Returns:
        How many episodes had ended, or `BAD_ACTION`, in which case nothing has changed.
    """
    batch, draws = Batch(*batch), Draws(*draws)
    groups, sizes, drawn = scratch[:GROUPS], scratch[GROUPS], scratch[GROUPS + 1]

    # Under a random policy, the processor cannot guess the branches on the action. Stepping all
    # episodes with the same action one after another lets it.
    sizes[:GROUPS].fill(0)
    for i in range(len(actions)):
        if not 0 <= actions[i] <= DONE:
            return BAD_ACTION
        has_ended = batch.states[i].terminated | batch.states[i].truncated
        group = np.uint64(actions[i] | has_ended * ENDED)  # ENDED has all three bits set.
        groups[group, np.uint64(sizes[group])] = i
        sizes[group] += 1
        rewards[i] = 0.0

    restarts = sizes[ENDED] if restart else 0
    for j in range(restarts):
        drawn[j] = below(draws.streams, groups[ENDED, j], len(draws.pool))
        prefetch(draws.pool, drawn[j] * draws.pool.itemsize)

    fetched = 0
    for action in range(ENDED):
        for j in range(sizes[action]):
            # A random example is never in the processor's cache. Asking for the next ones between
            # steps hides the wait.
            if j % _STEPS_PER_PREFETCH == 0 and fetched < restarts:
                _prefetch_example(batch, draws, drawn[fetched])
                fetched += 1
            own = np.uint64(groups[action, j])  # Unsigned, so indexing need not handle negatives.
            rewards[own] = step(episode_at(batch, own), action)

    for j in range(restarts):
        _start(batch, draws, groups[ENDED, j], drawn[j])
    return int(sizes[ENDED])


@kernel
def observe_some(
    batch: Any,
    which: np.ndarray,
    view: Any,
    grids: np.ndarray,
    commands: np.ndarray,
    histories: np.ndarray,
) -> None:
    """Write the observations of the episodes `which`, one a row."""
    batch, view = Batch(*batch), View(*view)
    for j in range(len(which)):
        episode = episode_at(batch, np.uint64(which[j]))
        observe(episode, view, grids[j], commands[j], histories[j])


@kernel
def read_verdicts(states: np.ndarray, verdicts: np.ndarray) -> None:
    """Copy the fields `VERDICTS` into `[verdict, episode]`, in one pass over the states."""
    for i in range(len(states)):
        state = states[i]
        verdicts[0, i] = state.terminated
        verdicts[1, i] = state.truncated
        verdicts[2, i] = state.exact_match
        verdicts[3, i] = state.goal_reached
        verdicts[4, i] = state.obeyed


@kernel
def demonstrated_actions(batch: Any, actions: np.ndarray) -> None:
    """Write each demonstration's next action, `OFF_DEMONSTRATION`, or DONE after the end."""
    batch = Batch(*batch)
    for i in range(len(actions)):
        state = batch.states[i]
        if state.terminated or state.truncated:
            actions[i] = DONE
        elif state.on_demonstration:
            actions[i] = demonstrated_action(episode_at(batch, i))
        else:
            actions[i] = OFF_DEMONSTRATION
