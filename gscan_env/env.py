"""`gSCAN-v0`, the single environment. The rules that it follows are in `core/`."""

import operator
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec

from gscan_env import step_limit
from gscan_env.core import expert
from gscan_env.core.actions import bad_action
from gscan_env.core.episode import HISTORY, Episode, actions_taken
from gscan_env.core.plan import Style
from gscan_env.core.rewards import COMMAND, SUCCESS, reward_number
from gscan_env.core.rules import pose_of
from gscan_env.core.step import START, advance
from gscan_env.core.world import DONE, Action, Object, Pose, action_of, objects_in
from gscan_env.data.dataset import own_scene
from gscan_env.data.example import Example
from gscan_env.data.storage import Table
from gscan_env.data.to_episode import check_understood, new_episode, style_of
from gscan_env.fast.endless import NO_INDEX, EndlessScenes
from gscan_env.language.captions import caption, caption_level
from gscan_env.observations.forms import observer
from gscan_env.rendering.episode_frame import frame_of
from gscan_env.rendering.frame import Frame
from gscan_env.rendering.screen import RENDER_FPS, RENDER_MODES, Screen
from gscan_env.task import DatasetLike, Task, checked_max_steps, choose_split, filtered
from gscan_env.utils.errors import GscanError, whole_number
from gscan_env.utils.jit import compiled_after
from gscan_env.utils.rng import Stream

_PLAIN_STEPS = 5000
"""A process takes this many steps in plain Python, which lasts about as long as starting Numba."""


class EpisodeOverError(GscanError, gym.error.ResetNeeded):
    """An episode was used before its start or after its end."""


class GscanEnv(gym.Env[Any, Any]):
    """An agent in a grid world follows one gSCAN command an episode.

    The manual's page on the environment describes the actions, observations and rewards.

    Args:
        split: our name for a split, its letter, or its official key.
        dataset: as for `gscan_env.load`, or a loaded `Dataset`, or a sequence of examples.
        k: as for `gscan_env.load`.
        data_seed: the `seed` of `gscan_env.load`.
        reward: "exact", "goal", "dense" or "command".
        max_steps: the episode is truncated after this many actions. By default that is 120, or
            more where the dataset's longest demonstration needs it.
        filter: narrows the split, as `Examples.filter` does.
        render_mode: "human", "rgb_array" or "ansi".
        observation: "grid", "box", "flat", "pixels", "captions" or "text". With "text", `step`
            also takes actions by name.
        view: "world" shows the grid from above. "egocentric" turns and moves with the agent.
        view_size: the odd side of the egocentric view. By default it hides nothing.
        endless: draw a new scene for each episode, from the split's own distribution.
        data_options: further arguments of `gscan_env.load`, such as `grid_size`.

    Example:
        >>> env = gymnasium.make("gSCAN-v0", split="red_squares", reward="command")
        >>> observation, info = env.reset(seed=0)
        >>> observation, reward, terminated, truncated, info = env.step(Action.WALK)
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}

    def __init__(
        self,
        split: str = "train",
        dataset: DatasetLike = None,
        k: int | None = None,
        data_seed: int = 0,
        reward: str = "exact",
        max_steps: int | None = None,
        filter: Mapping[str, Any] | None = None,
        render_mode: str | None = None,
        *,
        observation: str = "grid",
        view: str = "world",
        view_size: int | None = None,
        endless: bool = False,
        **data_options: Any,
    ) -> None:
        self.render_mode = render_mode
        self._screen = Screen(render_mode)
        self._reward = reward_number(reward)
        self._split = choose_split(split, dataset, k, data_seed, **data_options)
        self.task = Task.of(self._split, max_steps, view, view_size)
        self._given_max_steps = max_steps
        self._endless = EndlessScenes(self._split, 1, self.task.max_steps) if endless else None
        self.set_filter(filter)

        self._observer = observer(observation, self.task)
        self._takes_names = observation == "text"
        self._grid_shape = self.task.grid_shape
        self.observation_space = self._observer.space
        self.action_space = gym.spaces.Discrete(len(Action))

        self._spec: EnvSpec | None = None
        self._stream: Stream | None = None
        self._episode: Episode | None = None
        self._running = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start an episode.

        Args:
            seed: decides which examples are drawn, from now on.
            options: `{"index": i}` starts on `examples[i]`, and `{"example": scene}` on an own
                scene. Without them, an example is drawn at random.

        Returns:
            The first observation, and an info with the command as text under `mission`.
        """
        chosen = self._chosen_example(options) if options else None
        super().reset(seed=seed)
        if seed is not None or self._stream is None:
            seed = int(self.np_random.integers(2**63)) if seed is None else seed
            self._stream = Stream(seed, "episodes")
            if self._endless is not None:
                self._endless.discard_stock()

        self._table, self._row, self._index = chosen or self._random_example(self._stream)
        self._episode = self._new_episode()
        observation, _, _, _, info = self._advance(self._episode, START)
        info["mission"] = self.mission
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Take one action. Return the observation, the reward, terminated, truncated and info."""
        episode = self._started_episode()
        if not self._running:
            raise EpisodeOverError("the episode has ended; call reset() before the next step()")

        if self._takes_names and isinstance(action, str):
            action = action_of(action)
        try:
            number = int(operator.index(action))
        except TypeError:
            raise bad_action(action) from None
        if not 0 <= number <= DONE:
            raise bad_action(number)

        return self._advance(episode, number)

    def _advance(
        self, episode: Episode, action: int
    ) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Have the core start or step the episode, and return the result in Gymnasium's form."""
        grid = np.empty(self._grid_shape, np.int8)
        command = np.empty(len(episode.tokens), np.int64)
        history = np.empty(HISTORY, np.int64)
        egocentric = self.task.view_size is not None

        run = compiled_after(_PLAIN_STEPS, advance)
        reward, terminated, truncated, exact_match, goal_reached, obeyed, heading = run(
            tuple(episode), action, egocentric, grid, command, history
        )
        self._running = not (terminated or truncated)

        observation: dict[str, Any] = {"grid": grid, "command": command, "history": history}
        if egocentric:
            observation["heading"] = np.int64(heading)
        info = {
            "index": self._index,
            "exact_match": exact_match,
            "goal_reached": goal_reached,
            "obeyed": obeyed,
        }
        info["is_success"] = info[SUCCESS[self._reward]]

        if self.render_mode == "human":
            self.render()
        return self._observer.one(observation), reward, terminated, truncated, info

    def render(self) -> Any:
        """Return a picture or a text, or update the window, as `render_mode` says."""
        return self._screen.show(self.frame()) if self.render_mode else None

    def close(self) -> None:
        """Close the window, if there is one."""
        self._screen.close()

    # Choosing an example. Each choice is the table that stores it, its row there, and its `index`.

    def _chosen_example(self, options: dict[str, Any]) -> tuple[Table, int, int] | None:
        index, example = options.get("index"), options.get("example")
        if index is not None and example is not None:
            raise GscanError("give the reset option 'index' or 'example', not both")

        if example is not None:
            scene = own_scene(example, like=self.examples)
            self.task.tokens_of(scene.commands)  # It raises if the agent lacks one of the words.
            if self._reward == COMMAND:
                check_understood(scene)
            return scene.table, 0, NO_INDEX

        if index is None:
            return None
        if self._endless is not None:
            raise GscanError("endless scenes have no index; leave the option out")
        index = whole_number("index", index, 0, len(self.examples) - 1)
        return self.examples.table, self.examples.rows[index], index

    def _random_example(self, stream: Stream) -> tuple[Table, int, int]:
        if self._endless is not None:
            return *self._endless.next_scene(stream.state), NO_INDEX
        index = stream.below(len(self.examples))
        return self.examples.table, self.examples.rows[index], index

    def _new_episode(self) -> Episode:
        max_steps, commands = self.task.max_steps, self._table.commands
        if commands is self.examples.table.commands:
            tokens = commands.tokens
        else:  # An own scene, whose answer may need more than the default limit.
            tokens = self.task.tokens_of(commands)
            if self._given_max_steps is None:
                max_steps = max(max_steps, self._table.longest_answer + 1)
        return new_episode(self._table, self._row, tokens, self._reward, max_steps)

    def set_filter(self, conditions: Mapping[str, Any] | None) -> None:
        """Replace the filter from the next reset on, as a curriculum does. None lifts it."""
        examples = filtered(self._split, conditions)
        if self._reward == COMMAND:
            check_understood(examples)
        step_limit.warn_if_too_short(examples, self.task.max_steps)
        self.examples = examples
        if self._endless is not None:
            self._endless.draw_like(examples, conditions or {})

    @property
    def np_random(self) -> np.random.Generator:
        """Gymnasium's generator. Assign another, and the next episodes follow from that one."""
        return super().np_random

    @np_random.setter
    def np_random(self, value: np.random.Generator) -> None:
        self._np_random, self._np_random_seed, self._stream = value, -1, None

    # The step limit.

    @property
    def max_steps(self) -> int:
        """The number of actions after which an episode is truncated. It can be set at any time."""
        return self.task.max_steps if self._episode is None else self._episode.max_steps

    @max_steps.setter
    def max_steps(self, value: int) -> None:
        self._given_max_steps = value = checked_max_steps(value)
        if value != self.task.max_steps:
            step_limit.warn_if_too_short(self.examples, value)
        self.task = replace(self.task, max_steps=value)
        if self._spec is not None:
            self._spec.max_episode_steps = value
        if self._episode is not None:
            actions = np.pad(self._episode.actions, (0, max(value - self._episode.max_steps, 0)))
            self._episode = self._episode._replace(actions=actions, max_steps=value)

    @property
    def spec(self) -> EnvSpec | None:
        """How `gym.make` made this environment. Other libraries read the step limit from it."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        limit = step_limit.joint_limit(self._given_max_steps, step_limit.time_limit_of_make())
        if limit is not None:
            self.max_steps = limit
        self._spec = spec and replace(spec, max_episode_steps=self.task.max_steps)

    # The episode as it stands. A learned agent must read none of this.

    def _started_episode(self) -> Episode:
        if self._episode is None:
            raise EpisodeOverError("no episode has started; call reset() first")
        return self._episode

    @property
    def example(self) -> Example:
        """The example of this episode, with its answer."""
        self._started_episode()
        return self._table.example(int(self._row))

    @property
    def mission(self) -> str:
        """The command as text."""
        command = self._started_episode().facts["command"]
        return " ".join(self._table.commands[command])

    @property
    def agent(self) -> Pose:
        """The agent's row, column and heading."""
        return pose_of(self._started_episode().state)

    @property
    def objects(self) -> tuple[Object, ...]:
        """The objects where they now stand, in reading order, and then any boxes."""
        episode = self._started_episode()
        return objects_in(episode.cells) + objects_in(episode.boxes)

    def caption(self, level: str = "full") -> str:
        """Return the world in words, at one of `CAPTION_LEVELS`."""
        episode = self._started_episode()
        return caption(episode.cells, self.agent, caption_level(level), episode.boxes)

    def frame(self) -> Frame:
        """Return the episode so far, in the form that the renderers take."""
        return frame_of(self._started_episode(), self.example, self.task.view_size)

    def expert_action(self) -> Action:
        """Return the demonstration's next action or, off its path, the best one from here."""
        return Action(expert.expert_action(self._started_episode(), self._style()))

    @property
    def recoverable(self) -> bool:
        """Whether the expert can still obey the command in time, or reach the goal under `goal`."""
        return expert.recoverable(self._started_episode(), self._style())

    def _style(self) -> Style:
        return style_of(self._table.commands, self._started_episode().facts["command"])

    # Copies and pickles. An episode is views of the data, so a copy makes it anew and catches up.

    def __getstate__(self) -> dict[str, Any]:
        saved = dict(vars(self))
        if self._episode is not None:
            episode = self._episode
            saved["_episode"] = episode.state.item(), episode.cells, actions_taken(episode)
        return saved

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved)
        if saved["_episode"] is not None:
            state, cells, actions = saved["_episode"]
            episode = self._new_episode()
            self._episode = episode._replace(
                state=np.array([state], episode.state.dtype)[0],
                cells=cells.copy(),
                actions=np.concatenate([episode.actions[:HISTORY], actions, episode.actions]),
            )
