"""A text space that works in an `AsyncVectorEnv`.

That reads its shared memory once, and counts on getting a live view. For Gymnasium's own `Text`
it gets a copy, from before any worker has written.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import read_from_shared_memory, write_to_shared_memory


class Text(spaces.Text):
    """Gymnasium's own, but for how it is kept in shared memory."""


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
