"""What a policy is shown while it is scored: a named observation, or a user's own wrapper."""

from collections.abc import Callable
from typing import Any, Protocol

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import concatenate, create_empty_array

from gscan_env.core.world import DONE, STAY
from gscan_env.env import GscanEnv
from gscan_env.evaluation.policy import PolicyParts
from gscan_env.fast.episodes import Episodes
from gscan_env.observations.forms import observer
from gscan_env.task import Task
from gscan_env.utils.errors import GscanError, brief

ObservationLike = str | Callable[[gym.Env[Any, Any]], gym.Env[Any, Any]] | None


class View(Protocol):
    def reset(self, episodes: Episodes) -> Any:
        """The first observation of episodes that have just started."""

    def step(self, episodes: Episodes, actions: Any, observe: bool) -> Any:
        """Step the episodes; the next observation may be left out unless `observe` is set."""


class _Named:
    def __init__(self, name: str, task: Task) -> None:
        self._observer = observer(name, task)

    def reset(self, episodes: Episodes) -> Any:
        batch = episodes.observe()
        batch["history"][episodes.over, -1] = DONE  # however it ended
        return self._observer(batch)

    def step(self, episodes: Episodes, actions: Any, observe: bool) -> Any:
        episodes.step(actions)
        return self.reset(episodes) if observe else None


class _Wrapped:
    """A wrapped environment for each row. What reaches the inner one is what gets scored.

    So a wrapper may keep state, such as a stack of frames, and may translate actions.
    """

    def __init__(self, wrap: Callable[[gym.Env[Any, Any]], gym.Env[Any, Any]]) -> None:
        self._wrap = wrap
        self._envs: list[Any] = []

    def _batch(self) -> Any:
        space, count = self._envs[0].observation_space, len(self._seen)
        empty: Any = create_empty_array(space, count)
        return concatenate(space, self._seen, empty)

    def reset(self, episodes: Episodes) -> Any:
        examples, self._seen = episodes.examples, []
        for i in range(len(examples)):
            env = self._wrap(
                GscanEnv(dataset=examples[i : i + 1], max_steps=episodes.task.max_steps)
            )
            if not isinstance(env, gym.Env):
                raise GscanError(f"a wrapper must return an environment, not {brief(env)}")
            self._envs[i:] = [env]
            self._seen.append(env.reset(seed=int(examples.rows[i]))[0])
        self._going = np.ones(len(examples), bool)
        return self._batch()

    def step(self, episodes: Episodes, actions: Any, observe: bool) -> Any:
        if len(actions) != episodes.count:
            raise GscanError(f"expected {episodes.count} actions, not {len(actions)}")
        for i in np.flatnonzero(self._going).tolist():
            self._seen[i], _, terminated, truncated, _ = self._envs[i].step(actions[i])
            self._going[i] = not (terminated or truncated)
        if not self._going.any():
            taken = [env.unwrapped.frame().actions for env in self._envs]
            for t in range(max(map(len, taken))):
                episodes.step([each[t] if t < len(each) else STAY for each in taken])
            # An episode that the wrapper cut short never said DONE.
            episodes.records["truncated"] |= ~episodes.records["terminated"]
            episodes.records["steps"] = list(map(len, taken))
        return self._batch()


def observation_for(policy: Any, observation: ObservationLike) -> str | Callable[..., Any]:
    """Without an `observation`, the one that the policy's attribute of that name asks for."""
    wanted = PolicyParts(policy).observation
    default = wanted if isinstance(wanted, str) else "grid"
    return default if observation is None else observation


def view_for(policy: Any, task: Task, observation: ObservationLike) -> View:
    observation = observation_for(policy, observation)
    if PolicyParts(policy).reads_grid and observation in ("box", "flat", "pixels", "text"):
        raise GscanError(f"this model reads the grid, not {observation}; leave the observation out")
    return _Wrapped(observation) if callable(observation) else _Named(observation, task)
