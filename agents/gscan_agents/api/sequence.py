"""The short way to an own agent: a network that predicts the next action."""

from collections.abc import Mapping
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from gscan_agents.api.decoding import select_rows
from gscan_agents.api.sequence_policies import BeamPolicy, GreedyPolicy
from gscan_env import Action, GscanError, Policy, Support, Task
from gscan_env.utils.errors import brief, whole_number
from gscan_env.utils.validation import parameters_of


class SequenceModel(nn.Module):
    """Define `__init__(self, task, ...)` and `forward`, and the trainer does the rest.

    The typed keyword arguments of `__init__` are settings. A network that would do much work again
    at every step of decoding can also define `start_decoding` and `decode_step`. If `forward` takes
    an argument `support`, it gets solved examples: a batch whose tensors are `[batch, n, ...]`.

    Example:
        ```python
        class Bigram(gscan_agents.SequenceModel):
            def __init__(self, task, width: int = 16):
                super().__init__()
                self.layers = nn.Sequential(nn.Embedding(8, width), nn.Linear(width, 7))

            def forward(self, grid, command, previous):
                return self.layers(previous)


        gscan_agents.train(Bigram, "runs/bigram", steps=100, width=32)
        ```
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
        """Predict each next action.

        Args:
            grid: floats, `[batch, *task.grid_shape]`.
            command: token ids, `[batch, word]`, padded with 0.
            previous: `[batch, step]`, the actions so far after a first 7, padded with 7. The logits
                of a step must not depend on later steps.

        Returns:
            Logits over the actions, DONE included, `[batch, step, 7]`.
        """
        raise GscanError(f"{type(self).__name__} needs a method forward(grid, command, previous)")

    def loss(self, batch: Mapping[str, Tensor]) -> Tensor | Mapping[str, Tensor]:
        """Return what training lowers. By default this is the mean cross-entropy of an action.

        Args:
            batch: as `data_loader` gives it.

        Returns:
            A tensor of one number, or a dictionary of such terms, which are summed and logged.
        """
        real_actions = (batch["actions"] >= 0).sum()  # padding is negative
        return summed_nll(self, batch) / real_actions

    def start_decoding(self, grid: Tensor, command: Tensor, *support: Any) -> Any:
        """Do what is needed once for a batch, such as encoding it, and return that as a state."""
        # By default the state holds the inputs of `forward`, which is run again at every step.
        if self.closed_loop:
            grid = grid.new_zeros(len(grid), 0, *grid.shape[1:])  # [batch, no steps yet, ...]
        previous = command.new_zeros(len(command), 0)  # [batch, no steps yet]
        return grid, command, previous, support

    def decode_step(self, state: Any, action: Tensor, grid: Any = None) -> tuple[Tensor, Any]:
        """Take one step of decoding.

        Args:
            state: from `start_decoding`, or from the step before.
            action: each row's last action, `[batch]`. At the first step it is 7.
            grid: the grid after that action. Only a closed-loop model is given it.

        Returns:
            The logits of the next action, `[batch, 7]`, and the next state.
        """
        grids, command, previous, support = state
        if grid is not None:
            grids = torch.cat([grids, grid[:, None]], 1)
        previous = torch.cat([previous, action[:, None]], 1)
        logits = checked_logits(self, grids, command, previous, *support)
        return logits[:, -1], (grids, command, previous, support)

    def select_rows(self, state: Any, rows: Tensor) -> Any:
        """Return the state of the rows that go on. By default the batch is each first axis.

        `rows` has a flag for each row. In a beam search it has indices, which may repeat.
        """
        return select_rows(state, rows)

    def as_policy(self, task: Task, beam: int = 1, support: Support | None = None) -> Policy:
        """Return a policy for `gscan_env.evaluate`, after your own training loop.

        Args:
            task: that of the data to be scored.
            beam: the width of a beam search. 1 takes the likeliest action at each step.
            support: draws the solved examples, for a model whose `forward` takes them.
        """
        if takes_support(type(self)) != (support is not None):
            raise GscanError(
                "give support=gscan_env.Support(data['train'], n) if, and only if, forward takes it"
            )
        if whole_number("beam", beam, 1) == 1:
            return GreedyPolicy(self, task, support)
        if self.closed_loop:
            raise GscanError(
                "a closed-loop model sees the grid after its own actions, so it cannot try several "
                "at once; leave the beam out"
            )
        return BeamPolicy(self, task, support, beam)


def takes_support(cls: type[SequenceModel]) -> bool:
    """Return whether a model's `forward` takes solved examples."""
    return "support" in parameters_of(cls.forward)


def inputs_of(batch: Mapping[str, Any]) -> list[Any]:
    """Return the arguments of `forward`, out of a training batch."""
    return [batch[key] for key in ("grid", "command", "previous", "support") if key in batch]


def checked_logits(
    model: SequenceModel, grid: Tensor, command: Tensor, previous: Tensor, *support: Any
) -> Tensor:
    """Call a model, and raise an error unless it returns logits `[batch, step, 7]`."""
    logits = model(grid, command, previous, *support)
    wanted = [*previous.shape, len(Action)]
    if not isinstance(logits, Tensor) or list(logits.shape) != wanted:
        found = f"shape {list(logits.shape)}" if isinstance(logits, Tensor) else brief(logits)
        raise GscanError(
            f"{type(model).__name__}.forward returned {found}. It must return logits of shape "
            f"[batch, step, 7], here {wanted}: one row for each entry of `previous`"
        )
    return logits


def summed_nll(model: SequenceModel, batch: Mapping[str, Tensor]) -> Tensor:
    """Return the negative log-likelihood of a batch's demonstrations, summed over all actions."""
    logits = checked_logits(model, *inputs_of(batch)).float()  # [batch, step, 7]
    return nn.functional.cross_entropy(
        logits.flatten(0, 1), batch["actions"].flatten(), reduction="sum"
    )
