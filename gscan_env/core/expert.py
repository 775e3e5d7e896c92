"""The expert, which knows the next action in any state of an episode.

It keeps no plan. At each step it plans the rest of the episode afresh, and takes the first action
of that plan. So its label depends only on the scene, and on what the agent has done.
"""

from typing import Any

import numpy as np

from gscan_env.core.actions import DONE, PULL, PUSH, WALK
from gscan_env.core.adverbs import PLAIN
from gscan_env.core.episode import (
    NO_DIRECTION,
    STATE,
    Episode,
    cells_left_to_move,
    demonstrated_action,
    demonstration_moves_target,
)
from gscan_env.core.plan import Plan, Style
from gscan_env.core.rearrange import moves_to_goal
from gscan_env.core.rewards import GOAL
from gscan_env.core.rules import heading_for, room_ahead, travel_direction
from gscan_env.core.step import step
from gscan_env.core.world import HEAVY
from gscan_env.utils.errors import GscanError
from gscan_env.utils.jit import compiled_after, kernel

_PLAIN_TRIALS = 200
"""This many plans are tried out in plain Python, before it pays to start Numba."""


def expert_action(episode: Episode, style: Style) -> int:
    """Return the demonstration's next action, or the best one from where the agent has got to."""
    state = episode.state
    if state.terminated or state.truncated:
        return DONE
    if state.on_demonstration:
        return demonstrated_action(episode)
    return remaining_actions(episode, style)[0]


def remaining_actions(episode: Episode, style: Style) -> list[int]:
    """Return the actions with which the expert would finish a running episode, DONE included."""
    state = episode.state
    if state.on_demonstration:
        return [*episode.demonstration[state.steps :].tolist(), DONE]

    if episode.reward_kind == GOAL:
        actions = _reach_goal(episode, style)
        if state.steps + len(actions) > episode.max_steps:
            # This reward does not ask for the manner, so it goes when there is no time for it.
            actions = _reach_goal(episode, style._replace(program=PLAIN))
        return actions

    if not episode.meaning.understood:
        raise GscanError(
            "the expert does not know this command's verb or adverb, so it cannot go on after an "
            "action that differs from the example's own answer. Define the word when you load the "
            "data, or use reward='goal', which needs only where the answer leaves things"
        )
    return _obey(episode, style)


def recoverable(episode: Episode, style: Style) -> bool:
    """Return whether the expert could still reach the goal, or obey, within the step limit."""
    state = episode.state
    if not (state.terminated or state.truncated):
        state = np.array([state.item()], STATE)[0]
        copy = episode._replace(
            state=state, cells=episode.cells.copy(), actions=episode.actions.copy()
        )
        actions = np.array(remaining_actions(episode, style))
        compiled_after(_PLAIN_TRIALS, _play)(tuple(copy), actions)
    return bool(state.goal_reached if episode.reward_kind == GOAL else state.obeyed)


@kernel
def _play(fields: tuple[Any, ...], actions: np.ndarray) -> None:
    episode = Episode(*fields)
    for action in actions:
        if not episode.state.truncated:
            step(episode, action)


def _obey(episode: Episode, style: Style) -> list[int]:
    """Plan what is left of the command: the walk to the target, and then the verb."""
    state, action = episode.state, int(episode.meaning.action)
    target = int(state.target_row), int(state.target_column)
    plan = Plan(episode, style)
    plan.walk_to(target)

    heading = None if action == WALK else _heading_for_verb(episode, plan)
    if heading is not None:
        heavy = bool(HEAVY[episode.cells[target]])
        room = room_ahead(episode.cells, *target, travel_direction(heading, action))
        for _ in range(min(room, cells_left_to_move(episode))):
            plan.move_object(heading, action, heavy)
    return plan.finish()


def _heading_for_verb(episode: Episode, plan: Plan) -> int | None:
    """Return the way to face while pushing or pulling the target, or None if it may stay put."""
    action, direction = int(episode.meaning.action), int(episode.state.target_direction)
    if direction != NO_DIRECTION:  # It must go on in the direction in which it has begun.
        return heading_for(direction, action)

    def has_room(heading: int) -> bool:
        return room_ahead(episode.cells, *plan.cell, travel_direction(heading, action)) > 0

    # The first heading is the most natural one. If the target is blocked in that direction
    # and may stay put, the expert leaves it, as the demonstration does.
    headings = plan.headings_by_effort(action)
    if not has_room(headings[0]) and not demonstration_moves_target(episode):
        return None
    return next((heading for heading in headings if has_room(heading)), None)


def _reach_goal(episode: Episode, style: Style) -> list[int]:
    """Plan to bring every object, and then the agent, to where the demonstration leaves it."""
    action = PULL if episode.meaning.action == PULL else PUSH
    plan = Plan(episode, style)
    for cell, direction, code in moves_to_goal(episode):
        plan.walk_to(cell)
        plan.move_object(heading_for(direction, action), action, bool(HEAVY[code]))

    end_row, end_column = episode.facts["end"].tolist()
    plan.walk_to((end_row, end_column))
    return plan.finish()
