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
    teacher_forcing,
    until_stop,
)
from gscan_agents.zoo.pipeline.config import OriginalConfig
from gscan_agents.zoo.pipeline.stages import PLAN_SYMBOLS
from gscan_env.toolkit import Ragged

Context = list[Tensor]
"""A decoder's first state, then states and their mask, and for interaction, the cells."""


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


def _attend(queries: Tensor, states: Tensor, real: Tensor | None = None) -> Tensor:
    scores = queries @ states.mT
    if real is not None:
        scores = scores.masked_fill(~real[:, None], -torch.inf)
    return scores.softmax(2) @ states


class Decoder(nn.Module):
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

    def forward(self, ids: Tensor, context: Context, state: Any = None) -> tuple[Tensor, Any]:
        first, states, real, *cells = context
        state = state or (first[None].contiguous(),) * 2
        outputs, state = self.lstm(self.dropout(self.embedding(ids)), state)
        seen = _attend(outputs, states, real)
        if cells:
            sight = _attend(self._joined(outputs, seen).tanh(), cells[0])
            seen = self._joined(seen, sight).tanh()
        return self.to_symbols(self._joined(outputs, seen).relu()), state

    def loss(self, context: Context, answers: Ragged) -> Tensor:
        inputs, targets = (
            torch.tensor(self._ids[array], device=context[0].device)
            for array in teacher_forcing(answers)
        )
        logits = self(inputs, context)[0].flatten(0, 1)
        return nn.functional.cross_entropy(logits, targets.flatten(), ignore_index=0)

    def write(self, context: Context, max_steps: int) -> Ragged:
        rows, stop = torch.arange(len(context[0]), device=context[0].device), int(self._ids[STOP])
        written = torch.full((len(rows), max_steps), stop, device=rows.device)
        ids, state = torch.full_like(rows, int(self._ids[BEGIN])), None
        for step in range(max_steps):
            logits, state = self(ids[:, None], context, state)
            written[rows, step] = ids = stop + logits[:, 0, stop:].argmax(1)
            if not (going := ids != stop).any():
                break
            if not going.all():
                rows, ids, context = rows[going], ids[going], [part[going] for part in context]
                state = tuple(part[:, going] for part in state)
        return until_stop(self._symbols[written.cpu().numpy()])
