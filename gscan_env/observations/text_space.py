"""A text space that works in an `AsyncVectorEnv`.

An `AsyncVectorEnv` reads its shared memory only once, and expects a view that changes whenever a
worker writes. Gymnasium's own `Text` space returns a copy instead, so its texts would stay empty.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import read_from_shared_memory, write_to_shared_memory


class Text(spaces.Text):
    """Gymnasium's `Text` space, with another layout in shared memory."""


def _texts(space: Text, memory: Any) -> np.ndarray:
    return np.frombuffer(memory.get_obj(), f"U{space.max_length}")


class _LiveTexts(Sequence[str]):
    def __init__(self, texts: np.ndarray) -> None:
        self._texts = texts

    def __len__(self) -> int:
        return len(self._texts)

    def __getitem__(self, index: Any) -> Any:
        return self._texts[index].tolist()

    def __deepcopy__(self, memo: dict[int, Any]) -> tuple[str, ...]:
        return tuple(self)


@read_from_shared_memory.register(Text)
def _read(space: Text, shared_memory: Any, n: int = 1) -> Any:
    return _LiveTexts(_texts(space, shared_memory))


@write_to_shared_memory.register(Text)
def _write(space: Text, index: int, value: str, shared_memory: Any) -> None:
    _texts(space, shared_memory)[index] = value
