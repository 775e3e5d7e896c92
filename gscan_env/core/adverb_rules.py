"""The rewrite rules in which adverbs are written (Ruis and Lake 2022), and the four types of them.

A rule such as `walk -> stay walk` replaces a symbol in the plan for a command. `East`, `South`,
`West` and `North` stand for a walk in that direction, before the turns towards it are filled in.
"""

import itertools
from functools import lru_cache
from typing import NamedTuple

from gscan_env.core.actions import STAY, TURN_LEFT, TURN_RIGHT
from gscan_env.core.rules import opposite, turned
from gscan_env.core.world import HEADINGS
from gscan_env.utils.errors import GscanError

ADVERB_TYPES = ("spinning", "cautious", "zigzag", "detour")
"""The first two add gestures: before the turn towards a move, or after it. The last two change the
route: by swapping walks, or by a side step."""

COMPASS = tuple(name.title() for name in HEADINGS)
GESTURES = {"turn_left": TURN_LEFT, "turn_right": TURN_RIGHT, "stay": STAY}
WILDCARDS = {
    "Move": (*COMPASS, "push", "pull"),
    "move": ("walk", "push", "pull"),
    "Horizontal": ("East", "West"),
    "Vertical": ("South", "North"),
}
SYMBOLS = (*COMPASS, "walk", "push", "pull", *GESTURES, *WILDCARDS)
MAX_RULE_LENGTH = 16

Run = tuple[int, ...]
"""Gestures that follow one another, as actions."""


class Rule(NamedTuple):
    """One rewrite rule: the symbols on its `left` are replaced by those on its `right`."""

    left: tuple[str, ...]
    right: tuple[str, ...]

    def __str__(self) -> str:
        return f"{' '.join(self.left)} -> {' '.join(self.right)}"

    def renamed(self, old: tuple[str, ...], new: tuple[str, ...]) -> "Rule":
        """Return the rule with each of the `old` symbols replaced by a `new` one, on both sides."""
        names = dict(zip(old, new, strict=True))
        left = tuple(names.get(symbol, symbol) for symbol in self.left)
        right = tuple(names.get(symbol, symbol) for symbol in self.right)
        return Rule(left, right)

    def expanded(self) -> list["Rule"]:
        """Return one rule for each thing that the wildcards on the left stand for."""
        if len(self.left) > 2:  # It is malformed, and expanding it could take for ever.
            return [self]
        choices = [WILDCARDS.get(symbol, (symbol,)) for symbol in self.left]
        return [self.renamed(self.left, left) for left in itertools.product(*choices)]

    def gestures(self) -> tuple[Run, Run]:
        """Return the actions that the rule puts before its symbol, and those after it."""
        position = self.right.index(self.left[0])
        before = tuple(GESTURES[symbol] for symbol in self.right[:position])
        after = tuple(GESTURES[symbol] for symbol in self.right[position + 1 :])
        return before, after


@lru_cache(maxsize=4096)
def rotation(actions: Run) -> int:
    """Return the quarter turns to the right that the actions add up to, from 0 to 3."""
    heading = 0
    for action in actions:
        heading = turned(heading, action)
    return heading


def _perpendicular(first: str, second: str) -> bool:
    if first not in COMPASS or second not in COMPASS:
        return False
    return (first in WILDCARDS["Horizontal"]) != (second in WILDCARDS["Horizontal"])


def types_of(rule: Rule) -> set[str]:
    """Return the types of adverb in which a rule may stand. Raise if there is none."""
    left, right = rule
    if len(right) > MAX_RULE_LENGTH:
        raise GscanError(f"a rule may write {MAX_RULE_LENGTH} symbols at most, not {len(right)}")

    if len(left) == 2 and _perpendicular(*left) and right == left[::-1]:
        return {"zigzag"}
    if len(left) != 1:
        raise GscanError(
            f"'{rule}': the left side is one symbol, or two perpendicular moves that the rule "
            "swaps, as in 'East South -> South East'"
        )

    move = left[0]
    if right.count(move) > 1:
        raise GscanError(f"'{rule}' repeats {move}, so the plan would grow past its target")

    if len(right) == 3 and right[1] == move and _perpendicular(right[0], move):
        side_step, _, step_back = right
        if step_back != COMPASS[opposite(COMPASS.index(side_step))]:
            raise GscanError(f"'{rule}': a detour must undo its side step")
        return {"detour"}

    if move in GESTURES or [symbol for symbol in right if symbol not in GESTURES] != [move]:
        raise GscanError(
            f"'{rule}' would not reach the target: keep the move, and add only turn_left, "
            "turn_right and stay around it, or a detour such as 'East -> North East South'"
        )
    return _types_of_gestures(rule)


def _types_of_gestures(rule: Rule) -> set[str]:
    """Gestures of the cautious type follow the turn towards a move, so they must not undo it."""
    before, after = rule.gestures()
    keeps_heading = rotation(before) == 0 and rotation(after) == 0
    move = rule.left[0]

    if move == "walk" and not keeps_heading:
        raise GscanError(
            f"'{rule}': turns around walk must leave the heading unchanged. "
            "Write the rule for Move or a compass move if they should not"
        )
    if move == "walk":
        return {"cautious"}
    if move in COMPASS or not keeps_heading:
        return {"spinning"}
    return {"spinning", "cautious"}
