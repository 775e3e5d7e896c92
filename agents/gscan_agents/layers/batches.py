"""Training batches as a function of the step's number, so that a resumed run sees the same ones."""

import numpy as np

from gscan_env import Examples
from gscan_env.utils.rng import Stream

_FEW_SHOTS = 100


def few_shot_weights(train: Examples, repeats: int, cap: float | None = None) -> np.ndarray:
    """Weights for `Batches` that repeat the examples of any adverb that has 100 or fewer.

    With a `cap`, no adverb weighs more than that many examples, and nor does the lack of one.
    """
    adverbs = train.attribute("adverb")[1]
    counts = np.bincount(adverbs)[adverbs]
    weights = np.where(counts <= _FEW_SHOTS, repeats, 1.0)
    return np.minimum(weights, cap / counts) if cap else weights


class Batches:
    """Passes over `count` items, each pass in a new order.

    Args:
        weights: a pass draws each item in proportion to its weight, in place of once.
        keys, group: items with the same key come in runs of `group`, to share work in a batch.
        lengths, bucket: each `bucket` batches in a row are sorted by length between them.
    """

    def __init__(
        self,
        count: int,
        size: int,
        seed: object,
        *,
        weights: np.ndarray | None = None,
        keys: np.ndarray | None = None,
        group: int = 1,
        lengths: np.ndarray | None = None,
        bucket: int = 1,
    ) -> None:
        self._count, self._size, self._seed = count, min(size, count), seed
        self._keys, self._group, self._lengths, self._bucket = keys, group, lengths, bucket
        self._shares = None if weights is None else np.cumsum(weights) / weights.sum()
        self._epoch, self._batches = -1, np.zeros((0, 0), np.int64)

    def _arrange(self, epoch: int) -> np.ndarray:
        stream = Stream(self._seed, "batches", epoch)
        order = stream.permutation(self._count)
        if self._shares is not None:
            marks = (order + stream.below(2**20) / 2**20) / self._count
            order = np.searchsorted(self._shares[:-1], marks, side="right")
        if self._keys is not None and self._group > 1:
            order = order[np.argsort(self._keys[order], kind="stable")]
            places = stream.permutation(self._count)[np.arange(self._count) // self._group]
            order = order[np.argsort(places, kind="stable")]
        order = order[: self._count - self._count % self._size]
        if self._lengths is not None and self._bucket > 1:
            pools = np.arange(len(order)) // (self._size * self._bucket)
            order = order[np.lexsort((self._lengths[order], pools))]
        batches = order.reshape(-1, self._size)
        return batches[stream.permutation(len(batches))]

    def __getitem__(self, step: int) -> np.ndarray:
        epoch, position = divmod(step, self._count // self._size)
        if epoch != self._epoch:
            self._epoch, self._batches = epoch, self._arrange(epoch)
        return self._batches[position]
