"""Collects examples one at a time, from Python or from a file, and packs them into a `Table`."""

from array import array

import numpy as np

from gscan_env.core.world import BOX, CODES, Scenes
from gscan_env.data.answers import (
    MOST_REFERENCES,
    NO_REFERENCE,
    Locate,
    fill_in_answers,
    recognize_benchmark,
)
from gscan_env.data.benchmark import Benchmark
from gscan_env.data.example import Example, check_may_have_boxes
from gscan_env.data.ragged import Ragged
from gscan_env.data.storage import Table
from gscan_env.language.command_list import CommandList
from gscan_env.language.commands import Language, Words
from gscan_env.utils.errors import GscanError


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

        # These grow with every example. `Scenes` and `Ragged` explain them.
        self._command_ids = array("q")
        self._cells = bytearray()
        self._poses = bytearray()
        self._targets = bytearray()
        self._references = array("h")
        self._actions = bytearray()
        self._action_starts = array("q", [0])

        # These grow only with some examples.
        self._boxes = bytearray()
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
        area = self._grid_size**2
        layers = bytearray(2 * area)  # The cells, and then the boxes.
        places = []
        for shape, color, size, object_row, object_column in example.listed_objects:
            place = object_row * self._grid_size + object_column
            if shape == BOX:
                place += area
            layers[place] = CODES[shape, color, size]
            places.append(place)

        self._cells += layers[:area]
        if max(places, default=0) >= area:
            self.keys.add(BOX)
            self._rows_with_boxes.append(row)
            self._boxes += layers[area:]

        # Files list the objects that the clauses refer to after the target. This is only a guess,
        # which the grammar checks in `fill_in_answers`.
        references = places[1:] + [NO_REFERENCE] * MOST_REFERENCES
        self._references.extend(references[:MOST_REFERENCES])

    def _scenes(self, benchmark: Benchmark, locate: Locate) -> Scenes:
        size = self._grid_size
        boxes = benchmark.world.no_boxes(len(self), size)
        if self._rows_with_boxes:
            check_may_have_boxes(benchmark, locate(self._rows_with_boxes[0]))
            given = np.frombuffer(self._boxes, np.uint8).reshape(-1, size, size)
            boxes[self._rows_with_boxes] = given
        return Scenes(
            command_ids=np.asarray(self._command_ids),
            cells=np.frombuffer(self._cells, np.uint8).reshape(-1, size, size),
            poses=np.frombuffer(self._poses, np.uint8).reshape(-1, 3),
            targets=np.frombuffer(self._targets, np.uint8).reshape(-1, 2),
            boxes=boxes,
            references=np.asarray(self._references).reshape(-1, MOST_REFERENCES),
        )

    def build(
        self, language: Language, locate: Locate, benchmark: Benchmark | None = None
    ) -> Table:
        """Return the table. The oracle fills in the missing targets and actions.

        Args:
            language: what the commands' words mean.
            locate: names a row in an error message.
            benchmark: by default it is recognised from `keys` and from the commands.
        """
        if len(self) == 0:
            raise GscanError("there are no examples")
        if benchmark is None:
            benchmark = recognize_benchmark(list(self._command_numbers), language, self.keys)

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
