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
    "learning_rate": 1e-2,
    "schedule": "linear",
    "decay_share": 0.5,
    "clip_norm": 1.0,
    "dev_examples": 1000,
}

# Dev is solved within seconds. The regularisers, and the rest of the time, are for the hold-outs.
_IMITATION = _SHARED | {
    "steps": 5000,
    "evaluations": 1,
    "batch_size": 512,
    "rollout": 1,
    "weight_decay": 0.3,
    "sparsity": 1e-3,
    "dropout": 0.2,
    "history_dropout": 0.15,
}
_PIXELS = _IMITATION | {"observation": "pixels", "steps": 7000, "batch_size": 256, "sparsity": 1e-4}

# For data with many extra adverbs. Noise and decay make their embeddings a smooth space, in which
# a rare adverb can then be found. Every last action matters to some adverb, so none is hidden.
_MANY_ADVERBS = _IMITATION | {
    "steps": 24_000,
    "rare_below": 50,
    "word_noise": 0.3,
    "embedding_decay": 0.1,
    "weight_decay": 0.1,
    "sparsity": 3e-4,
    "dropout": 0.1,
    "history_dropout": 0.0,
}

# The command reward depends on gestures that have long left the observation, so the critic cannot
# know of them. Long rollouts and a lambda near 1 carry the reward back to those gestures. With a
# larger entropy bonus, a command that earns little at first is left to random actions for good.
_PPO = _SHARED | {
    "reward": "command",
    "steps": 850,
    "envs": 256,
    "rollout": 128,
    "epochs": 1,
    "learning_rate": 3e-3,
    "gamma": 0.998,
    "gae_lambda": 0.98,
    "entropy": 0.03,
    "entropy_decay": 1.0,
}

# The dense reward pays for each action at once, so a short horizon is enough.
_DENSE_PPO = _PPO | {
    "reward": "dense",
    "steps": 500,
    "envs": 512,
    "rollout": 16,
    "gamma": 0.5,
    "gae_lambda": 0.8,
}

_SELF_IMITATION = _SHARED | {
    "steps": 1150,
    "evaluations": 5,
    "envs": 2048,
    "rollout": 8,
    "decay_share": 0.3,
    "weight_decay": 0.3,
    "sparsity": 3e-4,
    "dropout": 0.2,
    "history_dropout": 0.1,
}

_PIXEL_SELF_IMITATION = _SELF_IMITATION | {
    "observation": "pixels",
    "steps": 800,
    "weight_decay": 0.1,
    "sparsity": 1e-4,
    "dropout": 0.1,
    "history_dropout": 0.0,
}

FROM_DEMONSTRATIONS = Agent(
    AttentionConfig, {"cpu": _IMITATION, "adverbs": _MANY_ADVERBS}, AttentionModel, RareWordLearner
)
FROM_PIXELS = Agent(AttentionConfig, {"cpu": _PIXELS}, AttentionModel, RareWordLearner)
BY_PPO = Agent(AttentionPpoConfig, {"cpu": _PPO, "dense": _DENSE_PPO}, AttentionModel, PpoLearner)
BY_SELF_IMITATION = Agent(
    AttentionSilConfig,
    {"cpu": _SELF_IMITATION, "pixels": _PIXEL_SELF_IMITATION},
    AttentionModel,
    SelfImitationLearner,
)
