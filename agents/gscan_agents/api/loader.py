"""Examples as batches of tensors, for the trainer and for a training loop of the user's own."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, RandomSampler

from gscan_env import Examples, GscanError, Support, Task
from gscan_env.utils.errors import brief, whole_number


def support_tensors(
    support: Support, task: Task, grid: Tensor, command: Tensor
) -> dict[str, Tensor]:
    """Return the solved examples that come with each question, as `[batch, n, ...]` tensors.

    Args:
        support: Chooses the n solved examples of a question.
        task: Has the vocabulary in which the model reads commands.
        grid: The questions' first grids, `[batch, row, column, channel]`.
        command: The questions' token ids, `[batch, word]`.
    """
    solved = support(command.cpu().numpy(), grid.cpu().numpy().astype(np.int8))
    arrays = solved.training_arrays()  # each is [batch * n, ...]
    if solved.table.vocabulary != task.vocabulary:
        arrays["command"] = solved.tokens_in(task.vocabulary)

    # A solved example shows its actions, but not which object is its target.
    del arrays["target"]

    shape = (len(grid), support.count)
    return {
        key: torch.tensor(array, device=grid.device).unflatten(0, shape)
        for key, array in arrays.items()
    }


def training_tensors(
    examples: Examples,
    device: torch.device | str = "cpu",
    closed_loop: bool = False,
    support: Support | None = None,
) -> dict[str, Any]:
    """Return all of `examples` as one batch on `device`. `data_loader` describes its entries."""
    arrays = examples.training_arrays(closed_loop)
    batch: dict[str, Any] = {
        key: torch.from_numpy(array).to(device) for key, array in arrays.items()
    }

    if support:
        first_grid = batch["grid"][:, 0] if closed_loop else batch["grid"]
        task = Task.of(examples)
        batch["support"] = support_tensors(support, task, first_grid, batch["command"])
    return batch


def _collate(examples: Examples, indices: Sequence[int], **options: Any) -> dict[str, Tensor]:
    """Make a whole batch at once, which is many times faster than stacking single examples."""
    return training_tensors(examples[np.asarray(indices)], **options)


def data_loader(
    examples: Examples,
    batch_size: int = 64,
    seed: int = 0,
    closed_loop: bool = False,
    support: Support | None = None,
    **options: Any,
) -> DataLoader[Any]:
    """Return a torch `DataLoader` over a split, for a training loop of your own.

    Args:
        examples: One split, such as `data["train"]`.
        batch_size: The number of examples in a batch.
        seed: Fixes the order, which is new in every pass.
        closed_loop: Give the grid before each action, for a model with that attribute. `grid` is
            then `[batch, step, row, column, channel]`.
        support: Adds the entry `support`, a batch of solved examples for each question.
        options: Further arguments of `DataLoader`, such as `num_workers` or `shuffle=False`.

    Returns:
        A loader of dictionaries. Their first three entries are what `SequenceModel.forward` takes.

        - `grid`: floats, `[batch, row, column, channel]`.
        - `command`: token ids, `[batch, word]`, padded with 0.
        - `previous`: the action before each step, `[batch, step]`. It starts with 7, and is padded
          with 7.
        - `actions`: each demonstration and then DONE, `[batch, step]`. It is padded with -100,
          which torch's losses skip.
        - `target`: the number of the target's cell, `[batch]`.

    Example:
        >>> import gscan_env
        >>> batch = next(iter(data_loader(gscan_env.load()["train"], batch_size=8)))
        >>> batch["grid"].shape
        torch.Size([8, 6, 6, 16])
    """
    if not isinstance(examples, Examples):
        raise GscanError(
            f"data_loader takes one split, such as data['train'], not {brief(examples)}"
        )
    batch_size = whole_number("batch_size", batch_size, 1)

    # The loader deals in indices alone. `_collate` looks the examples up.
    indices: Any = range(len(examples))
    if options.pop("shuffle", True):
        generator = torch.Generator().manual_seed(seed)
        options.setdefault("sampler", RandomSampler(indices, generator=generator))

    collate = partial(_collate, examples, closed_loop=closed_loop, support=support)
    return DataLoader(indices, batch_size, collate_fn=collate, **options)
