"""The parts of the published modules: a decoder, and a reader of plain numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents.layers import (
    BEGIN,
    PADDING,
    STOP,
    CommandEncoder,
    length_mask,
)
from gscan_agents.zoo.pipeline.chain import Context, Speller, attend
from gscan_agents.zoo.pipeline.config import OriginalConfig
from gscan_agents.zoo.pipeline.stages import PLAN_SYMBOLS


class Encoder(CommandEncoder):
    def __init__(self, config: OriginalConfig, words: int) -> None:
        super().__init__(words, config.embedding, config.hidden, config.dropout)

    def read(self, tokens: np.ndarray) -> Context:
        """The last state, then every state and which of them are real."""
        encoded = self(tokens)
        real = length_mask(encoded.lengths, encoded.states.shape[1])
        return [part[encoded.which] for part in (encoded.summary, encoded.states, real)]


class Numbers(nn.Module):
    """Two layers on whole numbers, each of which is below its entry of `limits`."""

    def __init__(self, config: OriginalConfig, limits: Sequence[int]) -> None:
        super().__init__()
        self._limits, self._standardize = np.array(limits), config.standardize
        self.first = nn.Linear(len(limits), config.hidden)
        self.second = nn.Linear(config.hidden, config.hidden)
        if config.strong_start:
            nn.init.normal_(self.first.weight, 0, 2)

    def forward(self, numbers: np.ndarray) -> Tensor:
        scaled = 2 * numbers / (self._limits - 1) - 1 if self._standardize else numbers + 1
        inputs = self.first.bias.new_tensor(scaled)
        with torch.autocast(inputs.device.type, enabled=False):  # bfloat16 would blur the cells
            return nn.functional.leaky_relu(self.second(self.first(inputs)))


class Decoder(Speller):
    """An LSTM that is fed its last symbol alone, with attention that has no weights of its own."""

    def __init__(self, config: OriginalConfig, symbols: Sequence[int]) -> None:
        super().__init__()
        self._symbols, hidden = np.array([PADDING, BEGIN, STOP, *symbols]), config.hidden
        self._ids = np.zeros(PLAN_SYMBOLS, np.int64)
        self._ids[self._symbols] = np.arange(len(self._symbols))
        self.embedding = nn.Embedding(len(self._symbols), hidden, padding_idx=0)
        self.dropout = nn.Dropout(config.dropout)
        self.lstm = nn.LSTM(hidden, hidden, batch_first=True)
        self.join = nn.Linear(2 * hidden, hidden, bias=False)
        self.to_symbols = nn.Linear(hidden, len(self._symbols), bias=False)

    def _joined(self, one: Tensor, other: Tensor) -> Tensor:
        return self.join(torch.cat([one, other], 2))

    def forward(self, symbols: Tensor, context: Context, state: Any = None) -> tuple[Tensor, Any]:
        first, states, real, *cells = context
        state = state or (first[None].contiguous(),) * 2
        ids = symbols.new_tensor(self._ids)[symbols]
        outputs, state = self.lstm(self.dropout(self.embedding(ids)), state)
        seen = attend(outputs, states, real)
        if cells:
            sight = attend(self._joined(outputs, seen).tanh(), cells[0])
            seen = self._joined(seen, sight).tanh()
        own = self.to_symbols(self._joined(outputs, seen).relu())
        logits = own.new_full((*symbols.shape, PLAN_SYMBOLS), -torch.inf)
        return logits.index_copy(2, symbols.new_tensor(self._symbols), own), state
