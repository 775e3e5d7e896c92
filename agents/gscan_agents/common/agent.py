"""The contract between an agent and the trainer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents.common.config import Config
from gscan_env.data.examples import Examples
from gscan_env.envs.task import Task
from gscan_env.evaluation.policy import Policy


class Model(nn.Module, ABC):
    """All that is learned. Its `state_dict` is what a run stores."""

    @abstractmethod
    def policy(self, task: Task) -> Policy:
        """Act in `task`, which uses the model's own token ids."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self.device)


class Learner(ABC):
    """Improves a model step by step. It is given the train split and nothing else.

    The trainer seeds torch before each step, so a learner that draws its batches from the step's
    number needs no state besides its optimisers to resume exactly.
    """

    optimizers: list[torch.optim.Optimizer]
    finished = False
    """Set by a learner that has nothing left to do before its budget is spent."""

    @abstractmethod
    def step(self, number: int, spent: float) -> dict[str, float]:
        """Take step `number`, from 0, with the share `spent` of the budget gone; return metrics."""

    def scored_on(self, dev: Examples) -> Examples:
        """The part of dev that picks the best checkpoint."""
        return dev

    def state(self) -> dict[str, Tensor]:
        return {
            f"{o}.{p}.{name}": value
            for o, optimizer in enumerate(self.optimizers)
            for p, entries in optimizer.state_dict()["state"].items()
            for name, value in entries.items()
        }

    def restore(self, state: Mapping[str, Tensor]) -> None:
        for o, optimizer in enumerate(self.optimizers):
            entries: dict[int, dict[str, Tensor]] = {}
            for key, value in state.items():
                if key.startswith(f"{o}."):
                    _, p, name = key.split(".")
                    entries.setdefault(int(p), {})[name] = value
            optimizer.load_state_dict(optimizer.state_dict() | {"state": entries})


@dataclass(frozen=True)
class Agent:
    """What an agent's package exports as `AGENT`."""

    config: type[Config]
    recipes: Mapping[str, Mapping[str, Any]]
    model: Callable[[Any, Task], Model]
    learner: Callable[[Any, Any, Examples], Learner]
    """Called with the config, the model and the train split."""
