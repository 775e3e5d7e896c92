"""Many short sequences of bytes, such as actions, stored in two flat arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from gscan_env.core.actions import NO_ACTION
from gscan_env.utils.arrays import HASH_SHIFT, frozen
from gscan_env.utils.jit import kernel
from gscan_env.utils.memory import copy_bytes
from gscan_env.utils.rng import GOLDEN, mix


@kernel
def _gather(
    values: np.ndarray, old_starts: np.ndarray, new_starts: np.ndarray, out: np.ndarray
) -> None:
    """Copy each sequence from its old start in `values` to its new start in `out`."""
    for i in range(len(old_starts)):
        length = new_starts[i + 1] - new_starts[i]
        copy_bytes(out, new_starts[i], values, old_starts[i], length)


@kernel
def _hash_each(values: np.ndarray, starts: np.ndarray, out: np.ndarray) -> None:
    """Fold each sequence into 64 bits. Fingerprints depend on this, so it must never change."""
    for i in range(len(out)):
        state = np.uint64(1)
        for j in range(starts[i], starts[i + 1]):
            state = state * np.uint64(GOLDEN) + np.uint64(values[j]) + np.uint64(1)
            state ^= state >> np.uint64(HASH_SHIFT)
        out[i] = state


@kernel
def _count_equal(
    values: np.ndarray,
    starts: np.ndarray,
    other_values: np.ndarray,
    other_starts: np.ndarray,
    out: np.ndarray,
) -> None:
    for i in range(len(out)):
        shorter = min(starts[i + 1] - starts[i], other_starts[i + 1] - other_starts[i])
        for j in range(shorter):
            if values[starts[i] + j] == other_values[other_starts[i] + j]:
                out[i] += 1


def _starts_for(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    """Return where each sequence starts, and where the last one ends: `[sequence + 1]`."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, dtype=np.int64, out=starts[1:])
    return starts


@dataclass(frozen=True, eq=False)
class Ragged:
    """A read-only list of sequences of different lengths, whose items are from 0 to 255.

    Args:
        values: the items of all sequences, one sequence after another, as `uint8`.
        starts: `[sequence + 1]`. Sequence `i` is `values[starts[i] : starts[i + 1]]`.

    Example:
        >>> answers = Ragged.of([[2, 2, 3], [0]])
        >>> answers[0].tolist(), answers.lengths.tolist()
        ([2, 2, 3], [3, 1])
    """

    values: np.ndarray
    starts: np.ndarray

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", frozen(self.values))
        object.__setattr__(self, "starts", frozen(self.starts))

    @classmethod
    def of(cls, sequences: Iterable[Sequence[int]]) -> "Ragged":
        """Make one from lists, tuples or bytes."""
        packed = [bytes(sequence) for sequence in sequences]
        values = np.frombuffer(b"".join(packed), np.uint8)
        return cls(values, _starts_for([len(sequence) for sequence in packed]))

    @classmethod
    def from_padded(cls, rows: np.ndarray, lengths: np.ndarray) -> "Ragged":
        """Make one from the first `lengths[i]` items of each row of `[sequence, position]`."""
        is_item = np.arange(rows.shape[1]) < lengths[:, None]
        return cls(rows[is_item].astype(np.uint8), _starts_for(lengths))

    @classmethod
    def from_rows(cls, rows: np.ndarray) -> "Ragged":
        """Make one in which each row of `[sequence, ...]`, flattened, is a sequence."""
        length = int(np.prod(rows.shape[1:]))
        return cls(rows.reshape(-1), np.arange(len(rows) + 1) * length)

    @classmethod
    def concatenate(cls, parts: Sequence["Ragged"]) -> "Ragged":
        """Return the sequences of all parts, in order."""
        values = np.concatenate([part.values for part in parts])
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(values, _starts_for(lengths))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, i: int) -> np.ndarray:
        return self.values[self.starts[i] : self.starts[i + 1]]

    @property
    def lengths(self) -> np.ndarray:
        """`[sequence]`: the length of each sequence."""
        return np.diff(self.starts)

    def take(self, rows: np.ndarray) -> "Ragged":
        """Return the sequences at the positions `rows`, which may repeat."""
        old_starts = self.starts[rows]
        new_starts = _starts_for(self.starts[1:][rows] - old_starts)
        values = np.empty(new_starts[-1], np.uint8)
        _gather(self.values, old_starts, new_starts, values)
        return Ragged(values, new_starts)

    def replace(self, rows: np.ndarray, others: "Ragged") -> "Ragged":
        """Return a copy in which `others` take the place of the sequences at `rows`."""
        sources = np.arange(len(self))
        sources[rows] = len(self) + np.arange(len(rows))
        return Ragged.concatenate([self, others]).take(sources)

    def padded(self, width: int | None = None, fill: int = NO_ACTION) -> np.ndarray:
        """Return `[sequence, width]`, filled up with `fill`. The longest sets the default width."""
        lengths = self.lengths
        width = width or int(lengths.max(initial=0))
        rows = np.full((len(self), width), fill, np.uint8)
        rows[np.arange(width) < lengths[:, None]] = self.values
        return rows

    def equal_positions(self, other: "Ragged") -> np.ndarray:
        """Count where each sequence agrees with the one beside it in `other`, `[sequence]`."""
        counts = np.zeros(len(self), np.int64)
        _count_equal(self.values, self.starts, other.values, other.starts, counts)
        return counts

    def hashes(self) -> np.ndarray:
        """Return a 64-bit hash of each sequence, `[sequence]`."""
        states = np.empty(len(self), np.uint64)
        _hash_each(self.values, self.starts, states)
        return mix(states)
