"""All the examples of a data set, in compact arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gscan_env.core.rules import act
from gscan_env.core.world import AGENT, Scenes, objects_in
from gscan_env.data import demonstrations
from gscan_env.data.benchmark import Benchmark
from gscan_env.data.example import Example
from gscan_env.data.ragged import Ragged
from gscan_env.language.command_list import CommandList
from gscan_env.language.commands import Language
from gscan_env.language.vocabulary import Vocabulary
from gscan_env.utils.arrays import combine_hashes, frozen
from gscan_env.utils.errors import GscanError
from gscan_env.utils.jit import kernel

MAX_EXAMPLES = 10_000_000
MAX_CELLS = 2_000_000_000
"""The most that the project makes by itself, generated and added examples together."""

# One record holds all that starting an episode needs besides the cells, so that drawing a random
# example costs few cache misses. `end` is where the demonstration leaves the agent.
FACTS = np.dtype(
    [
        ("first_action", "<i8"),
        ("command", "<i4"),
        ("length", "<i4"),
        ("agent", "u1", 3),
        ("target", "u1", 2),
        ("end", "u1", 2),
    ],
    align=True,
)
ARRAYS = ("facts", "cells", "boxes", "references", "action_values")


@kernel
def _note_ends(facts: np.ndarray, cells: np.ndarray, actions: np.ndarray, agents: Any) -> None:
    agent = agents[0]
    for i in range(len(facts)):
        fact, world = facts[i], cells[i]
        agent.row, agent.column, agent.heading = fact.agent[0], fact.agent[1], fact.agent[2]
        agent.effort = 0
        for j in range(fact.first_action, fact.first_action + fact.length):
            act(world, agent, actions[j])
        fact.end[0], fact.end[1] = agent.row, agent.column


def check_size(examples: int, grid_size: int, cause: str) -> None:
    """Refuse to make more examples than memory is likely to hold."""
    if examples > MAX_EXAMPLES or examples * grid_size**2 > MAX_CELLS:
        raise GscanError(
            f"{cause} would make {examples:,} examples; the limits are {MAX_EXAMPLES:,} examples "
            f"and {MAX_CELLS:,} cells. Lower one of them"
        )


def world_hashes(cells: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    hashes = Ragged.from_rows(cells).hashes()
    return combine_hashes(hashes, Ragged.from_rows(boxes).hashes()) if boxes.size else hashes


def scene_hashes(cells: np.ndarray, boxes: np.ndarray, poses: np.ndarray) -> np.ndarray:
    return combine_hashes(world_hashes(cells, boxes), *poses.T)


@dataclass(eq=False)
class Table:
    """One example a row. It is never changed once made; `Scenes` explains the arrays."""

    benchmark: Benchmark
    commands: CommandList
    facts: np.ndarray
    cells: np.ndarray
    boxes: np.ndarray
    references: np.ndarray
    action_values: np.ndarray
    generated: bool = False
    """Whether a generator made every row, so that the answers need no check."""
    reopen: Callable[[], "Table"] | None = None
    """Set where the arrays map a cache file, so that a pickle need not carry them."""

    def __post_init__(self) -> None:
        for name in ARRAYS:
            setattr(self, name, frozen(getattr(self, name)))

    @classmethod
    def build(
        cls,
        benchmark: Benchmark,
        commands: CommandList,
        scenes: Scenes,
        actions: Ragged | None = None,
    ) -> "Table":
        """Without `actions`, the oracle answers."""
        generated, facts = actions is None, np.zeros(scenes.size, FACTS)
        if actions is None:
            actions, facts["end"] = demonstrations.solve(commands, scenes)
        facts["command"] = scenes.command_ids
        facts["agent"], facts["target"] = scenes.poses, scenes.targets
        facts["first_action"], facts["length"] = actions.starts[:-1], actions.lengths
        if not generated:
            _note_ends(facts, scenes.cells.copy(), actions.values, np.zeros(1, AGENT))
        arrays = scenes.cells, scenes.boxes, scenes.references, actions.values
        return cls(benchmark, commands, facts, *arrays, generated)

    @classmethod
    def concatenate(cls, parts: Sequence["Table"]) -> "Table":
        """The commands of the last part must begin with those of every other."""
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts]) for name in ARRAYS[1:]
        }
        # As bytes, since NumPy copies records field by field, which is many times slower.
        facts = np.concatenate([part.facts.view(np.uint8) for part in parts]).view(FACTS)
        arrays["facts"] = facts
        facts["first_action"] = np.cumsum(facts["length"]) - facts["length"]
        generated = all(part.generated for part in parts)
        return cls(parts[-1].benchmark, parts[-1].commands, **arrays, generated=generated)

    def joined(self, other: "Table") -> "Table":
        """Its rows, and then those of any other table, whose new commands and adverbs it takes."""
        if (other.benchmark, other.grid_size) != (self.benchmark, self.grid_size):
            kinds = (f"{t.benchmark.title} on a grid of {t.grid_size}" for t in (other, self))
            raise GscanError("examples of {} cannot join those of {}".format(*kinds))
        numbers = {words: i for i, words in enumerate(self.commands)}
        facts, words = other.facts.copy(), list(self.commands)
        used, which = np.unique(facts["command"], return_inverse=True)
        for new in (other.commands[i] for i in used if other.commands[i] not in numbers):
            numbers[new] = len(words)
            words.append(new)
        facts["command"] = np.array([numbers[other.commands[i]] for i in used])[which]
        adverbs = {**self.language.adverbs}
        adverbs |= {k: v for k, v in other.language.adverbs.items() if k not in adverbs}
        language = replace(self.language, adverbs=adverbs)
        commands = CommandList(self.benchmark.grammar, language, words)
        return Table.concatenate(
            [self, replace(other, commands=commands, facts=facts, generated=False)]
        )

    def take(self, rows: np.ndarray) -> "Table":
        facts, actions = self.facts.take(rows), self.actions.take(rows)
        facts["first_action"] = actions.starts[:-1]
        return replace(
            self,
            facts=facts,
            cells=self.cells.take(rows, axis=0),
            boxes=self.boxes[rows],
            references=self.references[rows],
            action_values=actions.values,
            reopen=None,
        )

    def scenes(self, rows: np.ndarray) -> Scenes:
        facts = self.facts.take(rows)
        cells, poses, targets = self.cells.take(rows, axis=0), facts["agent"], facts["target"]
        return Scenes(
            facts["command"], cells, poses, targets, self.boxes[rows], self.references[rows]
        )

    def __len__(self) -> int:
        return len(self.facts)

    def __reduce__(self) -> tuple[Any, ...]:
        if self.reopen is not None:
            return self.reopen, ()
        arrays = (getattr(self, name) for name in ARRAYS)
        return Table, (self.benchmark, self.commands, *arrays, self.generated)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Table":
        return self

    @property
    def grid_size(self) -> int:
        return int(self.cells.shape[1])

    @property
    def language(self) -> Language:
        return self.commands.language

    @property
    def vocabulary(self) -> Vocabulary:
        return self.commands.vocabulary

    @cached_property
    def actions(self) -> Ragged:
        starts = np.append(self.facts["first_action"], len(self.action_values))
        return Ragged(self.action_values, starts)

    @cached_property
    def digests(self) -> np.ndarray:
        """A hash of each row. Endless scenes never need one, so it waits until it is asked for."""
        facts, worlds = self.facts, world_hashes(self.cells, self.boxes)
        words, answers = self.commands.digests[facts["command"]], self.actions.hashes()
        return combine_hashes(words, worlds, answers, *facts["agent"].T, *facts["target"].T)

    @cached_property
    def longest_answer(self) -> int:
        return int(self.facts["length"].max(initial=0))

    def example(self, row: int, kind: type[Example] = Example) -> Example:
        fact = self.facts[row]
        first = fact["first_action"]
        return kind.trusted(
            self.commands[fact["command"]],
            fact["agent"].tolist(),
            objects_in(self.cells[row]) + objects_in(self.boxes[row]),
            self.grid_size,
            fact["target"].tolist(),
            self.action_values[first : first + fact["length"]].tolist(),
            self.benchmark,
            self.language,
        )
