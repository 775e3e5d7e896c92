"""The four kinds of agent, each with its recipes."""

from dataclasses import dataclass
from typing import Any

from gscan_agents import Agent
from gscan_agents.learners import PpoConfig, PpoLearner, SelfImitationConfig, SelfImitationLearner
from gscan_agents.zoo.attention.model import AttentionModel, NetworkConfig
from gscan_agents.zoo.attention.rare_words import AttentionConfig, RareWordLearner


@dataclass(frozen=True)
class AttentionPpoConfig(NetworkConfig, PpoConfig):
    """The settings of `gscan train attention-ppo`."""


@dataclass(frozen=True)
class AttentionSilConfig(NetworkConfig, SelfImitationConfig):
    """The settings of `gscan train attention-sil`."""


_SHARED: dict[str, Any] = {
    "optimizer": "muon",
    "schedule": "linear",
    "clip_norm": 1.0,
    "evaluations": 5,
    "dev_examples": 1000,
}
_IMITATION = _SHARED | {
    "steps": 5000,
    "batch_size": 512,
    "rollout": 1,
    "learning_rate": 1e-2,
    "decay_share": 0.5,
    "weight_decay": 0.1,
    "sparsity": 1e-3,
    "dropout": 0.2,
}
_PIXELS = _IMITATION | {"observation": "pixels", "batch_size": 256, "sparsity": 3e-4}
_PPO = _SHARED | {
    "reward": "command",
    "steps": 2000,
    "envs": 1024,
    "epochs": 1,
    "gamma": 0.99,
    "gae_lambda": 0.9,
    "entropy": 0.05,
    "entropy_decay": 1.0,
    "decay_share": 0.5,
}
_SIL = _SHARED | {
    "steps": 1000,
    "envs": 2048,
    "rollout": 8,
    "learning_rate": 4e-3,
    "decay_share": 0.3,
    "sparsity": 1e-4,
}

FROM_DEMONSTRATIONS = Agent(AttentionConfig, {"cpu": _IMITATION}, AttentionModel, RareWordLearner)
FROM_PIXELS = Agent(AttentionConfig, {"cpu": _PIXELS}, AttentionModel, RareWordLearner)
BY_PPO = Agent(AttentionPpoConfig, {"cpu": _PPO}, AttentionModel, PpoLearner)
BY_SELF_IMITATION = Agent(AttentionSilConfig, {"cpu": _SIL}, AttentionModel, SelfImitationLearner)
