"""An adverb as a program of rewrite rules, and what it does to a route and to its moves."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from gscan_env.core.actions import ACTION_NAMES, TURN_LEFT, WALK
from gscan_env.core.adverb_rules import (
    ADVERB_TYPES,
    COMPASS,
    SYMBOLS,
    Rule,
    Run,
    rotation,
    types_of,
)
from gscan_env.core.routes import Move, turns_towards
from gscan_env.core.rules import inside, neighbor
from gscan_env.utils.errors import GscanError, brief, unknown

MAX_PROGRAM_TEXT = 4000
_WILDCARD_SIDES = (("Move",), ("move",), ("Horizontal", "Vertical"), ("Vertical", "Horizontal"))


@dataclass(frozen=True)
class Program:
    """The rules of one adverb. Make one with `Program.parse`, and `str` gives its text back.

    Example:
        >>> Program.parse("move -> move stay").type
        'cautious'
    """

    rules: tuple[Rule, ...] = ()

    def __post_init__(self) -> None:
        # With wildcards expanded and the rules in one order, equal programs compare as equal.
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

    # The text form.

    @classmethod
    def parse(cls, text: str) -> "Program":
        """Read a program.

        Args:
            text: rules such as `walk -> stay walk`, on separate lines or with semicolons between
                them. A `#` starts a comment.

        Returns:
            The program. A rule that would not lead to the target raises `GscanError`.
        """
        if not isinstance(text, str) or len(text) > MAX_PROGRAM_TEXT:
            raise GscanError(
                f"a program is a text of up to {MAX_PROGRAM_TEXT} characters, not {brief(text)}"
            )
        without_comments = re.sub(r"#.*", "", text)
        lines = re.split(r"[;\n]", without_comments)
        return cls(tuple(_parse_rule(line.strip()) for line in lines if line.strip()))

    def shortest_rules(self) -> list[Rule]:
        """Return the rules, or one rule with a wildcard where that says the same."""
        for left in _WILDCARD_SIDES:
            if self.rules and len(left) == len(self.rules[0].left):
                general = self.rules[0].renamed(self.rules[0].left, left)
                if set(general.expanded()) == set(self.rules):
                    return [general]
        return list(self.rules)

    def __str__(self) -> str:
        return "; ".join(str(rule) for rule in self.shortest_rules())

    def __repr__(self) -> str:
        return f"Program.parse({str(self)!r})"

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """It is kept, since programs are keys of busy caches. Numbers hash alike everywhere."""
        return hash(tuple(SYMBOLS.index(symbol) for rule in self.rules for symbol in rule.right))

    # The type.

    @cached_property
    def type(self) -> str | None:
        """One of `ADVERB_TYPES`, or None for the program without rules."""
        if not self.rules:
            return None
        allowed = set.intersection(*(types_of(rule) for rule in self.rules))
        # Rules for push and pull alone can fit two types. Such a program counts as cautious.
        return min(allowed, default=None)

    @property
    def changes_route(self) -> bool:
        """Whether it is a zigzag or a detour, and so adds no gestures."""
        return self.type in ("zigzag", "detour")

    @property
    def turns_first(self) -> bool:
        """Whether the agent turns towards a move before it makes the gestures of that move."""
        return self.type != "spinning"

    # What it does to a route.

    @cached_property
    def _new_walks(self) -> dict[tuple[int, ...], tuple[int, ...]]:
        """The rules of a zigzag or a detour, with directions in place of symbols."""
        if not self.changes_route:
            return {}
        return {
            tuple(map(COMPASS.index, left)): tuple(map(COMPASS.index, right))
            for left, right in self.rules
        }

    def swaps(self, first: int, second: int) -> bool:
        """Return whether it swaps a walk in the `first` direction with one in the `second`."""
        return (first, second) in self._new_walks

    def reroute(self, moves: Sequence[int], start: Sequence[int], grid_size: int) -> list[int]:
        """Return the directions of a route's walks after the rules of a zigzag or a detour.

        Args:
            moves: the direction of each walk.
            start: the row and the column from which the route begins.
            grid_size: a side step that would leave a grid of this size is left out.
        """
        if self.type == "zigzag":
            return self._zigzag(list(moves))

        row, column = start[:2]
        route: list[int] = []
        for direction in moves:
            detour = self._new_walks.get((direction,))
            if detour and inside(grid_size, *neighbor(row, column, detour[0])):
                route += detour
            else:
                route.append(direction)
            row, column = neighbor(row, column, direction)
        return route

    def _zigzag(self, route: list[int]) -> list[int]:
        """Swap all pairs at once, again and again, until a swap would displace the first walk."""
        while True:
            pairs = [i for i in range(len(route) - 1) if self.swaps(route[i], route[i + 1])]
            if not pairs or pairs[0] == 0:
                return route
            for i in pairs:
                route[i], route[i + 1] = route[i + 1], route[i]

    # What it does to the moves.

    @cached_property
    def _gestures_by_symbol(self) -> dict[str, tuple[Run, Run]]:
        if self.changes_route:
            return {}
        return {rule.left[0]: rule.gestures() for rule in self.rules}

    def gestures(self, heading: int, action: int) -> tuple[Run, Run]:
        """Return the gestures before and after a walk, a push or a pull, facing `heading`."""
        if action == WALK and self.type == "spinning":
            symbol = COMPASS[heading]
        else:
            symbol = ACTION_NAMES[action]
        return self._gestures_by_symbol.get(symbol, ((), ()))

    def perform(self, steps: Iterable[Move], heading: int, half_turn: int = TURN_LEFT) -> list[int]:
        """Return the actions for some moves: each with the turn towards it, and its gestures.

        Args:
            steps: for each move, the direction to face, and WALK, PUSH or PULL.
            heading: the way that the agent faces at first.
            half_turn: the action with which it turns around.
        """
        actions: list[int] = []
        perform_move = self._remembered_moves
        for direction, action in steps:
            actions_of_move, heading = perform_move(direction, action, heading, half_turn)
            actions += actions_of_move
        return actions

    def _perform_move(
        self, direction: int, action: int, heading: int, half_turn: int
    ) -> tuple[Run, int]:
        """Return the actions for one move, and the way that the agent faces after them."""
        before, after = self.gestures(direction, action)
        turns = turns_towards(direction, heading + rotation(before), half_turn)
        final_heading = direction + rotation(after)
        if self.turns_first:
            return (*turns, *before, action, *after), final_heading
        return (*before, *turns, action, *after), final_heading

    @cached_property
    def _remembered_moves(self) -> Callable[[int, int, int, int], tuple[Run, int]]:
        """A dataset's demonstrations repeat the same few moves millions of times."""
        return cache(self._perform_move)

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self.rules,)  # A pickle leaves out what is remembered.


def _parse_rule(text: str) -> Rule:
    sides = [tuple(side.split()) for side in text.split("->")]
    if len(sides) != 2 or not all(sides):
        raise GscanError(f"{brief(text)} is not a rule; write 'symbol -> symbols'")
    for symbol in sides[0] + sides[1]:
        if symbol not in SYMBOLS:
            raise GscanError(unknown("symbol", symbol, SYMBOLS))
    return Rule(*sides)


PLAIN = Program()
"""The program of a command without an adverb."""
