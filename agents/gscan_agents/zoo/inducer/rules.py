"""What the inducer learns, and how it acts on it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from gscan_env import Action, Insight, Planner, Program, Task, TextSection
from gscan_env.toolkit import (
    ACTION_NAMES,
    AGENT_CHANNEL,
    CHANNELS,
    OBJECT_BITS,
    SIZE_OF,
    Observation,
    Ragged,
    decode_grids,
    room_to_move,
    steps_of,
    straight_route,
)

_PLAIN = Program()

Words = tuple[str, ...]
LEAST, MOST = AGENT_CHANNEL, AGENT_CHANNEL + 1
"""A word's sense is one of the grid's object channels, or one of these two ends of the sizes."""
SENSES = (*(f"has {name}" for name in CHANNELS[:AGENT_CHANNEL]), "least in size", "most in size")


def candidates(senses: Sequence[int], cells: np.ndarray) -> np.ndarray:
    """Which of the flat `cells` hold an object that fits all the senses."""
    sizes = SIZE_OF[: len(OBJECT_BITS)]
    fits = OBJECT_BITS[:, [sense for sense in senses if sense < LEAST]].all(1) & (sizes > 0)
    rank = fits * (sizes if MOST in senses else sizes.max() + 1 - sizes if LEAST in senses else 1)
    ranks = rank[cells]
    return (ranks > 0) & (ranks == ranks.max(1, keepdims=True))


class Habits(NamedTuple):
    vertical_first: bool = False
    half_turn: int = Action.TURN_LEFT


@lru_cache(maxsize=1 << 16)
def route(
    habits: Habits, program: Program, row: int, column: int, to_row: int, to_column: int, size: int
) -> tuple[int, ...]:
    moves = straight_route(to_row - row, to_column - column, habits.vertical_first)
    return tuple(program.reroute(moves, (row, column), size))


@lru_cache(maxsize=1 << 16)
def perform(
    habits: Habits, program: Program, moves: tuple[int, ...], heading: int, verb: int, count: int
) -> bytes:
    return bytes(program.perform(steps_of(moves, heading, verb, count), heading, habits.half_turn))


@dataclass
class Rules:
    """A lexicon and programs. `str` gives them in readable form."""

    senses: dict[str, int] = field(default_factory=dict)
    verbs: dict[str, int] = field(default_factory=dict)
    """The action that a word has repeated on the target until it is blocked."""
    doubled: list[int] = field(default_factory=list)
    """The channels of objects that take two such actions a cell."""
    habits: Habits = field(default_factory=Habits)
    adverbs: dict[str, Program] = field(default_factory=dict)
    rivals: dict[str, list[Program]] = field(default_factory=dict)
    """Programs that act differently from the chosen one, and explain its examples as well."""
    words: list[str] = field(default_factory=list)
    """Every word that it has met."""
    explained: float = 0.0
    """The percentage of the studied demonstrations that the rules reproduce."""
    unexplained: list[str] = field(default_factory=list)
    """Words with which most demonstrations are not reproduced."""

    def senses_of(self, words: Words) -> list[int]:
        return [self.senses[word] for word in words if word in self.senses]

    def _targets(
        self, commands: Sequence[Words], which: np.ndarray, cells: np.ndarray
    ) -> np.ndarray:
        phrases: dict[tuple[int, ...], int] = {}
        numbers = [
            phrases.setdefault(tuple(self.senses_of(words)), len(phrases)) for words in commands
        ]
        phrase_of, places = np.array(numbers)[which], np.zeros(len(cells), np.int64)
        for senses, number in phrases.items():
            rows = np.flatnonzero(phrase_of == number)
            places[rows] = candidates(senses, cells[rows].reshape(len(rows), -1)).argmax(1)
        return np.stack(np.divmod(places, cells.shape[1]), axis=1)

    def answer(self, commands: Sequence[Words], which: np.ndarray, grids: np.ndarray) -> Ragged:
        cells, poses = decode_grids(grids)
        targets = self._targets(commands, which, cells)
        programs = [
            next((self.adverbs[w] for w in words if w in self.adverbs), _PLAIN)
            for words in commands
        ]
        verbs = np.array(
            [
                next((self.verbs[w] for w in words if w in self.verbs), Action.WALK)
                for words in commands
            ]
        )[which]
        manners, headings = [programs[i] for i in which.tolist()], poses[:, 2].tolist()
        scenes = zip(manners, poses[:, :2].tolist(), targets.tolist(), strict=True)
        routes = [
            route(self.habits, program, *start, *target, len(cells[0]))
            for program, start, target in scenes
        ]
        arrivals = np.array(
            [
                moves[-1] if moves else heading
                for moves, heading in zip(routes, headings, strict=True)
            ]
        )
        doubled = OBJECT_BITS[cells[np.arange(len(cells)), *targets.T]][:, self.doubled].any(1)
        counts = (
            room_to_move(cells, targets, arrivals, verbs) * (verbs != Action.WALK) * (1 + doubled)
        )
        plans = zip(manners, routes, headings, verbs.tolist(), counts.tolist(), strict=True)
        return Ragged.of(perform(self.habits, *plan) for plan in plans)

    def policy(self, task: Task) -> "RulePolicy":
        return RulePolicy(self, task)

    def to_json(self) -> dict[str, Any]:
        adverbs = {word: str(program) for word, program in self.adverbs.items()}
        rivals = {word: list(map(str, programs)) for word, programs in self.rivals.items()}
        return vars(self) | {"habits": self.habits._asdict(), "adverbs": adverbs, "rivals": rivals}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Rules":
        adverbs = {word: Program.parse(text) for word, text in saved["adverbs"].items()}
        rivals = {word: list(map(Program.parse, texts)) for word, texts in saved["rivals"].items()}
        parsed: dict[str, Any] = {"adverbs": adverbs, "rivals": rivals}
        parsed["habits"] = Habits(**saved["habits"])
        return cls(**saved | parsed)

    def __str__(self) -> str:
        width = max(map(len, [*self.senses, *self.verbs, *self.adverbs]), default=0) + 2
        lines = ["Words that pick the object"]
        lines += [
            f"  {w:{width}}{SENSES[s]}" for w, s in sorted(self.senses.items(), key=lambda e: e[1])
        ]
        lines += ["Words that say what to do with it (with none of them, nothing)"]
        lines += [
            f"  {w:{width}}{ACTION_NAMES[a]} until blocked" for w, a in sorted(self.verbs.items())
        ]
        lines += [
            f"  two actions a cell if it {' or '.join(SENSES[c] for c in self.doubled)}"
        ] * bool(self.doubled)
        first = "vertical" if self.habits.vertical_first else "horizontal"
        lines += [
            "Routes",
            f"  {first} moves first; a half turn is {ACTION_NAMES[self.habits.half_turn]} twice",
        ]
        lines += ["Adverbs"]
        for word, program in sorted(self.adverbs.items()):
            lines.append(f"  {word:{width}}{program}")
            rivals = self.rivals.get(word, [])
            lines += [f"  {'':{width}}  not ruled out: {rival}" for rival in rivals]
        lines += [f"No consistent rule was found for: {', '.join(self.unexplained)}"] * bool(
            self.unexplained
        )
        return "\n".join(
            [*lines, f"These rules reproduce {self.explained:.1f}% of the demonstrations studied."]
        )


def read_commands(task: Task, tokens: np.ndarray) -> tuple[list[Words], np.ndarray]:
    """The distinct commands among `command` observations, and which one each row has."""
    distinct, which = np.unique(tokens, axis=0, return_inverse=True)
    return [task.vocabulary.decode(row) for row in distinct.tolist()], which.reshape(-1)


class RulePolicy(Planner):
    def __init__(self, rules: Rules, task: Task) -> None:
        self._rules, self._task = rules, task

    def plan(self, observation: Observation) -> Ragged:
        return self._rules.answer(
            *read_commands(self._task, observation["command"]), observation["grid"]
        )

    def inspect(self, observation: Observation) -> Insight:
        rules, words = self._rules, self._task.vocabulary.decode(observation["command"][0])
        notes = {"object": ", ".join(SENSES[sense] for sense in rules.senses_of(words))}
        return Insight(
            notes=notes | {w: str(rules.adverbs[w]) for w in words if w in rules.adverbs}
        )

    def analyze(self, _: object) -> dict[str, Any]:
        return {"rules": self._rules.to_json()}

    def report_sections(self, _: object) -> list[TextSection]:
        return [TextSection("What it has learned", str(self._rules))]
