"""Scoring a model of Stable-Baselines3 with `gscan_env.evaluate`."""

from typing import Any, Literal

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.vec_env import VecNormalize

from gscan_env.utils.errors import GscanError, whole_number

_NO_KEY = ""
"""Stands for the key of an observation that is one array, and no dictionary."""


class SB3Policy:
    """Lets `gscan_env.evaluate` score an SB3 model or policy, which then acts deterministically.

    Args:
        model: an algorithm such as `PPO`, or its policy.
        observation: that of the environment in which it was trained.
        frames: the `n_stack` of its `VecFrameStack`, if it had one.
        normalize: the `VecNormalize` that it was trained under, or False for none. By default it
            is that of the model's environment.
        view, view_size: those of the environment in which it was trained.

    Example:
        >>> gscan_env.evaluate(SB3Policy(model, view="egocentric"), gscan_env.load())
    """

    def __init__(
        self,
        model: BaseAlgorithm | BasePolicy,
        observation: str = "grid",
        frames: int = 1,
        normalize: VecNormalize | Literal[False] | None = None,
        view: str = "world",
        view_size: int | None = None,
    ) -> None:
        if normalize is None and isinstance(model, BaseAlgorithm):
            normalize = model.get_vec_normalize_env()
            if normalize is None and _saw_normalized_observations(model):
                raise GscanError(
                    "this model was trained under VecNormalize, whose statistics are stored apart. "
                    "Give normalize=VecNormalize.load(...), or False if it was not"
                )
        self.observation, self.view, self.view_size = observation, view, view_size
        self._model = model
        self._normalize = normalize or None
        self._frames = whole_number("frames", frames, 1)
        self._recurrent_state: Any = None
        self._stacks: dict[str, np.ndarray] = {}

    def reset(self, observation: Any) -> None:
        """Forget the last batch."""
        self._recurrent_state, self._stacks = None, {}

    def act(self, observation: Any) -> np.ndarray:
        """Return the likeliest action for each row."""
        normalize, space = self._normalize, getattr(self._model, "observation_space", None)

        # The two wrappers can have been applied in either order, which their shapes give away.
        stacked_first = normalize and _shapes(normalize.observation_space) == _shapes(space)
        if normalize and not stacked_first:
            observation = normalize.normalize_obs(observation)
        if self._frames > 1 and isinstance(observation, dict):
            observation = {key: self._stacked(key, part) for key, part in observation.items()}
        elif self._frames > 1:
            observation = self._stacked(_NO_KEY, observation)
        if space is not None:
            _check_fit(space, observation)
        if normalize and stacked_first:
            observation = normalize.normalize_obs(observation)

        actions, self._recurrent_state = self._model.predict(
            observation, self._recurrent_state, deterministic=True
        )
        return actions

    def _stacked(self, key: str, new: np.ndarray) -> np.ndarray:
        """Append a frame along the last axis and drop the oldest, as `VecFrameStack` does."""
        if key not in self._stacks:
            self._stacks[key] = np.zeros_like(np.tile(new, self._frames))
        newer_frames = self._stacks[key][..., new.shape[-1] :]
        self._stacks[key] = np.concatenate([newer_frames, new], axis=-1)
        return self._stacks[key]


def _saw_normalized_observations(model: BaseAlgorithm) -> bool:
    """Ours are whole numbers, so a fraction in the model's last one means that it was changed."""
    if model._last_original_obs is None:
        return False
    last: Any = model._last_obs
    parts = last.values() if isinstance(last, dict) else [last]
    return any((part % 1).any() for part in parts)


def _shapes(space: Any) -> dict[str, list[int]]:
    """Return the shape of each part, sorted, since SB3 puts an image's channels first."""
    parts = getattr(space, "spaces", {_NO_KEY: space})
    return {key: sorted(part.shape) for key, part in parts.items()}


def _check_fit(space: Any, batch: Any) -> None:
    arrays = batch if isinstance(batch, dict) else {_NO_KEY: np.asarray(batch)}
    fits = _shapes(space) == {key: sorted(array.shape[1:]) for key, array in arrays.items()}
    ids = getattr(space, "spaces", {}).get("command")
    if fits and isinstance(ids, spaces.MultiDiscrete):
        fits = bool((arrays["command"] < ids.nvec).all())
    if not fits:
        raise GscanError(
            "these observations have other sizes or words than the model was trained on. Score it "
            "on its own benchmark and grid, with the `observation`, `view` and `frames` of its "
            "training"
        )
