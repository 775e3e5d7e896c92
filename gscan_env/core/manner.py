"""How far an agent has obeyed the adverb of its command.

A move is a walk, a push or a pull. A gesture is a turn or a stay that an adverb writes before or
after a move, and a gap is the actions between one move and the next.
"""

from typing import Any

import numpy as np

from gscan_env.core.actions import WALK
from gscan_env.core.episode import Episode, actions_taken
from gscan_env.core.rules import is_move, is_turn, turned
from gscan_env.utils.jit import compilable_apart


@compilable_apart
def manner_share(episode: Episode) -> float:
    """Return 1 if the manner was obeyed, or there is none, and otherwise the part that was."""
    heading = int(episode.facts["agent"][2])
    actions = actions_taken(episode)
    if not episode.meaning.changes_route:
        return gesture_share(actions, heading, episode.meaning)

    walks = walk_directions(actions, heading)
    route = walk_directions(episode.demonstration, heading)
    mirror = mirror_image(route, episode.meaning.swaps)
    return max(route_share(walks, route), route_share(walks, mirror))


# Adverbs that change the route.


@compilable_apart
def walk_directions(actions: np.ndarray, heading: int) -> np.ndarray:
    """Return the direction of each walk among the actions of an agent that starts at `heading`."""
    directions = np.empty(len(actions), np.uint8)
    count = 0
    for action in actions:
        heading = turned(heading, action)
        if action == WALK:
            directions[count] = heading
            count += 1
    return directions[:count]


@compilable_apart
def mirror_image(route: np.ndarray, swaps: np.ndarray) -> np.ndarray:
    """Return a zigzag that starts along the other axis: E S E S S becomes S E S E S.

    A route that is no zigzag is returned as it is.
    """
    mirror = route.copy()
    if len(route) < 2 or not swaps[route[0], route[1]]:
        return mirror
    for i in range(0, len(route) - 1, 2):
        if route[i] == route[0] and route[i + 1] == route[1]:
            mirror[i], mirror[i + 1] = route[1], route[0]
    return mirror


@compilable_apart
def route_share(walks: np.ndarray, route: np.ndarray) -> float:
    """Return the part of the route that the walks follow, up to the first wrong one."""
    followed = _common_start(walks, route)
    if followed < len(route):
        return followed / len(route)
    if followed < len(walks):  # The agent walked on after the route's end.
        return followed / len(walks)
    return 1.0


# Adverbs that add gestures.


@compilable_apart
def gesture_share(actions: np.ndarray, heading: int, meaning: Any) -> float:
    """Return the part of the gestures that were made, of those that the moves called for."""
    no_gestures = meaning.after[0, 0][:0]  # An empty run. Numba needs it to have a run's type.
    after_last_move = no_gestures
    required = made = gap_start = 0

    for i in range(len(actions)):
        action = actions[i]
        heading = turned(heading, action)
        if not is_move(action):
            continue
        kind = action - WALK
        before = meaning.before[kind, heading][: meaning.before_length[kind, heading]]
        required += len(after_last_move) + len(before)
        made += _gestures_made(actions[gap_start:i], after_last_move, before, meaning.turns_first)

        after_last_move = meaning.after[kind, heading][: meaning.after_length[kind, heading]]
        gap_start = i + 1

    required += len(after_last_move)
    made += _gestures_made(actions[gap_start:], after_last_move, no_gestures, meaning.turns_first)
    if required == 0:
        return 1.0
    return made / required


@compilable_apart
def _gestures_made(
    gap: np.ndarray, after: np.ndarray, before: np.ndarray, turns_first: bool
) -> int:
    """Count the gestures that a gap has of two runs: one after a move, and one before the next.

    A run counts as far as it got. The two may come in either order, but no action counts for both.
    With `turns_first`, no other turn may follow the run `before`.

    For example, let the last move ask for `stay` after it, and the next for `left right` before
    it. The gap `stay right left` then has 2 of the 3 gestures: the stay, and the first of the run.
    """
    if len(after) == 0 and len(before) == 0:
        return 0

    # The run `before` must not end earlier than this, or another turn would follow it.
    earliest_end = 0
    if turns_first:
        for i in range(len(gap)):
            if is_turn(gap[i]):
                earliest_end = i + 1

    # Cut the gap in two at each place. One run starts at the cut, and the other lies left of it.
    most = 0
    after_on_left = before_on_left = 0  # The most of each run that lies left of the cut.
    for cut in range(len(gap) + 1):
        left, right = gap[:cut], gap[cut:]
        after_on_left = max(after_on_left, run_in_progress(left, after))
        if cut >= earliest_end:
            before_on_left = max(before_on_left, run_in_progress(left, before))

        # Either `after` starts at the cut, or `before` does.
        most = max(most, before_on_left + _common_start(right, after))
        before_on_right = _common_start(right, before)
        if cut + before_on_right >= earliest_end:
            most = max(most, after_on_left + before_on_right)
    return most


@compilable_apart
def run_in_progress(actions: Any, run: Any) -> int:
    """Return the length of the longest start of `run` with which the actions end."""
    for length in range(min(len(actions), len(run)), 0, -1):
        if _common_start(actions[len(actions) - length :], run) == length:
            return length
    return 0


@compilable_apart
def _common_start(first: Any, second: Any) -> int:
    """Return how many items two sequences have in common at their start."""
    length = 0
    while length < min(len(first), len(second)) and first[length] == second[length]:
        length += 1
    return length
