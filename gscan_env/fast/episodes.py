"""A batch of episodes: the state behind every environment and the evaluator."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from gscan_env.core.world import DONE, NO_ACTION, Scenes, action_of
from gscan_env.data import demonstrations
from gscan_env.data.example import Example
from gscan_env.data.ragged import Ragged
from gscan_env.data.selection import Examples
from gscan_env.data.storage import Table
from gscan_env.fast import kernels
from gscan_env.fast.endless import EndlessScenes
from gscan_env.fast.kernels import EPISODE, HISTORY, REWARDS
from gscan_env.rendering.frame import Frame, Outcome
from gscan_env.task import Observation, Task
from gscan_env.utils.arrays import frozen
from gscan_env.utils.errors import GscanError, brief, unknown
from gscan_env.utils.rng import hash64

_PARTS, _NO_PLACES = ("grid", "command", "history"), np.zeros(0, np.int64)


class EpisodeOverError(GscanError, ResetNeeded):
    """An episode was used before its start or after its end."""


def bad_action(action: Any, where: str = "") -> GscanError:
    return GscanError(
        f"unknown action {brief(action)}{where}: actions are whole numbers from 0 to {DONE}, "
        "as named in gscan_env.Action"
    )


def by_number(actions: Any) -> Any:
    """Actions for a batch, with names such as "turn left" turned into numbers."""
    if isinstance(actions, str) or not isinstance(actions, Sequence | np.ndarray):
        return actions
    if isinstance(actions, np.ndarray) and (actions.dtype.kind not in "UO" or not actions.ndim):
        return actions
    return [action_of(action) if isinstance(action, str) else action for action in actions]


def info_of(index: Any, exact_match: Any, goal_reached: Any, reward_mode: int) -> dict[str, Any]:
    return {
        "index": index,
        "exact_match": exact_match,
        "goal_reached": goal_reached,
        "is_success": goal_reached if reward_mode == kernels.GOAL else exact_match,
    }


class Episodes:
    """`count` episodes over the `examples` that meet a `filter`, or `endless` scenes like them."""

    def __init__(
        self,
        examples: Examples,
        task: Task,
        count: int,
        reward: str = "exact",
        filter: Mapping[str, Any] | None = None,
        endless: bool = False,
    ) -> None:
        if reward not in REWARDS:
            raise GscanError(unknown("reward", reward, REWARDS))
        self.task = task
        self.count = count
        self._grid_shape = task.grid_shape
        self.reward_mode = REWARDS.index(reward)
        self._split = examples
        self._endless = EndlessScenes(examples, count, task.max_steps) if endless else None
        self._named = kernels.State(
            episodes=np.zeros(count + 1, EPISODE),
            cells=np.zeros((count + 1, task.grid_size, task.grid_size), np.uint8),
            taken=np.full((count, HISTORY + task.max_steps), NO_ACTION, np.uint8),
            streams=np.zeros(count, np.uint64),
            rows=np.zeros(count, np.int64),
        )
        self._state = tuple(self._named)
        self._plans = np.zeros((count, task.max_steps), np.uint8)
        self._scratch = np.zeros((3, count), np.int64)
        self._seen: Any = None
        self._serve(examples)
        self.set_filter(filter)

    @classmethod
    def on_each(cls, examples: Examples, task: Task, reward: str = "exact") -> "Episodes":
        """One started episode for each example."""
        episodes, each = cls(examples, task, len(examples), reward), np.arange(len(examples))
        episodes.start(each, each)
        return episodes

    def _serve(self, examples: Examples) -> None:
        """Give the kernels these examples: `self.examples`, or a stock of new scenes."""
        table, task = examples.table, self.task
        tokens = table.commands.tokens
        if (table.vocabulary, tokens.shape[1]) != (task.vocabulary, task.command_length):
            tokens = table.commands.tokens_in(task.vocabulary, task.command_length)
        self._served = examples
        arrays = table.facts, table.cells, table.boxes, table.action_values
        self._data = tuple(kernels.Data(examples.rows, *arrays, tokens))

    def set_filter(self, filter: Mapping[str, Any] | None) -> None:
        """Start later episodes on the examples that meet this condition."""
        if not isinstance(filter, Mapping | None):
            raise GscanError(f"filter is a table such as {{'verb': 'walk'}}, not {brief(filter)}")
        self.examples = self._split.filter(**(filter or {}))
        if self._endless is None:
            self._serve(self.examples)
        else:
            self._endless.draw_like(self.examples, filter or {})

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("_data", "_state")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._named = kernels.State(*(np.array(part) for part in self._named))
        self._state, self._seen = tuple(self._named), None
        self._serve(self._served)

    @property
    def records(self) -> np.ndarray:
        return self._named.episodes[:-1]

    @property
    def cells(self) -> np.ndarray:
        return self._named.cells[:-1]

    @property
    def current(self) -> Examples:
        """The example of each episode."""
        return Examples(self._served.table, self._named.rows.copy(), self.examples.name)

    @property
    def poses(self) -> np.ndarray:
        return np.stack([self.records[name] for name in ("row", "column", "heading")], axis=1)

    @property
    def over(self) -> np.ndarray:
        return self.records["terminated"] | self.records["truncated"]

    def memory(self) -> list[np.ndarray]:
        """Byte views of all that changes, for a checkpoint. Stored runs rely on their order."""
        state = self._named
        parts = [state.episodes, state.cells, state.taken, state.streams, self._plans]
        parts.append(state.rows if self._endless is None else self._endless.current_seeds)
        return [part.reshape(-1).view(np.uint8) for part in parts]

    def restore(self, memory: Sequence[np.ndarray]) -> None:
        """Go on from what `memory` returned."""
        for part, saved in zip(self.memory(), memory, strict=False):
            part[:] = saved
        if self._endless is not None:
            self._endless.discard_stock()
            self._restock(self._endless.current_scenes())
        elif len(memory) < len(self.memory()):  # a run of version 1 has not stored the rows
            self._named.rows[:] = self.examples.rows[self.records["index"]]

    def seed(self, i: int, seed: int) -> None:
        self._named.streams[i] = hash64(int(seed), "episodes")
        if self._endless is not None:
            self._endless.discard_stock()

    def _restock(self, current: Table) -> None:
        """Serve the running episodes' scenes, and after them the next new ones of each."""
        assert self._endless is not None
        table = Table.concatenate([current, self._endless.new_stock(self._named.streams)])
        self._named.rows[:] = np.arange(self.count)
        self.records["first_action"] = table.facts["first_action"][: self.count]
        self._serve(Examples(table, np.arange(len(table))))

    def start(self, which: np.ndarray, indices: np.ndarray | None = None) -> None:
        """Start the episodes `which` on the examples `indices`, or on random ones."""
        if self._endless is None:
            indices = np.full(len(which), -1) if indices is None else np.array(indices, np.int64)
            kernels.start(self._state, self._data, which, indices)
            return
        if indices is not None:
            raise GscanError("endless scenes have no index; leave the option out")
        while (rows := self._endless.take(which, self._named.streams)) is None:
            self._restock(self._served.table.take(self._named.rows))
        kernels.start(self._state, self._data, which, self.count + rows)
        self._named.episodes["index"][which] = -1

    def step(self, actions: Any, restart: bool = False) -> np.ndarray:
        """Step the running episodes and return the rewards. `restart` renews the others."""
        try:
            array = np.asarray(actions)
        except ValueError:
            raise bad_action(actions) from None
        if array.shape != (self.count,):
            raise GscanError(
                f"expected one action for each episode, shape ({self.count},), not {array.shape}"
            )
        if array.dtype.kind not in "iu":
            raise bad_action(array[:1].tolist()[0])
        rewards = np.empty(self.count)
        stored = restart and self._endless is None
        arguments = array.astype(np.int64), self.reward_mode, stored, rewards, self._scratch
        if (rested := kernels.step(self._state, self._data, *arguments)) < 0:
            bad = np.flatnonzero((array < 0) | (array > DONE))[0]
            raise bad_action(int(array[bad]), f" at position {bad}")
        if restart and not stored:
            self.start(self._scratch[0, :rested])
        return rewards

    def _blank(self, *batch: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return (
            np.empty(batch + self._grid_shape, np.int8),
            np.empty((*batch, self.task.command_length), np.int64),
            np.empty((*batch, HISTORY), np.int64),
        )

    def observe(self) -> Observation:
        kernels.observe(self._state, self._data, seen := self._blank(self.count), _NO_PLACES)
        return dict(zip(_PARTS, seen, strict=True))

    def observe_in_place(self) -> Observation:
        """The same arrays each time, with what changed written anew: call it after every step.

        They are read-only, since a change from outside would stay in them.
        """
        self._seen = self._seen or (self._blank(self.count), np.full(self.count, -1))
        kernels.observe(self._state, self._data, *self._seen)
        return dict(zip(_PARTS, map(frozen, self._seen[0]), strict=True))

    def advance_one(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Gymnasium's step for a batch of one, without the batch axis. None only observes."""
        try:
            value = NO_ACTION if action is None else operator.index(action)
        except TypeError:
            raise bad_action(action) from None
        if action is not None and not 0 <= value <= DONE:
            raise bad_action(value)
        grid, command, history = seen = self._blank()
        reward, terminated, truncated, index, exact, goal = kernels.advance_one(
            self._state, self._data, int(value), self.reward_mode, seen
        )
        observation = {"grid": grid, "command": command, "history": history}
        return (
            observation,
            reward,
            terminated,
            truncated,
            info_of(index, exact, goal, self.reward_mode),
        )

    def report(self) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
        """Fresh arrays: terminated, truncated and the infos."""
        indices, flags = np.empty(self.count, np.int64), np.empty((4, self.count), bool)
        kernels.report(self._named.episodes, indices, flags)
        infos = info_of(indices, flags[2], flags[3], self.reward_mode)
        infos["is_success"] = infos["is_success"].copy()
        return flags[0], flags[1], infos

    def infos(self) -> dict[str, np.ndarray]:
        return self.report()[2]

    def actions_taken(self) -> Ragged:
        """Each episode's actions so far, without DONE."""
        taken, steps = self._named.taken, self.records["steps"]
        stopped = taken[np.arange(self.count), HISTORY - 1 + steps] == DONE
        return Ragged.from_padded(taken[:, HISTORY:], steps - stopped)

    def expert_actions(self) -> np.ndarray:
        """The demonstration's next action, or the oracle's from where an episode has strayed to."""
        actions = np.empty(self.count, np.int64)
        kernels.follow_plans(self._state, self._data, self._plans, actions)
        if len(lost := np.flatnonzero(actions < 0)):
            strays = self.records[lost]
            targets = np.stack([strays["target_row"], strays["target_column"]], axis=1)
            scenes = Scenes.plain(strays["command"], self.cells[lost], self.poses[lost], targets)
            plans = demonstrations.demonstrate(self.examples.commands, scenes, strays["effort"])
            width = self.task.max_steps
            self._plans[lost] = plans.padded(max(width, plans.lengths.max()), DONE)[:, :width]
            self.records["planned_at"][lost] = strays["steps"]
            actions[lost] = self._plans[lost, 0]
        return actions

    def example(self, i: int) -> Example:
        return self._served.table.example(int(self._named.rows[i]))

    def frame(self, i: int) -> Frame:
        record = self.records[i]
        actions = self._named.taken[i, HISTORY : HISTORY + record["steps"]].tolist()
        outcome = None
        if record["terminated"] or record["truncated"]:
            stopped = actions[-1] == DONE
            outcome = Outcome.of(record["exact_match"], record["goal_reached"], stopped)
            if record["terminated"] and not stopped:
                outcome = Outcome.WRONG_ACTION
        return Frame(self.example(i), tuple(actions), outcome)


def first_observation(examples: Examples) -> Observation:
    """The default observation with which the episode of each example starts."""
    return Episodes.on_each(examples, Task.of(examples)).observe()
