"""The short way to an own agent: a network that predicts the next action."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents.api.decoding import beam_search, select_rows
from gscan_agents.api.loader import support_tensors
from gscan_env import Action, GscanError, Insight, Planner, Policy, Support, Task
from gscan_env.core.world import DONE, NO_ACTION
from gscan_env.data.ragged import Ragged
from gscan_env.evaluation.policy import Origin, PolicyParts
from gscan_env.records.code import class_digests
from gscan_env.utils.errors import brief, whole_number
from gscan_env.utils.validation import parameters_of

_ROWS_AT_ONCE = 256


class SequenceModel(nn.Module):
    """Define `__init__(self, task, ...)` and `forward`; the trainer brings all the rest.

    The typed keyword arguments of `__init__` are settings. A network that would do much work again
    at every step of decoding can also define `start_decoding` and `decode_step`. If `forward` takes
    an argument `support`, it gets solved examples: a batch whose tensors are `[batch, n, ...]`.
    """

    recipes: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """Named sets of settings, its own and the trainer's. "cpu" is the default."""
    any_grid_size: ClassVar[bool] = False
    """Whether it can act on a grid of another size than it was trained on."""
    closed_loop: ClassVar[bool] = False
    """Whether `grid` is `[batch, step, *task.grid_shape]`: the grid before each action."""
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

    def loss(self, batch: Mapping[str, Tensor]) -> Tensor | Mapping[str, Tensor]:
        """What training lowers: a tensor, or named terms, which are summed and logged.

        `batch` is one of `data_loader`'s. By default this is the mean cross-entropy of an action.
        """
        return summed_surprise(self, batch) / (batch["actions"] >= 0).sum()

    def start_decoding(self, grid: Tensor, command: Tensor, *support: Any) -> Any:
        """Do what is needed once for a batch, such as encoding it, and return that as a state."""
        return grid[:, None][:, :0] if self.closed_loop else grid, command, command[:, :0], support

    def decode_step(self, state: Any, action: Tensor, grid: Any = None) -> tuple[Tensor, Any]:
        """The logits `[batch, 7]` that follow each row's last `action`, and the next state.

        Only a closed-loop model is given `grid`, which is the one after that action.
        """
        seen, command, previous, support = state
        seen = seen if grid is None else torch.cat([seen, grid[:, None]], 1)
        previous = torch.cat([previous, action[:, None]], 1)
        logits = checked_logits(self, seen, command, previous, *support)
        return logits[:, -1], (seen, command, previous, support)

    def select_rows(self, state: Any, rows: Tensor) -> Any:
        """The state of the rows that go on. By default, the batch is every tensor's first axis.

        `rows` has flags, or in a beam search indices, which may repeat.
        """
        return select_rows(state, rows)

    def as_policy(self, task: Task, beam: int = 1, support: Support | None = None) -> Policy:
        """A policy for `gscan_env.evaluate`, after an own training loop."""
        if takes_support(type(self)) != (support is not None):
            raise GscanError(
                "give support=gscan_env.Support(data['train'], n) if, and only if, forward takes it"
            )
        if whole_number("beam", beam, 1) == 1:
            return _Greedy(self, task, support)
        if self.closed_loop:
            raise GscanError(
                "a closed-loop model sees the grid after its own actions, so it cannot try several "
                "at once; leave the beam out"
            )
        return _Beam(self, task, support, beam)


def takes_support(kind: type[SequenceModel]) -> bool:
    return "support" in parameters_of(kind.forward)


def summed_surprise(model: SequenceModel, batch: Mapping[str, Tensor]) -> Tensor:
    inputs = (batch[key] for key in ("grid", "command", "previous", "support") if key in batch)
    logits = checked_logits(model, *inputs).float()
    return nn.functional.cross_entropy(
        logits.flatten(0, 1), batch["actions"].flatten(), reduction="sum"
    )


def checked_logits(
    model: SequenceModel, grid: Tensor, command: Tensor, previous: Tensor, *support: Any
) -> Tensor:
    logits, wanted = model(grid, command, previous, *support), [*previous.shape, len(Action)]
    if not isinstance(logits, Tensor) or list(logits.shape) != wanted:
        found = f"shape {list(logits.shape)}" if isinstance(logits, Tensor) else brief(logits)
        raise GscanError(
            f"{type(model).__name__}.forward returned {found}. It must return logits of shape "
            f"[batch, step, 7], here {wanted}: one row for each entry of `previous`"
        )
    return logits


class _Decoder:
    reads_grid = True

    def __init__(
        self, model: SequenceModel, task: Task, support: Support | None, decoding: str = ""
    ) -> None:
        self._model, self._device = model, next(model.parameters(), torch.zeros(0)).device
        self._task, self._support = task, support
        about = {"decoding": decoding, "support": support.record if support else {}}
        self.shown = [support.pool] if support and support.count else []
        self.origin = Origin(class_digests(type(model), repr(model)), about=about)

    def inspect(self, observation: Any) -> Insight | None:
        with self._scoring():
            return PolicyParts(self._model).inspect(observation)

    @contextmanager
    def _scoring(self) -> Iterator[None]:
        was_training = self._model.training
        try:
            with torch.no_grad():
                self._model.eval()
                yield
        finally:
            self._model.train(was_training)

    def _start(self, observation: Any, rows: np.ndarray) -> tuple[Any, Tensor]:
        """The first state of some rows, and the symbol that comes before their first action."""
        grid, command = (self._tensor(observation[key][rows]) for key in ("grid", "command"))
        first = command.new_full((len(rows),), NO_ACTION)
        support = [self._support] if self._support else []
        solved = (support_tensors(each, self._task, grid, command) for each in support)
        return self._model.start_decoding(grid.float(), command, *solved), first

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self._device)


def _parts(observation: Any, size: int) -> list[np.ndarray]:
    rows = np.arange(len(observation["command"]))
    return np.split(rows, rows[size::size])


class _Greedy(_Decoder):
    """Takes one step at a time, and spends nothing on a row whose episode has ended."""

    def reset(self, observation: Any) -> None:
        parts = _parts(observation, _ROWS_AT_ONCE)
        with self._scoring():
            self._parts = [(rows, *self._start(observation, rows)) for rows in parts]

    def act(self, observation: Any) -> np.ndarray:
        model, ended = self._model, observation["history"][:, -1] == DONE
        actions, parts = np.full(len(ended), DONE), []
        with self._scoring():
            for rows, state, last in (part for part in self._parts if not ended[part[0]].all()):
                if ended[rows].any():
                    going, rows = self._tensor(~ended[rows]), rows[~ended[rows]]
                    state, last = model.select_rows(state, going), last[going]
                seen = (
                    [self._tensor(observation["grid"][rows]).float()] if model.closed_loop else []
                )
                logits, state = model.decode_step(state, last, *seen)
                parts.append((rows, state, logits.argmax(1)))
                actions[rows] = parts[-1][2].cpu().numpy()
        self._parts = parts
        return actions


class _Beam(_Decoder, Planner):
    def __init__(
        self, model: SequenceModel, task: Task, support: Support | None, width: int
    ) -> None:
        super().__init__(model, task, support, f"beam {width}")
        options = {"max_steps": task.max_steps, "width": width, "select": model.select_rows}
        self._search: Any = partial(beam_search, model.decode_step, **options)  # type: ignore[arg-type]

    def plan(self, observation: Any) -> Ragged:
        parts = _parts(observation, _ROWS_AT_ONCE // 2)
        with self._scoring():
            return Ragged.concatenate([self._search(*self._start(observation, p)) for p in parts])
