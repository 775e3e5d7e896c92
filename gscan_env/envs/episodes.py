"""A batch of episodes: the state behind every environment and the evaluator."""

import operator
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from gscan_env import oracle
from gscan_env.data.examples import Examples
from gscan_env.display.frame import Frame, Outcome
from gscan_env.envs import kernels
from gscan_env.envs.kernels import EPISODE, HISTORY, REWARDS
from gscan_env.envs.task import Observation, Task
from gscan_env.errors import GscanError, brief, unknown
from gscan_env.ragged import Ragged
from gscan_env.rng import hash64
from gscan_env.world.state import DONE, NO_ACTION


class EpisodeOverError(GscanError, ResetNeeded):
    """An episode was used before its start or after its end."""


def bad_action(action: Any, where: str = "") -> GscanError:
    return GscanError(
        f"unknown action {brief(action)}{where}: actions are whole numbers from 0 to {DONE}, "
        "as named in gscan_env.Action"
    )


def info_of(index: Any, exact_match: Any, goal_reached: Any, reward_mode: int) -> dict[str, Any]:
    return {
        "index": index,
        "exact_match": exact_match,
        "goal_reached": goal_reached,
        "is_success": goal_reached if reward_mode == kernels.GOAL else exact_match,
    }


class Episodes:
    """`count` episodes over `examples`, observed as `task` prescribes."""

    def __init__(self, examples: Examples, task: Task, count: int, reward: str = "exact") -> None:
        if reward not in REWARDS:
            raise GscanError(unknown("reward", reward, REWARDS))
        self.task, self.count, self.reward_mode = task, count, REWARDS.index(reward)
        self._state = (
            np.zeros(count + 1, EPISODE),
            np.zeros((count + 1, task.grid_size, task.grid_size), np.uint8),
            np.full((count, HISTORY + task.max_steps), NO_ACTION, np.uint8),
            np.zeros(count, np.uint64),
        )
        self._plans = np.zeros((count, task.max_steps), np.uint8)
        self._scratch = np.zeros((3, count), np.int64)
        self.use(examples)

    @classmethod
    def on_each(cls, examples: Examples, task: Task, reward: str = "exact") -> "Episodes":
        """One started episode for each example."""
        episodes, each = cls(examples, task, len(examples), reward), np.arange(len(examples))
        episodes.start(each, each)
        return episodes

    def use(self, examples: Examples) -> None:
        """Draw from other examples; every episode must then be started again."""
        table, task = examples.table, self.task
        tokens = table.tokens
        if (table.vocabulary, tokens.shape[1]) != (task.vocabulary, task.command_length):
            tokens = table.tokens_in(task.vocabulary, task.command_length)
        self.examples = examples
        self._data = (examples.rows, table.facts, table.cells, table.action_values, tokens)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_data"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._state = tuple(np.array(part) for part in self._state)  # type: ignore[assignment]
        self.use(self.examples)

    @property
    def records(self) -> np.ndarray:
        return self._state[0][:-1]

    @property
    def cells(self) -> np.ndarray:
        return self._state[1][:-1]

    @property
    def streams(self) -> np.ndarray:
        """The state of each episode's draw of examples."""
        return self._state[3]

    @property
    def poses(self) -> np.ndarray:
        return np.stack([self.records[name] for name in ("row", "column", "heading")], axis=1)

    @property
    def over(self) -> np.ndarray:
        return self.records["terminated"] | self.records["truncated"]

    def memory(self) -> list[np.ndarray]:
        """Byte views of everything that changes, for saving and restoring in place."""
        return [part.reshape(-1).view(np.uint8) for part in (*self._state, self._plans)]

    def seed(self, i: int, seed: int) -> None:
        self.streams[i] = hash64(int(seed), "episodes")

    def start(self, which: np.ndarray, indices: np.ndarray | None = None) -> None:
        """Start the episodes `which` on the examples `indices`, or on random ones."""
        indices = np.full(len(which), -1) if indices is None else np.array(indices, np.int64)
        kernels.start(self._state, self._data, which, indices)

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
        arguments = array.astype(np.int64), self.reward_mode, restart, rewards, self._scratch
        if not kernels.step(self._state, self._data, *arguments):
            bad = np.flatnonzero((array < 0) | (array > DONE))[0]
            raise bad_action(int(array[bad]), f" at position {bad}")
        return rewards

    def _blank(self, *batch: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return (
            np.empty(batch + self.task.grid_shape, np.int8),
            np.empty((*batch, self.task.command_length), np.int64),
            np.empty((*batch, HISTORY), np.int64),
        )

    def observe(self) -> Observation:
        grid, command, history = self._blank(self.count)
        kernels.observe(self._state, self._data, grid, command, history)
        return {"grid": grid, "command": command, "history": history}

    def advance_one(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Gymnasium's step for a batch of one, without the batch axis. None only observes."""
        try:
            value = NO_ACTION if action is None else operator.index(action)
        except TypeError:
            raise bad_action(action) from None
        if action is not None and not 0 <= value <= DONE:
            raise bad_action(value)
        grid, command, history = self._blank()
        reward, terminated, truncated, index, exact, goal = kernels.advance_one(
            self._state, self._data, int(value), self.reward_mode, grid, command, history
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
        kernels.report(self._state[0], indices, flags)
        infos = info_of(indices, flags[2], flags[3], self.reward_mode)
        infos["is_success"] = infos["is_success"].copy()
        return flags[0], flags[1], infos

    def infos(self) -> dict[str, np.ndarray]:
        return self.report()[2]

    def actions_taken(self) -> Ragged:
        """Each episode's actions so far, without DONE."""
        taken, steps = self._state[2], self.records["steps"]
        stopped = taken[np.arange(self.count), HISTORY - 1 + steps] == DONE
        return Ragged.from_padded(taken[:, HISTORY:], steps - stopped)

    def expert_actions(self) -> np.ndarray:
        """The demonstration's next action, or the oracle's from where an episode has strayed to."""
        actions = np.empty(self.count, np.int64)
        kernels.follow_plans(self._state, self._data, self._plans, actions)
        if len(lost := np.flatnonzero(actions < 0)):
            table, strays = self.examples.table, self.records[lost]
            targets = np.stack([strays["target_row"], strays["target_column"]], axis=1)
            used, which = np.unique(strays["command"], return_inverse=True)
            plans = oracle.demonstrate(
                table.language,
                [table.outlines[i] for i in used],
                which,
                self.cells[lost],
                self.poses[lost],
                targets,
                strays["effort"],
            )
            width = self.task.max_steps
            self._plans[lost] = plans.padded(max(width, plans.lengths.max()), DONE)[:, :width]
            self.records["planned_at"][lost] = strays["steps"]
            actions[lost] = self._plans[lost, 0]
        return actions

    def frame(self, i: int) -> Frame:
        record = self.records[i]
        actions = self._state[2][i, HISTORY : HISTORY + record["steps"]].tolist()
        outcome = None
        if record["terminated"] or record["truncated"]:
            stopped = actions[-1] == DONE
            outcome = Outcome.of(record["exact_match"], record["goal_reached"], stopped)
            if record["terminated"] and not stopped:
                outcome = Outcome.WRONG_ACTION
        return Frame(self.examples[int(record["index"])], tuple(actions), outcome)
