"""Stable-Baselines3 support: a native `VecEnv`, and a features extractor that reads the command.

model = PPO("MultiInputPolicy", GscanVecEnv(256, reward="dense"), policy_kwargs=POLICY_KWARGS)
"""

import sys
import time
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from gymnasium import spaces

from gscan_env.core.observation import HISTORY
from gscan_env.core.world import NO_ACTION
from gscan_env.observations.forms import row_of
from gscan_env.task import Observation
from gscan_env.utils.errors import GscanError, whole_number
from gscan_env.utils.extras import require_extra
from gscan_env.vector import GscanVectorEnv

require_extra("agents", "gscan_agents.sb3")
# ruff: noqa: E402
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv, VecNormalize
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices
from torch import Tensor
from torch.nn.functional import one_hot

from gscan_agents.layers.reactive import GroundedFeatures

__all__ = ["POLICY_KWARGS", "GscanExtractor", "GscanVecEnv", "SB3Policy"]


class GscanExtractor(BaseFeaturesExtractor):
    """Points at the object that the command names, and describes where it lies.

    `blind` hides the command, as a control.
    """

    def __init__(
        self, observation_space: spaces.Dict, features_dim: int = 128, blind: bool = False
    ) -> None:
        super().__init__(observation_space, int(features_dim))
        parts = getattr(observation_space, "spaces", {})
        if not {"grid", "command", "history"} <= set(parts):
            raise GscanError("GscanExtractor needs gSCAN-v0's own observation; remove the wrapper")
        ids = parts["command"]
        self._boxed = isinstance(ids, spaces.Box)
        words = ids.high.max() + 1 if self._boxed else ids.nvec[0]
        if parts["history"].shape != (HISTORY,) or not np.isfinite(words):
            raise GscanError("GscanExtractor takes neither stacked nor normalised observations")
        self.features = GroundedFeatures(int(words), self.features_dim, blind)

    def forward(self, observations: dict[str, Tensor]) -> Tensor:
        grid, command, history = (observations[key] for key in ("grid", "command", "history"))
        if self._boxed:  # SB3 makes the ids one-hot in a MultiDiscrete alone
            if command.frac().any():
                raise GscanError("GscanExtractor needs whole ids; give VecNormalize norm_obs=False")
            command = one_hot(command.long(), self.features.words).float()
            history = one_hot(history.long(), NO_ACTION + 1).float()
        return self.features(grid, command, history)


class _SharedArguments(dict[str, Any]):
    """Arguments that many algorithms may be given, although SB3 writes into what it is given.

    A2C adds its optimiser, for one. An algorithm that writes gets a copy of its own to write to.
    """

    def __setitem__(self, key: str, value: Any) -> None:
        writer = sys._getframe(1).f_locals.get("self")
        if isinstance(writer, BaseAlgorithm) and vars(writer).get("policy_kwargs") is self:
            writer.policy_kwargs = {**self, key: value}
        else:
            super().__setitem__(key, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


POLICY_KWARGS: dict[str, Any] = _SharedArguments(
    features_extractor_class=GscanExtractor, net_arch=[]
)


def _each(columns: dict[str, np.ndarray]) -> list[dict[str, Any]]:
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


class GscanVecEnv(VecEnv):
    """The batched environment under SB3's conventions. It takes the arguments of `gSCAN-v0`."""

    def __init__(self, num_envs: int, **arguments: Any) -> None:
        self.batch = batch = GscanVectorEnv(num_envs, **arguments, autoreset_mode="Disabled")
        super().__init__(batch.num_envs, batch.single_observation_space, batch.single_action_space)
        self.metadata = batch.metadata
        self._actions: Any = None
        self._returns, self._start = np.zeros(batch.num_envs), time.time()

    def reset(self) -> Observation:
        indices = [options.get("index") for options in self._options]
        if None in indices and any(index is not None for index in indices):
            raise GscanError("give the option 'index' to every environment, or to none")
        options = {
            "index": None if None in indices else indices,
            "example": self._options[0].get("example"),
        }
        observation, _ = self.batch.reset(seed=self._seeds, options=options)
        self.reset_infos = _each(self.batch.episodes.infos())
        self._returns[:] = 0
        self._reset_seeds()
        self._reset_options()
        return observation

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Observation, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        observation, rewards, terminated, truncated, _ = self.batch.step(self._actions)
        episodes, done = self.batch.episodes, terminated | truncated
        infos = _each(episodes.infos() | {"TimeLimit.truncated": truncated})
        self._returns += rewards
        if len(ended := np.flatnonzero(done)):
            lengths, seconds = episodes.records["steps"], round(time.time() - self._start, 6)
            for i in ended.tolist():
                infos[i]["terminal_observation"] = row_of(observation, i)
                episode = {"r": float(self._returns[i]), "l": int(lengths[i]), "t": seconds}
                infos[i]["episode"] = episode
            self._returns[ended] = 0
            episodes.start(ended)
            observation = self.batch.observe()
        return observation, rewards.astype(np.float32), done, infos

    def close(self) -> None:
        self.batch.close()

    def get_images(self) -> Sequence[np.ndarray | None]:
        return self.batch.render() if self.render_mode == "rgb_array" else [None] * self.num_envs

    def render(self, mode: str | None = None) -> Any:
        return super().render(mode) if self.render_mode == "rgb_array" else self.batch.render()

    def expert_actions(self) -> np.ndarray:
        return self.batch.expert_actions()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        each = (
            self.batch.missions
            if attr_name == "mission"
            else [getattr(self.batch, attr_name)] * self.num_envs
        )
        return [each[i] for i in self._get_indices(indices)]

    def _check_all(self, indices: VecEnvIndices) -> None:
        if len(set(self._get_indices(indices))) != self.num_envs:
            raise GscanError("the environments of a GscanVecEnv are one object; set all or none")

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._check_all(indices)
        setattr(self.batch, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Call `set_filter` on all environments, or `expert_action` on any."""
        if method_name == "set_filter":
            self._check_all(indices)
            self.batch.set_filter(*args, **kwargs)
            return [None] * self.num_envs
        if method_name != "expert_action":
            raise GscanError(
                f"a GscanVecEnv has no separate environments on which to call {method_name}; "
                "use DummyVecEnv or SubprocVecEnv for that"
            )
        return self.expert_actions()[list(self._get_indices(indices))].tolist()

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """It reports episodes as a `Monitor` does, and has no other wrapper."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]


def _shapes(space: Any) -> dict[str, list[int]]:
    """Sorted, since SB3 puts an image's channels first."""
    return {k: sorted(part.shape) for k, part in getattr(space, "spaces", {"": space}).items()}


def _check_fit(space: Any, batch: Any) -> None:
    arrays = batch if isinstance(batch, dict) else {"": np.asarray(batch)}
    ids = getattr(space, "spaces", {}).get("command")
    if _shapes(space) != {key: sorted(array.shape[1:]) for key, array in arrays.items()} or (
        isinstance(ids, spaces.MultiDiscrete) and (arrays["command"] >= ids.nvec).any()
    ):
        raise GscanError(
            "these observations have other sizes or words than the model was trained on. Score it "
            "on its own benchmark and grid, with the `observation` and `frames` of its training"
        )


class SB3Policy:
    """Lets `gscan_env.evaluate` score an SB3 model or policy, acting deterministically.

    Args:
        observation: that of the environment in which it was trained.
        frames: the `n_stack` of its `VecFrameStack`, if it had one.
        normalize: the `VecNormalize` that it was trained under, or False for
            none. By default it is that of the model's environment.
    """

    def __init__(
        self,
        model: BaseAlgorithm | BasePolicy,
        observation: str = "grid",
        frames: int = 1,
        normalize: VecNormalize | Literal[False] | None = None,
    ) -> None:
        if normalize is None and isinstance(model, BaseAlgorithm):
            normalize = model.get_vec_normalize_env()
            last: Any = model._last_obs if model._last_original_obs is not None else {}
            parts = last.values() if isinstance(last, dict) else [last]
            if normalize is None and any((part % 1).any() for part in parts):  # ours are whole
                raise GscanError(
                    "this model was trained under VecNormalize, whose statistics are stored apart. "
                    "Give normalize=VecNormalize.load(...), or False if it was not"
                )
        self._normalize = normalize or None
        self.observation = observation
        self._model, self._frames = model, whole_number("frames", frames, 1)
        self._state: Any = None
        self._stacks: dict[str, np.ndarray] = {}

    def reset(self, observation: Any) -> None:
        """Forget the last batch."""
        self._state, self._stacks = None, {}

    def _stacked(self, key: str, new: np.ndarray) -> np.ndarray:
        if key not in self._stacks:
            self._stacks[key] = np.zeros_like(np.tile(new, self._frames))
        self._stacks[key] = np.concatenate([self._stacks[key][..., new.shape[-1] :], new], -1)
        return self._stacks[key]

    def act(self, observation: Any) -> np.ndarray:
        """The likeliest action of each row."""
        normalize, space = self._normalize, getattr(self._model, "observation_space", None)
        normalizes_stacks = normalize and _shapes(normalize.observation_space) == _shapes(space)
        if normalize and not normalizes_stacks:
            observation = normalize.normalize_obs(observation)
        if self._frames > 1 and isinstance(observation, dict):
            observation = {key: self._stacked(key, part) for key, part in observation.items()}
        elif self._frames > 1:
            observation = self._stacked("", observation)
        if space is not None:
            _check_fit(space, observation)
        if normalize and normalizes_stacks:
            observation = normalize.normalize_obs(observation)
        actions, self._state = self._model.predict(observation, self._state, deterministic=True)
        return actions
