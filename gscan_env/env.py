"""`gSCAN-v0`, the single environment. The rules that it follows are in `core/`."""

import operator
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec

from gscan_env import step_limit
from gscan_env.core.actions import DONE, NO_ACTION, Action, action_of, bad_action
from gscan_env.core.episode import HISTORY
from gscan_env.core.observation import View, observe
from gscan_env.core.rewards import SUCCESS, reward_number
from gscan_env.core.rules import pose_of
from gscan_env.core.step import step
from gscan_env.core.world import Object, Pose
from gscan_env.data.dataset import own_scene
from gscan_env.data.example import Example
from gscan_env.data.selection import Examples
from gscan_env.fast.endless import NO_INDEX
from gscan_env.fast.episodes import Episodes
from gscan_env.fast.kernels import Batch, episode_at
from gscan_env.language.captions import caption, caption_level
from gscan_env.observations.forms import observer
from gscan_env.rendering.frame import Frame
from gscan_env.rendering.screen import RENDER_FPS, RENDER_MODES, Screen
from gscan_env.task import DatasetLike, Task, choose_split
from gscan_env.utils.errors import GscanError, whole_number
from gscan_env.utils.jit import compiled_after, kernel

_PLAIN_STEPS = 5000
"""A process takes this many steps in plain Python, which lasts about as long as starting Numba."""
_FIRST = np.zeros(1, np.int64)
"""The positions `[0]`, which pick the only episode of a batch, or the only example of a list."""


class EpisodeOverError(GscanError, gym.error.ResetNeeded):
    """An episode was used before its start or after its end."""


class GscanEnv(gym.Env[Any, Any]):
    """An agent in a grid world carries out one command, such as "push a small red circle".

    ## Description

    This is gSCAN, or grounded SCAN (Ruis et al. 2020). The grid has 6 by 6 cells, and holds up to
    12 objects. Each has a shape, a colour and a size from 1 to 4. The command names exactly one of
    them, the **target**. Row 0 is the northern edge, and column 0 the western one.

    Every command has one official sequence of actions, its **demonstration**, after which the agent
    says `DONE`. A command in a scene is an **example**. The examples are sorted into **splits**:
    `train`, `dev`, and the test splits A to I, which have combinations that `train` lacks.

    ## Commands

    A command has a verb, a description of the target, and sometimes an adverb. "Small" and "big"
    are relative. "A small red circle" is the smallest of the red circles, even if its size is 3.
    "A big circle" is the largest of the circles, of any colour.

    The agent starts facing east. The demonstration first walks east or west to the target's column,
    and then north or south to the target. Without an adverb, the agent turns only when it must. It
    turns around by turning left twice.

    | verb | once the agent stands on the target |
    |---|---|
    | walk to | it is finished |
    | push | it pushes the target ahead, until another object or the edge blocks it |
    | pull | it pulls the target backwards, until another object or the edge blocks it |

    For a push or a pull, the agent keeps facing the way that it arrived. If the target is blocked
    from the start, there is nothing to do. An object of size 3 or 4 is heavy, and needs two pushes
    or pulls for each cell.

    A **move** is one `WALK`, `PUSH` or `PULL` action, so a heavy object takes two moves a cell. The
    first three adverbs add **gestures** to every move, and the fourth changes the route.

    | adverb | what it asks for |
    |---|---|
    | hesitantly | `STAY` once after each move |
    | while spinning | for each move: four left turns, any turn that the route needs, the move |
    | cautiously | for each move: any turn that the route needs, a look both ways, the move |
    | while zigzagging | alternate one walk east or west with one walk north or south |

    A look both ways is `TURN_LEFT TURN_RIGHT TURN_RIGHT TURN_LEFT`.

    A zigzag begins east or west. Once the agent is in the target's row or column, it walks directly
    to the target. A zigzag does not change a push or a pull.

    For a whole example, take a circle of size 1 that is one cell east and one cell south of the
    agent, with one free cell below it. "Push a circle hesitantly" is then `WALK STAY TURN_RIGHT
    WALK STAY PUSH STAY DONE`.

    ## Actions

    The space is `Discrete(7)`, and `gscan_env.Action` has the names. The numbers 0, 1, 2 and 6 mean
    what they do in Minigrid.

    | action | effect |
    |---|---|
    | 0 `TURN_LEFT`, 1 `TURN_RIGHT` | a quarter turn |
    | 2 `WALK` | one cell ahead. Objects do not block the agent, but the edge and walls do |
    | 3 `PUSH` | the agent and the object under it go one cell ahead, if that cell is free |
    | 4 `PULL` | the same, but one cell backwards |
    | 5 `STAY` | nothing |
    | 6 `DONE` | ends the episode |

    A cell is free if it is on the grid and holds no object or wall. The official world has no
    walls. A heavy object moves at every second push or pull. Turns and `STAY` may come between the
    two, but walking away resets the count.

    ## Observations

    By default the observation is a dictionary, which shows the grid from above:

    | key | space | content |
    |---|---|---|
    | `grid` | `MultiBinary([6, 6, 16])` | the channels of each cell, by row and column |
    | `command` | `MultiDiscrete` | the command's token ids, padded with 0 |
    | `history` | `MultiDiscrete` | the last 8 actions, newest last, padded in front with 7 |

    Of the 16 channels, four are the sizes, three the shapes and four the colours. One marks the
    agent, and four give its heading. `env.unwrapped.task.channels` names them in order, and
    `env.unwrapped.task.vocabulary` names the tokens.

    With `view="egocentric"`, the agent stays in the middle of `grid` and faces row 0, as the world
    moves and turns around it. The five channels of the agent and its heading give way to one,
    `wall`, which is 1 on a wall and outside the grid. A further key, `heading`, is 0 for east, 1
    for south, 2 for west and 3 for north. The view is 11 cells wide, so it always shows the whole
    grid. With a smaller `view_size`, the agent sees only what is near.

    The argument `observation` picks another form, in either view:

    | value | observation |
    |---|---|
    | `box` | the same keys and numbers as float32 `Box` spaces, which more libraries accept |
    | `flat` | one float vector: the grid, and then the other keys with their ids one-hot |
    | `pixels` | `image` in place of `grid`, with 16 pixels a cell |
    | `captions` | adds `caption`, the scene in words, as token ids |
    | `text` | a prompt for a language model. `step` then also takes names such as "turn left" |

    ## Rewards

    | reward | pays |
    |---|---|
    | `exact` | 1 at `DONE`, if the actions equal the demonstration. This is the benchmark's score |
    | `command` | up to 1 at `DONE`, for obeying the command by any route. Use this one for RL |
    | `goal` | 1 at `DONE`, if the agent and all objects stand where the demonstration leaves them |
    | `dense` | an equal share of 1 for each right action, and for the `DONE` after them |

    ## Starting state

    `reset` draws one example of the split: a scene, the agent's cell, and a command. The agent
    faces east. The option `{"index": i}` starts on `env.unwrapped.examples[i]`.

    ## Episode end

    An episode terminates at `DONE`. Under the `dense` reward, it also terminates at the first
    action that is not the demonstration's. It is truncated after `max_steps` actions.

    ## Information

    | key | meaning |
    |---|---|
    | `exact_match`, `obeyed`, `goal_reached` | what the rewards pay for; false until `DONE` |
    | `is_success` | `obeyed` under `command`, `goal_reached` under `goal`, and else `exact_match` |
    | `index` | the example's position in `env.unwrapped.examples`, or -1 for any other scene |
    | `mission` | the command as text. Only a single environment's `reset` gives it |

    ## Version history

    - v0: the first version. A seed gives the same episodes in every release.

    Args:
        split: the split to draw examples from, such as "train", "red_squares" or "C".
        dataset: the name or the path of a dataset, a loaded `Dataset`, or a list of examples. By
            default it is the generated gSCAN dataset that has the split.
        k: how many examples with "cautiously" are in `train`. The default is 1.
        data_seed: the seed from which the dataset is generated.
        reward: "exact", "command", "goal" or "dense".
        max_steps: the step limit. By default it is 120, or more if a demonstration needs it.
            Gymnasium's `max_episode_steps` sets it too.
        filter: narrows the split by a condition, such as `{"verb": "walk", "max_length": 6}`.
        render_mode: "human" for a window, "rgb_array" for a picture, or "ansi" for text.
        observation: "grid", "box", "flat", "pixels", "captions" or "text".
        view: "world" shows the grid from above, and "egocentric" turns and moves with the agent.
        view_size: the side of the egocentric view, an odd number. By default it hides nothing.
        endless: draw a new scene for each episode, from the split's own distribution.
        data_options: further arguments of `gscan_env.load`, such as `grid_size` or `walls`.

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
        examples = choose_split(split, dataset, k, data_seed, **data_options)
        task = Task.of(examples, max_steps, view, view_size)

        # The episode is kept in a batch of one. An own scene gets another batch of its own.
        self._drawn = self._episodes = Episodes(examples, task, 1, reward, filter, endless)
        step_limit.warn_if_too_short(self.examples, task.max_steps)

        self._observer = observer(observation, task)
        self.observation_space = self._observer.space
        self.action_space = gym.spaces.Discrete(len(Action))

        self._reward = reward
        self._success = SUCCESS[reward_number(reward)]
        self._takes_names = observation == "text"
        self._shapes = task.grid_shape, task.command_length
        self._given_max_steps = max_steps
        self._spec: EnvSpec | None = None
        self._seeded = self._started = self._running = False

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
        episodes, index = self._choose(options) if options else (self._drawn, None)
        super().reset(seed=seed)
        if seed is not None or not self._seeded:
            self._drawn.seed(0, int(self.np_random.integers(2**63)) if seed is None else seed)
        episodes.start(_FIRST, index)

        self._episodes = episodes
        self._index = episodes.indices.item() if episodes is self._drawn else NO_INDEX
        self._seeded = self._started = True
        observation, _, _, _, info = self._advance(NO_ACTION)
        info["mission"] = episodes.mission(0)
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Take one action. Return the observation, the reward, terminated, truncated and info."""
        if not self._running:
            cause = "the episode has ended" if self._started else "no episode has started"
            raise EpisodeOverError(f"{cause}; call reset() before the next step()")

        if self._takes_names and isinstance(action, str):
            action = action_of(action)
        try:
            number = int(operator.index(action))
        except TypeError:
            raise bad_action(action) from None
        if not 0 <= number <= DONE:
            raise bad_action(number)

        return self._advance(number)

    def _advance(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Have the core take a step and observe, and return the result in Gymnasium's form."""
        episodes, (grid_shape, command_length) = self._episodes, self._shapes
        grid = np.empty(grid_shape, np.int8)
        command = np.empty(command_length, np.int64)
        history = np.empty(HISTORY, np.int64)

        run = compiled_after(_PLAIN_STEPS, _step_and_observe)
        reward, terminated, truncated, exact_match, goal_reached, obeyed, heading = run(
            episodes.arrays, action, episodes.view, grid, command, history
        )
        self._running = not (terminated or truncated)

        observation: dict[str, Any] = {"grid": grid, "command": command, "history": history}
        if episodes.task.view_size is not None:
            observation["heading"] = np.int64(heading)
        info = {
            "index": self._index,
            "exact_match": exact_match,
            "goal_reached": goal_reached,
            "obeyed": obeyed,
        }
        info["is_success"] = info[self._success]

        if self.render_mode and self._screen.is_watched:
            self.render()
        return self._observer.one(observation), reward, terminated, truncated, info

    def render(self) -> Any:
        """Return a picture or a text, or update the window, as `render_mode` says."""
        if self.render_mode is None:
            return None
        return self._screen.show(self.frame(), self.metadata["render_fps"])

    def close(self) -> None:
        """Close the window, if there is one."""
        self._screen.close()

    # Choosing examples.

    def _choose(self, options: dict[str, Any]) -> tuple[Episodes, np.ndarray | None]:
        """Return the batch in which the reset options start the episode, and on which index."""
        index, example = options.get("index"), options.get("example")
        if index is not None and example is not None:
            raise GscanError("give the reset option 'index' or 'example', not both")

        if example is not None:
            scene, task = own_scene(example, like=self.examples), self.task
            if self._given_max_steps is None:  # Its answer may need more than the default limit.
                task = replace(task, max_steps=max(task.max_steps, int(scene.lengths[0]) + 1))
            return Episodes(scene, task, 1, self._reward), _FIRST
        if index is not None:
            return self._drawn, np.array([whole_number("index", index, 0, len(self.examples) - 1)])
        return self._drawn, None

    @property
    def task(self) -> Task:
        """The sizes and the words that an agent may know in advance."""
        return self._drawn.task

    @property
    def examples(self) -> Examples:
        """The examples that episodes are started on."""
        return self._drawn.examples

    def set_filter(self, conditions: Mapping[str, Any] | None) -> None:
        """Replace the filter from the next reset on, as a curriculum does. None lifts it."""
        self._drawn.set_filter(conditions)
        step_limit.warn_if_too_short(self.examples, self.task.max_steps)

    @property
    def np_random(self) -> np.random.Generator:
        """Gymnasium's generator. Assign another, and the next episodes follow from that one."""
        return super().np_random

    @np_random.setter
    def np_random(self, value: np.random.Generator) -> None:
        self._np_random, self._np_random_seed, self._seeded = value, -1, False

    # The step limit.

    @property
    def max_steps(self) -> int:
        """The number of actions after which an episode is truncated. It can be set at any time."""
        return self._episodes.task.max_steps

    @max_steps.setter
    def max_steps(self, value: int) -> None:
        old_limit = self.task.max_steps
        self._drawn.set_max_steps(value)
        self._episodes.set_max_steps(value)
        self._given_max_steps = self.task.max_steps
        if self.task.max_steps != old_limit:
            step_limit.warn_if_too_short(self.examples, self.task.max_steps)

    @property
    def spec(self) -> EnvSpec | None:
        """How `gym.make` made this environment. Other libraries read the step limit from it."""
        return self._spec and replace(self._spec, max_episode_steps=self.task.max_steps)

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec
        limit = step_limit.joint_limit(self._given_max_steps, step_limit.time_limit_of_make())
        if limit is not None:
            self.max_steps = limit

    # The episode as it stands. A learned agent must read none of this.

    def _started_episodes(self) -> Episodes:
        if not self._started:
            raise EpisodeOverError("no episode has started; call reset() first")
        return self._episodes

    @property
    def example(self) -> Example:
        """The example of this episode, with its answer."""
        return self._started_episodes().example(0)

    @property
    def mission(self) -> str:
        """The command as text."""
        return self._started_episodes().mission(0)

    @property
    def agent(self) -> Pose:
        """The agent's row, column and heading."""
        return pose_of(self._started_episodes().states[0])

    @property
    def objects(self) -> tuple[Object, ...]:
        """The objects where they now stand, in reading order, and then any boxes."""
        return self._started_episodes().objects(0)

    def caption(self, level: str = "full") -> str:
        """Return the world in words, at one of `CAPTION_LEVELS`."""
        episode = self._started_episodes()[0]
        level = caption_level(level)
        return caption(self.task.world, episode.cells, self.agent, level, episode.boxes)

    def frame(self) -> Frame:
        """Return the episode so far, in the form that the renderers take."""
        return self._started_episodes().frame(0)

    def expert_action(self) -> Action:
        """Return the demonstration's next action or, off its path, the best one from here."""
        return Action(self._started_episodes().expert_actions()[0])

    @property
    def recoverable(self) -> bool:
        """Whether the expert can still obey the command in time, or reach the goal under `goal`."""
        return bool(self._started_episodes().recoverable()[0])


@kernel
def _step_and_observe(
    arrays: tuple[Any, ...],
    action: int,
    view: tuple[Any, ...],
    grid: np.ndarray,
    command: np.ndarray,
    history: np.ndarray,
) -> tuple[float, bool, bool, bool, bool, bool, int]:
    """Take a step, unless the action is `NO_ACTION`, and fill in the observation.

    It returns all that the environment reports, because each call from Python into compiled code
    takes longer than this whole function.
    """
    episode = episode_at(Batch(*arrays), 0)
    reward = 0.0
    if action != NO_ACTION:
        reward = step(episode, action)
    observe(episode, View(*view), grid, command, history)

    state = episode.state
    return (
        reward,
        bool(state.terminated),
        bool(state.truncated),
        bool(state.exact_match),
        bool(state.goal_reached),
        bool(state.obeyed),
        int(state.heading),
    )
