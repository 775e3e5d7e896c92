"""Collects examples one at a time, from Python or from a file."""

from array import array
from collections.abc import Callable

import numpy as np

from gscan_env.core.world import BOX, Scenes
from gscan_env.data import demonstrations
from gscan_env.data.benchmark import Benchmark, recognize
from gscan_env.data.ragged import Ragged
from gscan_env.data.scene import MOST_REFERENCES, Scene
from gscan_env.language.command_list import CommandList
from gscan_env.language.commands import Language, Words
from gscan_env.utils.errors import GscanError

Locate = Callable[[int], str]
"""Names a row for an error message."""


class SceneBuilder:
    """The oracle fills in the targets and actions that scenes leave out."""

    def __init__(self) -> None:
        self.grid_size: int | None = None
        self.keys: set[str] = set()
        """What the source has shown of itself, by which its benchmark is told."""
        self._commands: dict[Words, int] = {}
        self._which = array("q")
        self._starts = array("q", [0])
        self._cells, self._poses, self._targets, self._actions = (bytearray() for _ in range(4))
        self._references = array("h")
        self._boxes, self._with_boxes = bytearray(), array("q")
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
        if scene.boxes is not None:
            self.keys.add(BOX)
            self._with_boxes.append(len(self))
            self._boxes += scene.boxes
        self._which.append(self._commands.setdefault(scene.command, len(self._commands)))
        self._cells += scene.cells
        self._poses.extend(scene.agent)
        self._targets.extend(scene.target or (0, 0))
        self._references.extend(scene.listed)
        self._actions += scene.actions or b""
        self._starts.append(len(self._actions))

    def _scenes(self, benchmark: Benchmark, size: int, locate: Locate) -> Scenes:
        if self._with_boxes and not benchmark.world.has_boxes:
            raise GscanError(
                f"{locate(self._with_boxes[0])} has a box, and {benchmark.title} has none. "
                "Boxes belong to dataset='reascan'"
            )
        boxes = benchmark.world.no_boxes(len(self), size)
        if self._with_boxes:
            boxes[self._with_boxes] = np.frombuffer(self._boxes, np.uint8).reshape(-1, size, size)
        return Scenes(
            np.asarray(self._which),
            np.frombuffer(self._cells, np.uint8).reshape(-1, size, size),
            np.frombuffer(self._poses, np.uint8).reshape(-1, 3),
            np.frombuffer(self._targets, np.uint8).reshape(-1, 2),
            boxes,
            np.asarray(self._references).reshape(-1, MOST_REFERENCES),
        )

    def _check_answerable(self, commands: CommandList, which: np.ndarray, locate: Locate) -> None:
        asked = np.union1d(self._no_target, self._no_actions).astype(np.int64)
        for row in asked[~commands.understood[which[asked]]] if len(asked) else ():
            try:
                commands.grammar.parse(commands[which[row]], commands.language)
            except GscanError as error:
                raise GscanError(
                    f"{locate(row)}: {error}. The oracle cannot answer this command; "
                    "correct it, or give the example its target and actions"
                ) from None

    def _find_targets(self, commands: CommandList, scenes: Scenes, locate: Locate) -> None:
        rows = np.asarray(self._no_target)
        scenes.targets[rows], fits = commands.grammar.resolve(commands.outlines, scenes.take(rows))
        for i in np.flatnonzero(fits != 1)[:1]:
            text = " ".join(commands[scenes.command_ids[rows[i]]])
            problem = f"is ambiguous: {fits[i]} objects fit" if fits[i] else "fits no object"
            raise GscanError(
                f"{locate(rows[i])}: {text!r} {problem}. "
                f"Change the scene or the command{', or give the target' * bool(fits[i])}"
            )

    def finish(
        self, language: Language, locate: Locate, benchmark: Benchmark | None = None
    ) -> tuple[Benchmark, CommandList, Scenes, Ragged]:
        """The arguments of `Table.build`. Without a `benchmark`, it is told from the examples."""
        if self.grid_size is None:
            raise GscanError("there are no examples")
        answered = not (self._no_target or self._no_actions)
        benchmark = benchmark or recognize(list(self._commands), language, self.keys, answered)
        grammar = benchmark.grammar
        commands = CommandList(grammar, language, [grammar.tokenize(w) for w in self._commands])
        scenes = self._scenes(benchmark, self.grid_size, locate)
        self._check_answerable(commands, scenes.command_ids, locate)
        if self._no_target:
            self._find_targets(commands, scenes, locate)
        scenes = scenes._replace(references=grammar.bind(commands.outlines, scenes))
        actions = Ragged(np.frombuffer(self._actions, np.uint8), np.asarray(self._starts))
        if len(rows := np.asarray(self._no_actions)):
            actions = actions.replace(rows, demonstrations.demonstrate(commands, scenes.take(rows)))
        return benchmark, commands, scenes, actions
