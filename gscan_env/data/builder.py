"""Collects examples one at a time, from Python or from a file, and packs them into a `Table`."""

from array import array

import numpy as np

from gscan_env.core.scenes import Scenes
from gscan_env.core.world import BOX, MAX_COLORS, MAX_SHAPES, SIZES
from gscan_env.data import worlds
from gscan_env.data.answers import (
    MOST_REFERENCES,
    NO_REFERENCE,
    Locate,
    fill_in_answers,
    recognize_benchmark,
)
from gscan_env.data.benchmark import Benchmark
from gscan_env.data.checks import code_of, wall_code
from gscan_env.data.example import Example
from gscan_env.data.ragged import Ragged
from gscan_env.data.storage import Table
from gscan_env.language.command_list import CommandList
from gscan_env.language.commands import Language, Words
from gscan_env.utils.errors import GscanError, within

_Type = tuple[str, str, int]
"""A shape, a colour and a size."""
_A_WALL = ("wall", "", 0)
_MOST_TYPES = (MAX_SHAPES + 1) * MAX_COLORS * len(SIZES) + 1  # With the boxes and the wall.


class TableBuilder:
    """Call `add` for each example, and then `build`.

    A file may have a million examples, so they are kept as bytes, and not as Python objects.

    Attributes:
        keys: the JSON keys that the caller has met, from which the benchmark is recognised.
    """

    def __init__(self) -> None:
        self.keys: set[str] = set()
        self._grid_size = 0
        self._command_numbers: dict[Words, int] = {}

        # Codes depend on the world, which is known only at the end. Until then, each type of
        # object is numbered in the order in which it first occurs.
        self._numbers: dict[_Type, int] = {}
        self._first_rows: dict[_Type, int] = {}

        # These grow with every example. `Scenes` and `Ragged` explain them.
        self._command_ids = array("q")
        self._cells = array("H")
        self._poses = bytearray()
        self._targets = bytearray()
        self._references = array("h")
        self._actions = bytearray()
        self._action_starts = array("q", [0])

        # These grow only with some examples.
        self._boxes = array("H")
        self._rows_with_boxes = array("q")
        self._rows_without_target = array("q")
        self._rows_without_actions = array("q")

    def __len__(self) -> int:
        return len(self._command_ids)

    def add(self, example: Example) -> None:
        """Append one example, which may lack its target and its actions."""
        row = len(self)
        if row == 0:
            self._grid_size = example.grid_size
        elif example.grid_size != self._grid_size:
            raise GscanError(
                f"its grid size is {example.grid_size}, and that of the examples before it is "
                f"{self._grid_size}. A dataset has one grid size"
            )

        numbers = self._command_numbers
        self._command_ids.append(numbers.setdefault(example.command, len(numbers)))
        self._poses.extend(example.agent)
        self._add_objects(example, row)

        if example.target is None:
            self._rows_without_target.append(row)
        self._targets.extend(example.target or (0, 0))

        if example.actions is None:
            self._rows_without_actions.append(row)
        self._actions.extend(example.actions or ())
        self._action_starts.append(len(self._actions))

    def _add_objects(self, example: Example, row: int) -> None:
        size, area = self._grid_size, self._grid_size**2
        layers = array("H", [0]) * (2 * area)  # The cells, and then the boxes.
        places = []
        for thing in example.listed_objects:
            place = thing.row * size + thing.column
            if thing.shape == BOX:
                place += area
            layers[place] = self._numbers.get(thing[:3]) or self._new_number(thing[:3], row)
            places.append(place)
        for wall in example.walls:
            number = self._numbers.get(_A_WALL) or self._new_number(_A_WALL, row)
            layers[wall.row * size + wall.column] = number

        self._cells += layers[:area]
        if max(places, default=0) >= area:
            self.keys.add(BOX)
            self._rows_with_boxes.append(row)
            self._boxes += layers[area:]

        # Files list the objects that the clauses refer to after the target. This is only a guess,
        # which the grammar checks in `fill_in_answers`.
        references = places[1:] + [NO_REFERENCE] * MOST_REFERENCES
        self._references.extend(references[:MOST_REFERENCES])

    def _new_number(self, thing: _Type, row: int) -> int:
        if len(self._numbers) >= _MOST_TYPES:
            raise GscanError(f"the examples have more than {MAX_COLORS} colours")
        self._first_rows[thing] = row
        self._numbers[thing] = len(self._numbers) + 1
        return self._numbers[thing]

    def _extended(self, benchmark: Benchmark, locate: Locate) -> Benchmark:
        """Return the benchmark in the smallest world that has everything in these scenes."""
        colors, shapes = set(), set()
        for (shape, color, size), row in self._first_rows.items():
            if (shape, color, size) != _A_WALL:
                colors.add(color)
                shapes.add(shape)
                with within(locate(row)):
                    benchmark.in_world(worlds.extended(benchmark.world, colors, shapes, False))
        has_walls = _A_WALL in self._numbers
        return benchmark.in_world(worlds.extended(benchmark.world, colors, shapes, has_walls))

    def _scenes(self, benchmark: Benchmark, locate: Locate) -> Scenes:
        size, world = self._grid_size, benchmark.world
        codes = np.zeros(1 + len(self._numbers), world.code_type)  # By our own numbers.
        for thing, number in self._numbers.items():
            with within(locate(self._first_rows[thing])):
                codes[number] = wall_code(world) if thing == _A_WALL else code_of(*thing, world)

        boxes = world.no_boxes(len(self), size)
        if self._rows_with_boxes:
            boxes[self._rows_with_boxes] = codes[np.asarray(self._boxes)].reshape(-1, size, size)
        return Scenes(
            command_ids=np.asarray(self._command_ids),
            cells=codes[np.asarray(self._cells)].reshape(-1, size, size),
            poses=np.frombuffer(self._poses, np.uint8).reshape(-1, 3),
            targets=np.frombuffer(self._targets, np.uint8).reshape(-1, 2),
            boxes=boxes,
            references=np.asarray(self._references).reshape(-1, MOST_REFERENCES),
        )

    def build(
        self,
        language: Language,
        locate: Locate,
        benchmark: Benchmark | None = None,
        extend_world: bool = False,
    ) -> Table:
        """Return the table. The oracle fills in the missing targets and actions.

        Args:
            language: what the commands' words mean.
            locate: names a row in an error message.
            benchmark: by default it is recognised from `keys` and from the commands.
            extend_world: add any colours, shapes and walls that its world lacks, and do not refuse
                them.
        """
        if len(self) == 0:
            raise GscanError("there are no examples")
        if benchmark is None:
            benchmark = recognize_benchmark(list(self._command_numbers), language, self.keys)
        if extend_world:
            benchmark = self._extended(benchmark, locate)

        grammar = benchmark.grammar
        tokenized = [grammar.tokenize(words) for words in self._command_numbers]
        commands = CommandList(grammar, language, tokenized)
        scenes, actions = fill_in_answers(
            commands,
            self._scenes(benchmark, locate),
            Ragged(np.frombuffer(self._actions, np.uint8), np.asarray(self._action_starts)),
            self._rows_without_target,
            self._rows_without_actions,
            locate,
        )
        return Table.build(benchmark, commands, scenes, actions)
