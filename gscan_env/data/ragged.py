"""Many short action sequences in two flat arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gscan_env.core.world import NO_ACTION
from gscan_env.utils.arrays import frozen
from gscan_env.utils.jit import compiled, kernel
from gscan_env.utils.memory import copy_bytes
from gscan_env.utils.rng import mix


@kernel
def _gather(values: Any, sources: Any, starts: Any, gathered: np.ndarray) -> None:
    for i in range(len(sources)):
        copy_bytes(gathered, starts[i], values, sources[i], starts[i + 1] - starts[i])


@kernel
def _hashes(values: np.ndarray, starts: np.ndarray, hashes: np.ndarray) -> None:
    for i in range(len(hashes)):
        state = np.uint64(1)
        for j in range(starts[i], starts[i + 1]):
            state = state * np.uint64(0x9E3779B97F4A7C15) + np.uint64(values[j] + 1)
            state ^= state >> np.uint64(29)
        hashes[i] = mix(state)


@compiled
def _equal_positions(
    values: np.ndarray, starts: np.ndarray, others: np.ndarray, other_starts: np.ndarray
) -> np.ndarray:
    counts = np.zeros(len(starts) - 1, np.int64)
    for i in range(len(counts)):
        for j in range(min(starts[i + 1] - starts[i], other_starts[i + 1] - other_starts[i])):
            counts[i] += values[starts[i] + j] == others[other_starts[i] + j]
    return counts


def _starts(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


@dataclass(frozen=True, eq=False)
class Ragged:
    """Sequence `i` is `values[starts[i] : starts[i + 1]]`."""

    values: np.ndarray
    starts: np.ndarray

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", frozen(self.values))
        object.__setattr__(self, "starts", frozen(self.starts))

    @classmethod
    def of(cls, sequences: Iterable[Sequence[int]]) -> "Ragged":
        packed = [bytes(sequence) for sequence in sequences]
        return cls(np.frombuffer(b"".join(packed), np.uint8), _starts(list(map(len, packed))))

    @classmethod
    def from_padded(cls, rows: np.ndarray, lengths: np.ndarray) -> "Ragged":
        kept = np.arange(rows.shape[1]) < lengths[:, None]
        return cls(rows[kept].astype(np.uint8), _starts(lengths))

    @classmethod
    def from_rows(cls, rows: np.ndarray) -> "Ragged":
        return cls(rows.reshape(-1), np.arange(len(rows) + 1) * int(np.prod(rows.shape[1:])))

    @classmethod
    def concatenate(cls, parts: Sequence["Ragged"]) -> "Ragged":
        values = np.concatenate([part.values for part in parts])
        return cls(values, _starts(np.concatenate([part.lengths for part in parts])))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, i: int) -> np.ndarray:
        return self.values[self.starts[i] : self.starts[i + 1]]

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    def take(self, rows: np.ndarray) -> "Ragged":
        starts = _starts(self.starts[rows + 1] - self.starts[rows])
        _gather(self.values, self.starts[rows], starts, values := np.empty(starts[-1], np.uint8))
        return Ragged(values, starts)

    def replace(self, rows: np.ndarray, others: "Ragged") -> "Ragged":
        """A copy in which the sequences at `rows` are `others`."""
        picks = np.arange(len(self))
        picks[rows] = len(self) + np.arange(len(rows))
        return Ragged.concatenate([self, others]).take(picks)

    def padded(self, width: int | None = None, fill: int = NO_ACTION) -> np.ndarray:
        lengths = self.lengths
        rows = np.full((len(self), width or lengths.max(initial=0)), fill, np.uint8)
        rows[np.arange(rows.shape[1]) < lengths[:, None]] = self.values
        return rows

    def equal_positions(self, other: "Ragged") -> np.ndarray:
        """For each pair of sequences, at how many positions they agree."""
        return _equal_positions(self.values, self.starts, other.values, other.starts)

    def hashes(self) -> np.ndarray:
        _hashes(self.values, self.starts, hashes := np.empty(len(self), np.uint64))
        return hashes
