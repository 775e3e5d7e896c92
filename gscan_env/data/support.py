"""Solved examples for a question, for meta-learning and for a language model's shots."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from gscan_env.core.world import decode_boxes, decode_grids
from gscan_env.data.storage import scene_hashes
from gscan_env.language.vocabulary import PAD, Vocabulary
from gscan_env.utils.errors import GscanError, whole_number
from gscan_env.utils.rng import Stream

if TYPE_CHECKING:
    from gscan_env.data.selection import Examples


class Support:
    """Draws `count` examples of a `pool` for each question, going by its first observation alone.

    Those that share its rarest word come first, then among equals its next rarest, and so on. Ties
    are drawn by the seed and the question, so a question has the same support in any batch.

    Args:
        vocabulary: that of the questions' token ids, if it is not the pool's.
    """

    def __init__(
        self, pool: "Examples", count: int, seed: int = 0, vocabulary: Vocabulary | None = None
    ) -> None:
        self.pool, self.count, self.seed = pool, whole_number("the support", count, 0), seed
        self._vocabulary = vocabulary = vocabulary or pool.table.vocabulary
        used, self._which, sizes = np.unique(
            pool.command_ids, return_inverse=True, return_counts=True
        )
        self._said = [
            pool.commands.grammar.observed(pool.commands[i], vocabulary.ids) for i in used
        ]
        self._bags = np.zeros((len(vocabulary), len(used)), bool)
        for number, words in enumerate(self._said):
            self._bags[[vocabulary.ids[w] for w in words if w in vocabulary.ids], number] = True
        self._uses = self._bags @ sizes
        self._members = np.split(np.argsort(self._which, kind="stable"), sizes.cumsum()[:-1])
        self._scenes = scene_hashes(pool.cells, pool.table.boxes[pool.rows], pool.poses)
        self._ranks = lru_cache(maxsize=1024)(self._ranks_for)

    @property
    def record(self) -> dict[str, Any]:
        """How it draws, as a result stores it."""
        drawn = {"examples": self.count, "rule": "rarest words first", "seed": self.seed}
        return drawn | {"from": self.pool.digest} if self.count else {}

    def _ranks_for(self, tokens: tuple[int, ...]) -> np.ndarray:
        words = sorted(set(tokens) - {PAD}, key=lambda word: (self._uses[word], word))
        brevity = 0.5 ** len(words) / (1 + self._bags.sum(0))  # worth less than any shared word
        return 0.5 ** np.arange(len(words)) @ self._bags[words] + brevity

    def _in_order(self, tokens: tuple[int, ...], scene: int) -> Iterator[int]:
        ranks, words = self._ranks(tokens), self._vocabulary.decode(tokens)
        stream, best = Stream(self.seed, "support", words, scene), np.inf
        while (ranks < best).any():
            best = ranks[ranks < best].max()
            tied = np.concatenate([self._members[i] for i in np.flatnonzero(ranks == best)])
            for i in tied[stream.permutation(len(tied))]:
                if self._scenes[i] != scene or self._said[self._which[i]] != words:
                    yield i
        raise GscanError(f"there are too few examples for a support of {self.count}; lower it")

    def like(self, command: str, key: int) -> "Examples":
        """For a question that is known by its words alone. `key` stands for its scene."""
        known = self._vocabulary.ids
        tokens = tuple(i for word, i in known.items() if f" {word} " in f" {command} ")
        return self.pool[np.fromiter(self._in_order(tokens, key), int, self.count)]

    def __call__(self, tokens: np.ndarray, grids: np.ndarray) -> "Examples":
        """`count` examples for each question, one question after another."""
        cells, poses = decode_grids(grids)
        scenes = scene_hashes(cells, decode_boxes(grids), poses).tolist()
        orders = map(self._in_order, map(tuple, tokens.tolist()), scenes)
        return self.pool[np.array([next(o) for o in orders for _ in range(self.count)], int)]
