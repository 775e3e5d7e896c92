"""Starting an episode, and taking one step in it."""

from gscan_env.core.actions import DONE
from gscan_env.core.episode import (
    HISTORY,
    NO_DIRECTION,
    Episode,
    demonstrated_action,
    stands_on_target,
)
from gscan_env.core.rewards import DENSE, judge, reward_for_step
from gscan_env.core.rules import act, place_agent, travel_direction
from gscan_env.utils.jit import compilable
from gscan_env.utils.memory import copy_array


@compilable
def start(episode: Episode) -> None:
    """Put the agent and the objects where the episode's example has them."""
    state = episode.state
    copy_array(episode.cells, episode.first_cells)
    place_agent(state, episode.facts["agent"])
    state.steps = 0

    state.target_row = episode.facts["target"][0]
    state.target_column = episode.facts["target"][1]
    state.target_direction = NO_DIRECTION

    state.on_demonstration = True
    state.moved_wrongly = state.terminated = state.truncated = False
    state.exact_match = state.goal_reached = state.obeyed = False
    state.command_reward = 0.0


@compilable
def step(episode: Episode, action: int) -> float:
    """Take one action, and return its reward."""
    state = episode.state
    if state.on_demonstration and action != demonstrated_action(episode):
        state.on_demonstration = False
    episode.actions[HISTORY + state.steps] = action
    state.steps += 1

    was_on_target = stands_on_target(state)
    moved_an_object = act(episode.cells, state, action)
    if moved_an_object and was_on_target:
        _follow_target(episode, action)
    elif moved_an_object:
        state.moved_wrongly = True

    if action == DONE:
        state.terminated = True
        judge(episode)
    elif episode.reward_kind == DENSE and not state.on_demonstration:
        state.terminated = True
    elif state.steps >= episode.max_steps:
        state.truncated = True

    return reward_for_step(episode)


@compilable
def _follow_target(episode: Episode, action: int) -> None:
    """Note that the target has moved. The command allows one action, and one direction."""
    state = episode.state
    state.target_row, state.target_column = state.row, state.column
    if action != episode.meaning.action:
        state.moved_wrongly = True
        return

    direction = travel_direction(state.heading, action)
    if state.target_direction != NO_DIRECTION and state.target_direction != direction:
        state.moved_wrongly = True
    state.target_direction = direction
