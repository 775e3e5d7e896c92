"""SplitMix64, the source of all randomness in datasets.

NumPy reserves the right to change its random streams between releases, and a seed here must give
the same data for good. SplitMix64 is a counter: each draw adds `GOLDEN` to a 64-bit state and
scrambles the sum with `mix`. Any later number can therefore be computed directly, which lets NumPy
draw many at once.
"""

import hashlib
import sys
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from gscan_env.utils.jit import compilable, kernel

T = TypeVar("T")

GOLDEN = 0x9E3779B97F4A7C15
"""What each draw adds to the state: 2**64 divided by the golden ratio."""

# Python's integers never wrap around, so results are cut to size with these masks.
_LOW_64_BITS = 2**64 - 1
_LOW_32_BITS = 2**32 - 1

_MOST_ITEMS_SHUFFLED_IN_PYTHON = 1_000_000
"""Up to this many items in all, shuffling in Python takes less time than starting Numba."""


@compilable
def mix(x: Any) -> Any:
    """Scramble the bits of a 64-bit integer, or of each one in an array of `uint64`."""
    x = ((x ^ (x >> 30)) * 0xBF58476D1CE4E5B9) & _LOW_64_BITS
    x = ((x ^ (x >> 27)) * 0x94D049BB133111EB) & _LOW_64_BITS
    return x ^ (x >> 31)


@compilable
def below(states: np.ndarray, i: int, bound: int) -> int:
    """Advance stream `i` of `states`, and return a number from 0 to `bound` - 1.

    The bound must be less than 2**32.
    """
    state = (int(states[i]) + GOLDEN) & _LOW_64_BITS
    states[i] = state

    # The top 32 bits are a fraction from 0 to 1, which is multiplied by the bound.
    fraction = mix(state) >> 32
    return ((fraction * int(bound)) >> 32) & _LOW_32_BITS


def scale_below(numbers: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Turn each 64-bit random number into one from 0 to its bound - 1, just as `below` does."""
    fractions = numbers >> 32
    return ((fractions * bounds.astype(np.uint64)) >> 32).astype(np.int64)


def below_each(states: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Advance every stream once, and return a number below its own bound. All are `[stream]`."""
    states += GOLDEN
    return scale_below(mix(states), bounds)


def upcoming(states: np.ndarray, count: int) -> np.ndarray:
    """Return each stream's next 64-bit numbers, `[stream, count]`, without advancing it.

    They serve well as the states of new, independent streams.
    """
    steps = np.arange(1, count + 1, dtype=np.uint64) * GOLDEN
    return mix(states[:, None] + steps)


def hash64(*parts: object) -> int:
    """Return a 64-bit hash of the parts' texts, which is the same in every process."""
    text = "\0".join(map(str, parts)).encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), "little")


def _swap_from_the_end(values: Any, partners: Any) -> None:
    """Do the swaps of a Fisher-Yates shuffle: the last value first, with `partners[0]`."""
    i = len(values) - 1
    for j in partners:
        values[i], values[j] = values[j], values[i]
        i -= 1


_swap_from_the_end_compiled = kernel(_swap_from_the_end)


class Stream:
    """A random stream that is named by a seed and a purpose, so that purposes stay independent.

    Args:
        name: any values. Streams with equal names give equal numbers, on every machine.

    Example:
        >>> Stream(0, "dice").between(1, 6) == Stream(0, "dice").between(1, 6)
        True
    """

    def __init__(self, *name: object) -> None:
        # An array of one state, so that compiled code can advance it in place.
        self.state = np.array([hash64(*name)], np.uint64)
        self._items_shuffled = 0

    def below(self, bound: int) -> int:
        """Return a number from 0 to `bound` - 1."""
        return below(self.state, 0, bound)

    def between(self, low: int, high: int) -> int:
        """Return a number from `low` to `high`, both included."""
        return low + self.below(high - low + 1)

    def choice(self, items: Sequence[T]) -> T:
        """Return one of the items."""
        return items[self.below(len(items))]

    def next_numbers(self, count: int) -> np.ndarray:
        """Advance by `count` draws, and return their 64-bit numbers, for `scale_below`."""
        numbers = upcoming(self.state, count)[0]
        self.state += (int(count) * GOLDEN) & _LOW_64_BITS
        return numbers

    def permutation(self, count: int) -> np.ndarray:
        """Return the numbers from 0 to `count` - 1 in a random order."""
        bounds = np.arange(count, 1, -1)
        partners = scale_below(self.next_numbers(len(bounds)), bounds)

        self._items_shuffled += count
        if "numba" in sys.modules or self._items_shuffled > _MOST_ITEMS_SHUFFLED_IN_PYTHON:
            order = np.arange(count)
            _swap_from_the_end_compiled(order, partners)
            return order

        values = list(range(count))
        _swap_from_the_end(values, partners.tolist())
        return np.array(values, np.int64)

    def shuffled(self, items: Sequence[T]) -> list[T]:
        """Return the items in a random order."""
        return [items[i] for i in self.permutation(len(items))]
