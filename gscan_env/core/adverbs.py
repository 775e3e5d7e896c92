"""Adverbs as rewrite programs (Ruis and Lake 2022): their text form and what they do to a plan."""

import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from typing import NamedTuple

from gscan_env.core.rules import inside, turned
from gscan_env.core.world import (
    ACTION_NAMES,
    COLUMN_STEP,
    EAST,
    HEADINGS,
    NORTH,
    ROW_STEP,
    SOUTH,
    STAY,
    TURN_LEFT,
    TURN_RIGHT,
    WALK,
    WEST,
)
from gscan_env.utils.errors import GscanError, brief, unknown

ADVERB_TYPES = ("spinning", "cautious", "zigzag", "detour")
COMPASS = tuple(name.title() for name in HEADINGS)
GESTURES = {"turn_left": TURN_LEFT, "turn_right": TURN_RIGHT, "stay": STAY}
WILDCARDS = {
    "Move": (*COMPASS, "push", "pull"),
    "move": ("walk", "push", "pull"),
    "Horizontal": COMPASS[::2],
    "Vertical": COMPASS[1::2],
}
_GENERAL_LEFT_SIDES = (("Move",), ("move",), ("Horizontal", "Vertical"), ("Vertical", "Horizontal"))
SYMBOLS = (*COMPASS, "walk", "push", "pull", *GESTURES, *WILDCARDS)
MAX_RULE_LENGTH = 16
MAX_PROGRAM_TEXT = 4000


class Rule(NamedTuple):
    left: tuple[str, ...]
    right: tuple[str, ...]

    def __str__(self) -> str:
        return f"{' '.join(self.left)} -> {' '.join(self.right)}"

    def renamed(self, old: tuple[str, ...], new: tuple[str, ...]) -> "Rule":
        names = dict(zip(old, new, strict=True))
        return Rule(*(tuple(names.get(symbol, symbol) for symbol in side) for side in self))

    def expanded(self) -> list["Rule"]:
        """One rule for each thing that the wildcards on the left stand for."""
        if len(self.left) > 2:  # malformed, and expanding it could take for ever
            return [self]
        lefts = itertools.product(*(WILDCARDS.get(symbol, (symbol,)) for symbol in self.left))
        return [self.renamed(self.left, left) for left in lefts]


@lru_cache(maxsize=4096)
def rotation(actions: tuple[int, ...]) -> int:
    """The quarter turns to the right that the actions add up to."""
    return reduce(turned, actions, 0)


def straight_route(down: int, right: int, vertical_first: bool = False) -> list[int]:
    """The compass moves to a cell `down` rows and `right` columns away."""
    horizontal = [EAST if right > 0 else WEST] * abs(right)
    vertical = [SOUTH if down > 0 else NORTH] * abs(down)
    return vertical + horizontal if vertical_first else horizontal + vertical


def steps_of(moves: Sequence[int], heading: int, action: int, count: int) -> list[tuple[int, int]]:
    """A route's walks, then `count` pushes or pulls facing the way that the agent arrived."""
    return [(move, WALK) for move in moves] + [(moves[-1] if moves else heading, action)] * count


def _perpendicular(first: str, second: str) -> bool:
    both = first in COMPASS and second in COMPASS
    return both and (COMPASS.index(first) - COMPASS.index(second)) % 2 == 1


def _gestures(rule: Rule) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The actions that a rule puts before and after its symbol."""
    at = rule.right.index(rule.left[0])
    before, after = rule.right[:at], rule.right[at + 1 :]
    return tuple(GESTURES[s] for s in before), tuple(GESTURES[s] for s in after)


def _types(rule: Rule) -> set[str]:
    """The adverb types in which a rule may stand; raises if there is none."""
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
    if right.count(left[0]) > 1:
        raise GscanError(f"'{rule}' repeats {left[0]}, so the plan would grow past its target")
    if len(right) == 3 and right[1] == left[0] and _perpendicular(right[0], right[1]):
        if right[2] != COMPASS[COMPASS.index(right[0]) ^ 2]:
            raise GscanError(f"'{rule}': a detour must undo its side step")
        return {"detour"}
    if left[0] in GESTURES or [s for s in right if s not in GESTURES] != [left[0]]:
        raise GscanError(
            f"'{rule}' would not reach the target: keep the move, and add only turn_left, "
            "turn_right and stay around it, or a detour such as 'East -> North East South'"
        )
    level = not any(rotation(run) for run in _gestures(rule))
    if left[0] == "walk" and not level:
        raise GscanError(
            f"'{rule}': turns around walk must leave the heading unchanged. "
            "Write the rule for Move or a compass move if they should not"
        )
    if left[0] == "walk":
        return {"cautious"}
    return {"spinning", "cautious"} if level and left[0] not in COMPASS else {"spinning"}


@dataclass(frozen=True)
class Program:
    """An adverb's rules. Make one with `Program.parse`; `str` gives the text back."""

    rules: tuple[Rule, ...] = ()

    def __post_init__(self) -> None:
        rules = [each for rule in self.rules for each in rule.expanded()]
        rules.sort(key=lambda rule: [SYMBOLS.index(symbol) for symbol in rule.left])
        object.__setattr__(self, "rules", tuple(rules))
        if rules and self.type is None:
            raise GscanError(
                f"'{self}' mixes adverb types; all rules must be of one: {', '.join(ADVERB_TYPES)}"
            )
        lefts = [rule.left for rule in rules]
        for rule in rules:
            if lefts.count(rule.left) > 1:
                raise GscanError(f"two rules rewrite {' '.join(rule.left)}; keep one")
            if len(rule.left) == 2 and rule.right in lefts:
                raise GscanError(f"'{rule}' and its reverse undo each other, so they never end")

    @classmethod
    def parse(cls, text: str) -> "Program":
        """Read rules such as `walk -> stay walk`, one a line or separated by semicolons."""
        if not isinstance(text, str) or len(text) > MAX_PROGRAM_TEXT:
            raise GscanError(
                f"a program is a text of up to {MAX_PROGRAM_TEXT} characters, not {brief(text)}"
            )
        rules = []
        for line in filter(str.strip, re.split(r"[;\n]", re.sub(r"#.*", "", text))):
            sides = [tuple(side.split()) for side in line.split("->")]
            if len(sides) != 2 or not all(sides):
                raise GscanError(f"{brief(line.strip())} is no rule; write 'symbol -> symbols'")
            for symbol in sides[0] + sides[1]:
                if symbol not in SYMBOLS:
                    raise GscanError(unknown("symbol", symbol, SYMBOLS))
            rules.append(Rule(*sides))
        return cls(tuple(rules))

    def shortest_rules(self) -> list[Rule]:
        """The rules, with a wildcard in place of a full set that says the same for each symbol."""
        for left in _GENERAL_LEFT_SIDES:
            if self.rules and len(left) == len(self.rules[0].left):
                general = self.rules[0].renamed(self.rules[0].left, left)
                if set(general.expanded()) == set(self.rules):
                    return [general]
        return list(self.rules)

    def __str__(self) -> str:
        return "; ".join(map(str, self.shortest_rules()))

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """Programs key caches that are asked once an example. It is the same in every process."""
        return hash(tuple(SYMBOLS.index(symbol) for rule in self.rules for symbol in rule.right))

    def __repr__(self) -> str:
        return f"Program.parse({str(self)!r})"

    @cached_property
    def type(self) -> str | None:
        """One of `ADVERB_TYPES`, or None for the program without rules."""
        allowed = [_types(rule) for rule in self.rules]
        return min(set.intersection(*allowed), default=None) if allowed else None

    @cached_property
    def _paths(self) -> dict[tuple[int, ...], tuple[int, ...]]:
        if self.type not in ("zigzag", "detour"):
            return {}
        return {
            tuple(map(COMPASS.index, left)): tuple(map(COMPASS.index, right))
            for left, right in self.rules
        }

    @cached_property
    def _wraps(self) -> dict[str, tuple[tuple[int, ...], tuple[int, ...]]]:
        return {} if self._paths else {rule.left[0]: _gestures(rule) for rule in self.rules}

    def reroute(self, moves: Sequence[int], start: Sequence[int], grid_size: int) -> list[int]:
        """Apply zigzag and detour rules to a route of compass moves that begins at `start`."""
        if self.type == "zigzag":
            return self._zigzag(list(moves))
        row, column = start[:2]
        route: list[int] = []
        for move in moves:
            path = self._paths.get((move,), (move,))
            fits = inside(grid_size, row + ROW_STEP[path[0]], column + COLUMN_STEP[path[0]])
            route += path if fits else (move,)
            row, column = row + ROW_STEP[move], column + COLUMN_STEP[move]
        return route

    def _zigzag(self, moves: list[int]) -> list[int]:
        """Swap in parallel, pass after pass, until a pass would displace the first move."""
        while tuple(moves[:2]) not in self._paths:
            places = [i for i in range(len(moves) - 1) if tuple(moves[i : i + 2]) in self._paths]
            if not places:
                break
            for i in places:
                moves[i], moves[i + 1] = moves[i + 1], moves[i]
        return moves

    def perform(
        self, steps: Iterable[tuple[int, int]], heading: int, half_turn: int = TURN_LEFT
    ) -> list[int]:
        """The actions for `steps`, each a direction to face and a walk, push or pull."""
        turns = ((), (TURN_RIGHT,), (half_turn, half_turn), (TURN_LEFT,))
        actions: list[int] = []
        for direction, action in steps:
            on_compass = self.type == "spinning"
            by_direction = on_compass and action == WALK
            symbol = COMPASS[direction] if by_direction else ACTION_NAMES[action]
            before, after = self._wraps.get(symbol, ((), ()))
            turn = turns[(direction - heading - rotation(before)) % 4]
            actions += (*before, *turn) if on_compass else (*turn, *before)
            actions += (action, *after)
            heading = direction + rotation(after)
        return actions


PLAIN = Program()
