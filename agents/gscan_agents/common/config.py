"""Typed settings. Each agent extends `Config`; command line, sweeps and run folders all use it."""

import math
import types
import typing
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, Self

from gscan_env.errors import GscanError, brief, unknown

RECIPES = ("cpu", "paper")
BUDGET = ("steps", "minutes")
_NOUNS = {int: "a whole number", float: "a number", bool: "true or false", str: "a text"}


def bounded(default: Any, low: float = 0, high: float = math.inf) -> Any:
    """A numeric setting; without this, a number only has to be at least 0."""
    return field(default=default, metadata={"bounds": (low, high)})


def _checked(name: str, value: Any, hint: Any, bounds: tuple[float, float]) -> Any:
    options = typing.get_args(hint)
    if typing.get_origin(hint) in (types.UnionType, typing.Union):
        return None if value is None else _checked(name, value, options[0], bounds)
    if typing.get_origin(hint) is Literal:
        if value not in options:
            raise GscanError(unknown(name, value, options))
        return value
    if hint is float and type(value) is int:
        value = float(value)
    if type(value) is not hint:
        raise GscanError(f"{name} must be {_NOUNS[hint]}, not {brief(value)}")
    low, high = bounds
    if hint in (int, float) and not (low <= value <= high and value < math.inf):
        span = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise GscanError(f"{name} must be {span}, not {value}")
    return value


@dataclass(frozen=True)
class Config:
    seed: int = bounded(0, 0, 2**32 - 1)
    steps: int | None = bounded(1, 1)
    minutes: float | None = bounded(None, 1e-4)
    """Training ends at whichever of `steps` and `minutes` comes first."""
    evaluations: int = bounded(10, 1)
    """How often, evenly over the budget, the model is scored on dev."""
    dev_examples: int = bounded(4000, 1)

    def __post_init__(self) -> None:
        hints = typing.get_type_hints(type(self))
        for item in fields(self):
            bounds = item.metadata.get("bounds", (0, math.inf))
            value = _checked(item.name, getattr(self, item.name), hints[item.name], bounds)
            object.__setattr__(self, item.name, value)
        if self.steps is None and self.minutes is None:
            raise GscanError("training needs a budget: set steps or minutes")

    @property
    def any_grid_size(self) -> bool:
        """Whether the model can act on a grid of another size than it was trained on."""
        return True

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        names = [item.name for item in fields(cls)]
        for name in settings:
            if name not in names:
                raise GscanError(unknown("setting", name, names))
        return cls(**settings)


@dataclass(frozen=True)
class GradientConfig(Config):
    """The defaults are the published recipe of the baseline."""

    steps: int | None = bounded(200_000, 1)
    evaluations: int = bounded(50, 1)
    batch_size: int = bounded(200, 1)
    optimizer: Literal["adam", "muon"] = "adam"
    """With "muon", Adam still trains embeddings, biases and output layers."""
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    schedule: Literal["paper", "linear"] = "paper"
    """"paper" multiplies by 0.9 every 20,000 steps; "linear" warms up, holds, and falls to 0."""
    decay_share: float = bounded(0.6, 0.01, 1)
    clip_norm: float | None = None
