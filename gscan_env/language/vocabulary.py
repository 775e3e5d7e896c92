"""Words and their token ids."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gscan_env.core.world import OFFICIAL
from gscan_env.utils.errors import GscanError, unknown

SPECIAL_TOKENS = ("<pad>", "<start>", "<end>")
PAD, START, END = range(len(SPECIAL_TOKENS))

VERBS = tuple(OFFICIAL.verbs_by_name)
FILLERS = ("to", "a")
SIZE_WORDS = ("small", "big")
ADVERBS = ("cautiously", "hesitantly", "while spinning", "while zigzagging")

GSCAN_WORDS = (*VERBS, *FILLERS, *OFFICIAL.colors, *SIZE_WORDS, *OFFICIAL.shapes, *ADVERBS)
ENGLISH = (*SPECIAL_TOKENS, *GSCAN_WORDS)
"""The tokens that have the same id in every dataset, in the order of those ids."""


@dataclass(frozen=True)
class Vocabulary:
    """The words that an agent can be shown. A token id is a position in `words`, and 0 pads.

    Example:
        >>> vocabulary = Vocabulary()
        >>> vocabulary.decode(vocabulary.encode(["push", "a", "circle"], length=7))
        ('push', 'a', 'circle')
    """

    words: tuple[str, ...] = ENGLISH

    @classmethod
    def including(cls, words: Iterable[str]) -> "Vocabulary":
        """Return the English tokens, followed by any other of `words` in alphabetical order."""
        other_words = set(words) - set(ENGLISH)
        return cls((*ENGLISH, *sorted(other_words)))

    @cached_property
    def ids(self) -> dict[str, int]:
        """The token id of each word."""
        return {word: token for token, word in enumerate(self.words)}

    def __len__(self) -> int:
        return len(self.words)

    def encode(self, words: Sequence[str], length: int) -> np.ndarray:
        """Return the token ids of some words, padded to `[length]`."""
        if len(words) > length:
            raise GscanError(
                f"{' '.join(words)!r} has {len(words)} words, and the observation holds {length}"
            )
        for word in words:
            if word not in self.ids:
                raise GscanError(unknown("word", word, self.words[len(SPECIAL_TOKENS) :]))

        padding = [PAD] * (length - len(words))
        return np.array([self.ids[word] for word in words] + padding, np.int64)

    def decode(self, tokens: Iterable[int]) -> tuple[str, ...]:
        """Return the words of some token ids, without the padding."""
        return tuple(self.words[token] for token in tokens if token != PAD)
