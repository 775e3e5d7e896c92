"""A caption as the model's only view of the world: one vector for each phrase."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from gscan_env import GscanError
from gscan_env.toolkit import (
    OBJECT_TYPES,
    PHRASE_LENGTH,
    agent_words,
    caption_vocabulary,
    decode_grids,
    object_words,
    open_text,
    place_words,
)

VECTOR_SIZE = 300
"""That of fastText's published vectors. Shorter ones are padded with zeros."""


def read_vectors(path: str, words: Sequence[str]) -> np.ndarray:
    """The vectors of `words` from a fastText .vec file, with a mean square of 1."""
    found: dict[str, np.ndarray] = {}
    wanted = set(words)
    with open_text(Path(path).expanduser()) as file:
        for number, line in enumerate(file, start=1):
            word, *rest = line.split(maxsplit=1) or [""]
            if word not in wanted or word in found:
                continue
            values = "".join(rest).split()
            if number == 1 and len(values) == 1:  # the header: the counts of words and dimensions
                continue
            try:
                found[word] = vector = np.array(values, np.float32)
            except ValueError:
                raise GscanError(f"line {number}: {word!r} must be followed by numbers") from None
            size = len(next(iter(found.values())))
            if len(vector) != size or not 0 < size <= VECTOR_SIZE or not np.isfinite(vector).all():
                raise GscanError(
                    f"line {number}: {word!r} has {len(vector)} values; every word needs the same "
                    f"number of finite ones, {VECTOR_SIZE} at most"
                )
            if len(found) == len(wanted):
                break
        if missing := [word for word in words if word not in found]:
            raise GscanError(
                f"it has no vector for {', '.join(missing)}; add them, or omit vectors"
            )
    vectors = np.stack([found[word] for word in words])
    vectors = np.pad(vectors, ((0, 0), (0, VECTOR_SIZE - vectors.shape[1])))
    return vectors / max(np.sqrt(np.mean(vectors**2)), 1e-12)


class CaptionEncoder(nn.Module):
    """A phrase is the sum of its words' vectors."""

    features = VECTOR_SIZE

    def __init__(self, grid_size: int, level: str) -> None:
        super().__init__()
        self.vocabulary = vocabulary = caption_vocabulary(grid_size)
        self.embedding = nn.Embedding(len(vocabulary), VECTOR_SIZE)

        def counts(phrases: list[tuple[str, ...]]) -> np.ndarray:
            return np.array([[p.count(w) for w in vocabulary.words] for p in phrases], np.float32)

        cells = np.ndindex(grid_size, grid_size)
        self._places = counts([place_words(*cell) for cell in cells])
        self._objects = counts(
            [(), *(object_words(i + 1, level) for i in range(len(OBJECT_TYPES)))]
        )
        self._agents = counts([agent_words(heading) for heading in range(4)])
        self._grid_size = grid_size

    def words_used(self) -> np.ndarray:
        return np.flatnonzero(np.concatenate([self._places, self._objects, self._agents]).any(0))

    def fix_vectors(self, path: str) -> None:
        used = self.words_used()
        vectors = read_vectors(path, [self.vocabulary.words[i] for i in used])
        self.embedding.weight.requires_grad_(False)[used] = torch.tensor(vectors).to(
            self.embedding.weight
        )

    def word_counts(self, grids: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """`[example, phrase, word]` for `captions.phrases`; how many there are; and their cells."""
        cells, poses = decode_grids(grids)
        cells = cells.reshape(len(cells), -1)
        objects = (cells != 0).sum(1)
        occupied = np.argsort(cells == 0, axis=1, kind="stable")[:, : objects.max()]
        things = self._objects[np.take_along_axis(cells, occupied, 1)]
        things = np.concatenate([self._agents[poses[:, 2:]], things], 1)
        places = np.c_[poses[:, 0] * self._grid_size + poses[:, 1], occupied]
        return things + self._places[places], objects + 1, places

    def keys(self, grids: np.ndarray, projection: nn.Linear) -> tuple[Tensor, Tensor]:
        """The phrases' projections and their number. Projecting the words first is cheaper."""
        counts, phrases, _ = self.word_counts(grids)
        words = projection(self.embedding.weight) / PHRASE_LENGTH
        return words.new_tensor(counts) @ words, torch.tensor(phrases, device=words.device)
