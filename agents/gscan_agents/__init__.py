"""Agents for gSCAN, their trainer, and the `gscan` command.

The public interface is the names in `__all__`, here and in the modules `layers`, `terminal`, `sb3`
and `inducer`. Each name is imported on first use, so that this package needs no torch to load.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gscan_agents.api.agent import Agent, Learner, Model
    from gscan_agents.api.config import Config, GradientConfig, bounded
    from gscan_agents.api.loader import data_loader
    from gscan_agents.api.sequence import SequenceModel
    from gscan_agents.experiments.comparison.result import Comparison, compare
    from gscan_agents.experiments.named import load_agent
    from gscan_agents.experiments.report.writing import write_report
    from gscan_agents.runs.folder import Run, open_run
    from gscan_agents.training.checks import check_agent
    from gscan_agents.training.start import train

__all__ = [
    "Agent",
    "Comparison",
    "Config",
    "GradientConfig",
    "Learner",
    "Model",
    "Run",
    "SequenceModel",
    "bounded",
    "check_agent",
    "compare",
    "data_loader",
    "load_agent",
    "open_run",
    "train",
    "write_report",
]
_HOMES = {
    "api.agent": ("Agent", "Learner", "Model"),
    "api.config": ("Config", "GradientConfig", "bounded"),
    "api.loader": ("data_loader",),
    "api.sequence": ("SequenceModel",),
    "experiments.comparison.result": ("Comparison", "compare"),
    "experiments.named": ("load_agent",),
    "experiments.report.writing": ("write_report",),
    "runs.folder": ("Run", "open_run"),
    "training.checks": ("check_agent",),
    "training.start": ("train",),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])
