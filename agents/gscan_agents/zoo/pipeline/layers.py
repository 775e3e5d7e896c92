"""The parts that the pipeline's modules share: a reader of commands and a writer of sequences."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents.layers import CommandEncoder
from gscan_agents.zoo.pipeline.chain import Context, Speller, attend
from gscan_agents.zoo.pipeline.config import PipelineConfig
from gscan_env.toolkit import PAD


class Reader(nn.Module):
    """One vector for a command.

    The paper's design uses the baseline's encoder. The light one adds word vectors that start near
    zero, so that a word seen a few times disturbs little; with `manner_only` it reads just the last
    word, where an adverb stands.
    """

    def __init__(self, config: PipelineConfig, words: int, manner_only: bool = False) -> None:
        super().__init__()
        self._last_word_only = manner_only and config.design == "light"
        self.encoder: nn.Module
        if config.design == "paper":
            self.size = config.hidden
            self.encoder = CommandEncoder(words, config.embedding, config.hidden, config.dropout)
        else:
            self.size, self.encoder = config.embedding, nn.Embedding(words, config.embedding, PAD)
            self.encoder.weight.data *= 0.02

    def relevant(self, commands: np.ndarray) -> np.ndarray:
        """The part of the `command` observations that it reads."""
        if not self._last_word_only:
            return commands
        return np.take_along_axis(commands, (commands != PAD).sum(1, keepdims=True) - 1, axis=1)

    def forward(self, commands: np.ndarray) -> Tensor:
        if isinstance(self.encoder, nn.Embedding):
            return self.encoder(
                torch.tensor(self.relevant(commands), device=self.encoder.weight.device)
            ).sum(1)
        encoded = self.encoder(commands)
        return encoded.summary[encoded.which]


class Writer(Speller):
    """An LSTM that gets a fixed vector at every step, with Luong's attention if it has a memory.

    Nothing is fed back from the attention, so a whole sequence trains in one call.
    """

    def __init__(self, config: PipelineConfig, symbols: int, condition: int, attends: bool) -> None:
        super().__init__()
        hidden = config.hidden
        self.embedding = nn.Embedding(symbols, config.embedding)
        self.dropout = nn.Dropout(config.dropout)
        self.lstm = nn.LSTM(config.embedding + condition, hidden, batch_first=True)
        self.query = nn.Linear(hidden, hidden, bias=False) if attends else None
        self.combine = nn.Linear(hidden * (1 + attends) + condition, hidden)
        self.to_symbols = nn.Linear(hidden, symbols)

    def forward(self, symbols: Tensor, context: Context, state: Any = None) -> tuple[Tensor, Any]:
        steady = context[0][:, None].expand(-1, symbols.shape[1], -1)
        embedded = self.dropout(self.embedding(symbols))
        outputs, state = self.lstm(torch.cat([embedded, steady], 2), state)
        parts = [outputs, steady]
        if self.query is not None:
            parts.append(attend(self.query(outputs), *context[1:]))
        return self.to_symbols(torch.tanh(self.combine(torch.cat(parts, 2)))), state
