"""A caption as the model's only view of the world: one vector for each phrase."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gscan_env import GscanError, Task
from gscan_env.toolkit import PAD, observer, open_text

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

    def __init__(self, task: Task, level: str) -> None:
        super().__init__()
        captions: Any = observer("captions", task, parts={}, level=level)
        self.captions: Any = captions
        self.embedding = nn.Embedding(len(captions.vocabulary), VECTOR_SIZE)

    def fix_vectors(self, path: str) -> None:
        used, weight = self.captions.words_used, self.embedding.weight.requires_grad_(False)
        vectors = read_vectors(path, self.captions.vocabulary.decode(used))
        weight[used] = weight.new_tensor(vectors)

    def keys(self, grids: np.ndarray, projection: nn.Linear) -> tuple[Tensor, Tensor]:
        """The phrases' projections and their number. Projecting the words first is cheaper."""
        ids = self.captions.phrases(grids)
        counts = ids.any(2).sum(1)
        words = projection(self.embedding.weight) / ids.shape[2]
        said = torch.tensor(ids[:, : counts.max()], device=words.device)
        sums = nn.functional.embedding_bag(said.flatten(0, 1), words, mode="sum", padding_idx=PAD)
        return sums.unflatten(0, said.shape[:2]), said.new_tensor(counts)
