"""A batch of episodes, which is behind the batched environment, the evaluator and the exports."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gscan_env.core import expert
from gscan_env.core.actions import DONE, NO_ACTION, bad_action
from gscan_env.core.episode import HISTORY, STATE, Episode
from gscan_env.core.observation import view_of
from gscan_env.core.plan import Style
from gscan_env.core.rewards import COMMAND, SUCCESS, reward_number
from gscan_env.core.step import step
from gscan_env.core.world import Object
from gscan_env.data.example import Example
from gscan_env.data.meanings import check_understood, meanings_of, style_of
from gscan_env.data.ragged import Ragged
from gscan_env.data.selection import Examples
from gscan_env.data.storage import Table
from gscan_env.fast import kernels
from gscan_env.fast.endless import NO_INDEX, EndlessScenes
from gscan_env.rendering.episode_frame import frame_of
from gscan_env.rendering.frame import Frame
from gscan_env.task import Observation, Task, checked_max_steps, filtered
from gscan_env.utils.errors import GscanError
from gscan_env.utils.jit import compiled_after
from gscan_env.utils.rng import hash64

_PLAIN_CALLS = 5000


class Episodes:
    """Many episodes that are stepped together, with none of Gymnasium's conventions around them.

    Args:
        examples: the split that episodes are started on.
        task: gives the step limit, the view and the token ids.
        count: the number of episodes.
        reward, filter, endless: as for `GscanEnv`.

    Example:
        >>> episodes = Episodes.on_each(examples, Task.of(examples))
        >>> while not episodes.over.all():
        ...     rewards = episodes.step(episodes.expert_actions())
    """

    def __init__(
        self,
        examples: Examples,
        task: Task,
        count: int,
        reward: str = "exact",
        filter: Mapping[str, Any] | None = None,
        endless: bool = False,
    ) -> None:
        task.check_can_show(examples.world)
        self.task = task
        self.count = count
        self._reward = reward_number(reward)
        self._split = examples
        self._endless = EndlessScenes(examples, count, task.max_steps) if endless else None

        # `kernels.Batch` says what these are.
        self.states = np.zeros(count, STATE)
        self.cells = np.zeros((count, task.grid_size, task.grid_size), examples.world.code_type)
        self._actions = np.full((count, HISTORY + task.max_steps), NO_ACTION, np.uint8)
        self._facts = np.zeros(count, examples.table.facts.dtype)
        self._rows = np.zeros(count, np.int64)
        self.indices = np.zeros(count, np.int64)
        self._streams = np.zeros(count, np.uint64)

        self._all = np.arange(count)
        self._scratch = np.zeros((kernels.GROUPS + 2, max(count, kernels.GROUPS)), np.int64)
        self._grid_shape = task.grid_shape
        self.view = tuple(view_of(examples.world, task.view_size))
        self._draw_from(examples)
        self.set_filter(filter)

    @classmethod
    def on_each(cls, examples: Examples, task: Task, reward: str = "exact") -> "Episodes":
        """Return one started episode for each example."""
        episodes, each = cls(examples, task, len(examples), reward), np.arange(len(examples))
        episodes.start(each, each)
        return episodes

    # Which examples are drawn.

    def set_filter(self, filter: Mapping[str, Any] | None) -> None:
        """Start later episodes on the examples that meet this condition."""
        examples = filtered(self._split, filter)
        if self._reward == COMMAND:
            check_understood(examples)
        self.examples = examples
        if self._endless is None:
            self._draw_from(examples)
        else:
            self._endless.draw_like(examples, filter or {})

    def set_max_steps(self, max_steps: int) -> None:
        """Change the step limit, for running episodes too."""
        max_steps = checked_max_steps(max_steps)
        more_room = max(max_steps - self.task.max_steps, 0)
        self._actions = np.pad(self._actions, ((0, 0), (0, more_room)))
        self.task = replace(self.task, max_steps=max_steps)
        self._draw_from(self._pool)

    def _draw_from(self, pool: Examples) -> None:
        """Give the kernels these examples: `self.examples`, or a stock of endless scenes."""
        self._pool, table = pool, pool.table
        self._batch = kernels.Batch(
            states=self.states,
            cells=self.cells,
            actions=self._actions,
            facts=self._facts,
            rows=self._rows,
            table_cells=table.cells,
            table_boxes=table.boxes,
            table_actions=table.action_values,
            tokens=self.task.tokens_of(table.commands),
            meanings=meanings_of(table.commands),
            reward_kind=self._reward,
            max_steps=self.task.max_steps,
        )
        self._commands = self._facts["command"]
        self.arrays = tuple(self._batch)
        self._draws = tuple(kernels.Draws(pool.rows, table.facts, self.indices, self._streams))

    def _restock(self, running: Table) -> None:
        """Draw from a table of the running episodes' scenes, and then the next endless ones."""
        assert self._endless is not None
        table = Table.concatenate([running, self._endless.new_stock(self._streams)])
        self._rows[:] = self._all
        self._facts[:] = table.facts[: self.count]
        self._draw_from(Examples(table, np.arange(len(table))))

    # Starting and stepping.

    def _quickest(self, kernel: Callable[..., None]) -> Callable[..., None]:
        """A single episode begins in plain Python, so that a short run never waits for Numba."""
        return compiled_after(_PLAIN_CALLS, kernel) if self.count == 1 else kernel

    def seed(self, i: int, seed: int) -> None:
        """Let episode `i` draw the examples that a single environment with this seed would."""
        self._streams[i] = hash64(int(seed), "episodes")
        if self._endless is not None:
            self._endless.discard_stock()

    def start(self, which: np.ndarray, indices: np.ndarray | None = None) -> None:
        """Start the episodes `which` on the examples at `indices`, or on random ones."""
        start_some = self._quickest(kernels.start_some)
        if self._endless is None:
            chosen = np.empty(len(which), np.int64)
            chosen[:] = kernels.AT_RANDOM if indices is None else indices
            start_some(self.arrays, self._draws, which, chosen)
            return

        if indices is not None:
            raise GscanError("endless scenes have no index; leave the option out")
        while (rows := self._endless.take(which, self._streams)) is None:
            self._restock(self._pool.table.take(self._rows))
        start_some(self.arrays, self._draws, which, self.count + rows)
        self.indices[which] = NO_INDEX

    def step(self, actions: Any, restart: bool = False) -> np.ndarray:
        """Step the running episodes and return the rewards. `restart` starts ended ones anew."""
        numbers = checked_actions(actions, self.count)
        rewards = np.empty(self.count)
        in_kernel = restart and self._endless is None
        ended = kernels.step_all(
            self.arrays, self._draws, numbers, in_kernel, rewards, self._scratch
        )
        if ended == kernels.BAD_ACTION:
            position = np.flatnonzero((numbers < 0) | (numbers > DONE))[0]
            raise bad_action(int(np.asarray(actions)[position]), f" at position {position}")
        if restart and not in_kernel:
            self.start(self._scratch[kernels.ENDED, :ended])
        return rewards

    # What an agent is told.

    def observe(self, which: np.ndarray | None = None) -> Observation:
        """Return the default observation of all episodes, or of the episodes `which`."""
        which = self._all if which is None else which
        grids = np.empty((len(which), *self._grid_shape), np.int8)
        commands = np.empty((len(which), self.task.command_length), np.int64)
        histories = np.empty((len(which), HISTORY), np.int64)
        kernels.observe_some(self.arrays, which, self.view, grids, commands, histories)
        observation: Observation = {"grid": grids, "command": commands, "history": histories}
        if self.task.view_size is not None:
            observation["heading"] = self.states["heading"][which].astype(np.int64)
        return observation

    def report(self) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
        """Return terminated, truncated and the infos, as new arrays."""
        verdicts = np.empty((len(kernels.VERDICTS), self.count), bool)
        kernels.read_verdicts(self.states, verdicts)
        infos = {
            "index": self.indices.copy(),
            "exact_match": verdicts[2],
            "goal_reached": verdicts[3],
            "obeyed": verdicts[4],
        }
        infos["is_success"] = infos[SUCCESS[self._reward]].copy()
        return verdicts[0], verdicts[1], infos

    def infos(self) -> dict[str, np.ndarray]:
        """Return the infos of all episodes, as an array for each key."""
        _, _, infos = self.report()
        return infos

    # The episodes as they stand.

    def __getitem__(self, i: int) -> Episode:
        return kernels.episode_at(self._batch, i)

    @property
    def current(self) -> Examples:
        """The example of each episode."""
        return Examples(self._pool.table, self._rows.copy(), self.examples.name)

    @property
    def poses(self) -> np.ndarray:
        """`[episode, 3]`: each agent's row, column and heading."""
        return np.stack([self.states[name] for name in ("row", "column", "heading")], axis=1)

    @property
    def over(self) -> np.ndarray:
        """Which episodes have terminated or been truncated."""
        return self.states["terminated"] | self.states["truncated"]

    def actions_taken(self) -> Ragged:
        """Return each episode's actions so far, without DONE."""
        steps = self.states["steps"]
        said_done = self._actions[self._all, HISTORY + steps - 1] == DONE
        return Ragged.from_padded(self._actions[:, HISTORY:], np.where(said_done, steps - 1, steps))

    def action_rows(self, which: np.ndarray) -> np.ndarray:
        """Return the actions so far of some episodes, `[episode, max_steps]`, padded at the end."""
        actions = self._actions[which, HISTORY:]
        # Earlier episodes have left their actions behind.
        actions[np.arange(actions.shape[1]) >= self.states["steps"][which, None]] = NO_ACTION
        return actions

    def example(self, i: int) -> Example:
        """Return the example of episode `i`."""
        return self._pool.table.example(int(self._rows[i]))

    def mission(self, i: int) -> str:
        """Return the command of episode `i` as text."""
        return " ".join(self._pool.table.commands[self._commands[i]])

    def objects(self, i: int) -> tuple[Object, ...]:
        """Return the objects of episode `i` where they now stand, and then any boxes."""
        episode, world = self[i], self.examples.world
        return world.objects_in(episode.cells) + world.objects_in(episode.boxes)

    def frame(self, i: int) -> Frame:
        """Return episode `i` in the form that the renderers take."""
        return frame_of(self[i], self.example(i), self.task.view_size)

    def expert_actions(self) -> np.ndarray:
        """Return the expert's action in each episode, or DONE where it has ended."""
        actions = np.empty(self.count, np.int64)
        self._quickest(kernels.demonstrated_actions)(self.arrays, actions)
        for i in np.flatnonzero(actions == kernels.OFF_DEMONSTRATION).tolist():
            actions[i] = expert.expert_action(self[i], self.style(i))
        return actions

    def recoverable(self) -> np.ndarray:
        """Return for each episode whether the expert could still succeed in it."""
        return np.array([expert.recoverable(self[i], self.style(i)) for i in range(self.count)])

    def style(self, i: int) -> Style:
        """Return the way in which the expert carries out the command of episode `i`."""
        return style_of(self._pool.table.commands, self._commands[i])

    # Checkpoints and pickles.

    def checkpoint(self) -> dict[str, np.ndarray]:
        """Return what `restore` needs: the example and the actions of each episode.

        Stored runs rely on these names, and not on how the state is laid out in memory.
        """
        scenes = self._rows if self._endless is None else self._endless.current_seeds
        return {
            "streams": self._streams.view(np.int64).copy(),
            "scenes": scenes.view(np.int64).copy(),
            "indices": self.indices.copy(),
            "steps": self.states["steps"].copy(),
            "actions": self.action_rows(self._all),
        }

    def restore(self, checkpoint: Mapping[str, np.ndarray]) -> None:
        """Go on from a `checkpoint`, by starting each episode again and repeating its actions."""
        self._streams[:] = checkpoint["streams"].view(np.uint64)
        if self._endless is not None:
            self._endless.current_seeds[:] = checkpoint["scenes"].view(np.uint64)
            self._endless.discard_stock()
            self._restock(self._endless.current_scenes())
            rows = self._all
        elif "scenes" in checkpoint:
            rows = checkpoint["scenes"]
        else:  # Run folders of version 1 stored only the indices.
            rows = self.examples.rows[checkpoint["indices"]]

        pool = self._pool
        self._draw_from(Examples(pool.table, rows))
        kernels.start_some(self.arrays, self._draws, self._all, self._all.copy())
        self._draw_from(pool)
        self.indices[:] = checkpoint["indices"]
        for i, steps in enumerate(checkpoint["steps"].tolist()):
            episode = self[i]
            for action in checkpoint["actions"][i, :steps].tolist():
                step(episode, action)

    def __getstate__(self) -> dict[str, Any]:
        # These hold the table's arrays, which a pickle of the table itself leaves on disk.
        return {
            key: value
            for key, value in vars(self).items()
            if key not in ("_batch", "arrays", "_draws")
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        for name, value in saved.items():
            # An unpickled array may be read-only, as when it lies in shared memory.
            setattr(self, name, np.array(value) if isinstance(value, np.ndarray) else value)
        self._draw_from(self._pool)


def checked_actions(actions: Any, count: int) -> np.ndarray:
    """Return `count` actions as an array of whole numbers, or raise."""
    try:
        array = np.asarray(actions)
    except ValueError:
        raise bad_action(actions) from None
    if array.shape != (count,):
        raise GscanError(
            f"expected one action for each episode, shape ({count},), not {array.shape}"
        )
    if array.dtype.kind not in "iu":
        raise bad_action(array[:1].tolist()[0])
    return array.astype(np.int64)


def first_observation(
    examples: Examples, view: str = "world", view_size: int | None = None
) -> Observation:
    """Return the default observation with which the episode of each example starts."""
    return Episodes.on_each(examples, Task.of(examples, None, view, view_size)).observe()
