"""Stable-Baselines3's PPO inside the shared trainer, for any network.

SB3 collects the rollouts and makes the updates. The trainer owns the budget and the checkpoints,
so this learner asks SB3 for one rollout at a time, and lets it keep nothing in between.
"""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import VecTransposeImage
from torch import Tensor

from gscan_agents import Learner, Model
from gscan_agents.sb3 import GscanVecEnv
from gscan_agents.zoo.ppo.config import PpoLearnerConfig
from gscan_env import Examples, GscanError, Task, roll_out
from gscan_env.toolkit import ShortStepLimitWarning

_FIRST_LENGTHS = 2
"""A curriculum starts with this many of the demonstrations' lengths, the shortest ones."""
_EPISODES_PREFIX = "episodes."
"""In a checkpoint, the keys of the running episodes start with this."""


class PpoModel(Model):
    """What `PpoLearner` needs of a model: an actor and a critic in SB3's form."""

    network: ActorCriticPolicy
    """It holds all the weights and the optimiser. Its observations are a dictionary."""


class PpoLearner(Learner):
    """Trains a `PpoModel` on episodes drawn from the train split.

    Args:
        config: The reward, the curriculum and PPO's own settings.
        model: The actor and the critic.
        train: The examples that episodes start on.
        observed_as: The environment's `observation`, `view` and `view_size`, where the network
            needs others than the defaults.
    """

    def __init__(
        self, config: PpoLearnerConfig, model: PpoModel, train: Examples, **observed_as: Any
    ) -> None:
        self._config = config
        self._model = model
        self._env = GscanVecEnv(
            config.envs,
            dataset=train,
            filter=config.filter,
            reward=config.reward,
            max_steps=config.max_steps,
            endless=config.endless,
            **observed_as,
        )
        # Scoring keeps the usual step limit, whatever `max_steps` does to training.
        self._task = replace(self._env.batch.task, max_steps=Task.of(train).max_steps)

        # Each length that a demonstration has, shortest first, and how many of them are let in.
        self._lengths = np.unique(self._env.batch.examples.lengths).tolist()
        self._open_lengths = len(self._lengths)
        self._check_step_limit()
        self._follow_curriculum(0.0)

        self._ppo = PPO(
            "MultiInputPolicy",
            self._env,
            n_steps=config.rollout,
            batch_size=config.batch_size,
            n_epochs=config.epochs,
            gamma=config.gamma,
            gae_lambda=config.gae_lambda,
            ent_coef=config.entropy,
            device=model.device,
        )
        self._ppo.policy = model.network  # SB3 has made a network of its own, which this replaces.
        self._ppo.set_logger(Logger(folder=None, output_formats=[]))
        self.optimizers = [model.network.optimizer]

        # The environments' seeds count up from this one, so two runs never share an environment.
        self._env.seed(config.seed * config.envs)
        self._env.reset()

    def _check_step_limit(self) -> None:
        """Refuse a limit within which no demonstration ends, if the reward is paid at the end."""
        fewest_steps = self._lengths[0] + 1  # The last one is DONE.
        if self._config.reward != "dense" and self._env.batch.max_steps < fewest_steps:
            raise GscanError(
                f"max_steps={self._config.max_steps} is too few for every demonstration, so there "
                f"is no reward to learn from. Raise it to at least {fewest_steps}"
            )

    def _follow_curriculum(self, spent: float) -> None:
        """Let in the demonstrations' lengths that are due when this share of the budget is gone."""
        self._spent = spent
        count = len(self._lengths)
        if self._config.curriculum:
            # The square keeps the agent on short episodes for longer, where rewards are found.
            progress = (spent / self._config.curriculum) ** 2
            count = min(_FIRST_LENGTHS + int(count * progress), count)

        if count != self._open_lengths:
            self._open_lengths = count
            with warnings.catch_warnings():
                # Making the environment has warned of a short limit once, which is enough.
                warnings.simplefilter("ignore", ShortStepLimitWarning)
                self._env.batch.set_filter(self._config.filter | {"length": self._lengths[:count]})

    def step(self, number: int, spent: float) -> dict[str, float]:
        """Collect one rollout and learn from it.

        Of the numbers that are logged, `episode_reward` is what the environment paid an episode.
        `return` is what PPO learns from, which adds the critic's value where one was truncated.
        """
        config, ppo, batch = self._config, self._ppo, self._env.batch
        self._follow_curriculum(spent)
        np.random.seed([config.seed, number])  # SB3 shuffles with NumPy's global generator.
        ppo.lr_schedule = lambda _: config.learning_rate * (1 - spent)

        # Hand SB3 the episodes as they stand, so that a resumed run goes on exactly as this would.
        ppo._last_obs = batch.observe()
        if isinstance(ppo.env, VecTransposeImage):  # SB3 adds this wrapper for pixels.
            ppo._last_obs = ppo.env.transpose_observations(ppo._last_obs)
        ppo._last_episode_starts = batch.episodes.states["steps"] == 0
        actions, paid = config.envs * config.rollout, _RewardCounter()
        ppo.learn(actions, paid, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]

        buffer = ppo.rollout_buffer
        return {
            "actions": (number + 1) * actions,
            "episode_reward": paid.mean,
            "return": float(buffer.rewards.sum() / max(buffer.episode_starts.sum(), 1)),
            "entropy": -float(ppo.logger.name_to_value["train/entropy_loss"]),
        }

    def scored_on(self, dev: Examples) -> Examples:
        """Return the commands of dev that are like those of training."""
        return dev.filter(**self._config.filter)

    def part_scores(self, dev: Examples) -> dict[str, float]:
        """Have the mean reward on dev pick the best weights, where any route earns the reward.

        The trainer would go by exact match, which can fall while such a reward rises.
        """
        if self._config.reward not in ("goal", "command"):
            return {}
        rollouts = roll_out(self._model.policy(self._task), dev)
        rewards = rollouts.command_reward
        if self._config.reward == "goal":
            rewards = rollouts.goal_reached
        return {"network": 100 * float(rewards.mean())}  # That part is the whole model.

    def state(self) -> dict[str, Tensor]:
        """Return the optimiser's state, the running episodes and the curriculum's progress."""
        state = super().state()
        for name, array in self._env.batch.episodes.checkpoint().items():
            state[_EPISODES_PREFIX + name] = torch.from_numpy(array)
        state["spent"] = torch.tensor(self._spent, dtype=torch.float64)
        return state

    def restore(self, state: Mapping[str, Tensor]) -> None:
        """Go on from what `state` returned."""
        super().restore(state)
        self._follow_curriculum(float(state.get("spent", 0.0)))
        episodes = {
            name.removeprefix(_EPISODES_PREFIX): tensor.numpy()
            for name, tensor in state.items()
            if name.startswith(_EPISODES_PREFIX)
        }
        self._env.batch.episodes.restore(episodes)


class _RewardCounter:
    """A callback that adds up what the environment pays in one rollout, before SB3 adds to it."""

    def __init__(self) -> None:
        self._rewards = 0.0
        self._episodes = 0

    def __call__(self, sb3_locals: dict[str, Any], sb3_globals: dict[str, Any]) -> bool:
        self._rewards += float(sb3_locals["rewards"].sum())
        self._episodes += int(sb3_locals["dones"].sum())
        return True  # False would stop the rollout.

    @property
    def mean(self) -> float:
        """The rollout's rewards, divided by the number of episodes that ended in it."""
        return self._rewards / max(self._episodes, 1)
