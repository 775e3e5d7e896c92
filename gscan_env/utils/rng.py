"""SplitMix64, the source of all randomness in data sets.

NumPy reserves the right to change its streams between releases, and a seed here must give the same
data for good.
"""

import hashlib
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from gscan_env.utils.jit import compilable, compiled, kernel

T = TypeVar("T")
GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@compilable
def mix(x: Any) -> Any:
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@compilable
def below(states: np.ndarray, i: int, bound: int) -> int:
    """Advance stream `i` and return a number from 0 to `bound` - 1, for a bound under 2**32."""
    states[i] += GOLDEN
    return np.int64(((mix(states[i]) >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))  # type: ignore[return-value]


@kernel
def _one_below(state: np.ndarray, bound: int) -> int:
    return below(state, 0, bound)


@compiled
def below_each(states: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """One number from each stream, below its own bound."""
    return np.array([below(states, i, bounds[i]) for i in range(len(states))], np.int64)


@compiled
def upcoming(states: np.ndarray, count: int) -> np.ndarray:
    """`[stream, count]`: seeds for independent streams, from the next states of each."""
    seeds = np.empty((len(states), count), np.uint64)
    for i in range(len(states)):
        for j in range(count):
            seeds[i, j] = mix(states[i] + np.uint64(j + 1) * GOLDEN)
    return seeds


@kernel
def _shuffle(state: np.ndarray, values: np.ndarray) -> None:
    for i in range(len(values) - 1, 0, -1):
        j = below(state, 0, i + 1)
        values[i], values[j] = values[j], values[i]


def hash64(*parts: object) -> int:
    text = "\0".join(map(str, parts)).encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), "little")


class Stream:
    """A random stream named by its seed and its purpose, so that purposes stay independent."""

    def __init__(self, *name: object) -> None:
        self.state = np.array([hash64(*name)], np.uint64)

    def below(self, bound: int) -> int:
        return _one_below(self.state, bound)

    def between(self, low: int, high: int) -> int:
        """Both ends included."""
        return low + self.below(high - low + 1)

    def permutation(self, count: int) -> np.ndarray:
        values = np.arange(count)
        _shuffle(self.state, values)
        return values

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return [items[i] for i in self.permutation(len(items))]
