"""The four rewards, and the verdicts at DONE that they are paid for."""

from gscan_env.core.actions import WALK
from gscan_env.core.episode import (
    NO_DIRECTION,
    Episode,
    cells_left_to_move,
    demonstration_moves_target,
    stands_on_target,
)
from gscan_env.core.manner import manner_share
from gscan_env.core.rules import cells_after, neighbor, vacant
from gscan_env.utils.errors import GscanError, unknown
from gscan_env.utils.jit import compilable, compilable_apart

REWARDS = ("exact", "goal", "dense", "command")
EXACT, GOAL, DENSE, COMMAND = range(len(REWARDS))

SUCCESS = {EXACT: "exact_match", GOAL: "goal_reached", DENSE: "exact_match", COMMAND: "obeyed"}
"""For each reward, the verdict that `info["is_success"]` repeats."""


def reward_number(name: str) -> int:
    """Return the position of a reward's name in `REWARDS`, or raise if it has none."""
    if name not in REWARDS:
        raise GscanError(unknown("reward", name, REWARDS))
    return REWARDS.index(name)


@compilable
def reward_for_step(episode: Episode) -> float:
    """Return the reward for the step that has just been taken."""
    state = episode.state
    if episode.reward_kind == COMMAND:
        return float(state.command_reward)
    if episode.reward_kind == EXACT and state.exact_match:
        return 1.0
    if episode.reward_kind == GOAL and state.goal_reached:
        return 1.0
    if episode.reward_kind == DENSE and state.on_demonstration:
        return 1.0 / _demonstrated_steps(episode)
    return 0.0


@compilable
def judge(episode: Episode) -> None:
    """Fill in the verdicts of an episode in which the agent has just said DONE."""
    state = episode.state
    if state.on_demonstration:
        state.exact_match = state.goal_reached = state.obeyed = True
        state.command_reward = 1.0
        return

    state.goal_reached = _reached_goal(episode)

    # Of a command with an unknown verb or adverb, the demonstration is the only known answer.
    if episode.meaning.understood and carried_out_verb(episode):
        share = manner_share(episode)
        state.obeyed = share == 1.0
        # Without this factor, an agent could make every gesture at every move, whatever the adverb.
        brevity = min(1.0, _demonstrated_steps(episode) / state.steps)
        state.command_reward = share * brevity


@compilable
def _demonstrated_steps(episode: Episode) -> int:
    """Return the length of the demonstration, with its DONE."""
    return len(episode.demonstration) + 1


@compilable
def _reached_goal(episode: Episode) -> bool:
    """Return whether the agent and all objects stand where the demonstration leaves them."""
    state, end = episode.state, episode.facts["end"]
    if state.row != end[0] or state.column != end[1]:
        return False
    return _objects_at_goal(episode)


@compilable_apart
def _objects_at_goal(episode: Episode) -> bool:
    cells = episode.cells
    goal = cells_after(episode.first_cells, episode.facts["agent"], episode.demonstration)
    for row in range(len(cells)):
        for column in range(len(cells)):
            if cells[row, column] != goal[row, column]:
                return False
    return True


@compilable
def carried_out_verb(episode: Episode) -> bool:
    """Return whether the agent has done what the verb asks, to the right object and no other."""
    state = episode.state
    if state.moved_wrongly or not stands_on_target(state):
        return False
    if episode.meaning.action == WALK:
        return True

    if state.target_direction == NO_DIRECTION:
        # Asking only whether the target is blocked would let the agent face a wall and stop.
        return not demonstration_moves_target(episode)

    if cells_left_to_move(episode) <= 0:  # An own verb may stop after some cells.
        return cells_left_to_move(episode) == 0
    row, column = neighbor(state.row, state.column, state.target_direction)
    return not vacant(episode.cells, row, column)
