"""The official way to a target. A route is a list of directions, one for each walk."""

from collections.abc import Sequence

from gscan_env.core.actions import TURN_LEFT, TURN_RIGHT, WALK
from gscan_env.core.world import EAST, HEADINGS, NORTH, SOUTH, WEST

Move = tuple[int, int]
"""The direction that the agent faces, and its action: WALK, PUSH or PULL."""


def straight_route(down: int, right: int, vertical_first: bool = False) -> list[int]:
    """Return the route to a cell `down` rows and `right` columns away: along the row first."""
    horizontal = [EAST if right > 0 else WEST] * abs(right)
    vertical = [SOUTH if down > 0 else NORTH] * abs(down)
    if vertical_first:
        return vertical + horizontal
    return horizontal + vertical


def steps_of(moves: Sequence[int], heading: int, action: int, count: int) -> list[Move]:
    """Return the walks of a route, and then `count` pushes or pulls.

    The agent pushes or pulls facing the way that it arrived, or `heading` if it did not walk.
    """
    arrival = moves[-1] if moves else heading
    walks = [(direction, WALK) for direction in moves]
    return walks + [(arrival, action)] * count


def turns_towards(direction: int, heading: int, half_turn: int) -> tuple[int, ...]:
    """Return the turns from `heading` to `direction`. Turning around takes `half_turn` twice."""
    quarters_to_the_right = (direction - heading) % len(HEADINGS)
    return ((), (TURN_RIGHT,), (half_turn, half_turn), (TURN_LEFT,))[quarters_to_the_right]
