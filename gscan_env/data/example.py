"""One example: a command in a scene, with its answer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from gscan_env.core.actions import Action
from gscan_env.core.grids import encode_grids
from gscan_env.core.scenes import Scenes
from gscan_env.core.world import BOX, Cell, Object, Pose, World
from gscan_env.data import checks, worlds
from gscan_env.data.answers import (
    MOST_REFERENCES,
    NO_REFERENCE,
    fill_in_answers,
    recognize_benchmark,
)
from gscan_env.data.benchmark import Benchmark
from gscan_env.data.ragged import Ragged
from gscan_env.language.command_list import CommandList
from gscan_env.language.commands import Language
from gscan_env.utils.errors import GscanError, unknown
from gscan_env.utils.notebook import shown_by

_ACTIONS = tuple(Action)
_EDITABLE = ("command", "objects", "agent", "grid_size", "target", "walls")


def _reading_order(thing: Object) -> tuple[bool, int, int]:
    """Sort objects by row and column, with the boxes last."""
    return thing.shape == BOX, thing.row, thing.column


@dataclass(frozen=True, init=False, eq=False)
class Example:
    """A command in a scene, with its answer.

    Rows and columns count from 0 at the top left. If you leave out `target` or `actions`, the
    environment or dataset that receives the example asks the oracle for them.

    Args:
        command: a text such as "push a red circle", or a list of its words.
        agent: `(row, column)` or `(row, column, heading)`. The heading is 0 for east, which is the
            default, 1 for south, 2 for west and 3 for north.
        objects: each as `(shape, color, size, row, column)`.
        grid_size: the number of rows, and of columns.
        target: the `(row, column)` of the object that the command is about.
        actions: the demonstration, without DONE, as names, as numbers or as a text with commas.
        walls: each as `(row, column)`.

    Example:
        >>> example = Example("push a red circle", (0, 0), [("circle", "red", 2, 3, 1)])
        >>> example.mission
        'push a red circle'
    """

    command: tuple[str, ...]
    agent: Pose
    objects: tuple[Object, ...]
    """The objects by row and column, with any boxes last."""
    grid_size: int
    target: Cell | None
    actions: tuple[Action, ...] | None
    """The demonstration, without DONE."""
    walls: tuple[Cell, ...]

    # The next three say where an example came from, and play no part in comparing or printing it.
    # `ClassVar` keeps them out of the dataclass's fields.
    benchmark: ClassVar[Benchmark | None] = None
    """The benchmark of the dataset that it was taken from, if there is one."""
    language: ClassVar[Language | None] = None
    """The language of the dataset that it was taken from, if there is one."""
    listed_objects: ClassVar[Sequence[Object]] = ()
    """The objects in their given order. Files list the target first, and then the objects that
    the command's clauses refer to."""

    def __init__(
        self,
        command: str | Sequence[str],
        agent: Sequence[int],
        objects: Iterable[Sequence[Any]],
        grid_size: int = 6,
        target: Sequence[int] | None = None,
        actions: str | Sequence[int | str] | np.ndarray | None = None,
        walls: Iterable[Sequence[int]] = (),
    ) -> None:
        grid_size = checks.checked_grid_size(grid_size)
        try:
            listed = checks.checked_objects(objects, grid_size)
            agent = checks.checked_pose(Pose(*agent), grid_size)
            wall_cells = checks.checked_walls(walls, agent, listed, grid_size)
            if target is not None:
                target = checks.checked_target(Cell(*target), listed, grid_size)
        except TypeError:
            raise GscanError(
                "give the agent as (row, column) or (row, column, heading), each object as "
                "(shape, color, size, row, column), and the target and each wall as (row, column)"
            ) from None

        # The class is frozen, so its attributes are set through `vars`.
        vars(self).update(
            command=checks.command_words(command),
            agent=agent,
            objects=tuple(sorted(listed, key=_reading_order)),
            grid_size=grid_size,
            target=target,
            actions=None if actions is None else checks.checked_actions(actions),
            walls=wall_cells,
            listed_objects=listed,
        )

    @classmethod
    def from_checked(
        cls,
        command: tuple[str, ...],
        agent: Sequence[int],
        objects: tuple[Object, ...],
        walls: tuple[Cell, ...],
        grid_size: int,
        target: Sequence[int],
        actions: Sequence[int],
        benchmark: Benchmark,
        language: Language,
    ) -> Self:
        """Make an example from parts that have been checked already, as a dataset's have."""
        example = object.__new__(cls)
        vars(example).update(
            command=command,
            agent=Pose(*agent),
            objects=objects,
            walls=walls,
            grid_size=grid_size,
            target=Cell(*target),
            actions=tuple([_ACTIONS[action] for action in actions]),
            benchmark=benchmark,
            language=language,
            listed_objects=objects,
        )
        return example

    def edited(self, **changes: Any) -> "Example":
        """Return a copy with some parts changed, and with its target and actions worked out again.

        Args:
            **changes: a new `command`, `objects`, `walls`, `agent` or `grid_size`. If several
                objects then fit the command, give the `target` too.

        Returns:
            A new example, which follows the rules of the dataset that this one came from.

        Example:
            >>> example = Example("walk to a circle", (0, 0), [("circle", "red", 2, 0, 3)])
            >>> [action.text for action in example.edited(agent=(0, 2)).actions]
            ['walk']
        """
        for name in changes:
            if name not in _EDITABLE:
                raise GscanError(unknown("part of an example", name, _EDITABLE))
        changes = {"target": None, "actions": None} | changes
        new = replace(self, **changes)

        language = self.language or Language()
        shapes = {thing.shape for thing in new.objects}
        benchmark = self.benchmark or recognize_benchmark([new.command], language, shapes)
        return _answered(new, benchmark, language)

    @property
    def mission(self) -> str:
        """The command as one text."""
        return " ".join(self.command)

    @property
    def world(self) -> World:
        """The world of the dataset that it came from, or else the smallest one that holds it."""
        if self.benchmark is not None:
            return self.benchmark.world
        has_boxes = any(thing.shape == BOX for thing in self.objects)
        return _world_holding(self, World(has_boxes=has_boxes))

    @property
    def grid(self) -> np.ndarray:
        """The first `grid` observation, `[row, column, channel]`."""
        cells, boxes = layers_of(self)
        return encode_grids(cells[None], np.array([self.agent]), boxes[None], self.world)[0]

    def _parts(self) -> tuple[Any, ...]:
        scene = self.agent, self.objects, self.walls, self.grid_size
        return self.command, *scene, self.target, self.actions

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Example) and self._parts() == other._parts()

    def __hash__(self) -> int:
        return hash(self._parts())

    _repr_png_ = shown_by("example_png")


def layers_of(example: Example, world: World | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Return the codes of an example's objects and walls, and of its boxes, each `[row, column]`.

    In a world without boxes, the second array is empty. By default the world is the example's.
    """
    world = world or example.world
    cells = np.zeros((example.grid_size, example.grid_size), world.code_type)
    boxes = world.no_boxes(1, example.grid_size)[0]
    for shape, color, size, row, column in example.objects:
        layer = boxes if shape == BOX else cells
        layer[row, column] = checks.code_of(shape, color, size, world)
    for wall in example.walls:
        cells[wall] = checks.wall_code(world)
    return cells, boxes


def _world_holding(example: Example, world: World) -> World:
    """Return the smallest world that has all of `world`, and everything in an example's scene."""
    colors = {thing.color for thing in example.objects}
    shapes = {thing.shape for thing in example.objects}
    return worlds.extended(world, colors, shapes, bool(example.walls))


def _answered(example: Example, benchmark: Benchmark, language: Language) -> Example:
    """Return the example with the oracle's actions, and with the oracle's target if it has none."""
    place = "the edited example"
    benchmark = benchmark.in_world(_world_holding(example, benchmark.world))

    # The oracle answers many scenes at once, so this one becomes a batch of one.
    words = benchmark.grammar.tokenize(example.command)
    cells, boxes = layers_of(example, benchmark.world)
    scenes = Scenes(
        command_ids=np.zeros(1, np.int64),
        cells=cells[None],
        poses=np.array([example.agent], np.uint8),
        targets=np.array([example.target or (0, 0)], np.uint8),
        boxes=boxes[None],
        references=np.full((1, MOST_REFERENCES), NO_REFERENCE, np.int16),
    )
    scenes, actions = fill_in_answers(
        CommandList(benchmark.grammar, language, [words]),
        scenes,
        Ragged.of([[]]),
        without_target=[0] if example.target is None else [],
        without_actions=[0],
        locate=lambda row: place,
    )
    return Example.from_checked(
        command=words,
        agent=example.agent,
        objects=example.objects,
        walls=example.walls,
        grid_size=example.grid_size,
        target=scenes.targets[0].tolist(),
        actions=actions[0].tolist(),
        benchmark=benchmark,
        language=language,
    )
