"""The forms of observation that describe the world in words: `captions` and `text`.

In the egocentric view, the rows and columns are those of the view, and the agent's heading is still
that of the compass.
"""

import string

import numpy as np
from gymnasium import spaces

from gscan_env.core.actions import ACTION_NAMES, NO_ACTION
from gscan_env.core.grids import decode_boxes, decode_cells, decode_grids
from gscan_env.core.world import HEADINGS, WALL
from gscan_env.language import captions
from gscan_env.observations import text_space
from gscan_env.observations.observer import Observer, Parts
from gscan_env.task import Observation, Task

# Generous limits on the characters of a text: for its fixed lines, and for each object.
_FIXED_CHARACTERS, _CHARACTERS_EACH = 400, 60  # Even a colour's longest name fits into 60.


def shown_worlds(batch: Observation, task: Task) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the cells, the poses and the boxes that observations of either view show."""
    grids, world = batch["grid"], task.world
    boxes = decode_boxes(grids, world, task.channels)
    if task.view_size is None:
        return *decode_grids(grids, world), boxes

    # The channel `wall` also marks what is off the grid: the rows and columns that are all wall,
    # from the edges of the view inwards.
    cells = decode_cells(grids, world, task.channels)
    is_floor = cells != WALL
    on_grid = _between(is_floor.any(axis=2))[:, :, None] & _between(is_floor.any(axis=1))[:, None]
    middle = np.full(len(grids), task.view_size // 2)
    return cells * on_grid, np.stack([middle, middle, batch["heading"]], axis=1), boxes


def _between(flags: np.ndarray) -> np.ndarray:
    """Set all of `[scene, position]` flags that lie between a scene's first and last true one."""
    from_start = np.logical_or.accumulate(flags, axis=1)
    from_end = np.logical_or.accumulate(flags[:, ::-1], axis=1)[:, ::-1]
    return from_start & from_end


def _most_things(task: Task) -> int:
    """Return how many objects and boxes a scene can hold."""
    layers = 2 if task.world.has_boxes else 1
    return layers * task.grid_size**2


class Captions(Observer):
    """Adds `caption`: a phrase for the agent and one for each object, as token ids."""

    def __init__(
        self, task: Task, parts: Parts | None = None, level: str = "full", blind: bool = False
    ) -> None:
        super().__init__(task, parts)
        captions.caption_level(level)
        self._side, _, _ = task.grid_shape
        self.vocabulary = captions.caption_vocabulary(self._side, task.world)

        # The ids of every part of a phrase are looked up once, by code, heading and flat cell.
        world = task.world
        codes = [*world.codes.values(), WALL] if world.has_walls else world.codes.values()
        things = {code: captions.object_words(code, level, world) for code in codes}
        agents = [captions.agent_words(heading) for heading in range(len(HEADINGS))]
        places = [captions.place_words(*cell) for cell in np.ndindex(self._side, self._side)]
        longest = max(map(len, things.values()))
        self._thing_ids = np.zeros((world.code_count, longest), np.int64)
        for code, words in things.items():
            self._thing_ids[code] = self.vocabulary.encode(words, longest)
        self._agent_ids = self._encode(agents)
        self._place_ids = self._encode(places)
        tables = self._thing_ids[list(things)], self._agent_ids, self._place_ids
        self.words_used = np.unique(np.concatenate(tables, axis=None))

        self._phrase_count = 1 + _most_things(task)
        if blind:
            del self._parts["grid"]
        # It is flat, since Stable-Baselines3 takes no MultiDiscrete of two dimensions.
        ids = np.full(self._phrase_count * captions.PHRASE_LENGTH, len(self.vocabulary))
        self.space = spaces.Dict(self._parts | {"caption": spaces.MultiDiscrete(ids)})

    def _encode(self, phrases: list[tuple[str, ...]]) -> np.ndarray:
        return np.array([self.vocabulary.encode(words, len(words)) for words in phrases])

    def phrases(self, grids: np.ndarray) -> np.ndarray:
        """Return the captions of grids in the world view, as `[batch, phrase, word]`."""
        return self._phrases({"grid": grids})

    def _phrases(self, batch: Observation) -> np.ndarray:
        cells, poses, boxes = shown_worlds(batch, self.task)
        count, area = len(cells), self._side**2
        ids = np.zeros((count, self._phrase_count, captions.PHRASE_LENGTH), np.int64)

        rows, columns, headings = poses.T
        agent_places = self._place_ids[rows * self._side + columns]
        ids[:, 0] = np.hstack([self._agent_ids[headings], agent_places])

        # [batch, place]: the objects in reading order, and then the boxes.
        codes = np.hstack([cells.reshape(count, area), boxes.reshape(count, boxes.shape[1] ** 2)])
        worlds, places = np.nonzero(codes)
        things = self._thing_ids[codes[worlds, places]]
        words = np.hstack([things, self._place_ids[places % area]])
        phrase_numbers = np.cumsum(codes != 0, axis=1)[worlds, places]
        ids[worlds, phrase_numbers, : words.shape[1]] = words
        return ids

    def __call__(self, batch: Observation) -> Observation:
        """Return the batch with `caption`, `[batch, phrase * word]`."""
        ids = self._phrases(batch)
        return {key: batch[key] for key in self._parts} | {"caption": ids.reshape(len(ids), -1)}


class Text(Observer):
    """The whole observation as a prompt for a language model."""

    def __init__(self, task: Task, parts: Parts | None = None, level: str = "full") -> None:
        super().__init__(task, parts)
        self._level = captions.caption_level(level)
        words = task.vocabulary.words
        command = task.command_length * (1 + max(map(len, words)))
        longest = _FIXED_CHARACTERS + _CHARACTERS_EACH * _most_things(task) + command
        self.space = text_space.Text(longest, charset=frozenset(string.printable + "".join(words)))

    def __call__(self, batch: Observation) -> tuple[str, ...]:
        """Return one text for each observation of the batch."""
        cells, poses, boxes = shown_worlds(batch, self.task)
        texts = []
        for i, history in enumerate(batch["history"].tolist()):
            caption = captions.caption(self.task.world, cells[i], poses[i], self._level, boxes[i])
            recent = [ACTION_NAMES[action] for action in history if action != NO_ACTION]
            texts.append(
                f"Command: {' '.join(self.task.vocabulary.decode(batch['command'][i]))}.\n"
                f"{self._layout(batch['grid'][i])}.\n"
                f"World: {caption}.\n"
                f"Last actions: {', '.join(recent) or 'none'}.\n"
                f"Answer with one of: {', '.join(ACTION_NAMES)}."
            )
        return tuple(texts)

    def _layout(self, grid: np.ndarray) -> str:
        side = len(grid)
        if self.task.view_size is None:
            return f"Grid: {side} by {side}; the 1st row is north, and column 1 is west"
        rows, columns = np.nonzero(grid[..., -1] == 0)
        return (
            f"View: {side} by {side}; the 1st row is ahead of the agent, and column 1 is on its "
            f"left. The grid covers rows {rows.min() + 1} to {rows.max() + 1} and columns "
            f"{columns.min() + 1} to {columns.max() + 1}"
        )
