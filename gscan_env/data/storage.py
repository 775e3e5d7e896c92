"""The arrays that store all examples of a dataset.

A split is only a list of row numbers into one `Table`, so splitting, filtering and sampling copy
no examples. Users never need a `Table`: `Examples` gives the same data for the rows that it has.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gscan_env.core.rules import AGENT, act
from gscan_env.core.scenes import Scenes
from gscan_env.core.world import World, walls_in
from gscan_env.data import demonstrations, worlds
from gscan_env.data.benchmark import Benchmark
from gscan_env.data.example import Example
from gscan_env.data.ragged import Ragged
from gscan_env.language.command_list import CommandList
from gscan_env.language.commands import Language
from gscan_env.language.vocabulary import Vocabulary
from gscan_env.utils.arrays import combine_hashes, frozen
from gscan_env.utils.errors import GscanError
from gscan_env.utils.jit import kernel

# The limits on generated and added examples together.
MAX_EXAMPLES = 10_000_000
MAX_CELLS = 2_000_000_000

# One record holds all that is needed to start an episode, apart from the cells. Drawing a random
# example then reads two places in memory, and not seven.
FACTS = np.dtype(
    [
        ("first_action", "<i8"),  # where the demonstration starts in `action_values`
        ("command", "<i4"),  # the command's position in `commands`
        ("length", "<i4"),  # the number of actions in the demonstration
        ("agent", "u1", 3),  # row, column and heading
        ("target", "u1", 2),  # row and column
        ("end", "u1", 2),  # the row and column where the demonstration leaves the agent
    ],
    align=True,
)
ARRAYS = ("facts", "cells", "boxes", "references", "action_values")
"""The names of a table's arrays, in the order of its fields."""


@kernel
def _note_ends(facts: np.ndarray, cells: np.ndarray, actions: np.ndarray, agents: Any) -> None:
    agent = agents[0]
    for i in range(len(facts)):
        fact, world = facts[i], cells[i]
        start, end, first_action = fact["agent"], fact["end"], fact["first_action"]
        agent.row, agent.column, agent.heading = start[0], start[1], start[2]
        agent.effort = 0
        for j in range(first_action, first_action + fact["length"]):
            act(world, agent, actions[j])
        end[0], end[1] = agent.row, agent.column


def check_size(examples: int, grid_size: int, cause: str) -> None:
    """Refuse to make more examples than memory is likely to hold. `cause` names the options."""
    if examples > MAX_EXAMPLES or examples * grid_size**2 > MAX_CELLS:
        raise GscanError(
            f"{cause} would make {examples:,} examples; the limits are {MAX_EXAMPLES:,} examples "
            f"and {MAX_CELLS:,} cells. Lower one of them"
        )


def object_hashes(cells: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Return `[example]`, a hash of the objects and boxes in each scene."""
    hashes = Ragged.from_rows(cells).hashes()
    if boxes.size == 0:
        return hashes
    return combine_hashes(hashes, Ragged.from_rows(boxes).hashes())


@dataclass(eq=False)
class Table:
    """All examples of a dataset, one in each row. A table never changes once it is made.

    Attributes:
        benchmark: the benchmark whose grammar and world the examples have.
        commands: the distinct commands.
        facts: `[example]` records of the type `FACTS`.
        cells: `[example, row, column]`, the code of the object in each cell, or 0.
        boxes: the same for boxes. It has no rows or columns in a world without boxes.
        references: `[example, clause]`, as in `Scenes`.
        action_values: all demonstrations, one after another.
        generated: whether a generator made every row, so that the answers need no check.
        reopen: opens the table again if its arrays map a cache file. A pickle then stores this
            function in place of the arrays.
    """

    benchmark: Benchmark
    commands: CommandList
    facts: np.ndarray
    cells: np.ndarray
    boxes: np.ndarray
    references: np.ndarray
    action_values: np.ndarray
    generated: bool = False
    reopen: Callable[[], "Table"] | None = None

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
        """Make a table of scenes and their demonstrations. Without those, the oracle answers."""
        generated = actions is None
        facts = np.zeros(scenes.size, FACTS)
        if actions is None:
            actions, facts["end"] = demonstrations.solve(commands, scenes)
        facts["command"] = scenes.command_ids
        facts["agent"] = scenes.poses
        facts["target"] = scenes.targets
        facts["first_action"] = actions.starts[:-1]
        facts["length"] = actions.lengths
        if not generated:
            # Given demonstrations may end anywhere, so they are played out on a copy of the cells.
            _note_ends(facts, scenes.cells.copy(), actions.values, np.zeros(1, AGENT))
        arrays = scenes.cells, scenes.boxes, scenes.references, actions.values
        return cls(benchmark, commands, facts, *arrays, generated)

    @classmethod
    def concatenate(cls, parts: Sequence["Table"]) -> "Table":
        """Stack tables. The commands of the last one must begin with those of every other."""
        # NumPy copies records field by field, which is many times slower than copying their bytes.
        facts = np.concatenate([part.facts.view(np.uint8) for part in parts]).view(FACTS)
        facts["first_action"] = np.cumsum(facts["length"]) - facts["length"]
        return cls(
            benchmark=parts[-1].benchmark,
            commands=parts[-1].commands,
            facts=facts,
            cells=np.concatenate([part.cells for part in parts]),
            boxes=np.concatenate([part.boxes for part in parts]),
            references=np.concatenate([part.references for part in parts]),
            action_values=np.concatenate([part.action_values for part in parts]),
            generated=all(part.generated for part in parts),
        )

    def joined(self, other: "Table") -> "Table":
        """Return this table followed by another, which may have other commands and adverbs."""
        if other.benchmark.name != self.benchmark.name or other.grid_size != self.grid_size:
            raise GscanError(
                f"examples of {other.benchmark.title} on a grid of {other.grid_size} cannot join "
                f"those of {self.benchmark.title} on a grid of {self.grid_size}"
            )
        if other.world != self.world:
            raise GscanError(
                f"examples from a world with {worlds.in_words(other.world)} cannot join those from "
                f"one with {worlds.in_words(self.world)}. Load both with the same options"
            )

        # Append the commands that are new, and renumber the other table's rows to match.
        all_words = list(self.commands)
        numbers = {words: number for number, words in enumerate(all_words)}
        new_number = np.zeros(len(other.commands), np.int32)
        for old_number in np.unique(other.facts["command"]):
            words = other.commands[old_number]
            if words not in numbers:
                numbers[words] = len(all_words)
                all_words.append(words)
            new_number[old_number] = numbers[words]
        facts = other.facts.copy()
        facts["command"] = new_number[facts["command"]]

        adverbs = dict(self.language.adverbs)
        for adverb, program in other.language.adverbs.items():
            adverbs.setdefault(adverb, program)
        language = replace(self.language, adverbs=adverbs)

        commands = CommandList(self.benchmark.grammar, language, all_words)
        renumbered = replace(other, commands=commands, facts=facts, generated=False)
        return Table.concatenate([self, renumbered])

    def take(self, rows: np.ndarray) -> "Table":
        """Return a new table with copies of these rows."""
        facts = self.facts.take(rows)
        actions = self.actions.take(rows)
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
        """Return copies of these rows without their actions, as the oracle takes them."""
        facts = self.facts.take(rows)
        return Scenes(
            command_ids=facts["command"],
            cells=self.cells.take(rows, axis=0),
            poses=facts["agent"],
            targets=facts["target"],
            boxes=self.boxes[rows],
            references=self.references[rows],
        )

    def example(self, row: int, kind: type[Example] = Example) -> Example:
        """Return one row as an `Example`, or as the subclass `kind`."""
        fact, world = self.facts[row], self.world
        first = fact["first_action"]
        return kind.from_checked(
            command=self.commands[fact["command"]],
            agent=fact["agent"].tolist(),
            objects=world.objects_in(self.cells[row]) + world.objects_in(self.boxes[row]),
            walls=walls_in(self.cells[row]) if world.has_walls else (),
            grid_size=self.grid_size,
            target=fact["target"].tolist(),
            actions=self.action_values[first : first + fact["length"]].tolist(),
            benchmark=self.benchmark,
            language=self.language,
        )

    @property
    def grid_size(self) -> int:
        """The number of rows of the grid, and of columns."""
        return int(self.cells.shape[1])

    @property
    def world(self) -> World:
        """What the codes in `cells` stand for."""
        return self.benchmark.world

    @property
    def language(self) -> Language:
        """What the commands' words mean."""
        return self.commands.language

    @property
    def vocabulary(self) -> Vocabulary:
        """The words behind the token ids of the `command` observation."""
        return self.commands.vocabulary

    @cached_property
    def actions(self) -> Ragged:
        """Every row's demonstration."""
        starts = np.append(self.facts["first_action"], len(self.action_values))
        return Ragged(self.action_values, starts)

    @cached_property
    def digests(self) -> np.ndarray:
        """`[example]`, a hash of each whole row. Fingerprints are made of these."""
        return combine_hashes(
            self.commands.digests[self.facts["command"]],
            object_hashes(self.cells, self.boxes),
            self.actions.hashes(),
            *self.facts["agent"].T,
            *self.facts["target"].T,
        )

    @cached_property
    def longest_answer(self) -> int:
        """The most actions that a demonstration has."""
        return int(self.facts["length"].max(initial=0))

    def __len__(self) -> int:
        return len(self.facts)

    def __reduce__(self) -> tuple[Any, ...]:
        if self.reopen is not None:
            return self.reopen, ()
        arrays = [getattr(self, name) for name in ARRAYS]
        return Table, (self.benchmark, self.commands, *arrays, self.generated)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Table":
        return self  # Gymnasium deep-copies an environment's arguments, and a table never changes.
