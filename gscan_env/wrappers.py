"""Other observations for `gSCAN-v0`: flat, pixels, text and captions."""

import string
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs
from PIL import Image

from gscan_env.envs.single import GscanEnv
from gscan_env.envs.task import Observation
from gscan_env.errors import GscanError, unknown, whole_number
from gscan_env.language.captions import PHRASE_LENGTH, caption_level, caption_vocabulary, phrases
from gscan_env.world.state import ACTION_NAMES, NO_ACTION, Action, decode_grids

__all__ = ["CaptionObservation", "FlatObservation", "PixelObservation", "TextObservation"]


class _Wrapper(gym.ObservationWrapper[Any, Any, Observation], RecordConstructorArgs):
    def __init__(self, env: gym.Env[Observation, Any], **arguments: Any) -> None:
        RecordConstructorArgs.__init__(self, **arguments)
        gym.ObservationWrapper.__init__(self, env)
        inner, space = env.unwrapped, env.observation_space
        parts = dict(getattr(space, "spaces", {}))
        if not isinstance(inner, GscanEnv) or "grid" not in parts:
            raise GscanError(
                f"{type(self).__name__} wraps a single gSCAN-v0 that still has its grid observation"
            )
        self._inner: GscanEnv = inner
        self._spaces: dict[str, spaces.Space[Any]] = parts


class FlatObservation(_Wrapper):
    """One float32 vector of zeros and ones: `command` one-hot, `grid`, then `history` one-hot."""

    def __init__(self, env: gym.Env[Observation, Any]) -> None:
        super().__init__(env)
        self.observation_space = spaces.Box(
            0, 1, (spaces.flatdim(env.observation_space),), np.float32
        )

    def observation(self, observation: Observation) -> np.ndarray:
        return np.asarray(spaces.flatten(self.env.observation_space, observation), np.float32)


class PixelObservation(_Wrapper):
    """`image`, a picture of the world `size` pixels square, takes the place of `grid`.

    It shows no trail and no verdict. By default a cell has 16 pixels.
    """

    def __init__(self, env: gym.Env[Observation, Any], size: int | None = None) -> None:
        super().__init__(env, size=size)
        size = 16 * self._inner.task.grid_size if size is None else size
        self._size = whole_number("size", size, 8, 2048)
        del self._spaces["grid"]
        image = spaces.Box(0, 255, (self._size, self._size, 3), np.uint8)
        self.observation_space = spaces.Dict(self._spaces | {"image": image})

    def observation(self, observation: Observation) -> Observation:
        from gscan_env.display.picture import draw_world

        cells, poses = decode_grids(observation["grid"][None])
        world = Image.fromarray(draw_world(cells[0], poses[0], self._size))
        image = np.array(world.resize((self._size, self._size), Image.Resampling.BOX))
        return {key: observation[key] for key in self._spaces} | {"image": image}


class CaptionObservation(_Wrapper):
    """Adds `caption`: 7 token ids for each phrase, padded with 0, at one of `CAPTION_LEVELS`.

    `vocabulary` names the ids. `blind` removes `grid`.
    """

    def __init__(
        self, env: gym.Env[Observation, Any], level: str = "full", blind: bool = False
    ) -> None:
        super().__init__(env, level=level, blind=blind)
        size = self._inner.task.grid_size
        self._level, self.vocabulary = caption_level(level), caption_vocabulary(size)
        self._shape = size**2 + 1, PHRASE_LENGTH
        if blind:
            del self._spaces["grid"]
        # Flat, since Stable-Baselines3 takes no MultiDiscrete of two dimensions.
        caption = spaces.MultiDiscrete(np.full(np.prod(self._shape), len(self.vocabulary)))
        self.observation_space = spaces.Dict(self._spaces | {"caption": caption})

    def observation(self, observation: Observation) -> Observation:
        cells, poses = decode_grids(observation["grid"][None])
        caption = np.zeros(self._shape, np.int64)
        for row, words in zip(caption, phrases(cells[0], poses[0], self._level), strict=False):
            row[:] = self.vocabulary.encode(words, PHRASE_LENGTH)
        return {key: observation[key] for key in self._spaces} | {"caption": caption.reshape(-1)}


class TextObservation(_Wrapper):
    """The observation as a text for a language model. `step` also takes actions by name."""

    def __init__(self, env: gym.Env[Observation, Any], level: str = "full") -> None:
        super().__init__(env, level=level)
        self._level, task = caption_level(level), self._inner.task
        words = task.vocabulary.words
        longest = 400 + 60 * task.grid_size**2 + task.command_length * (1 + max(map(len, words)))
        charset = frozenset(string.printable + "".join(words))
        self.observation_space = spaces.Text(longest, charset=charset)

    def observation(self, observation: Observation) -> str:
        size = self._inner.task.grid_size
        recent = [ACTION_NAMES[action] for action in observation["history"] if action != NO_ACTION]
        return (
            f"Command: {self._inner.mission}.\n"
            f"Grid: {size} by {size}; the 1st row is north, and column 1 is west.\n"
            f"World: {self._inner.caption(self._level)}.\n"
            f"Last actions: {', '.join(recent) or 'none'}.\n"
            f"Answer with one of: {', '.join(ACTION_NAMES)}."
        )

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        if isinstance(action, str):
            name = " ".join(
                action.lower()
                .replace("_", " ")
                .strip(string.punctuation + string.whitespace)
                .split()
            )
            if name not in ACTION_NAMES:
                raise GscanError(unknown("action", action, ACTION_NAMES))
            action = Action(ACTION_NAMES.index(name))
        return super().step(action)
