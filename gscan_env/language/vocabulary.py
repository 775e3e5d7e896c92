"""Words and their token ids."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gscan_env.core.world import COLORS, SHAPES
from gscan_env.utils.errors import GscanError, unknown

PAD, START, END = range(3)
VERBS = ("walk", "push", "pull")
SIZE_WORDS = ("small", "big")
ADVERBS = ("cautiously", "hesitantly", "while spinning", "while zigzagging")
FILLERS = ("to", "a")
ENGLISH = ("<pad>", "<start>", "<end>", *VERBS, *FILLERS, *COLORS, *SIZE_WORDS, *SHAPES, *ADVERBS)


@dataclass(frozen=True)
class Vocabulary:
    """Token ids are positions in `words`; 0 is padding."""

    words: tuple[str, ...] = ENGLISH

    @classmethod
    def including(cls, words: Iterable[str]) -> "Vocabulary":
        """English, then the other words, sorted so that their order in a file does not matter."""
        return cls(ENGLISH + tuple(sorted(set(words) - set(ENGLISH))))

    @cached_property
    def ids(self) -> dict[str, int]:
        return {word: i for i, word in enumerate(self.words)}

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, words: Sequence[str], length: int) -> np.ndarray:
        """Token ids, padded to `length`."""
        if len(words) > length:
            raise GscanError(
                f"{' '.join(words)!r} has {len(words)} words, and the observation holds {length}"
            )
        for word in words:
            if word not in self.ids:
                raise GscanError(unknown("word", word, self.words[END + 1 :]))
        return np.array([self.ids[w] for w in words] + [PAD] * (length - len(words)), np.int64)

    def decode(self, tokens: Iterable[int]) -> tuple[str, ...]:
        return tuple(self.words[token] for token in tokens if token != PAD)
