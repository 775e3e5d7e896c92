"""What the modules of both designs have in common: their losses, and how they predict.

Throughout, `commands` are token ids, `[batch, word]`, and `grids` are the first grids,
`[batch, row, column, channel]`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from gscan_agents.layers import BEGIN, PADDING, greedy, teacher_forcing
from gscan_agents.zoo.pipeline.stages import Stages, cell_numbers
from gscan_env.toolkit import Ragged

LstmState = tuple[Tensor, Tensor]
"""The hidden state and the cell state, each `[1, batch, hidden]`."""


class Encoding(NamedTuple):
    """What a module's encoders hand to its decoder."""

    summary: Tensor
    """One vector for each row, `[batch, feature]`."""
    states: Tensor | None = None
    """What the decoder attends to, `[batch, position, hidden]`."""
    mask: Tensor | None = None
    """`[batch, position]`, false where `states` is padding."""
    cells: Tensor | None = None
    """What a second attention looks at, `[batch, cell, hidden]`."""


def attend(queries: Tensor, states: Tensor, mask: Tensor | None = None) -> Tensor:
    """Return the context vectors of dot-product attention, `[batch, step, hidden]`.

    `queries` is `[batch, step, hidden]`. `states` and `mask` are as in `Encoding`.
    """
    scores = queries @ states.mT  # [batch, step, position]
    if mask is not None:
        scores = scores.masked_fill(~mask[:, None], -torch.inf)
    return scores.softmax(2) @ states


class OutputCache:
    """The sequences that one module has decoded so far, by its input.

    A module's inputs repeat far more often than whole examples do, so this saves most decoding.
    """

    def __init__(self, max_steps: int) -> None:
        self._max_steps = max_steps
        self._outputs: dict[int, bytes] = {}

    def get(self, inputs: np.ndarray, decode: Callable[[list[int], int], Ragged]) -> Ragged:
        """Return the output for each row of `inputs`, `[batch, n]` whole numbers.

        `decode(rows, max_steps)` is called for the rows whose input is new.
        """
        keys = _hash_rows(inputs)
        row_of_new_key = {key: row for row, key in enumerate(keys) if key not in self._outputs}
        if row_of_new_key:
            decoded = decode(list(row_of_new_key.values()), self._max_steps)
            for i, key in enumerate(row_of_new_key):
                self._outputs[key] = decoded[i].tobytes()
        return Ragged.of(self._outputs[key] for key in keys)


def _hash_rows(rows: np.ndarray) -> list[int]:
    """Hash each row without the padding at its end, which depends on the rest of its batch."""
    padding_widths = (rows[:, ::-1] != PADDING).argmax(1)
    widths = rows.shape[1] - padding_widths

    # A `Ragged` holds bytes, and a number may need more than one.
    numbers = rows.astype(np.int32)
    return Ragged.from_padded(numbers.view(np.uint8), numbers.itemsize * widths).hashes().tolist()


class ChainModule(nn.Module, ABC):
    """One of the four modules. It reads the command, the grid and the stages before its own."""

    def tensor(self, array: np.ndarray) -> Tensor:
        """Return a copy of an array on the module's device."""
        return torch.tensor(array, device=next(self.parameters()).device)

    @abstractmethod
    def loss(self, commands: np.ndarray, grids: np.ndarray, truth: Stages) -> Tensor:
        """Return the loss of its own stage, given the true stages before it."""

    @abstractmethod
    def predict(
        self, commands: np.ndarray, grids: np.ndarray, stages: Stages, cache: OutputCache
    ) -> Stages:
        """Return `stages` with its own stage replaced by its prediction."""


class PerceptionModule(ChainModule):
    """Three classifiers: of the agent's cell, of the target's cell and of the heading.

    A subclass's `forward(commands, grids)` returns their logits, `[batch, cell]`, `[batch, cell]`
    and `[batch, heading]`.
    """

    loss_weights = (1.0, 1.0, 1.0)

    def loss(self, commands: np.ndarray, grids: np.ndarray, truth: Stages) -> Tensor:
        """Return the weighted sum of the three cross-entropies."""
        grid_size = grids.shape[1]
        agent_cells = cell_numbers(truth.poses, grid_size)
        target_cells = cell_numbers(truth.targets, grid_size)
        all_labels = (agent_cells, target_cells, truth.poses[:, 2])
        all_logits = self(commands, grids)

        losses = []
        for weight, logits, labels in zip(self.loss_weights, all_logits, all_labels, strict=True):
            losses.append(weight * cross_entropy(logits, self.tensor(labels)))
        return torch.stack(losses).sum()

    def predict(
        self, commands: np.ndarray, grids: np.ndarray, stages: Stages, cache: OutputCache
    ) -> Stages:
        """Return `stages` with the likeliest pose and target."""
        agent_cells, target_cells, headings = (
            logits.argmax(1).cpu().numpy() for logits in self(commands, grids)
        )
        grid_size = grids.shape[1]
        poses = np.c_[agent_cells // grid_size, agent_cells % grid_size, headings]
        targets = np.c_[target_cells // grid_size, target_cells % grid_size]
        return replace(stages, poses=poses, targets=targets)


class SequenceDecoder(nn.Module, ABC):
    """An LSTM decoder. A subclass defines `forward`, and inherits the loss and greedy decoding."""

    @abstractmethod
    def forward(
        self, symbols: Tensor, encoding: Encoding, state: LstmState | None = None
    ) -> tuple[Tensor, LstmState]:
        """Map input symbols, `[batch, step]`, to logits, `[batch, step, symbol]`, and a state."""

    def loss(self, encoding: Encoding, answers: Ragged) -> Tensor:
        """Return the mean cross-entropy of a symbol, under teacher forcing."""
        device = encoding.summary.device
        inputs, targets = (torch.tensor(part, device=device) for part in teacher_forcing(answers))
        logits, _ = self(inputs, encoding)
        return cross_entropy(logits.flatten(0, 1), targets.flatten(), ignore_index=PADDING)

    def generate(self, encoding: Encoding, max_steps: int) -> Ragged:
        """Return each row's symbols, decoded greedily."""
        first_symbols = torch.full((len(encoding.summary),), BEGIN, device=encoding.summary.device)
        return greedy(self._step, (encoding, None), first_symbols, max_steps)

    def _step(self, state: Any, symbols: Tensor) -> tuple[Tensor, Any]:
        """Take one step for `greedy`. It wants the batch first, and torch's LSTM has it second."""
        encoding, lstm_state = state
        if lstm_state is not None:
            hidden, cell = lstm_state
            lstm_state = (hidden[None], cell[None])

        logits, (hidden, cell) = self(symbols[:, None], encoding, lstm_state)
        logits[..., [PADDING, BEGIN]] = -torch.inf
        return logits[:, 0], (encoding, (hidden[0], cell[0]))


class SequenceModule(ChainModule):
    """An encoder-decoder module: navigation, interaction or transformation.

    A subclass says what it reads (`inputs`), and how it encodes that (`encode`). It has one
    `SequenceDecoder` among its layers.
    """

    stage: str
    """The field of `Stages` that it writes."""

    @abstractmethod
    def inputs(self, grids: np.ndarray, stages: Stages) -> np.ndarray:
        """Return all that it reads besides the command, as `[batch, n]` whole numbers."""

    @abstractmethod
    def encode(self, commands: np.ndarray, inputs: np.ndarray) -> Encoding:
        """Encode the commands and its `inputs`."""

    def words_read(self, commands: np.ndarray) -> np.ndarray:
        """Return the part of the commands on which its output depends."""
        return commands

    def labels(self, truth: Stages) -> Ragged:
        """Return the sequences that its decoder learns to write."""
        return getattr(truth, self.stage)

    def loss(self, commands: np.ndarray, grids: np.ndarray, truth: Stages) -> Tensor:
        """Return the decoder's cross-entropy."""
        encoding = self.encode(commands, self.inputs(grids, truth))
        return self._decoder().loss(encoding, self.labels(truth))

    def predict(
        self, commands: np.ndarray, grids: np.ndarray, stages: Stages, cache: OutputCache
    ) -> Stages:
        """Return `stages` with its own sequences decoded greedily."""
        inputs = self.inputs(grids, stages)

        def decode(rows: list[int], max_steps: int) -> Ragged:
            encoding = self.encode(commands[rows], inputs[rows])
            return self._decoder().generate(encoding, max_steps)

        outputs: Any = cache.get(np.c_[self.words_read(commands), inputs], decode)
        return replace(stages, **{self.stage: outputs})

    def _decoder(self) -> SequenceDecoder:
        # The two designs store their decoders under different names.
        return next(child for child in self.children() if isinstance(child, SequenceDecoder))
