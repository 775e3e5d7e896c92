"""One example: a command in a scene, with its answer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from gscan_env.core.world import (
    BOX,
    CODES,
    FIRST_BOX,
    Action,
    Cell,
    Object,
    Pose,
    World,
    encode_grids,
    objects_in,
)
from gscan_env.data.benchmark import Benchmark
from gscan_env.data.builder import SceneBuilder
from gscan_env.data.scene import Scene, make_scene
from gscan_env.language.commands import Language
from gscan_env.utils.errors import GscanError, unknown
from gscan_env.utils.notebook import shown_by

_ACTIONS = tuple(Action)
_EDITABLE = ("command", "objects", "agent", "grid_size", "target")


@dataclass(frozen=True, init=False, eq=False)
class Example:
    """A command in a scene, with its answer.

    >>> Example("push a red circle", agent=(0, 0), objects=[("circle", "red", 2, 3, 1)])

    Leave `target` or `actions` out, and the environment or data set asks the oracle for them.
    """

    command: tuple[str, ...]
    agent: Pose
    objects: tuple[Object, ...]
    grid_size: int
    target: Cell | None
    actions: tuple[Action, ...] | None
    """The demonstration, without DONE."""
    _benchmark: ClassVar[Benchmark | None]
    _language: ClassVar[Language | None]
    """Those of the data set that it came from, if any."""

    def __init__(
        self,
        command: str | Sequence[str],
        agent: Sequence[int],
        objects: Iterable[Sequence[Any]],
        grid_size: int = 6,
        target: Sequence[int] | None = None,
        actions: str | Sequence[int | str] | np.ndarray | None = None,
    ) -> None:
        try:
            parts = Pose(*agent), [Object(*thing) for thing in objects]
            cell = None if target is None else Cell(*target)
        except TypeError:
            raise GscanError(
                "give the agent as (row, column) or (row, column, heading), each object as "
                "(shape, color, size, row, column), and the target as (row, column)"
            ) from None
        scene = make_scene(command, grid_size, *parts, cell, actions)
        layers = [layer for layer in (scene.cells, scene.boxes) if layer is not None]
        things = [
            t for layer in layers for t in objects_in(np.reshape(layer, (scene.grid_size, -1)))
        ]
        checked = scene.command, scene.agent, tuple(things), scene.grid_size, scene.target
        vars(self).update(vars(self.trusted(*checked, scene.actions)))

    @classmethod
    def trusted(
        cls,
        command: tuple[str, ...],
        agent: Sequence[int],
        objects: tuple[Object, ...],
        grid_size: int,
        target: Sequence[int] | None,
        actions: Sequence[int] | None,
        benchmark: Benchmark | None = None,
        language: Language | None = None,
    ) -> Self:
        """An example from parts that have been checked already, as a data set's have."""
        example = object.__new__(cls)
        vars(example).update(
            command=command,
            agent=Pose(*agent),
            objects=objects,
            grid_size=grid_size,
            target=None if target is None else Cell(*target),
            actions=None if actions is None else tuple([_ACTIONS[action] for action in actions]),
            _benchmark=benchmark,
            _language=language,
        )
        return example

    def edited(self, **changes: Any) -> "Example":
        """It with another `command`, `objects` or `agent`, and its answer worked out again.

        Where several objects then fit, give the `target` too.
        """
        for name in changes.keys() - _EDITABLE:
            raise GscanError(unknown("part of an example", name, _EDITABLE))
        changes = {"target": None, "actions": None} | changes
        new = replace(self, **changes)
        (builder := SceneBuilder()).add(scene_of(new))
        _, commands, scenes, actions = builder.finish(
            self._language or Language(), lambda _: "the edited example", self._benchmark
        )
        solved = new.grid_size, scenes.targets[0].tolist(), actions[0].tolist()
        return Example.trusted(
            commands[0], new.agent, new.objects, *solved, self._benchmark, self._language
        )

    _repr_png_ = shown_by("example_png")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Example) and self._parts() == other._parts()

    def __hash__(self) -> int:
        return hash(self._parts())

    def _parts(self) -> tuple[Any, ...]:
        return self.command, self.agent, self.objects, self.grid_size, self.target, self.actions

    @property
    def mission(self) -> str:
        """The command as one text."""
        return " ".join(self.command)

    @property
    def grid(self) -> np.ndarray:
        """The first observation's `[row, column, channel]` tensor."""
        cells, boxes = layers_of(self)
        return encode_grids(cells[None], np.array([self.agent]), boxes[None])[0]


def scene_of(example: Example) -> Scene:
    e = example
    return make_scene(e.command, e.grid_size, e.agent, e.objects, e.target, e.actions)


def layers_of(example: Example) -> tuple[np.ndarray, np.ndarray]:
    """The codes of its objects and of its boxes."""
    cells = np.zeros((example.grid_size, example.grid_size), np.uint8)
    world = World(has_boxes=any(thing.shape == BOX for thing in example.objects))
    world = example._benchmark.world if example._benchmark else world
    boxes = world.no_boxes(1, example.grid_size)[0]
    for thing in example.objects:
        code = CODES[thing[:3]]
        (cells if code < FIRST_BOX else boxes)[thing.row, thing.column] = code
    return cells, boxes
