"""Every form of observation, each stated once, for batches.

An observer turns the default observation of a batch into its own. A single environment is the batch
of one.
"""

import string
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from gscan_env.core.world import (
    ACTION_NAMES,
    HEADINGS,
    NO_ACTION,
    THING_TYPES,
    decode_boxes,
    decode_grids,
)
from gscan_env.language import captions
from gscan_env.observations import text_space
from gscan_env.task import Observation, Task
from gscan_env.utils.errors import GscanError, unknown, whole_number

Parts = dict[str, spaces.Space[Any]]


class Observer(ABC):
    """`parts` are the spaces of what comes in, which a wrapper below may have added to."""

    space: spaces.Space[Any]

    def __init__(self, task: Task, parts: Parts | None = None) -> None:
        self.task = task
        self._parts: Parts = dict(task.observation_space().spaces if parts is None else parts)

    @abstractmethod
    def __call__(self, batch: Observation) -> Any: ...

    def one(self, observation: Observation) -> Any:
        return row_of(self({key: array[None] for key, array in observation.items()}), 0)


def row_of(batch: Any, i: int) -> Any:
    return {key: rows[i] for key, rows in batch.items()} if isinstance(batch, dict) else batch[i]


class Grid(Observer):
    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.space = task.observation_space()

    def __call__(self, batch: Observation) -> Observation:
        return batch

    def one(self, observation: Observation) -> Observation:
        return observation


class Boxed(Observer):
    """The same keys and numbers, as float32 in `Box` spaces."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        highs = {"grid": 1, "command": len(task.vocabulary) - 1, "history": NO_ACTION}
        self.space = spaces.Dict(
            {k: spaces.Box(0, highs[k], part.shape, np.float32) for k, part in self._parts.items()}
        )

    def __call__(self, batch: Observation) -> Observation:
        return {key: array.astype(np.float32) for key, array in batch.items()}


class Flat(Observer):
    """One float32 vector, as Gymnasium's `flatten` makes it: ids become one-hot."""

    def __init__(self, task: Task, parts: Parts | None = None) -> None:
        super().__init__(task, parts)
        sizes = [spaces.flatdim(part) for part in self._parts.values()]
        self._starts = dict(zip(self._parts, np.cumsum([0, *sizes]).tolist(), strict=False))
        self._hot = {
            key: self._starts[key] + np.cumsum(part.nvec) - part.nvec
            for key, part in self._parts.items()
            if isinstance(part, spaces.MultiDiscrete)
        }
        self._size = sum(sizes)
        self.space = spaces.Box(0, 1, (self._size,), np.float32)

    def __call__(self, batch: Observation) -> np.ndarray:
        count = len(batch["grid"])
        flat = np.zeros((count, self._size), np.float32)
        for key, part in self._parts.items():
            if key in self._hot:
                flat[np.arange(count)[:, None], self._hot[key] + batch[key]] = 1
                continue
            rows = batch[key]
            if not isinstance(part, spaces.Box | spaces.MultiBinary):
                rows = np.array([spaces.flatten(part, row) for row in rows])
            rows = rows.reshape(count, -1)
            flat[:, self._starts[key] : self._starts[key] + rows.shape[1]] = rows
        return flat


class Pixels(Observer):
    def __init__(self, task: Task, parts: Parts | None = None, size: int | None = None) -> None:
        from gscan_env.rendering.tiles import TILE, paint  # it needs pygame

        super().__init__(task, parts)
        self._size = whole_number("size", TILE * task.grid_size if size is None else size, 8, 2048)
        self._paint = paint
        del self._parts["grid"]
        image = spaces.Box(0, 255, (self._size, self._size, 3), np.uint8)
        self.space = spaces.Dict(self._parts | {"image": image})

    def __call__(self, batch: Observation) -> Observation:
        kept = {key: batch[key] for key in self._parts}
        return kept | {"image": self._paint(batch["grid"], self._size)}


class Captions(Observer):
    def __init__(
        self, task: Task, parts: Parts | None = None, level: str = "full", blind: bool = False
    ) -> None:
        super().__init__(task, parts)
        size, has_boxes = task.grid_size, task.world.has_boxes
        self.vocabulary = captions.caption_vocabulary(size, has_boxes)
        captions.caption_level(level)
        things = [
            captions.object_words(code, level)
            for code, (shape, _, _) in enumerate(THING_TYPES, start=1)
            if shape in self.vocabulary.ids
        ]
        agents = [captions.agent_words(heading) for heading in range(len(HEADINGS))]
        places = [captions.place_words(*cell) for cell in np.ndindex(size, size)]
        self._things, self._agents, self._places = (
            np.array([self.vocabulary.encode(words, len(words)) for words in phrases])
            for phrases in (things, agents, places)
        )
        tables = self._things, self._agents, self._places
        self.words_used = np.unique(np.concatenate(tables, axis=None))
        self._phrases = 1 + size**2 * (2 if has_boxes else 1)
        if blind:
            del self._parts["grid"]
        # Flat, since Stable-Baselines3 takes no MultiDiscrete of two dimensions.
        ids = np.full(self._phrases * captions.PHRASE_LENGTH, len(self.vocabulary))
        self.space = spaces.Dict(self._parts | {"caption": spaces.MultiDiscrete(ids)})

    def phrases(self, grids: np.ndarray) -> np.ndarray:
        """`[row, phrase, word]`"""
        (cells, poses), boxes = decode_grids(grids), decode_boxes(grids)
        count, size = len(cells), self.task.grid_size
        ids = np.zeros((count, self._phrases, captions.PHRASE_LENGTH), np.int64)
        ids[:, 0] = np.c_[self._agents[poses[:, 2]], self._places[poses[:, 0] * size + poses[:, 1]]]
        codes = np.c_[cells.reshape(count, -1), boxes.reshape(count, boxes.shape[1] ** 2)]
        rows, places = np.nonzero(codes)
        words = np.c_[self._things[codes[rows, places] - 1], self._places[places % size**2]]
        ids[rows, np.cumsum(codes != 0, axis=1)[rows, places], : words.shape[1]] = words
        return ids

    def __call__(self, batch: Observation) -> Observation:
        ids = self.phrases(batch["grid"])
        return {key: batch[key] for key in self._parts} | {"caption": ids.reshape(len(ids), -1)}


class Text(Observer):
    def __init__(self, task: Task, parts: Parts | None = None, level: str = "full") -> None:
        super().__init__(task, parts)
        self._level, words = captions.caption_level(level), task.vocabulary.words
        things = task.grid_size**2 * (2 if task.world.has_boxes else 1)
        longest = 400 + 60 * things + task.command_length * (1 + max(map(len, words)))
        self.space = text_space.Text(longest, charset=frozenset(string.printable + "".join(words)))

    def __call__(self, batch: Observation) -> tuple[str, ...]:
        (cells, poses), boxes = decode_grids(batch["grid"]), decode_boxes(batch["grid"])
        size, texts = self.task.grid_size, []
        for i, history in enumerate(batch["history"].tolist()):
            recent = [ACTION_NAMES[action] for action in history if action != NO_ACTION]
            texts.append(
                f"Command: {' '.join(self.task.vocabulary.decode(batch['command'][i]))}.\n"
                f"Grid: {size} by {size}; the 1st row is north, and column 1 is west.\n"
                f"World: {captions.caption(cells[i], poses[i], self._level, boxes[i])}.\n"
                f"Last actions: {', '.join(recent) or 'none'}.\n"
                f"Answer with one of: {', '.join(ACTION_NAMES)}."
            )
        return tuple(texts)


OBSERVATIONS: Mapping[str, Callable[..., Observer]] = {
    "grid": Grid,
    "box": Boxed,
    "flat": Flat,
    "pixels": Pixels,
    "captions": Captions,
    "text": Text,
}


def observer(name: str, task: Task, **settings: Any) -> Observer:
    """What turns a batch of default observations into those of this name."""
    if not isinstance(name, str) or name not in OBSERVATIONS:
        raise GscanError(unknown("observation", name, OBSERVATIONS))
    return OBSERVATIONS[name](task, **settings)
