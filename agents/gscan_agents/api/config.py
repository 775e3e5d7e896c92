"""Typed settings. Each agent extends `Config`; command line, sweeps and run folders all use it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

from gscan_env.utils.errors import GscanError, warn_of_idle
from gscan_env.utils.validation import bounded, build

__all__ = ["BUDGET", "Config", "GradientConfig", "bounded"]

BUDGET = ("steps", "minutes")


@dataclass(frozen=True)
class Config:
    """An agent's settings. Subclass it with typed fields, which `--set` and sweeps can change."""

    seed: int = bounded(0, 0, 2**32 - 1)
    steps: int | None = bounded(1, 1)
    minutes: float | None = bounded(None, 1e-4)
    """Training ends at whichever of `steps` and `minutes` comes first."""
    evaluations: int = bounded(10, 1)
    """How often, evenly over the budget, the model is scored on dev."""
    dev_examples: int = bounded(4000, 1)

    def __post_init__(self) -> None:
        if self.steps is None and self.minutes is None:
            raise GscanError("training needs a budget: set steps or minutes")

    @property
    def any_grid_size(self) -> bool:
        """Whether the model can act on a grid of another size than it was trained on."""
        return True

    def idle_settings(self) -> dict[str, str]:
        """The settings that have no effect, given the others, each with the reason."""
        return {}

    def source_runs(self) -> list[str]:
        """Runs whose weights this one takes over. Their training data counts for its caveats."""
        return []

    def warn_of_idle(self, given: Mapping[str, Any]) -> None:
        """Say which of the `given` settings have no effect."""
        for name, reason in self.idle_settings().items():
            warn_of_idle(reason, {f"the setting {name}": name in given})

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        """A config from a user's values, with their names, types and ranges checked."""
        if "__dataclass_fields__" not in vars(cls):  # the subclass left the decorator out
            dataclass(frozen=True)(cls)
        return build(cls, settings, "setting")


@dataclass(frozen=True)
class GradientConfig(Config):
    """The settings of `layers.Descent`. The defaults are the published recipe of the baseline."""

    steps: int | None = bounded(200_000, 1)
    evaluations: int = bounded(50, 1)
    batch_size: int = bounded(200, 1)
    optimizer: Literal["adam", "adamw", "muon"] = "adam"
    """With "muon", Adam still trains embeddings, biases and output layers."""
    learning_rate: float = bounded(1e-3)
    weight_decay: float = bounded(0.0)
    spare_vectors: bool = False
    """Biases and norms have no weight decay, as is always so under "muon"."""
    embedding_decay: float = bounded(0.0)
    """The weight decay of embeddings under "muon", where `weight_decay` is for matrices alone."""
    schedule: Literal["paper", "linear", "staircase"] = "paper"
    """"paper" multiplies by 0.9 every 20,000 steps; "linear" warms up, holds, and falls to 0;
    "staircase" warms up for a tenth of the budget, and falls tenfold at a half and at 3/4."""
    decay_share: float = bounded(0.6, 0.01, 1)
    """The share of the budget over which "linear" falls."""
    clip_norm: float | None = bounded(None)

    def idle_settings(self) -> dict[str, str]:
        """Those that belong to another schedule or optimiser."""
        idle = {}
        if self.schedule != "linear":
            idle["decay_share"] = "it is for schedule=linear"
        if self.optimizer != "muon":
            idle["embedding_decay"] = "it is for optimizer=muon"
        else:
            idle["spare_vectors"] = "muon always spares them"
        return idle
