"""The parts that the pipeline's modules share: a reader of commands and a writer of sequences."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents.layers import BEGIN, PADDING, STOP, CommandEncoder, teacher_forcing, until_stop
from gscan_agents.zoo.pipeline.config import PipelineConfig
from gscan_env.toolkit import PAD, Ragged

Memory = tuple[Tensor, Tensor]
"""States `[row, position, hidden]`, and which positions are real."""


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


class Writer(nn.Module):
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

    def forward(
        self, inputs: Tensor, condition: Tensor, memory: Memory | None, state: Any = None
    ) -> tuple[Tensor, Any]:
        steady = condition[:, None].expand(-1, inputs.shape[1], -1)
        outputs, state = self.lstm(
            torch.cat([self.dropout(self.embedding(inputs)), steady], 2), state
        )
        parts = [outputs, steady]
        if self.query is not None and memory is not None:
            scores = self.query(outputs) @ memory[0].mT
            parts.append(scores.masked_fill(~memory[1][:, None], -torch.inf).softmax(2) @ memory[0])
        return self.to_symbols(torch.tanh(self.combine(torch.cat(parts, 2)))), state

    def loss(self, condition: Tensor, memory: Memory | None, answers: Ragged) -> Tensor:
        inputs, targets = (
            torch.tensor(array, device=condition.device) for array in teacher_forcing(answers)
        )
        logits = self(inputs, condition, memory)[0]
        return nn.functional.cross_entropy(
            logits.flatten(0, 1), targets.flatten(), ignore_index=PADDING
        )

    def write(self, condition: Tensor, memory: Memory | None, max_steps: int) -> Ragged:
        rows = torch.arange(len(condition), device=condition.device)
        written = torch.full((len(rows), max_steps), STOP, device=rows.device)
        symbols, state = torch.full_like(rows, BEGIN), None
        for step in range(max_steps):
            logits, state = self(symbols[:, None], condition, memory, state)
            logits[..., [PADDING, BEGIN]] = -torch.inf
            written[rows, step] = symbols = logits[:, 0].argmax(1)
            if not (going := symbols != STOP).any():
                break
            if not going.all():
                rows, symbols, condition = rows[going], symbols[going], condition[going]
                memory = memory and (memory[0][going], memory[1][going])
                state = tuple(part[:, going] for part in state)
        return until_stop(written.cpu().numpy())
