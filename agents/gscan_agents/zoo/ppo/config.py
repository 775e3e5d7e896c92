"""The settings of the `ppo` agent."""

from dataclasses import dataclass
from typing import Literal

from gscan_agents import Config, bounded


@dataclass(frozen=True)
class PpoLearnerConfig(Config):
    """The settings of PPO that do not depend on the network.

    One of its `steps` is a rollout of `envs` x `rollout` actions, and the updates that follow it.
    """

    # The task.
    reward: Literal["exact", "goal", "dense", "command"] = "dense"
    verb: str | None = None
    """Keep only the commands with this verb, in train and in dev."""
    adverb: str | None = None
    """Keep only the commands with this adverb. "none" keeps those without one."""
    endless: bool = False
    """Draw a new scene for each episode, in place of those of train."""
    curriculum: float = bounded(0.0, 0, 1)
    """The share of the budget over which ever longer demonstrations are let in. 0 lets all in."""
    max_steps: int | None = bounded(None, 1)
    """Cuts the episodes of training short, so that few actions go into those that never stop.
    Longer demonstrations then cannot be finished in training. Scoring keeps the usual limit."""

    # PPO.
    envs: int = bounded(512, 2)
    """The number of environments that act at once."""
    rollout: int = bounded(16, 1)
    """The number of actions that each environment takes between updates."""
    batch_size: int = bounded(1024, 2)
    """The number of actions in a minibatch."""
    epochs: int = bounded(2, 1)
    """The number of passes over each rollout."""
    learning_rate: float = bounded(3e-3)
    """The rate at the start. It falls linearly to 0."""
    gamma: float = bounded(0.9, 0, 1)
    """The discount."""
    gae_lambda: float = bounded(0.8, 0, 1)
    """The lambda of generalised advantage estimation."""
    entropy: float = bounded(0.02)
    """The weight of the entropy bonus."""

    @property
    def filter(self) -> dict[str, str]:
        """The conditions that `verb` and `adverb` set, as an environment takes them."""
        conditions = {"verb": self.verb, "adverb": self.adverb}
        return {name: value for name, value in conditions.items() if value}


@dataclass(frozen=True)
class PpoConfig(PpoLearnerConfig):
    """The settings of `gscan train ppo`, which adds those of the pointer network."""

    blind: bool = False
    """Hide the command, as a control."""
    start_from: str | None = None
    """An imitation run, or the shipped "imitation", whose weights to start with."""
    width: int = bounded(128, 1)
    """The size of the two hidden layers."""

    def source_runs(self) -> list[str]:
        """Return the run that `start_from` names, if it names one."""
        return [self.start_from] if self.start_from else []
