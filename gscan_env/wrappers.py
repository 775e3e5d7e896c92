"""Other observations as wrappers, with settings that `observation=` does not have.

Each takes a single environment or a native batch.
"""

from typing import Any

import gymnasium as gym
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from gscan_env.core.world import action_of
from gscan_env.env import GscanEnv
from gscan_env.fast.episodes import by_number
from gscan_env.observations import forms
from gscan_env.observations.forms import Observer
from gscan_env.utils.errors import GscanError
from gscan_env.vector import GscanVectorEnv

__all__ = ["CaptionObservation", "FlatObservation", "PixelObservation", "TextObservation"]


class _Batched(VectorWrapper):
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
        if isinstance(self._observer, forms.Text):
            actions = by_number(actions)
        batch, *outcome, infos = self.env.step(actions)
        for i, last in enumerate(infos.get("final_obs", ())):
            infos["final_obs"][i] = last and self._observer.one(last)
        return self._observer(batch), *outcome, infos


class _Wrapper(gym.ObservationWrapper[Any, Any, Any], RecordConstructorArgs):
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
        space = (
            env.single_observation_space if isinstance(env, VectorEnv) else env.observation_space
        )
        parts = dict(getattr(space, "spaces", {}))
        has_grid = isinstance(parts.get("grid"), gym.spaces.MultiBinary | gym.spaces.Box)
        if not (isinstance(env.unwrapped, GscanEnv | GscanVectorEnv) and has_grid):
            raise GscanError(
                f"{cls.__name__} wraps a gSCAN-v0, single or native batch, that still has its grid "
                "observation"
            )
        return cls._form(env.unwrapped.task, parts, *settings, **named)

    def observation(self, observation: Any) -> Any:
        """One observation in this wrapper's form."""
        return self._observer.one(observation)


class FlatObservation(_Wrapper):
    """One float32 vector of zeros and ones: `command` one-hot, `grid`, then `history` one-hot."""

    _form = forms.Flat

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        super().__init__(env)


class PixelObservation(_Wrapper):
    """`image`, a picture of the world `size` pixels square, takes the place of `grid`.

    It shows no trail and no verdict. By default a cell has 16 pixels; other sizes are far slower.
    """

    _form = forms.Pixels

    def __init__(self, env: gym.Env[Any, Any], size: int | None = None) -> None:
        super().__init__(env, size=size)


class CaptionObservation(_Wrapper):
    """Adds `caption`: 7 token ids for each phrase, padded with 0, at one of `CAPTION_LEVELS`.

    `vocabulary` names the ids. `blind` removes `grid`.
    """

    _form = forms.Captions

    def __init__(self, env: gym.Env[Any, Any], level: str = "full", blind: bool = False) -> None:
        super().__init__(env, level=level, blind=blind)
        self.vocabulary = self._observer.vocabulary


class TextObservation(_Wrapper):
    """The observation as a text for a language model, with the world at a caption's `level`."""

    _form = forms.Text

    def __init__(self, env: gym.Env[Any, Any], level: str = "full") -> None:
        super().__init__(env, level=level)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        """Take an action by its number, or by a name such as "turn left"."""
        return super().step(action_of(action) if isinstance(action, str) else action)
