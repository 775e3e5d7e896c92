"""Typed settings. Each agent extends `Config`; command line, sweeps and run folders all use it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

from gscan_env.utils.errors import GscanError, warn_if_ignored
from gscan_env.utils.validation import bounded, build

__all__ = ["BUDGET", "Config", "GradientConfig", "bounded"]

BUDGET = ("steps", "minutes")
"""The settings that limit how long a run trains."""


@dataclass(frozen=True)
class Config:
    """An agent's settings. Subclass it with typed fields, which `--set` and sweeps can change.

    Args:
        seed: Fixes the initial weights and every random choice of training.
        steps: The number of training steps, or None for no limit.
        minutes: The time to train for, or None for no limit. Training ends at whichever of
            `steps` and `minutes` comes first.
        evaluations: How often the model is scored on dev, at even intervals over the budget.
        dev_examples: How many examples of dev are scored each time.

    Example:
        >>> class MyConfig(Config):
        ...     width: int = bounded(64, 1)
        >>> MyConfig.of({"width": 32}).width
        32
    """

    seed: int = bounded(0, 0, 2**32 - 1)
    steps: int | None = bounded(1, 1)
    minutes: float | None = bounded(None, 1e-4)
    evaluations: int = bounded(10, 1)
    dev_examples: int = bounded(4000, 1)

    def __post_init__(self) -> None:
        if self.steps is None and self.minutes is None:
            raise GscanError("training needs a budget: set steps or minutes")

    @property
    def any_grid_size(self) -> bool:
        """Whether the model can act on a grid of another size than it was trained on."""
        return True

    def idle_settings(self) -> dict[str, str]:
        """Return the settings that have no effect, given the others, each with the reason."""
        return {}

    def source_runs(self) -> list[str]:
        """Return the runs whose weights this one starts from.

        Their training data is also checked for test examples when this run is scored.
        """
        return []

    def warn_about_ignored(self, given: Mapping[str, Any]) -> None:
        """Warn of each setting that the user has `given` although it has no effect."""
        for name, reason in self.idle_settings().items():
            warn_if_ignored(reason, {f"the setting {name}": name in given})

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        """Build a config from a user's values, and check their names, types and ranges."""
        # A subclass may leave the decorator out. Its own fields would then be ignored.
        if "__dataclass_fields__" not in vars(cls):
            dataclass(frozen=True)(cls)
        return build(cls, settings, "setting")


@dataclass(frozen=True)
class GradientConfig(Config):
    """The settings of `layers.Descent`. The defaults are the published recipe of the baseline.

    It has the settings of `Config`, and these.

    Args:
        batch_size: The number of examples in a step.
        optimizer: "adam", "adamw" or "muon". With "muon", Adam still trains the embeddings, the
            biases and the small matrices, such as output layers.
        learning_rate: The highest rate of the schedule.
        weight_decay: An L2 penalty under "adam", and a decoupled decay under the others.
        spare_vectors: Whether biases and norms go without weight decay, as they always do under
            "muon".
        embedding_decay: The weight decay of embeddings under "muon", where `weight_decay` is for
            matrices alone.
        schedule: "paper" multiplies the rate by 0.9 every 20,000 steps. "linear" warms up, holds,
            and falls to 0. "staircase" warms up for a tenth of the budget, and falls tenfold at a
            half and again at three quarters.
        decay_share: The share of the budget over which "linear" falls.
        clip_norm: The largest norm of the gradient, or None for no clipping.

    Example:
        >>> GradientConfig(optimizer="muon", schedule="linear").batch_size
        200
    """

    steps: int | None = bounded(200_000, 1)
    evaluations: int = bounded(50, 1)
    batch_size: int = bounded(200, 1)
    optimizer: Literal["adam", "adamw", "muon"] = "adam"
    learning_rate: float = bounded(1e-3)
    weight_decay: float = bounded(0.0)
    spare_vectors: bool = False
    embedding_decay: float = bounded(0.0)
    schedule: Literal["paper", "linear", "staircase"] = "paper"
    decay_share: float = bounded(0.6, 0.01, 1)
    clip_norm: float | None = bounded(None)

    def idle_settings(self) -> dict[str, str]:
        """Return the settings that belong to another schedule or optimiser."""
        idle = {}
        if self.schedule != "linear":
            idle["decay_share"] = "it is for schedule=linear"
        if self.optimizer == "muon":
            idle["spare_vectors"] = "muon always spares them"
        else:
            idle["embedding_decay"] = "it is for optimizer=muon"
        return idle
