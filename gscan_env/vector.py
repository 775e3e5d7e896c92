"""The native batched environment behind `gym.make_vec("gSCAN-v0", num_envs=...)`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from gscan_env import step_limit
from gscan_env.core.actions import Action, by_number
from gscan_env.core.rules import pose_of
from gscan_env.core.world import Object, Pose
from gscan_env.data.selection import Examples
from gscan_env.env import EpisodeOverError
from gscan_env.fast.episodes import Episodes
from gscan_env.fast.in_place import ReusedObservation
from gscan_env.observations.forms import observer
from gscan_env.observations.observer import rows_of
from gscan_env.rendering.screen import RENDER_FPS, RENDER_MODES, Screen
from gscan_env.task import DatasetLike, Task, choose_split
from gscan_env.utils.errors import GscanError, brief, unknown, whole_number

_OF_EACH = {
    "mission": "missions",
    "agent": "agents",
    "objects": "objects",
    "example": "_current_examples",
    "recoverable": "recoverable",
    "expert_action": "expert_actions",
    "render": "render",
}
"""For a name that `GscanEnv` has, the one here that gives a value for each environment."""
_OF_ALL = ("max_steps", "task", "examples", "render_mode", "spec", "metadata", "set_filter")
"""The names of `GscanEnv` that are the same for the whole batch."""


class GscanVectorEnv(VectorEnv[Any, Any, np.ndarray]):
    """Many environments that one compiled loop steps.

    It takes the arguments of `GscanEnv`, and behaves as that many of them would in a
    `SyncVectorEnv`, seeds included. In "human" mode, the window shows the first environment.

    Args:
        num_envs: the number of environments.
        autoreset_mode: "NextStep", "SameStep" or "Disabled", as Gymnasium defines them.
        max_episode_steps: Gymnasium's name for `max_steps`.
        copy: if false, each step overwrites the last observation's arrays, which are read-only.

    Example:
        >>> envs = gymnasium.make_vec("gSCAN-v0", num_envs=1024)
        >>> observations, infos = envs.reset(seed=0)
        >>> observations, rewards, terminated, truncated, infos = envs.step(envs.expert_actions())
    """

    metadata: dict[str, Any] = {
        "render_modes": list(RENDER_MODES),
        "render_fps": RENDER_FPS,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        num_envs: int = 1,
        split: str = "train",
        dataset: DatasetLike = None,
        k: int | None = None,
        data_seed: int = 0,
        reward: str = "exact",
        max_steps: int | None = None,
        filter: Mapping[str, Any] | None = None,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        *,
        observation: str = "grid",
        view: str = "world",
        view_size: int | None = None,
        endless: bool = False,
        copy: bool = True,
        **data_options: Any,
    ) -> None:
        self.num_envs = whole_number("num_envs", num_envs, 1)
        try:
            self.autoreset_mode = AutoresetMode(autoreset_mode)
        except ValueError:
            modes = [mode.value for mode in AutoresetMode]
            raise GscanError(unknown("autoreset_mode", autoreset_mode, modes)) from None
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self.render_mode = render_mode
        self._screen = Screen(render_mode)

        examples = choose_split(split, dataset, k, data_seed, **data_options)
        self._time_limit = step_limit.time_limit(max_episode_steps)
        max_steps = step_limit.joint_limit(max_steps, self._time_limit)
        task = Task.of(examples, max_steps, view, view_size)
        self.episodes = Episodes(examples, task, self.num_envs, reward, filter, endless)
        step_limit.warn_if_too_short(self.examples, task.max_steps)

        self._observer = observer(observation, task)
        self._takes_names = observation == "text"
        self.single_observation_space = self._observer.space
        self.single_action_space = spaces.Discrete(len(Action))
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

        self._all = np.ones(self.num_envs, bool)
        self._reused = None if copy else ReusedObservation(self.episodes)
        self._spec: EnvSpec | None = None
        self._started = False

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """Start episodes.

        Args:
            seed: one for each environment, or the first one's, from which the others count up.
            options: `index` picks examples, one for all or one each. Gymnasium's `reset_mask`
                starts only some environments.
        """
        seeds = self._seeds(seed)
        mask, indices = self._chosen(options or {})
        super().reset(seed=seeds[0])

        which = np.flatnonzero(mask)
        for i in which.tolist():
            own_seed = seeds[i]
            if own_seed is not None:
                self.episodes.seed(i, own_seed)
            elif not self._started:
                self.episodes.seed(i, int(self.np_random.integers(2**63)))
        self.episodes.start(which, indices)
        self._started = True
        return self._observe_all(), _masked(_only(mask, self.episodes.infos()), mask)

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        """Take one action in each environment, and return what `GscanEnv.step` does, as arrays."""
        rewards, terminated, truncated, infos = self.take_actions(actions)
        if self.autoreset_mode is AutoresetMode.SAME_STEP:
            infos = self._restart(terminated | truncated, infos)
        else:
            infos = _masked(infos, self._all)
        return self._observe_all(), rewards, terminated, truncated, infos

    def take_actions(
        self, actions: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        """Do the first half of `step`. Return the rewards, terminated, truncated and infos."""
        self._check_started()
        episodes, mode = self.episodes, self.autoreset_mode
        if mode is AutoresetMode.DISABLED and episodes.over.any():
            raise EpisodeOverError(
                f"the episode in environment {episodes.over.argmax()} has ended; call "
                "reset(options={'reset_mask': terminated | truncated}) before the next step()"
            )
        if self._takes_names:
            actions = by_number(actions)

        rewards = episodes.step(actions, restart=mode is AutoresetMode.NEXT_STEP)
        terminated, truncated, infos = episodes.report()
        if self._time_limit:
            # Gymnasium's TimeLimit also truncates an episode that terminates at that very step.
            truncated |= episodes.states["steps"] >= self._time_limit
        return rewards, terminated, truncated, infos

    def _restart(self, ended: np.ndarray, last_infos: dict[str, Any]) -> dict[str, Any]:
        """Start the ended episodes anew. Return the new infos, which also tell how those ended."""
        which = np.flatnonzero(ended)
        if not len(which):
            return _masked(last_infos, self._all)

        last_observations = np.empty(self.num_envs, object)
        last_observations[which] = np.fromiter(rows_of(self.observe(which)), object, len(which))
        final = {
            "final_obs": last_observations,
            "final_info": _masked(_only(ended, last_infos), ended),
        }
        self.episodes.start(which)
        return _masked(self.episodes.infos(), self._all) | _masked(final, ended)

    def observe(self, which: np.ndarray | None = None) -> Any:
        """Return the present observation of the whole batch, or of the environments `which`."""
        return self._observer(self.episodes.observe(which))

    def _observe_all(self) -> Any:
        if self._screen.is_watched:
            self.render()
        if self._reused is not None:
            return self._observer(self._reused.update())
        return self._observer(self.episodes.observe())

    def render(self) -> Any:
        """Return one picture or text for each environment, as `render_mode` says."""
        if self.render_mode is None:
            return None
        self._check_started()
        if self.render_mode == "human":
            return self._screen.show(self.episodes.frame(0), self.metadata["render_fps"])
        return tuple(self._screen.show(self.episodes.frame(i)) for i in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        """Close the window, if there is one."""
        self._screen.close()

    # Seeds and reset options.

    def _seeds(self, seed: int | Sequence[int | None] | None) -> list[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if not isinstance(seed, Sequence | np.ndarray):
            first = whole_number("seed", seed, 0)
            return list(range(first, first + self.num_envs))
        if len(seed) != self.num_envs:
            raise GscanError(f"give one seed or {self.num_envs}, not {len(seed)}")
        return [None if each is None else whole_number("seed", each, 0) for each in seed]

    def _chosen(self, options: dict[str, Any]) -> tuple[np.ndarray, np.ndarray | None]:
        """Return the mask of the environments to reset, and the indices of their examples."""
        if options.get("example") is not None:
            raise GscanError("a batch takes own scenes when it is made: dataset=[example, ...]")
        mask = np.asarray(options.get("reset_mask", self._all))
        if mask.shape != self._all.shape or mask.dtype != bool:
            raise GscanError(f"reset_mask must be {self.num_envs} booleans, not {brief(mask)}")
        if not mask.all():
            self._check_started()

        if options.get("index") is None:
            return mask, None
        index = np.asarray(options["index"])
        if index.shape not in ((), mask.shape):
            raise GscanError(f"give one index or {self.num_envs}, not shape {index.shape}")
        for each in index.reshape(-1).tolist():
            whole_number("index", each, 0, len(self.examples) - 1)
        return mask, np.broadcast_to(index, mask.shape)[mask]

    @property
    def np_random(self) -> np.random.Generator:
        """Gymnasium's generator. Assign another, and the next episodes follow from that one."""
        return super().np_random

    @np_random.setter
    def np_random(self, value: np.random.Generator) -> None:
        self._np_random, self._np_random_seed = value, -1
        if self._started:  # Otherwise the first reset draws the seeds.
            for i in range(self.num_envs):
                self.episodes.seed(i, int(value.integers(2**63)))

    # What all environments share.

    @property
    def task(self) -> Task:
        """The sizes and the words that an agent may know in advance."""
        return self.episodes.task

    @property
    def examples(self) -> Examples:
        """The examples that episodes are started on."""
        return self.episodes.examples

    def set_filter(self, conditions: Mapping[str, Any] | None) -> None:
        """Replace the filter, from each environment's next reset on. None lifts it."""
        self.episodes.set_filter(conditions)
        step_limit.warn_if_too_short(self.examples, self.max_steps)

    @property
    def max_steps(self) -> int:
        """The number of actions after which an episode is truncated. It can be set at any time."""
        return self.task.max_steps

    @max_steps.setter
    def max_steps(self, value: int) -> None:
        self.episodes.set_max_steps(value)
        self._time_limit = None
        step_limit.warn_if_too_short(self.examples, self.max_steps)

    @property
    def spec(self) -> EnvSpec | None:
        """How `gym.make_vec` made this batch. Other libraries read the step limit from it."""
        return self._spec and replace(self._spec, max_episode_steps=self.max_steps)

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec

    # The episodes as they stand. A learned agent must read none of this.

    def _check_started(self) -> None:
        if not self._started:
            raise EpisodeOverError("no episode has started; call reset() for the whole batch first")

    @property
    def _current_examples(self) -> Examples:
        self._check_started()
        return self.episodes.current

    @property
    def missions(self) -> list[str]:
        """Each environment's command as text."""
        self._check_started()
        return [self.episodes.mission(i) for i in range(self.num_envs)]

    @property
    def agents(self) -> list[Pose]:
        """Each agent's row, column and heading."""
        self._check_started()
        return [pose_of(state) for state in self.episodes.states]

    @property
    def objects(self) -> list[tuple[Object, ...]]:
        """Each environment's objects where they now stand, and then any boxes."""
        self._check_started()
        return [self.episodes.objects(i) for i in range(self.num_envs)]

    def expert_actions(self) -> np.ndarray:
        """Return `GscanEnv.expert_action` of each environment, or DONE where it has ended."""
        self._check_started()
        return self.episodes.expert_actions()

    @property
    def recoverable(self) -> np.ndarray:
        """`GscanEnv.recoverable` of each environment."""
        self._check_started()
        return self.episodes.recoverable()

    # The ways in which Gymnasium's own batches reach their single environments.

    def call(self, name: str, *arguments: Any, **named: Any) -> tuple[Any, ...]:
        """Return an attribute of `GscanEnv`, or the result of a method, for each environment."""
        if name not in _OF_EACH and name not in _OF_ALL:
            raise NoSuchAttributeError(unknown("attribute", name, [*_OF_EACH, *_OF_ALL]))
        value = getattr(self, _OF_EACH.get(name, name))
        if callable(value):
            value = value(*arguments, **named)
        if name in _OF_ALL or value is None:
            return (value,) * self.num_envs
        return tuple(value)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Return an attribute of `GscanEnv`, such as "mission", for each environment."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set `max_steps`, which the environments of a batch share."""
        if name != "max_steps":
            raise NoSuchAttributeError(f"max_steps can be set on a batch, but not {brief(name)}")
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        if len(values) != self.num_envs or any(value != values[0] for value in values):
            raise GscanError("the environments of a batch share one max_steps; give one value")
        self.max_steps = values[0]


class NoSuchAttributeError(GscanError, AttributeError):
    """A batch was asked for an attribute that its environments do not have."""


def _only(mask: np.ndarray, infos: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return the infos with zeros outside the mask, as Gymnasium's own batches have there."""
    return {key: values * mask for key, values in infos.items()}


def _masked(infos: dict[str, Any], mask: np.ndarray) -> dict[str, Any]:
    """Add Gymnasium's `_key` entries, which say for which environments each key holds."""
    with_masks = infos.copy()
    for key in infos:
        with_masks["_" + key] = mask.copy()
    return with_masks
