"""Other observations as wrappers, with settings that `observation=` does not have.

Each takes a single environment or a native batch.
"""

from typing import Any

import gymnasium as gym
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from gscan_env.core.actions import action_of, by_number
from gscan_env.env import GscanEnv
from gscan_env.observations.arrays import Flat, Pixels
from gscan_env.observations.observer import Observer
from gscan_env.observations.words import Captions, Text
from gscan_env.utils.errors import GscanError
from gscan_env.vector import GscanVectorEnv

__all__ = ["CaptionObservation", "FlatObservation", "PixelObservation", "TextObservation"]


class _Batched(VectorWrapper):
    """What each of the wrappers below becomes when it is given a batch."""

    def __init__(self, env: VectorEnv[Any, Any, Any], observer: Observer) -> None:
        super().__init__(env)
        self._observer = observer
        self.vocabulary = getattr(observer, "vocabulary", None)
        self.single_observation_space = observer.space
        self.observation_space = batch_space(observer.space, env.num_envs)

    def reset(self, **arguments: Any) -> Any:
        batch, infos = self.env.reset(**arguments)
        return self._observer(batch), infos

    def step(self, actions: Any) -> Any:
        if isinstance(self._observer, Text):
            actions = by_number(actions)
        batch, *outcome, infos = self.env.step(actions)
        for i, last in enumerate(infos.get("final_obs", ())):
            if last is not None:
                infos["final_obs"][i] = self._observer.one(last)
        return self._observer(batch), *outcome, infos


class _Wrapper(gym.ObservationWrapper[Any, Any, Any], RecordConstructorArgs):
    """A wrapper that changes observations into the form of the observer class `_form`."""

    _form: Any

    def __new__(cls, env: Any = None, *settings: Any, **named: Any) -> Any:
        """Gymnasium keeps wrappers of batches in a class of their own."""
        if isinstance(env, VectorEnv):
            return _Batched(env, cls._observer_for(env, *settings, **named))
        return super().__new__(cls)

    def __init__(self, env: gym.Env[Any, Any], **settings: Any) -> None:
        RecordConstructorArgs.__init__(self, **settings)
        gym.ObservationWrapper.__init__(self, env)
        self._observer = self._observer_for(env, **settings)
        self.observation_space = self._observer.space

    @classmethod
    def _observer_for(cls, env: Any, *settings: Any, **named: Any) -> Any:
        if isinstance(env, VectorEnv):
            space = env.single_observation_space
        else:
            space = env.observation_space
        parts = dict(getattr(space, "spaces", {}))
        has_grid = isinstance(parts.get("grid"), gym.spaces.MultiBinary | gym.spaces.Box)
        if not (isinstance(env.unwrapped, GscanEnv | GscanVectorEnv) and has_grid):
            raise GscanError(
                f"{cls.__name__} wraps a gSCAN-v0, single or native batch, that still has its grid "
                "observation"
            )
        return cls._form(env.unwrapped.task, parts, *settings, **named)

    def observation(self, observation: Any) -> Any:
        """Return one observation in this wrapper's form."""
        return self._observer.one(observation)


class FlatObservation(_Wrapper):
    """One float32 vector of zeros and ones, with every id one-hot.

    Example:
        >>> env = FlatObservation(gymnasium.make("gSCAN-v0"))
    """

    _form = Flat

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        super().__init__(env)


class PixelObservation(_Wrapper):
    """`image`, a picture of what `grid` holds, takes the place of `grid`.

    Args:
        size: the side of the picture in pixels. By default a cell has 16.

    Example:
        >>> env = PixelObservation(gymnasium.make("gSCAN-v0"), size=84)
    """

    _form = Pixels

    def __init__(self, env: gym.Env[Any, Any], size: int | None = None) -> None:
        super().__init__(env, size=size)


class CaptionObservation(_Wrapper):
    """Adds `caption`: 7 token ids for each phrase, padded with 0. `vocabulary` names the ids.

    Args:
        level: how much a phrase tells, as one of `CAPTION_LEVELS`.
        blind: remove `grid`.

    Example:
        >>> env = CaptionObservation(gymnasium.make("gSCAN-v0"), level="colors")
    """

    _form = Captions

    def __init__(self, env: gym.Env[Any, Any], level: str = "full", blind: bool = False) -> None:
        super().__init__(env, level=level, blind=blind)
        self.vocabulary = self._observer.vocabulary


class TextObservation(_Wrapper):
    """The observation as a prompt for a language model.

    Args:
        level: how much it tells of each object, as one of `CAPTION_LEVELS`.

    Example:
        >>> env = TextObservation(gymnasium.make("gSCAN-v0"))
    """

    _form = Text

    def __init__(self, env: gym.Env[Any, Any], level: str = "full") -> None:
        super().__init__(env, level=level)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        """Take an action by its number, or by a name such as "turn left"."""
        return super().step(action_of(action) if isinstance(action, str) else action)
