"""A caption as the model's only view of the world (Locatelli 2020).

A caption has one phrase for the agent and one for each object. The decoder attends to the phrases
where the baseline attends to the cells.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gscan_env import GscanError, Task
from gscan_env.toolkit import PAD, World, decode_grids, observer, open_text

VECTOR_SIZE = 300
"""The size of fastText's published vectors. Shorter ones are padded with zeros."""


class CaptionEncoder(nn.Module):
    """Encodes each phrase of a caption as the sum of its words' vectors."""

    features = VECTOR_SIZE

    def __init__(self, task: Task, level: str) -> None:
        super().__init__()
        captions: Any = observer("captions", task, parts={}, level=level)
        self.captions = captions
        self.embedding = nn.Embedding(len(captions.vocabulary), VECTOR_SIZE)

    def load_fixed_vectors(self, path: str) -> None:
        """Take the words' vectors from a fastText .vec file, and stop them from learning."""
        word_ids = self.captions.words_used
        vectors = read_vectors(path, self.captions.vocabulary.decode(word_ids))
        weight = self.embedding.weight.requires_grad_(False)
        weight[word_ids] = weight.new_tensor(vectors)

    def keys(self, grids: np.ndarray, projection: nn.Linear) -> tuple[Tensor, Tensor]:
        """Caption each grid, and project its phrases to an attention's keys.

        Returns:
            The keys, `[batch, phrase, hidden]`, and the number of each row's phrases, `[batch]`.
        """
        word_ids = self.captions.phrases(grids)  # [batch, phrase, word], padded with 0
        phrase_counts = word_ids.any(2).sum(1)
        words_per_phrase = word_ids.shape[2]

        # The projection is linear, so it can be applied to the few words before they are summed.
        # The division keeps a sum at about the scale of one word.
        word_keys = projection(self.embedding.weight) / words_per_phrase  # [vocabulary, hidden]

        phrases = torch.tensor(word_ids[:, : phrase_counts.max()], device=word_keys.device)
        keys = nn.functional.embedding_bag(
            phrases.flatten(0, 1), word_keys, mode="sum", padding_idx=PAD
        )
        return keys.unflatten(0, phrases.shape[:2]), phrases.new_tensor(phrase_counts)


def attention_by_cell(weights: np.ndarray, grid: np.ndarray, world: World) -> np.ndarray:
    """Move attention over one caption, `[step, phrase]`, to the cells it names, `[step, cell]`."""
    (cells,), (pose,) = decode_grids(grid[None], world)
    agent_cell = pose[0] * len(cells) + pose[1]

    # The agent's phrase comes first, and then the objects' and the walls', row by row.
    cell_of_phrase = [agent_cell, *np.flatnonzero(cells)]
    return weights @ np.eye(cells.size)[cell_of_phrase]


def read_vectors(path: str, words: Sequence[str]) -> np.ndarray:
    """Read the vectors of `words` from a fastText .vec file, which has a word on each line.

    Returns:
        `[word, VECTOR_SIZE]`, scaled to a mean square of 1, like the embeddings that they replace.
    """
    wanted = set(words)
    found: dict[str, np.ndarray] = {}
    size = None  # that of the first vector, which all others must have

    with open_text(Path(path).expanduser()) as file:
        for line_number, line in enumerate(file, start=1):
            # A published file has millions of lines, so split no further than the word.
            word, *rest = line.split(maxsplit=1) or [""]
            if word not in wanted or word in found:
                continue

            values = "".join(rest).split()
            is_header = line_number == 1 and len(values) == 1  # it counts words and dimensions
            if is_header:
                continue

            if size is None:
                size = len(values)
            found[word] = _parse_vector(values, size, f"line {line_number}: {word!r}")
            if len(found) == len(wanted):
                break

        # This is raised while the file is open, so that `open_text` adds its name.
        missing = [word for word in words if word not in found]
        if missing:
            raise GscanError(
                f"it has no vector for {', '.join(missing)}; add them, or omit vectors"
            )

    vectors = np.stack([found[word] for word in words])
    vectors = np.pad(vectors, ((0, 0), (0, VECTOR_SIZE - vectors.shape[1])))
    root_mean_square = np.sqrt(np.mean(vectors**2))
    return vectors / max(root_mean_square, 1e-12)


def _parse_vector(values: list[str], size: int, where: str) -> np.ndarray:
    """Return `size` finite numbers, or raise an error that starts with `where`."""
    try:
        vector = np.array(values, np.float32)
    except ValueError:
        raise GscanError(f"{where} must be followed by numbers") from None

    if len(vector) != size or not 0 < size <= VECTOR_SIZE or not np.isfinite(vector).all():
        raise GscanError(
            f"{where} has {len(vector)} values; every word needs the same number of finite ones, "
            f"{VECTOR_SIZE} at most"
        )
    return vector
