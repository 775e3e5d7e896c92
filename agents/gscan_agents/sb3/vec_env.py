"""The native batch under the conventions of Stable-Baselines3."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from gscan_env.observations.observer import rows_of
from gscan_env.utils.errors import GscanError
from gscan_env.vector import GscanVectorEnv


class GscanVecEnv(VecEnv):
    """A `VecEnv` that one compiled loop steps. It reports episodes as a `Monitor` would.

    Args:
        num_envs: the number of environments.
        arguments: those of `gSCAN-v0`.

    Example:
        >>> envs = GscanVecEnv(256, reward="command", view="egocentric")
    """

    def __init__(self, num_envs: int, **arguments: Any) -> None:
        self.batch = batch = GscanVectorEnv(num_envs, **arguments, autoreset_mode="Disabled")
        super().__init__(batch.num_envs, batch.single_observation_space, batch.single_action_space)
        self.metadata = batch.metadata
        self._actions: Any = None
        self._returns = np.zeros(batch.num_envs)
        self._start_time = time.time()

    def reset(self) -> Any:
        """Start every episode, with the seeds and options that were set before."""
        indices = [options.get("index") for options in self._options]
        if None in indices and any(index is not None for index in indices):
            raise GscanError("give the option 'index' to every environment, or to none")
        options = {
            "index": None if None in indices else indices,
            "example": self._options[0].get("example"),
        }
        observation, _ = self.batch.reset(seed=self._seeds, options=options)

        infos = self.batch.episodes.infos()
        self.reset_infos = list(rows_of({key: values.tolist() for key, values in infos.items()}))
        self._returns[:] = 0
        self._reset_seeds()
        self._reset_options()
        return observation

    def step_async(self, actions: np.ndarray) -> None:
        """Keep the actions for `step_wait`."""
        self._actions = actions

    def step_wait(self) -> tuple[Any, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        """Take the actions, and start new episodes where they end."""
        episodes = self.batch.episodes
        rewards, terminated, truncated, columns = self.batch.take_actions(self._actions)
        self._returns += rewards
        infos = _step_infos(columns, truncated)

        done = terminated | truncated
        ended = np.flatnonzero(done)
        if len(ended):
            seconds = round(time.time() - self._start_time, 6)
            for i, last, total, length in zip(
                ended.tolist(),
                rows_of(self.batch.observe(ended)),
                self._returns[ended].tolist(),
                episodes.states["steps"][ended].tolist(),
                strict=True,
            ):
                infos[i]["terminal_observation"] = last
                infos[i]["episode"] = {"r": total, "l": length, "t": seconds}
            self._returns[ended] = 0
            episodes.start(ended)

        if self.render_mode == "human":
            self.batch.render()
        return self.batch.observe(), rewards.astype(np.float32), done, infos

    def close(self) -> None:
        """Close the window, if there is one."""
        self.batch.close()

    def get_images(self) -> Sequence[np.ndarray | None]:
        """Return a picture of each environment, in the render mode "rgb_array"."""
        if self.render_mode == "rgb_array":
            return self.batch.render()
        return [None] * self.num_envs

    def render(self, mode: str | None = None) -> Any:
        """Return the pictures side by side, or render as the batch does in the other modes."""
        return super().render(mode) if self.render_mode == "rgb_array" else self.batch.render()

    def expert_actions(self) -> np.ndarray:
        """Return the expert's action in each environment."""
        return self.batch.expert_actions()

    # SB3's ways of reaching the single environments, which here are one object.

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Return an attribute of `GscanEnv`, such as "mission", for some or all environments."""
        each = self.batch.get_attr(attr_name)
        return [each[i] for i in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Set `max_steps` in all environments."""
        self._check_all(indices)
        self.batch.set_attr(attr_name, value)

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
        """Say that it has a `Monitor`, and no other wrapper."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def _check_all(self, indices: VecEnvIndices) -> None:
        if len(set(self._get_indices(indices))) != self.num_envs:
            raise GscanError("the environments of a GscanVecEnv are one object; set all or none")


def _step_infos(columns: dict[str, np.ndarray], truncated: np.ndarray) -> list[dict[str, Any]]:
    """Return one info for each environment, which is most of the cost of a step.

    Nearly all flags are false, so each info starts as a copy of one without a true flag.
    """
    flags = {key: values for key, values in columns.items() if key != "index"}
    flags["TimeLimit.truncated"] = truncated
    blank: dict[str, Any] = {"index": None} | dict.fromkeys(flags, False)

    infos = []
    for index in columns["index"].tolist():
        info = blank.copy()
        info["index"] = index
        infos.append(info)
    for key, values in flags.items():
        for i in values.nonzero()[0].tolist():
            infos[i][key] = True
    return infos
