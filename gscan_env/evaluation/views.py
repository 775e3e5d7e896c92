"""What a policy is shown while it is scored: a named observation, or a user's own wrapper."""

import warnings
from collections.abc import Callable
from typing import Any, Protocol

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import concatenate, create_empty_array

from gscan_env.core.actions import DONE, STAY
from gscan_env.core.observation import EGOCENTRIC_VIEW, WORLD_VIEW
from gscan_env.env import GscanEnv
from gscan_env.evaluation.policy import PolicyParts
from gscan_env.fast.episodes import Episodes, checked_actions
from gscan_env.observations.forms import observer
from gscan_env.step_limit import ShortStepLimitWarning
from gscan_env.task import Task
from gscan_env.utils.errors import GscanError, brief

Wrap = Callable[[gym.Env[Any, Any]], gym.Env[Any, Any]]
ObservationLike = str | Wrap | None


class Presenter(Protocol):
    """Steps a batch of episodes, and returns what the policy is to see of them."""

    def reset(self, episodes: Episodes) -> Any:
        """Return the first observation of episodes that have just started."""

    def step(self, episodes: Episodes, actions: Any, observe: bool) -> Any:
        """Step the episodes. The next observation may be left out unless `observe` is set."""


def observation_for(policy: Any, observation: ObservationLike) -> str | Wrap:
    """Return the `observation` if one is given, or else the one that the policy asks for."""
    if observation is not None:
        return observation
    wanted = PolicyParts(policy).observation
    return wanted if isinstance(wanted, str) else "grid"


def view_for(policy: Any, view: str | None, view_size: int | None) -> tuple[str, int | None]:
    """Return the `view` and `view_size` that are given, or else the policy's own attributes."""
    wanted = getattr(policy, "view", None)
    if not isinstance(wanted, str):
        wanted = WORLD_VIEW
    view = wanted if view is None else view
    if PolicyParts(policy).has_fixed_input and view != wanted:
        raise GscanError(
            f"this model reads the {wanted} view, and cannot read view={view!r}; leave the view out"
        )
    if view == wanted == EGOCENTRIC_VIEW and view_size is None:
        view_size = getattr(policy, "view_size", None)
    return view, view_size


def presenter_for(policy: Any, task: Task, observation: ObservationLike) -> Presenter:
    """Return what shows the episodes of a task to this policy."""
    observation = observation_for(policy, observation)
    if PolicyParts(policy).has_fixed_input and isinstance(observation, str):
        own = observation_for(policy, None)
        # The form "captions" only adds a key to the grid's.
        if observation != own and (own, observation) != ("grid", "captions"):
            what = "the grid" if own == "grid" else own
            raise GscanError(
                f"this model reads {what}, not {observation}; leave the observation out"
            )
    if callable(observation):
        return _Wrapped(observation)
    if PolicyParts(policy).memoryless:
        return _RunningOnly(observation, task)
    return _Named(observation, task)


class _Named:
    """One of the forms that `observation=` names."""

    def __init__(self, name: str, task: Task) -> None:
        self._observer = observer(name, task)

    def reset(self, episodes: Episodes) -> Any:
        batch = episodes.observe()
        # A policy can tell from this that an episode has ended, even if it was truncated.
        batch["history"][episodes.over, -1] = DONE
        return self._observer(batch)

    def step(self, episodes: Episodes, actions: Any, observe: bool) -> Any:
        episodes.step(actions)
        return self.reset(episodes) if observe else None


class _RunningOnly(_Named):
    """Leaves out the episodes that have ended, for a policy without a memory."""

    def reset(self, episodes: Episodes) -> Any:
        self._running = np.flatnonzero(~episodes.over)
        return self._observer(episodes.observe(self._running))

    def step(self, episodes: Episodes, actions: Any, observe: bool) -> Any:
        all_actions = np.full(episodes.count, DONE)
        all_actions[self._running] = checked_actions(actions, len(self._running))
        episodes.step(all_actions)
        return None if episodes.over.all() else self.reset(episodes)


class _Wrapped:
    """A wrapped environment for each episode. What reaches the inner one is what gets scored.

    So a wrapper may keep state, such as a stack of frames, and may translate actions.
    """

    def __init__(self, wrap: Wrap) -> None:
        self._wrap = wrap

    def reset(self, episodes: Episodes) -> Any:
        examples, task = episodes.examples, episodes.task
        self._envs: list[Any] = []
        self._observations = []
        for i in range(len(examples)):
            with warnings.catch_warnings():  # It would be said again for every example.
                warnings.simplefilter("ignore", ShortStepLimitWarning)
                inner = GscanEnv(
                    dataset=examples[i : i + 1],
                    max_steps=task.max_steps,
                    view=task.view,
                    view_size=task.view_size,
                )
            env = self._wrap(inner)
            if not isinstance(env, gym.Env):
                raise GscanError(f"a wrapper must return an environment, not {brief(env)}")
            observation, _ = env.reset(seed=int(examples.rows[i]))
            self._envs.append(env)
            self._observations.append(observation)
        self._running = np.ones(len(examples), bool)
        return self._batch()

    def step(self, episodes: Episodes, actions: Any, observe: bool) -> Any:
        if len(actions) != episodes.count:
            raise GscanError(f"expected {episodes.count} actions, not {len(actions)}")
        for i in np.flatnonzero(self._running).tolist():
            self._observations[i], _, terminated, truncated, _ = self._envs[i].step(actions[i])
            self._running[i] = not (terminated or truncated)
        if not self._running.any():
            self._repeat_in(episodes)
        return self._batch()

    def _repeat_in(self, episodes: Episodes) -> None:
        """Take the actions that reached the inner environments in the episodes that are scored."""
        taken = [env.unwrapped.frame().actions for env in self._envs]
        for t in range(max(map(len, taken))):
            episodes.step([actions[t] if t < len(actions) else STAY for actions in taken])
        # An episode that the wrapper cut short never said DONE, and has been padded with stays.
        episodes.states["truncated"] |= ~episodes.states["terminated"]
        episodes.states["steps"] = [len(actions) for actions in taken]

    def _batch(self) -> Any:
        space = self._envs[0].observation_space
        empty: Any = create_empty_array(space, len(self._observations))
        return concatenate(space, self._observations, empty)
