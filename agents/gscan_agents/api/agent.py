"""The contract between an agent and the trainer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents.api.config import Config
from gscan_env import Examples, GscanError, Policy, Task


class Model(nn.Module, ABC):
    """All that an agent learns. Its `state_dict` is what a run stores, so keep nothing outside."""

    built_in = ""
    """What it is given that a published model must learn. This stands beside its scores."""

    @abstractmethod
    def policy(self, task: Task) -> Policy:
        """A policy that acts in `task` with the present weights."""

    def beam_policy(self, task: Task, width: int) -> Policy:
        """A policy that searches with a beam, for `--beam`."""
        raise GscanError("--beam is for the baseline and for an open-loop SequenceModel")

    def explain(self) -> str:
        """What it has learned, in words, for `gscan explain`; nothing if it cannot say."""
        return ""

    @property
    def device(self) -> torch.device:
        """Where its weights are."""
        return next(self.parameters(), next(self.buffers(), torch.zeros(0))).device

    def tensor(self, array: np.ndarray) -> Tensor:
        """A copy of an array on the model's device."""
        return torch.tensor(array, device=self.device)


class Learner(ABC):
    """Improves a model step by step. It is given the train split and nothing else.

    The trainer seeds torch before each step, so a learner that draws its batches from the step's
    number needs no state besides its optimisers to resume exactly.
    """

    optimizers: Sequence[torch.optim.Optimizer] = ()
    """Their state is saved with each checkpoint."""
    finished = False
    """Set by a learner that has nothing left to do before its budget is spent."""
    reads_target = False
    """Set by a learner that reads which object is the target. Results then say so."""

    @abstractmethod
    def step(self, number: int, spent: float) -> dict[str, float]:
        """Take step `number`, from 0, with the share `spent` of the budget gone; return metrics."""

    def scored_on(self, dev: Examples) -> Examples:
        """The part of dev that picks the best checkpoint."""
        return dev

    def part_scores(self, dev: Examples) -> dict[str, float]:
        """A score for each submodule that is trained apart, and so keeps its own best weights."""
        return {}

    def problems(self) -> list[str]:
        """Return a sentence on each thing that training has failed at, such as an unfitted word.

        The trainer calls this once when training ends, with the best weights loaded. The sentences
        are printed, stored in the run's record, and repeated as caveats beside its scores.
        """
        return []

    def state(self) -> dict[str, Tensor]:
        """What resuming needs besides the model. Extend it together with `restore`."""
        return {
            f"{o}.{p}.{name}": torch.as_tensor(value)
            for o, optimizer in enumerate(self.optimizers)
            for p, entries in optimizer.state_dict()["state"].items()
            for name, value in entries.items()
            if value is not None
        }

    def restore(self, state: Mapping[str, Tensor]) -> None:
        """Go on from what `state` returned."""
        for o, optimizer in enumerate(self.optimizers):
            entries: dict[int, dict[str, Tensor]] = {}
            for key, value in state.items():
                if key.startswith(f"{o}."):
                    _, p, name = key.split(".", 2)
                    entries.setdefault(int(p), {})[name] = value
            optimizer.load_state_dict(optimizer.state_dict() | {"state": entries})


@dataclass(frozen=True)
class Agent:
    """An agent with its own learning rule, as `gscan train file.py:NAME` takes it."""

    config: type[Config]
    recipes: Mapping[str, Mapping[str, Any]]
    """Named sets of settings. "cpu" is the default; without it, that is the config's defaults."""
    model: Callable[[Any, Task], Model]
    """Called with the config and the task."""
    learner: Callable[[Any, Any, Examples], Learner]
    """Called with the config, the model and the train split."""
    benchmarks: Sequence[str] | None = None
    """The benchmarks that it can take, if not all."""
    preset: Mapping[str, Any] = field(default_factory=dict)
    """Settings on top of every recipe, by which one agent makes several kinds."""
