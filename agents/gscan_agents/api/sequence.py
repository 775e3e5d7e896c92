"""The short way to an own agent: a network that predicts the next action."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents.api.decoding import greedy, select_rows
from gscan_env import Action, GscanError, Planner, Task
from gscan_env.evaluation.policy import Origin
from gscan_env.records.code import class_digests
from gscan_env.support.errors import brief
from gscan_env.world.ragged import Ragged
from gscan_env.world.state import NO_ACTION

_ROWS_AT_ONCE = 256


class SequenceModel(nn.Module):
    """Define `__init__(self, task, ...)` and `forward`; the trainer brings all the rest.

    The typed keyword arguments of `__init__` are settings. A network that would do much work again
    at every step of decoding can also define `start_decoding` and `decode_step`.
    """

    recipes: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """Named sets of settings, its own and the trainer's. "cpu" is the default."""
    any_grid_size: ClassVar[bool] = False
    """Whether it can act on a grid of another size than it was trained on."""
    built_in = ""
    """What it is given that a published model must learn. This stands beside its scores."""

    def __init__(self, task: Task | None = None) -> None:
        super().__init__()

    def forward(self, grid: Tensor, command: Tensor, previous: Tensor) -> Tensor:
        """Logits `[batch, step, 7]` for each next action, DONE included.

        Args:
            grid: floats, `[batch, *task.grid_shape]`.
            command: token ids, padded with 0.
            previous: `[batch, step]`, the actions so far after a first 7, padded with 7. The logits
                of a step must not depend on later steps.
        """
        raise GscanError(f"{type(self).__name__} needs a method forward(grid, command, previous)")

    def start_decoding(self, grid: Tensor, command: Tensor) -> Any:
        """Do what is needed once for a batch, such as encoding it, and return that as a state."""
        return grid, command, command[:, :0]

    def decode_step(self, state: Any, action: Tensor) -> tuple[Tensor, Any]:
        """The logits `[batch, 7]` that follow each row's last `action`, and the next state."""
        grid, command, previous = state
        previous = torch.cat([previous, action[:, None]], 1)
        return checked_logits(self, grid, command, previous)[:, -1], (grid, command, previous)

    def select_rows(self, state: Any, rows: Tensor) -> Any:
        """The state of the rows that go on. By default, the batch is every tensor's first axis."""
        return select_rows(state, rows)

    def as_policy(self, task: Task) -> Planner:
        """A policy that decodes greedily, for `gscan_env.evaluate` after an own training loop."""
        return _Greedy(self, task.max_steps)


def checked_logits(model: SequenceModel, grid: Tensor, command: Tensor, previous: Tensor) -> Tensor:
    logits, wanted = model(grid, command, previous), [*previous.shape, len(Action)]
    if not isinstance(logits, Tensor) or list(logits.shape) != wanted:
        found = f"shape {list(logits.shape)}" if isinstance(logits, Tensor) else brief(logits)
        raise GscanError(
            f"{type(model).__name__}.forward returned {found}. It must return logits of shape "
            f"[batch, step, 7], here {wanted}: one row for each entry of `previous`"
        )
    return logits


class _Greedy(Planner):
    def __init__(self, model: SequenceModel, max_steps: int) -> None:
        self._model, self._max_steps = model, max_steps
        self.origin = Origin(class_digests(type(model), also=repr(model)))

    def _decode(self, grids: np.ndarray, commands: np.ndarray) -> Ragged:
        model = self._model
        device = next(model.parameters(), torch.zeros(0)).device
        grid, command = (torch.tensor(array, device=device) for array in (grids, commands))
        state = model.start_decoding(grid.float(), command)
        first = command.new_full((len(command),), NO_ACTION)
        return greedy(model.decode_step, state, first, self._max_steps, model.select_rows)

    @torch.no_grad()
    def plan(self, observation: Any) -> Ragged:
        grids, commands = observation["grid"], observation["command"]
        parts = [slice(i, i + _ROWS_AT_ONCE) for i in range(0, len(grids), _ROWS_AT_ONCE)]
        was_training = self._model.training
        try:
            self._model.eval()
            return Ragged.concatenate([self._decode(grids[p], commands[p]) for p in parts])
        finally:
            self._model.train(was_training)
