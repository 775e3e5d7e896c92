"""The native batched environment behind `gym.make_vec("gSCAN-v0", num_envs=...)`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from gscan_env.core.world import Action
from gscan_env.fast.episodes import EpisodeOverError, Episodes, by_number
from gscan_env.observations.forms import observer, row_of
from gscan_env.rendering.screen import RENDER_FPS, RENDER_MODES, Screen
from gscan_env.task import DatasetLike, Observation, Task, choose_split
from gscan_env.utils.errors import GscanError, brief, unknown, whole_number


def _masked(infos: dict[str, Any], mask: np.ndarray) -> dict[str, Any]:
    """Add Gymnasium's `_key` entries, which say for which environments each key holds."""
    return infos | {f"_{key}": mask.copy() for key in infos}


class GscanVectorEnv(VectorEnv[Any, Any, np.ndarray]):
    """`num_envs` episodes stepped by one compiled loop.

    It takes the arguments of `GscanEnv`, and behaves as that many of them would in a
    `SyncVectorEnv`, seeds included.
    Reset options: `index`, one for all or one each, and Gymnasium's `reset_mask`.
    With `copy=False`, a step overwrites the last observation, which is read-only.
    In "human" mode the window shows the first environment.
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
        self.task = Task.of(examples, max_steps)
        # As in Gymnasium's TimeLimit, which also truncates an episode that ends at that very step.
        self._time_limit = max_episode_steps not in (None, -1) and max_episode_steps
        if max_episode_steps not in (None, -1):
            steps = whole_number("max_episode_steps", max_episode_steps, 1)
            self.task = Task.of(examples, min(steps, self.task.max_steps))
        self._observer = observer(observation, self.task)
        self._takes_names = observation == "text"
        self.single_observation_space = self._observer.space
        self.single_action_space = spaces.Discrete(len(Action))
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.episodes = Episodes(examples, self.task, self.num_envs, reward, filter, endless)
        self.examples = self.episodes.examples
        self._all = np.ones(self.num_envs, bool)
        self._started, self._copy = False, copy

    @property
    def np_random(self) -> np.random.Generator:
        """Assign another, and the episodes from each next reset on follow from it."""
        return super().np_random

    @np_random.setter
    def np_random(self, value: np.random.Generator) -> None:
        self._np_random, self._np_random_seed = value, -1
        for i in range(self.num_envs * self._started):
            self.episodes.seed(i, int(value.integers(2**63)))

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
        """The mask of the environments to reset, and their examples."""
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

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observation, dict[str, Any]]:
        """Start every episode, or those in `options["reset_mask"]`. A seed counts up from row 0."""
        seeds = self._seeds(seed)
        mask, indices = self._chosen(options or {})
        super().reset(seed=seeds[0])
        which = np.flatnonzero(mask)
        for i in which.tolist():
            if (own := seeds[i]) is not None or not self._started:
                self.episodes.seed(i, int(self.np_random.integers(2**63)) if own is None else own)
        self.episodes.start(which, indices)
        self._started = True
        infos = {key: values * mask for key, values in self.episodes.infos().items()}
        return self._observe(), _masked(infos, mask)

    def step(
        self, actions: Any
    ) -> tuple[Observation, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        """Take one action in each episode, and return what Gymnasium prescribes."""
        self._check_started()
        if self._takes_names:
            actions = by_number(actions)
        episodes, mode = self.episodes, self.autoreset_mode
        if mode is AutoresetMode.DISABLED and episodes.over.any():
            raise EpisodeOverError(
                f"the episode in environment {episodes.over.argmax()} has ended; call "
                "reset(options={'reset_mask': terminated | truncated}) before the next step()"
            )
        rewards = episodes.step(actions, restart=mode is AutoresetMode.NEXT_STEP)
        terminated, truncated, infos = episodes.report()
        if self._time_limit:
            truncated |= episodes.records["steps"] >= self._time_limit
        final = self._restart(terminated | truncated) if mode is AutoresetMode.SAME_STEP else {}
        infos = _masked(episodes.infos() if final else infos, self._all) | final
        return self._observe(), rewards, terminated, truncated, infos

    def set_filter(self, conditions: Mapping[str, Any] | None) -> None:
        """Replace the filter, from each episode's next reset on. None lifts it."""
        self.episodes.set_filter(conditions)
        self.examples = self.episodes.examples

    def call(self, name: str, *arguments: Any, **named: Any) -> tuple[Any, ...]:
        """As in Gymnasium's other batches, for `set_filter`, `render` and `expert_action`."""
        method = {"expert_action": "expert_actions"}.get(name, name)
        if method not in ("set_filter", "render", "expert_actions"):
            raise GscanError(unknown("method", name, ("set_filter", "render", "expert_action")))
        each = getattr(self, method)(*arguments, **named)
        return (None,) * self.num_envs if each is None else tuple(each)

    def observe(self, which: np.ndarray | None = None) -> Any:
        """The present observation of the whole batch, or of the rows `which`."""
        batch = self.episodes.observe()
        return self._observer(batch if which is None else {k: v[which] for k, v in batch.items()})

    def _restart(self, ended: np.ndarray) -> dict[str, Any]:
        """Start the ended episodes anew, and return the info entries that tell how they ended."""
        which = np.flatnonzero(ended)
        if not len(which):
            return {}
        last, observations = self.observe(which), np.full(self.num_envs, None, object)
        for row, i in enumerate(which.tolist()):
            observations[i] = row_of(last, row)
        infos = {key: values * ended for key, values in self.episodes.infos().items()}
        self.episodes.start(which)
        return _masked({"final_obs": observations, "final_info": _masked(infos, ended)}, ended)

    def _observe(self) -> Observation:
        if self.render_mode == "human":
            self.render()
        return self.observe() if self._copy else self._observer(self.episodes.observe_in_place())

    def _check_started(self) -> None:
        if not self._started:
            raise EpisodeOverError("no episode has started; call reset() for the whole batch first")

    @property
    def missions(self) -> list[str]:
        """Each episode's command as text."""
        self._check_started()
        commands = self.examples.commands
        return [" ".join(commands[i]) for i in self.episodes.records["command"]]

    def expert_actions(self) -> np.ndarray:
        """`GscanEnv.expert_action` for the whole batch; DONE where an episode has ended."""
        self._check_started()
        return self.episodes.expert_actions()

    def render(self) -> Any:
        """One picture or text for each episode, as `render_mode` says."""
        if self.render_mode is None:
            return None
        self._check_started()
        if self.render_mode == "human":
            return self._screen.show(self.episodes.frame(0))
        return tuple(self._screen.show(self.episodes.frame(i)) for i in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        """Close the window, if there is one."""
        self._screen.close()
