"""The parts of our modules: encoders of the command and of the geometry, and a decoder."""

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents.layers import CommandEncoder
from gscan_agents.zoo.pipeline.chain import Encoding, LstmState, SequenceDecoder, attend
from gscan_agents.zoo.pipeline.config import OwnConfig
from gscan_agents.zoo.pipeline.stages import Stages
from gscan_env.toolkit import PAD

# These scale torch's initial embeddings.
_WORD_SCALE = 0.02
_GEOMETRY_SCALE = 0.3


class CommandSummary(nn.Module):
    """Encodes a command as one vector, whose length is `size`.

    With `design="paper"` this is the final state of the baseline's encoder. With "light" it is the
    sum of word vectors that start near zero, so that a word with few examples disturbs little.

    Args:
        config: Has the design and the sizes.
        vocabulary_size: The number of words.
        adverb_only: The light design then reads just the last word, where an adverb stands.
    """

    def __init__(self, config: OwnConfig, vocabulary_size: int, adverb_only: bool = False) -> None:
        super().__init__()
        self._last_word_only = adverb_only and config.design == "light"

        self.encoder: nn.Module
        if config.design == "paper":
            self.size = config.hidden
            self.encoder = CommandEncoder(
                vocabulary_size, config.embedding, config.hidden, config.dropout
            )
        else:
            self.size = config.embedding
            self.encoder = nn.Embedding(vocabulary_size, config.embedding, padding_idx=PAD)
            self.encoder.weight.data *= _WORD_SCALE

    def words_read(self, commands: np.ndarray) -> np.ndarray:
        """Return the part of `[batch, word]` commands that it reads."""
        if not self._last_word_only:
            return commands
        last_positions = (commands != PAD).sum(1, keepdims=True) - 1
        return np.take_along_axis(commands, last_positions, axis=1)

    def forward(self, commands: np.ndarray) -> Tensor:
        """Return `[batch, size]`."""
        if isinstance(self.encoder, nn.Embedding):
            tokens = torch.tensor(self.words_read(commands), device=self.encoder.weight.device)
            return self.encoder(tokens).sum(1)

        encoded = self.encoder(commands)
        return encoded.summary[encoded.which]


class GeometryEmbedding(nn.Module):
    """Encodes the agent's pose and the offset from it to the target, as a sum of embeddings."""

    FIELDS = 5
    """The agent's row, column and heading, and the rows and columns to the target."""

    def __init__(self, grid_size: int, features: int) -> None:
        super().__init__()
        self._grid_size = grid_size
        self._values_per_field = 2 * grid_size  # enough for an offset in either direction
        self.embedding = nn.Embedding(self.FIELDS * self._values_per_field, features)
        self.embedding.weight.data *= _GEOMETRY_SCALE

    def ids(self, stages: Stages) -> np.ndarray:
        """Return each field's row in the table of embeddings, `[batch, FIELDS]`."""
        offsets = stages.targets - stages.poses[:, :2] + self._grid_size  # never negative
        first_ids = self._values_per_field * np.arange(self.FIELDS)
        return first_ids + np.c_[stages.poses, offsets]

    def forward(self, ids: Tensor) -> Tensor:
        """Map `ids` to `[batch, features]`."""
        return self.embedding(ids).sum(1)


class Decoder(SequenceDecoder):
    """An LSTM that is given the encoding's summary at every step.

    Nothing is fed back from its attention (Luong et al. 2015), so a whole sequence trains in one
    call of the LSTM.

    Args:
        config: Has the sizes.
        symbols: The size of its vocabulary.
        summary_size: The size of the encoding's summary.
        attends: Whether it attends to the encoding's states.
    """

    def __init__(self, config: OwnConfig, symbols: int, summary_size: int, attends: bool) -> None:
        super().__init__()
        hidden = config.hidden
        context_size = hidden if attends else 0
        self.embedding = nn.Embedding(symbols, config.embedding)
        self.dropout = nn.Dropout(config.dropout)
        self.lstm = nn.LSTM(config.embedding + summary_size, hidden, batch_first=True)
        self.query = nn.Linear(hidden, hidden, bias=False) if attends else None
        self.combine = nn.Linear(hidden + summary_size + context_size, hidden)
        self.to_symbols = nn.Linear(hidden, symbols)

    def forward(
        self, symbols: Tensor, encoding: Encoding, state: LstmState | None = None
    ) -> tuple[Tensor, LstmState]:
        """Map input symbols, `[batch, step]`, to logits, `[batch, step, symbol]`, and a state."""
        # Every tensor below is [batch, step, feature].
        summary = encoding.summary[:, None].expand(-1, symbols.shape[1], -1)
        embedded = self.dropout(self.embedding(symbols))
        outputs, last_state = self.lstm(torch.cat([embedded, summary], 2), state)

        features = [outputs, summary]
        if self.query is not None:
            assert encoding.states is not None
            features.append(attend(self.query(outputs), encoding.states, encoding.mask))

        combined = torch.tanh(self.combine(torch.cat(features, 2)))
        return self.to_symbols(combined), last_state
