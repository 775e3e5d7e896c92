"""From a target to a list of actions, under a given adverb program.

The search asks for the same few routes and action lists many times, so both functions are cached.
"""

from functools import lru_cache
from typing import NamedTuple

from gscan_env import Action, Program
from gscan_env.toolkit import steps_of, straight_route

NO_ADVERB = Program()
"""The program without rules, which leaves a plan as it is."""

_CACHE_SIZE = 2**16


class Habits(NamedTuple):
    """The two conventions of a route that no word mentions."""

    vertical_first: bool = False
    """Whether the vertical moves come before the horizontal ones."""
    half_turn: int = Action.TURN_LEFT
    """The turn that is made twice to face the opposite way."""


@lru_cache(maxsize=_CACHE_SIZE)
def plan_route(
    habits: Habits,
    program: Program,
    start: tuple[int, int],
    target: tuple[int, int],
    grid_size: int,
) -> tuple[int, ...]:
    """Return the direction of each walk from one cell to another, with any zigzag or detour."""
    straight = straight_route(target[0] - start[0], target[1] - start[1], habits.vertical_first)
    return tuple(program.reroute(straight, start, grid_size))


@lru_cache(maxsize=_CACHE_SIZE)
def plan_actions(
    habits: Habits, program: Program, route: tuple[int, ...], heading: int, verb: int, repeats: int
) -> bytes:
    """Return the actions that walk a route and then take the action `verb`, `repeats` times."""
    steps = steps_of(route, heading, verb, repeats)
    return bytes(program.perform(steps, heading, habits.half_turn))
