"""Two tests of how near a sampled adverb comes to the tested ones, by which it can be left out."""

import itertools

from gscan_env import Action, Program
from gscan_env.toolkit import Language, steps_of, straight_route

TESTED_PROGRAMS = [Language().program(name) for name in ("cautiously", "while spinning")]
"""The programs of the adverbs that splits G and H test."""


def edit_distance(first: Program, second: Program) -> int:
    """Return the Levenshtein distance between the right sides of two programs' rules."""
    source, goal = _right_sides(first), _right_sides(second)

    # distances[j] is the distance from the part of `source` read so far to goal[:j].
    distances = list(range(len(goal) + 1))
    for symbol in source:
        previous = distances
        distances = [previous[0] + 1]
        for j, goal_symbol in enumerate(goal):
            by_deleting = previous[j + 1] + 1
            by_inserting = distances[j] + 1
            by_changing = previous[j] if symbol == goal_symbol else previous[j] + 1
            distances.append(min(by_deleting, by_inserting, by_changing))
    return distances[-1]


def _right_sides(program: Program) -> list[str]:
    """In lower case, so that the compass wildcard `Move` equals the egocentric `move`."""
    return [symbol.lower() for rule in program.shortest_rules() for symbol in rule.right]


def acts_like_a_tested_adverb(program: Program) -> bool:
    """Return whether it gives a tested adverb's actions on a short route that ends in a pull."""
    heading = 0  # east, as every episode starts
    for rows, columns in itertools.product((-1, 0, 1), repeat=2):
        moves = steps_of(straight_route(rows, columns), heading, Action.PULL, 1)
        actions = program.perform(moves, heading)
        if any(actions == tested.perform(moves, heading) for tested in TESTED_PROGRAMS):
            return True
    return False
