"""Reinforcement learning with Stable-Baselines3's PPO, inside the shared trainer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.policies import MultiInputActorCriticPolicy
from torch import Tensor

from gscan_agents import Agent, Config, Learner, Model, bounded, open_run
from gscan_agents.layers import GroundedFeatures, ReactivePolicy
from gscan_agents.sb3 import GscanExtractor, GscanVecEnv
from gscan_env import Action, Examples, GscanError, Task


@dataclass(frozen=True)
class PpoConfig(Config):
    """One of `steps` is a rollout of `envs` x `rollout` actions, and the updates that follow it."""

    reward: Literal["exact", "goal", "dense", "command"] = "dense"
    verb: str | None = None
    adverb: str | None = None
    """These two narrow train and dev; the adverb "none" keeps commands without one."""
    endless: bool = False
    """Draw a new scene for each episode, in place of those of train."""
    curriculum: float = bounded(0.0, 0, 1)
    """The share of the budget over which the longest answer that is asked for rises from 2."""
    max_steps: int | None = bounded(None, 1)
    """Cuts the episodes of training short, so that few actions go into those that never stop."""
    blind: bool = False
    """Hide the command, as a control."""
    start_from: str | None = None
    """An imitation run, or the shipped "imitation", whose weights to start with."""
    width: int = bounded(128, 1)
    envs: int = bounded(512, 2)
    rollout: int = bounded(16, 1)
    batch_size: int = bounded(1024, 2)
    epochs: int = bounded(2, 1)
    learning_rate: float = bounded(3e-3)
    """It falls linearly to 0."""
    gamma: float = bounded(0.9, 0, 1)
    gae_lambda: float = bounded(0.8, 0, 1)
    entropy: float = bounded(0.02)

    def source_runs(self) -> list[str]:
        return [self.start_from] if self.start_from else []

    @property
    def filter(self) -> dict[str, str]:
        return {
            key: value for key, value in (("verb", self.verb), ("adverb", self.adverb)) if value
        }


class ActorCritic(Model):
    built_in = (
        "Our design, on the features of the imitation agent: a pointer matches words to an "
        "object's attributes, and the policy sees the way to that object at every step."
    )

    def __init__(self, config: PpoConfig, task: Task) -> None:
        super().__init__()
        self.network = MultiInputActorCriticPolicy(
            task.observation_space(),
            spaces.Discrete(len(Action)),
            lambda _: config.learning_rate,
            net_arch=[],
            ortho_init=False,
            features_extractor_class=GscanExtractor,
            features_extractor_kwargs={"features_dim": config.width, "blind": config.blind},
        )

    @property
    def features(self) -> GroundedFeatures:
        features = self.network.features_extractor.features
        assert isinstance(features, GroundedFeatures)
        return features

    def policy(self, task: Task) -> ReactivePolicy:
        return ReactivePolicy(self.features, self.network.action_net)

    def start_from(self, name: str, task: Task) -> None:
        run = open_run(name)
        if run.kind != "imitation" or run.task.vocabulary != task.vocabulary:
            raise GscanError(
                f"start_from needs an imitation run with this data's vocabulary, and {name} is none"
            )
        if run.settings["width"] != self.network.features_dim:
            raise GscanError(f"{name} has width {run.settings['width']}; set the same width here")
        cloned = run.best_model()
        self.features.load_state_dict(cloned.get_submodule("features").state_dict())
        self.network.action_net.load_state_dict(cloned.get_submodule("head").state_dict())
        # The critic shares the features. From 0, its first errors do the least harm to them.
        torch.nn.init.zeros_(self.network.value_net.weight)


class PpoLearner(Learner):
    def __init__(self, config: PpoConfig, model: ActorCritic, train: Examples) -> None:
        self._config = config
        self._env = GscanVecEnv(
            config.envs,
            dataset=train,
            filter=config.filter,
            reward=config.reward,
            max_steps=config.max_steps,
            endless=config.endless,
        )
        self._lengths = np.unique(train.filter(**config.filter).lengths).tolist()
        self._reach = len(self._lengths)
        self._follow_curriculum(0.0)
        if config.start_from:
            model.start_from(config.start_from, Task.of(train))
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
        self._ppo.policy = model.network
        self._ppo.set_logger(Logger(None, []))
        self.optimizers = [model.network.optimizer]
        self._env.seed(config.seed * config.envs)
        self._env.reset()

    def _follow_curriculum(self, spent: float) -> None:
        self._spent = spent
        config, most = self._config, len(self._lengths)
        reach = (
            min(2 + int(most * (spent / config.curriculum) ** 2), most)
            if config.curriculum
            else most
        )
        if reach != self._reach:
            self._reach = reach
            self._env.env_method("set_filter", config.filter | {"length": self._lengths[:reach]})

    def scored_on(self, dev: Examples) -> Examples:
        return dev.filter(**self._config.filter)

    def state(self) -> dict[str, Tensor]:
        episodes = self._env.batch.episodes.checkpoint()
        parts = {f"episodes.{name}": torch.from_numpy(part) for name, part in episodes.items()}
        return super().state() | parts | {"spent": torch.tensor(self._spent, dtype=torch.float64)}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        super().restore(state)
        self._follow_curriculum(float(state.get("spent", 0.0)))
        self._env.batch.episodes.restore(
            {
                name.removeprefix("episodes."): tensor.numpy()
                for name, tensor in state.items()
                if name.startswith("episodes.")
            }
        )

    def step(self, number: int, spent: float) -> dict[str, float]:
        config, ppo, episodes = self._config, self._ppo, self._env.batch.episodes
        self._follow_curriculum(spent)
        np.random.seed([config.seed, number])  # SB3 shuffles with NumPy's global generator
        ppo.lr_schedule = lambda _: config.learning_rate * (1 - spent)
        # Hand SB3 the episodes as they stand, so that it neither resets them nor holds any state.
        ppo._last_obs, ppo._last_episode_starts = episodes.observe(), episodes.states["steps"] == 0
        ppo.learn(config.envs * config.rollout, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        buffer, logged = ppo.rollout_buffer, ppo.logger.name_to_value
        return {
            "actions": (number + 1) * config.envs * config.rollout,
            "return": float(buffer.rewards.sum() / max(buffer.episode_starts.sum(), 1)),
            "entropy": -float(logged["train/entropy_loss"]),
        }


RECIPES = {"cpu": {"steps": 300, "evaluations": 20}}
AGENT = Agent(PpoConfig, RECIPES, ActorCritic, PpoLearner, benchmarks=["gscan"])
