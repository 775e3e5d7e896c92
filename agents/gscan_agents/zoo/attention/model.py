"""The attention network with an actor and a critic, and its policy."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents import Config, bounded
from gscan_agents.layers import AttentionFeatures, Looks
from gscan_agents.learners import ObservationBuffer, StepModel
from gscan_env import Action, Insight, Task
from gscan_env.toolkit import Observation, observer

_SMALL_INITIAL_WEIGHTS = 0.05
"""Scales the first weights of the actor and the critic, so that the policy starts uniform."""
_OFF_PATHWAY_PENALTY = 3e-3
_OFF_PATHWAY_WARM_UP = 0.6
"""The share of training over which that penalty rises to its full weight."""


@dataclass(frozen=True)
class NetworkConfig(Config):
    """The settings that all four agents share: what the network sees, and its size."""

    observation: Literal["grid", "pixels"] = "grid"
    view: Literal["egocentric", "world"] = "egocentric"
    view_size: int | None = bounded(None, 1)
    """The side of the egocentric view. By default it hides nothing."""
    width: int = bounded(128, 1)
    """The size of the two hidden layers."""
    heads: int = bounded(4, 1)
    """The number of heads of attention."""
    sparsity: float = bounded(0.0)
    """The weight of an L1 penalty on the queries, which keeps each word to a few features."""
    dropout: float = bounded(0.0, 0, 0.9)
    """The share of the first layer's outputs that are dropped in training."""
    history_dropout: float = bounded(0.0, 0, 0.9)
    """The share of the last actions that are hidden in training."""
    word_noise: float = bounded(0.0)
    """The standard deviation of noise on the command's embedding, in training."""


class AttentionModel(StepModel):
    """`AttentionFeatures`, with one linear head for the actor and one for the critic."""

    built_in = (
        "Our design, with no word, attribute, route or adverb built in. It is given the grid's "
        "geometry: the cells, which are beside the agent, and on which side of it each lies."
    )

    def __init__(self, config: NetworkConfig, task: Task) -> None:
        super().__init__()
        self._sparsity = config.sparsity
        self.observation, self.view = config.observation, config.view
        self.view_size = config.view_size
        if config.observation == "pixels":
            self.built_in += (
                " Its eye has separate pathways for amount, colour and form, and a penalty keeps "
                "each word to one of them."
            )

        # The network takes any size of view, so here only the kind of view matters.
        seen = replace(task, view_size=1 if config.view == "egocentric" else None)
        self.features = AttentionFeatures(
            observer(config.observation, seen).space,
            config.width,
            config.heads,
            config.dropout,
            config.word_noise,
            config.history_dropout,
        )
        self.actor = nn.Linear(config.width, len(Action))
        self.critic = nn.Linear(config.width, 1)
        for head in (self.actor, self.critic):
            head.weight.data *= _SMALL_INITIAL_WEIGHTS

    def forward(self, observations: Observation) -> tuple[Tensor, Tensor]:
        """Return the actions' logits, `[batch, action]`, and the values, `[batch]`."""
        features = self.features(observations)
        return self.actor(features), self.critic(features)[:, 0]

    def penalty(self, spent: float) -> Tensor:
        """Return the L1 penalties on the queries."""
        penalty = self._sparsity * self.features.queries.weight.abs().sum()
        if self.features.eye is None:
            return penalty
        # This one starts at 0, so that a word does not settle on a pathway before the eye can see.
        weight = _OFF_PATHWAY_PENALTY * min(spent / _OFF_PATHWAY_WARM_UP, 1)
        return penalty + weight * self.features.off_pathway_weight()

    def new_buffer(self, capacity: int) -> ObservationBuffer:
        """Return a buffer that stores each distinct cell once."""
        return _LookBuffer(capacity, self.features)

    def policy(self, task: Task) -> "AttentionPolicy":
        """Return a policy that takes the likeliest action."""
        return AttentionPolicy(self)


class _LookBuffer(ObservationBuffer):
    """Stores a number for each cell. A picture then takes 484 bytes, in place of 92,928."""

    def __init__(self, capacity: int, features: AttentionFeatures) -> None:
        super().__init__(capacity)
        self._features = features
        self._looks = Looks(features.cell_shape)

    def append(self, observations: Observation) -> None:
        super().append(self._features.numbered(observations, self._looks))

    def __getitem__(self, rows: slice | np.ndarray) -> Observation:
        return super().__getitem__(rows) | {"looks": self._looks.table}


class AttentionPolicy:
    """Takes the likeliest action, and can show where it has looked."""

    memoryless = True

    def __init__(self, model: AttentionModel) -> None:
        self._model = model
        self.observation, self.view, self.view_size = model.observation, model.view, model.view_size
        self.episodes_at_once = 512 if model.observation == "pixels" else 4096
        self._single_episode: list[Observation] | None = None

    def reset(self, observations: Observation) -> None:
        """Prepare to keep what it sees, if this is a single episode that may be inspected."""
        self._single_episode = [] if len(observations["command"]) == 1 else None

    @torch.no_grad()
    def act(self, observations: Observation) -> np.ndarray:
        """Return an action for each row."""
        if self._single_episode is not None:
            self._single_episode.append(observations)
        logits, _ = self._model(observations)
        return logits.argmax(1).cpu().numpy()

    def inspect(self, observations: Observation) -> Insight:
        """Return its attention before each action of the episode that it has just played."""
        seen = self._single_episode or [observations]
        attention = np.concatenate([self._model.features.cell_attention(each) for each in seen])
        return Insight(attention, in_own_view=True, shown_by_default=True)
