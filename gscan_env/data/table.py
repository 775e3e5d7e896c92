"""Examples in compact arrays."""

from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gscan_env import oracle
from gscan_env.data.example import Example, Scene
from gscan_env.errors import GscanError
from gscan_env.jit import compiled
from gscan_env.language.commands import Command, Language
from gscan_env.language.reference import resolve
from gscan_env.language.vocabulary import LONGEST_COMMAND, Vocabulary
from gscan_env.ragged import Ragged, combine_hashes, frozen
from gscan_env.rng import hash64
from gscan_env.world.rules import act
from gscan_env.world.state import AGENT, objects_in

# One record holds all that starting an episode needs besides the cells, so that drawing a random
# example costs few cache misses. `end` is where the demonstration leaves the agent.
FACTS = np.dtype(
    [
        ("first_action", "<i8"),
        ("digest", "<u8"),
        ("command", "<i4"),
        ("length", "<i4"),
        ("agent", "u1", 3),
        ("target", "u1", 2),
        ("end", "u1", 2),
    ],
    align=True,
)


@compiled
def _note_ends(facts: np.ndarray, cells: np.ndarray, actions: np.ndarray, agents: Any) -> None:
    agent = agents[0]
    for i in range(len(facts)):
        fact, world = facts[i], cells[i].copy()
        agent.row, agent.column, agent.heading = fact.agent[0], fact.agent[1], fact.agent[2]
        agent.effort = 0
        for j in range(fact.first_action, fact.first_action + fact.length):
            act(world, agent, actions[j])
        fact.end[0], fact.end[1] = agent.row, agent.column


@dataclass(eq=False)
class Table:
    """All the examples of a data set, one a row. Never changed once made."""

    language: Language
    commands: Sequence[tuple[str, ...]]
    """The distinct commands; `facts["command"]` indexes them."""
    facts: np.ndarray
    cells: np.ndarray
    action_values: np.ndarray
    reopen: Callable[[], "Table"] | None = None
    """Set where the arrays map a cache file, so that a pickle can carry the recipe alone."""

    def __post_init__(self) -> None:
        self.facts, self.cells = frozen(self.facts), frozen(self.cells)
        self.action_values = frozen(self.action_values)

    @classmethod
    def build(
        cls,
        language: Language,
        commands: Sequence[tuple[str, ...]],
        which: np.ndarray,
        cells: np.ndarray,
        poses: np.ndarray,
        targets: np.ndarray,
        actions: Ragged,
    ) -> "Table":
        facts = np.zeros(len(which), FACTS)
        facts["command"], facts["agent"], facts["target"] = which, poses, targets
        facts["first_action"], facts["length"] = actions.starts[:-1], actions.lengths
        _note_ends(facts, frozen(cells), actions.values, np.zeros(1, AGENT))
        words = np.array([hash64(*command) for command in commands], np.uint64)[which]
        worlds = Ragged.from_rows(cells).hashes()
        facts["digest"] = combine_hashes(words, worlds, actions.hashes(), *poses.T, *targets.T)
        return cls(language, commands, facts, cells, actions.values)

    def __len__(self) -> int:
        return len(self.facts)

    def __reduce__(self) -> tuple[Any, ...]:
        if self.reopen is not None:
            return self.reopen, ()
        return Table, (self.language, self.commands, self.facts, self.cells, self.action_values)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Table":
        return self

    @property
    def grid_size(self) -> int:
        return int(self.cells.shape[1])

    @cached_property
    def actions(self) -> Ragged:
        starts = np.append(self.facts["first_action"], len(self.action_values))
        return Ragged(self.action_values, starts)

    @cached_property
    def longest_answer(self) -> int:
        return int(self.facts["length"].max(initial=0))

    @cached_property
    def outlines(self) -> list[Command]:
        return [self.language.outline(words) for words in self.commands]

    @cached_property
    def words_in_use(self) -> frozenset[str]:
        return frozenset(word for command in self.commands for word in command)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        language = self.language
        defined = {*language.meanings, *language.from_english(list(language.adverbs))}
        return Vocabulary.including(self.words_in_use | defined)

    @cached_property
    def tokens(self) -> np.ndarray:
        """The padded token ids of each distinct command."""
        return self.tokens_in(self.vocabulary)

    def tokens_in(self, vocabulary: Vocabulary, length: int | None = None) -> np.ndarray:
        length = length or max([LONGEST_COMMAND, *map(len, self.commands)])
        rows = [vocabulary.encode(words, length) for words in self.commands]
        return frozen(np.array(rows, np.int64).reshape(-1, length))

    def example(self, row: int) -> Example:
        fact = self.facts[row]
        first = fact["first_action"]
        return Example(
            self.commands[fact["command"]],
            fact["agent"].tolist(),
            objects_in(self.cells[row]),
            self.grid_size,
            fact["target"].tolist(),
            self.action_values[first : first + fact["length"]].tolist(),
        )


class TableBuilder:
    """Collects scenes one at a time, and has the oracle fill in what they leave out."""

    def __init__(self) -> None:
        self.grid_size: int | None = None
        self._commands: dict[tuple[str, ...], int] = {}
        self._which = array("q")
        self._starts = array("q", [0])
        self._cells, self._poses, self._targets, self._actions = (bytearray() for _ in range(4))
        self._no_target, self._no_actions = array("q"), array("q")

    def __len__(self) -> int:
        return len(self._which)

    def add(self, scene: Scene) -> None:
        self.grid_size = self.grid_size or scene.grid_size
        if scene.grid_size != self.grid_size:
            raise GscanError(
                f"its grid size is {scene.grid_size}, and that of the examples before it is "
                f"{self.grid_size}. A data set has one grid size"
            )
        if scene.target is None:
            self._no_target.append(len(self))
        if scene.actions is None:
            self._no_actions.append(len(self))
        self._which.append(self._commands.setdefault(scene.command, len(self._commands)))
        self._cells += scene.cells
        self._poses.extend(scene.agent)
        self._targets.extend(scene.target or (0, 0))
        self._actions += scene.actions or b""
        self._starts.append(len(self._actions))

    def finish(self, language: Language, locate: Callable[[int], str]) -> Table:
        """`locate` names a row for an error message."""
        if self.grid_size is None:
            raise GscanError("there are no examples")
        commands, which = list(self._commands), np.asarray(self._which)
        cells = np.frombuffer(self._cells, np.uint8).reshape(-1, self.grid_size, self.grid_size)
        poses = np.frombuffer(self._poses, np.uint8).reshape(-1, 3)
        targets = np.frombuffer(self._targets, np.uint8).reshape(-1, 2)
        actions = Ragged(np.frombuffer(self._actions, np.uint8), np.asarray(self._starts))
        outlines = [language.outline(words) for words in commands]

        asked = np.union1d(self._no_target, self._no_actions).astype(np.int64)
        for row in np.sort(asked[np.unique(which[asked], return_index=True)[1]]):
            try:
                language.parse(commands[which[row]])
            except GscanError as error:
                raise GscanError(
                    f"{locate(row)}: {error}. The oracle cannot answer this command; "
                    "correct it, or give the example its target and actions"
                ) from None
        if len(rows := np.asarray(self._no_target)):
            targets[rows], matches = resolve(outlines, which[rows], cells[rows])
            for i in np.flatnonzero(matches != 1)[:1]:
                text = " ".join(commands[which[rows[i]]])
                problem = (
                    f"is ambiguous: {matches[i]} objects fit" if matches[i] else "fits no object"
                )
                raise GscanError(
                    f"{locate(rows[i])}: {text!r} {problem}. "
                    "Change the scene or the command, or give the target"
                )
        if len(rows := np.asarray(self._no_actions)):
            scenes = which[rows], cells[rows], poses[rows], targets[rows]
            actions = actions.replace(rows, oracle.demonstrate(language, outlines, *scenes))
        return Table.build(language, commands, which, cells, poses, targets, actions)
