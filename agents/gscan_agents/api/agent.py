"""What an agent with its own learning rule consists of: a `Model`, a `Learner`, an `Agent`."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents.api.config import Config
from gscan_env import Examples, GscanError, Policy, Task


def device_of(module: nn.Module) -> torch.device:
    """Return the device of a module's weights. A module without any is on the CPU."""
    for tensor in itertools.chain(module.parameters(), module.buffers()):
        return tensor.device
    return torch.device("cpu")


class Model(nn.Module, ABC):
    """Everything that an agent learns. A run stores its `state_dict`, so keep nothing outside it.

    Example:
        ```python
        class Constant(gscan_agents.Model):
            def __init__(self, config, task):
                super().__init__()
                self.logits = torch.nn.Parameter(torch.zeros(7))

            def policy(self, task):
                return self

            def act(self, observation):
                return [int(self.logits.argmax())] * len(observation["grid"])
        ```
    """

    built_in = ""
    """What it is given that a published model must learn. This stands beside its scores."""

    @abstractmethod
    def policy(self, task: Task) -> Policy:
        """Return a policy that acts in `task` with the present weights."""

    def beam_policy(self, task: Task, width: int) -> Policy:
        """Return a policy that searches with a beam of this width, for `--beam`."""
        raise GscanError("--beam is for the baseline and for an open-loop SequenceModel")

    def explain(self) -> str:
        """Return what it has learned, in words, for `gscan explain`. It may be empty."""
        return ""

    @property
    def device(self) -> torch.device:
        """The device that its weights are on."""
        return device_of(self)

    def tensor(self, array: np.ndarray) -> Tensor:
        """Return a copy of an array on the model's device."""
        return torch.tensor(array, device=self.device)


class Learner(ABC):
    """Improves a model step by step. It is given the train split and nothing else.

    The trainer seeds torch before each step, so a learner that draws its batches from the step's
    number needs no state besides its optimisers to resume exactly.

    Example:
        ```python
        class PrefersDone(gscan_agents.Learner):
            def __init__(self, config, model, train):
                self.model = model
                self.optimizers = [torch.optim.Adam(model.parameters())]

            def step(self, number, spent):
                loss = -self.model.logits.log_softmax(0)[gscan_env.Action.DONE]
                self.optimizers[0].zero_grad()
                loss.backward()
                self.optimizers[0].step()
                return {"loss": loss.item()}
        ```
    """

    optimizers: Sequence[torch.optim.Optimizer] = ()
    """Their state is saved with each checkpoint."""
    finished = False
    """Set by a learner that has nothing left to do before its budget is spent."""
    reads_target = False
    """Set by a learner that reads which object is the target. Results then say so."""

    @abstractmethod
    def step(self, number: int, spent: float) -> dict[str, float]:
        """Take one step of training.

        Args:
            number: counts the steps, from 0.
            spent: the share of the budget that is gone, from 0 to 1, for a schedule.

        Returns:
            Numbers to log, by name.
        """

    def before_evaluation(self) -> None:  # noqa: B027
        """Do what must be done to the model before it is scored on dev, and perhaps kept."""

    def scored_on(self, dev: Examples) -> Examples:
        """Return the part of dev on which the best weights are picked."""
        return dev

    def dev_reward(self, dev: Examples) -> float | None:
        """Return the mean reward in percent, if that and not exact match picks the weights."""
        return None

    def part_scores(self, dev: Examples) -> dict[str, float]:
        """Return a score for each submodule that is trained apart and keeps its best weights."""
        return {}

    def problems(self) -> list[str]:
        """Return a sentence on each thing that training has failed at, such as an unfitted word.

        The trainer calls this once when training ends, with the best weights loaded. The sentences
        are printed, stored in the run's record, and repeated as caveats beside its scores.
        """
        return []

    def state(self) -> dict[str, Tensor]:
        """Return what resuming needs besides the model. Extend it together with `restore`."""
        state = {}
        for number, optimizer in enumerate(self.optimizers):
            for parameter, entries in optimizer.state_dict()["state"].items():
                for name, value in entries.items():
                    if value is not None:
                        state[f"{number}.{parameter}.{name}"] = torch.as_tensor(value)
        return state

    def restore(self, state: Mapping[str, Tensor]) -> None:
        """Go on from what `state` returned."""
        for number, optimizer in enumerate(self.optimizers):
            entries: dict[int, dict[str, Tensor]] = {}
            for key, value in state.items():
                if key.startswith(f"{number}."):
                    _, parameter, name = key.split(".", 2)
                    entries.setdefault(int(parameter), {})[name] = value
            optimizer.load_state_dict(optimizer.state_dict() | {"state": entries})


@dataclass(frozen=True)
class Agent:
    """An agent with its own learning rule, as `gscan train file.py:NAME` takes it.

    Example:
        ```python
        AGENT = gscan_agents.Agent(gscan_agents.Config, {}, Constant, PrefersDone)
        gscan_agents.train(AGENT, "runs/constant", steps=10)
        ```
    """

    config: type[Config]
    """The class of its settings."""
    recipes: Mapping[str, Mapping[str, Any]]
    """Named sets of settings. "cpu" is the default; without it, that is the config's defaults."""
    model: Callable[[Any, Task], Model]
    """Makes the model from the config and the task."""
    learner: Callable[[Any, Any, Examples], Learner]
    """Makes the learner from the config, the model and the train split."""
    benchmarks: Sequence[str] | None = None
    """The benchmarks that it can take, if not all."""
    preset: Mapping[str, Any] = field(default_factory=dict)
    """Settings on top of every recipe, by which one agent makes several kinds."""
    own_worlds: bool = True
    """Whether it can take a world with more colours or shapes, own verbs or walls."""
