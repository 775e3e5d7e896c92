"""Batches for a training loop of the user's own."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from gscan_env import Examples, GscanError, Support, Task
from gscan_env.utils.errors import brief, whole_number


def support_tensors(
    support: Support, task: Task, grid: Tensor, command: Tensor
) -> dict[str, Tensor]:
    """A batch of solved examples for each question, as `[question, n, ...]`."""
    solved = support(command.cpu().numpy(), grid.cpu().numpy().astype(np.int8))
    arrays = solved.training_arrays()
    if solved.table.vocabulary != task.vocabulary:
        arrays["command"] = solved.tokens_in(task.vocabulary)
    del arrays["target"]
    return {
        key: torch.tensor(array, device=grid.device).unflatten(0, (len(grid), support.count))
        for key, array in arrays.items()
    }


def training_tensors(
    examples: Examples,
    device: torch.device | str = "cpu",
    closed_loop: bool = False,
    support: Support | None = None,
) -> dict[str, Any]:
    arrays = examples.training_arrays(closed_loop)
    batch: dict[str, Any] = {k: torch.from_numpy(array).to(device) for k, array in arrays.items()}
    if support:
        first = batch["grid"][:, 0] if closed_loop else batch["grid"]
        batch["support"] = support_tensors(support, Task.of(examples), first, batch["command"])
    return batch


def _batch(examples: Examples, indices: Sequence[int], **options: Any) -> dict[str, Tensor]:
    """Making a batch at once is many times faster than collating its examples."""
    return training_tensors(examples[np.asarray(indices)], **options)


def data_loader(
    examples: Examples,
    batch_size: int = 64,
    seed: int = 0,
    closed_loop: bool = False,
    support: Support | None = None,
    **options: Any,
) -> DataLoader[Any]:
    """A torch `DataLoader` of dictionaries with `grid`, `command`, `previous`, `actions`, `target`.

    The first three are what `SequenceModel.forward` takes. `actions` is each demonstration, then
    DONE, padded with -100, which torch's losses skip. Every pass has a new order, fixed by `seed`.

    Args:
        closed_loop: give the grid before each action, for a model with that attribute.
        support: adds `support`, a batch of solved examples for each question.
        options: further arguments of `DataLoader`, such as `num_workers` or `shuffle=False`.
    """
    if not isinstance(examples, Examples):
        raise GscanError(
            f"data_loader takes one split, such as data['train'], not {brief(examples)}"
        )
    batches: Any = range(len(examples))
    generator = torch.Generator().manual_seed(seed)
    if options.pop("shuffle", True):
        options.setdefault("sampler", torch.utils.data.RandomSampler(batches, generator=generator))
    size = whole_number("batch_size", batch_size, 1)
    collate = partial(_batch, examples, closed_loop=closed_loop, support=support)
    return DataLoader(batches, size, collate_fn=collate, **options)
