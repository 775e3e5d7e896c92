"""`gSCAN-v0`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np

from gscan_env.core.world import Action, action_of
from gscan_env.data.builder import SceneBuilder
from gscan_env.data.example import Example, scene_of
from gscan_env.data.formats.records import parse_record
from gscan_env.data.selection import Examples
from gscan_env.data.storage import Table
from gscan_env.fast.episodes import EpisodeOverError, Episodes, bad_action
from gscan_env.language.captions import caption, caption_level
from gscan_env.observations.forms import observer
from gscan_env.rendering.frame import Frame
from gscan_env.rendering.screen import RENDER_FPS, RENDER_MODES, Screen
from gscan_env.task import DatasetLike, Observation, Task, choose_split
from gscan_env.utils.errors import GscanError, brief, whole_number

_FIRST = np.zeros(1, np.int64)


class GscanEnv(gym.Env[Any, Any]):
    """An agent follows one gSCAN command an episode.

    Actions: `Discrete(7)`, as in `gscan_env.Action`. `DONE` ends the episode.

    Observation: `grid`, the `[row, column, 16]` tensor; `command`, token ids padded with 0; and
    `history`, the last 8 actions, oldest first, padded in front with 7.

    Info, on reset and on every step: `index` of the example in `examples` (-1 for any other scene),
    `exact_match`, `goal_reached` and `is_success`. The last three are False until `DONE`.

    Reset options: `index` picks an example, and `example` gives an own scene.

    Args:
        split: our name, the letter or the official key. Split I selects the length set.
        dataset: as for `gscan_env.load`, or a loaded `Dataset`, or a sequence of examples.
        k: as for `gscan_env.load`.
        data_seed: `seed` of `gscan_env.load`.
        reward: "exact" pays 1 at `DONE` if the actions equal the demonstration. "goal" pays 1 at
            `DONE` if the agent and all objects stand where the demonstration leaves them. "dense"
            pays an equal share of 1 for each right action, and ends at the first wrong one.
        max_steps: the episode is truncated after this many actions: by default 120, or more where
            the data set's longest demonstration needs it.
        filter: narrows the split; see `Examples.filter`.
        render_mode: "human", "rgb_array" or "ansi".
        observation: "grid", "box", "flat", "pixels", "captions" or "text". With "text", `step`
            also takes actions by name.
        endless: draw a new scene for each episode, from the split's own distribution.
        data_options: further arguments of `gscan_env.load`, such as `grid_size`.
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
        endless: bool = False,
        **data_options: Any,
    ) -> None:
        self.render_mode = render_mode
        self._screen = Screen(render_mode)
        examples = choose_split(split, dataset, k, data_seed, **data_options)
        self.task = Task.of(examples, max_steps)
        self._observer = observer(observation, self.task)
        self._takes_names = observation == "text"
        self.observation_space = self._observer.space
        self.action_space = gym.spaces.Discrete(len(Action))
        self._reward = reward
        self._steps_fixed = max_steps is not None
        # `_episode` is `_drawn`, except during an own scene.
        self._episode = self._drawn = Episodes(examples, self.task, 1, reward, filter, endless)
        self.examples = self._drawn.examples
        self._seeded = self._started = self._running = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start an episode: a random one, `options={"index": i}`, or `{"example": scene}`."""
        episode, indices = self._choose(options) if options else (self._drawn, None)
        super().reset(seed=seed)
        if seed is not None or not self._seeded:
            self._drawn.seed(0, int(self.np_random.integers(2**63)) if seed is None else seed)
        episode.start(_FIRST, indices)
        self._episode = episode
        self._seeded = self._started = self._running = True
        observation, _, _, _, info = self._advance(None)
        return observation, info

    @property
    def np_random(self) -> np.random.Generator:
        """Assign another, and the episodes from the next reset on follow from it."""
        return super().np_random

    @np_random.setter
    def np_random(self, value: np.random.Generator) -> None:
        self._np_random, self._np_random_seed, self._seeded = value, -1, False

    def _choose(self, options: dict[str, Any]) -> tuple[Episodes, np.ndarray | None]:
        index, example = options.get("index"), options.get("example")
        if index is not None and example is not None:
            raise GscanError("give the reset option 'index' or 'example', not both")
        if example is not None:
            return self._own_scene(example), _FIRST
        if index is None:
            return self._drawn, None
        return self._drawn, np.array([whole_number("index", index, 0, len(self.examples) - 1)])

    def _own_scene(self, example: Example | dict[str, Any]) -> Episodes:
        if not isinstance(example, Example | dict):
            raise GscanError(
                f"'example' is a gscan_env.Example or a dataset.txt record, not {brief(example)}"
            )
        size = self.task.grid_size
        scene = parse_record(example, size) if isinstance(example, dict) else scene_of(example)
        if scene.grid_size != size:
            raise GscanError(
                f"the example's grid size is {scene.grid_size}, and the environment's is {size}. "
                "Make an environment for it with dataset=[example]"
            )
        builder = SceneBuilder()
        builder.add(scene)
        known = self.examples.table
        table = Table.build(
            *builder.finish(known.language, lambda _: "the example", known.benchmark)
        )
        task = self.task
        if not self._steps_fixed:
            task = replace(task, max_steps=max(task.max_steps, table.longest_answer + 1))
        return Episodes(Examples(table, _FIRST), task, 1, self._reward)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Take one action, and return what Gymnasium prescribes."""
        if not self._running:
            self._current()
            raise EpisodeOverError("the episode has ended; call reset() before the next step()")
        if action is None:
            raise bad_action(action)
        if self._takes_names and isinstance(action, str):
            action = action_of(action)
        return self._advance(action)

    def set_filter(self, conditions: Mapping[str, Any] | None) -> None:
        """Replace the filter, from the next reset on, as a curriculum does. None lifts it."""
        self._drawn.set_filter(conditions)
        self.examples = self._drawn.examples

    def _advance(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self._episode.advance_one(action)
        self._running = not (terminated or truncated)
        if self._episode is not self._drawn:
            info["index"] = -1
        if self.render_mode == "human":
            self.render()
        return self._observer.one(observation), reward, terminated, truncated, info

    def _current(self) -> Episodes:
        if not self._started:
            raise EpisodeOverError("no episode has started; call reset() first")
        return self._episode

    @property
    def max_steps(self) -> int:
        """The number of actions after which this episode is truncated."""
        return self._episode.task.max_steps

    @property
    def example(self) -> Example:
        """The current example, answer included. A learned agent must not read it."""
        return self._current().example(0)

    @property
    def mission(self) -> str:
        """The command as text."""
        episode = self._current()
        return " ".join(episode.examples.commands[episode.records["command"][0]])

    def caption(self, level: str = "full") -> str:
        """The world as it stands, in words, at one of `CAPTION_LEVELS`."""
        episode = self._current()
        boxes = episode.current.scenes.boxes[0]
        return caption(episode.cells[0], episode.poses[0], caption_level(level), boxes)

    def expert_action(self) -> Action:
        """The demonstration's next action; after a wrong one, the oracle's from here on."""
        return Action(self._current().expert_actions()[0])

    def frame(self) -> Frame:
        """The episode so far, in the form that the renderers take."""
        return self._current().frame(0)

    def render(self) -> Any:
        """A picture or a text, or an update of the window, as `render_mode` says."""
        return self._screen.show(self.frame()) if self.render_mode else None

    def close(self) -> None:
        """Close the window, if there is one."""
        self._screen.close()
