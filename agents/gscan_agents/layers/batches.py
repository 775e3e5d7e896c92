"""Training batches as a function of the step's number, so that a resumed run sees the same ones."""

import numpy as np

from gscan_env import Examples
from gscan_env.utils.rng import Stream

_MAX_FEW_SHOT_EXAMPLES = 100
"""An adverb with at most this many training examples is a few-shot adverb."""

_OFFSET_RESOLUTION = 2**20
"""A stream draws whole numbers, so a random fraction is one of this many."""


def few_shot_weights(train: Examples, repeats: int, cap: float | None = None) -> np.ndarray:
    """Return weights for `Batches` that repeat the examples of any adverb that has 100 or fewer.

    Args:
        train: The training examples.
        repeats: The weight of each example of such an adverb. Other examples weigh 1.
        cap: The most that all the examples of one adverb may weigh together. The examples with no
            adverb count as one more adverb.

    Returns:
        The weights, `[example]`.

    Example:
        >>> import gscan_env
        >>> weights = few_shot_weights(gscan_env.load(k=5)["train"], repeats=100)
        >>> int((weights == 100).sum())
        5
    """
    _, adverb_ids = train.attribute("adverb")
    counts = np.bincount(adverb_ids)[adverb_ids]  # [example]: how many examples its adverb has

    weights = np.where(counts <= _MAX_FEW_SHOT_EXAMPLES, repeats, 1.0)
    if cap:
        weights = np.minimum(weights, cap / counts)
    return weights


class Batches:
    """Batches of indices into `count` items, in a new order in each epoch.

    `batches[step]` gives the indices of that step, `[size]`. All batches are full: an epoch leaves
    out the items that remain.

    Args:
        count: The number of items.
        size: The number of items in a batch, or `count` if that is less.
        seed: Fixes the order of every epoch.
        weights: `[count]`. An epoch draws each item in proportion to its weight, in place of once.
        keys, group: `keys` is `[count]`. Items with the same key come in runs of `group`, so that
            a network can share work between them.
        lengths, bucket: `lengths` is `[count]`. The items of every `bucket` batches are sorted by
            length between them, which saves padding.

    Example:
        >>> batches = Batches(count=6, size=3, seed=0)
        >>> sorted(batches[0].tolist() + batches[1].tolist())
        [0, 1, 2, 3, 4, 5]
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
        self._count = count
        self._size = min(size, count)
        self._seed = seed
        self._keys = keys
        self._group = group
        self._lengths = lengths
        self._bucket = bucket
        self._cumulative_weights = None if weights is None else np.cumsum(weights) / weights.sum()

        # The batches of the epoch that was last asked for, [batch, size].
        self._epoch = -1
        self._batches = np.zeros((0, 0), np.int64)

    def __getitem__(self, step: int) -> np.ndarray:
        batches_per_epoch = self._count // self._size
        epoch, position = divmod(step, batches_per_epoch)
        if epoch != self._epoch:
            self._batches = self._batches_of(epoch)
            self._epoch = epoch
        return self._batches[position]

    def _batches_of(self, epoch: int) -> np.ndarray:
        """Return all the batches of an epoch, `[batch, size]`."""
        stream = Stream(self._seed, "batches", epoch)
        order = stream.permutation(self._count)

        if self._cumulative_weights is not None:
            # Systematic resampling: evenly spaced points on the cumulative weights, with one
            # random offset. Each item is drawn as often as its weight says, to within one.
            offset = stream.below(_OFFSET_RESOLUTION) / _OFFSET_RESOLUTION
            points = (order + offset) / self._count
            order = np.searchsorted(self._cumulative_weights[:-1], points, side="right")

        if self._keys is not None and self._group > 1:
            # Sort by key, cut that into runs, and shuffle the runs.
            order = order[np.argsort(self._keys[order], kind="stable")]
            run_of_item = np.arange(self._count) // self._group
            rank_of_run = stream.permutation(self._count)
            order = order[np.argsort(rank_of_run[run_of_item], kind="stable")]

        order = order[: self._count - self._count % self._size]

        if self._lengths is not None and self._bucket > 1:
            bucket_of_item = np.arange(len(order)) // (self._size * self._bucket)
            order = order[np.lexsort((self._lengths[order], bucket_of_item))]

        # Shuffle the batches, or each bucket would run from its shortest to its longest.
        batches = order.reshape(-1, self._size)
        return batches[stream.permutation(len(batches))]
