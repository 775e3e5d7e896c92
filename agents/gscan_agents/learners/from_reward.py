"""What the two learners from reward share: the task's settings, and how weights are picked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from torch import Tensor

from gscan_agents.api.agent import Learner
from gscan_agents.api.config import GradientConfig, bounded
from gscan_agents.layers.optimize import Descent
from gscan_agents.learners.environments import Environments
from gscan_agents.learners.model import StepModel
from gscan_env import step_limit
from gscan_env.data.selection import Examples
from gscan_env.evaluation.rollout import roll_out
from gscan_env.task import Task
from gscan_env.utils.errors import GscanError


@dataclass(frozen=True)
class RewardConfig(GradientConfig):
    """The settings that say which environments a learner acts in, and for how long."""

    reward: Literal["exact", "goal", "dense", "command"] = "dense"
    verb: str | None = None
    """Keep only the commands with this verb, in train and in dev."""
    adverb: str | None = None
    """Keep only the commands with this adverb. "none" keeps those without one."""
    max_steps: int | None = bounded(None, 1)
    """Cuts the episodes of training short, so that few actions go into those that never stop.
    Longer demonstrations then cannot be finished in training. Scoring keeps the usual limit."""
    envs: int = bounded(512, 2)
    """The number of environments that act at once."""
    rollout: int = bounded(16, 1)
    """The number of actions that each environment takes in one step of training."""

    @property
    def filter(self) -> dict[str, str]:
        """The conditions that `verb` and `adverb` set, as an environment takes them."""
        conditions = {"verb": self.verb, "adverb": self.adverb}
        return {name: value for name, value in conditions.items() if value}


class RewardLearner(Learner):
    """A learner that acts in a batch of environments, and is told nothing but their rewards."""

    def __init__(
        self, config: RewardConfig, model: StepModel, train: Examples, endless: bool = False
    ) -> None:
        self._reward = config.reward
        self._filter = config.filter
        self._model = model
        self._task = Task.of(train)
        self.envs = Environments(
            model,
            train,
            config.envs,
            config.seed,
            config.max_steps,
            reward=config.reward,
            filter=config.filter,
            endless=endless,
        )
        if config.max_steps is not None:
            self._check_step_limit(config.max_steps)
        self._descent = Descent(model, config)
        self.optimizers = self._descent.optimizers

    def _check_step_limit(self, max_steps: int) -> None:
        """Refuse a limit within which no demonstration ends, if only a demonstration is paid."""
        examples = self.envs.episodes.examples
        step_limit.warn_if_too_short(examples, max_steps)
        fewest_steps = examples.lengths.min() + 1  # The last one is DONE.
        if self._reward == "exact" and max_steps < fewest_steps:
            raise GscanError(
                f"max_steps={max_steps} is too few for every demonstration, so there is no reward "
                f"to learn from. Raise it to at least {fewest_steps}"
            )

    def _progress(self, actions: int, returns: list[np.ndarray]) -> dict[str, float]:
        """Return the numbers that both learners log. `returns` are those of ended episodes."""
        all_returns = np.concatenate(returns)
        return {
            "actions": actions,
            "episodes": self.envs.episodes_ended,
            "episode_reward": float(all_returns.sum() / max(len(all_returns), 1)),
        }

    def scored_on(self, dev: Examples) -> Examples:
        """Return the commands of dev that are like those of training."""
        return dev.filter(**self._filter)

    def dev_reward(self, dev: Examples) -> float | None:
        """Have the mean reward on dev pick the best weights, where any route earns the reward.

        The trainer would go by exact match, which can fall while such a reward rises.
        """
        if self._reward not in ("goal", "command"):
            return None
        rollouts = roll_out(self._model.policy(self._task), dev)
        rewards = rollouts.goal_reached if self._reward == "goal" else rollouts.command_reward
        return 100 * float(rewards.mean())

    def state(self) -> dict[str, Tensor]:
        """Return the optimisers' state and the running episodes."""
        return super().state() | self.envs.state("episodes")

    def restore(self, state: Mapping[str, Tensor]) -> None:
        """Go on from what `state` returned."""
        super().restore(state)
        self.envs.restore("episodes", state)
