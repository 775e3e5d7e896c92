"""Batches for a training loop of the user's own."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from gscan_env import Examples, GscanError
from gscan_env.support.errors import brief, whole_number


def training_tensors(
    examples: Examples, device: torch.device | str = "cpu", closed_loop: bool = False
) -> dict[str, Tensor]:
    arrays = examples.training_arrays(closed_loop)
    return {key: torch.from_numpy(array).to(device) for key, array in arrays.items()}


def _batch(examples: Examples, closed_loop: bool, indices: Sequence[int]) -> dict[str, Tensor]:
    """Making a batch at once is many times faster than collating its examples."""
    return training_tensors(examples[np.asarray(indices)], closed_loop=closed_loop)


def data_loader(
    examples: Examples,
    batch_size: int = 64,
    seed: int = 0,
    closed_loop: bool = False,
    **options: Any,
) -> DataLoader[Any]:
    """A torch `DataLoader` of dictionaries with `grid`, `command`, `previous`, `actions`, `target`.

    The first three are what `SequenceModel.forward` takes. `actions` is each demonstration, then
    DONE, padded with -100, which torch's losses skip. Every pass has a new order, fixed by `seed`.

    Args:
        closed_loop: give the grid before each action, for a model with that attribute.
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
    return DataLoader(batches, size, collate_fn=partial(_batch, examples, closed_loop), **options)
