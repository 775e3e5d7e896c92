"""The parts of the published modules: encoders of words and of numbers, and a decoder."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from gscan_agents.layers import (
    BEGIN,
    PADDING,
    STOP,
    CommandEncoder,
    length_mask,
    without_autocast,
)
from gscan_agents.zoo.pipeline.chain import Encoding, LstmState, SequenceDecoder, attend
from gscan_agents.zoo.pipeline.config import OriginalConfig
from gscan_agents.zoo.pipeline.stages import PLAN_SYMBOLS

_STRONG_NUMBER_STD = 2


class TokenEncoder(CommandEncoder):
    """The baseline's command encoder. Transformation has a second one, for the plan."""

    def __init__(self, config: OriginalConfig, vocabulary_size: int) -> None:
        super().__init__(vocabulary_size, config.embedding, config.hidden, config.dropout)

    def encode(self, tokens: np.ndarray) -> Encoding:
        """Return the final state of `[batch, word]` token ids, and all states with their mask."""
        encoded = self(tokens)
        mask = length_mask(encoded.lengths, encoded.states.shape[1])
        rows = encoded.which
        return Encoding(encoded.summary[rows], encoded.states[rows], mask[rows])


class NumberEncoder(nn.Module):
    """Two linear layers on whole numbers, such as a cell's number or a heading.

    As published, each number is a single input, with no embedding. `limits` has the count of each
    one's values.
    """

    def __init__(self, config: OriginalConfig, limits: Sequence[int]) -> None:
        super().__init__()
        self._limits = np.array(limits)
        self._standardize = config.standardize
        self.first = nn.Linear(len(limits), config.hidden)
        self.second = nn.Linear(config.hidden, config.hidden)
        if config.strong_start:
            nn.init.normal_(self.first.weight, 0, _STRONG_NUMBER_STD)

    def forward(self, numbers: np.ndarray) -> Tensor:
        """Map `[batch, number]` to `[batch, hidden]`."""
        # Scaled to run from -1 to 1, or else counted from 1, as the authors do.
        scaled = 2 * numbers / (self._limits - 1) - 1 if self._standardize else numbers + 1
        inputs = self.first.bias.new_tensor(scaled)

        with without_autocast(inputs.device):  # bfloat16 would blur neighbouring cells
            return nn.functional.leaky_relu(self.second(self.first(inputs)))


class Decoder(SequenceDecoder):
    """An LSTM that is fed only its last symbol, followed by dot-product attention.

    It starts from the encoding's summary. Its vocabulary is `symbols`, with PADDING, BEGIN and
    STOP, and every other symbol has a logit of minus infinity.
    """

    def __init__(self, config: OriginalConfig, symbols: Sequence[int]) -> None:
        super().__init__()
        # The weights have rows for its own vocabulary alone. These tables convert both ways.
        self._symbol_of_id = np.array([PADDING, BEGIN, STOP, *symbols])
        vocabulary_size = len(self._symbol_of_id)
        self._id_of_symbol = np.zeros(PLAN_SYMBOLS, np.int64)
        self._id_of_symbol[self._symbol_of_id] = np.arange(vocabulary_size)

        hidden = config.hidden
        self.embedding = nn.Embedding(vocabulary_size, hidden, padding_idx=0)
        self.dropout = nn.Dropout(config.dropout)
        self.lstm = nn.LSTM(hidden, hidden, batch_first=True)
        self.join = nn.Linear(2 * hidden, hidden, bias=False)
        self.to_symbols = nn.Linear(hidden, vocabulary_size, bias=False)

    def forward(
        self, symbols: Tensor, encoding: Encoding, state: LstmState | None = None
    ) -> tuple[Tensor, LstmState]:
        """Map input symbols, `[batch, step]`, to logits, `[batch, step, symbol]`, and a state."""
        assert encoding.states is not None
        if state is None:
            first_state = encoding.summary[None].contiguous()
            state = (first_state, first_state)

        ids = symbols.new_tensor(self._id_of_symbol)[symbols]
        outputs, last_state = self.lstm(self.dropout(self.embedding(ids)), state)

        # The outputs and the contexts are [batch, step, hidden].
        context = attend(outputs, encoding.states, encoding.mask)
        if encoding.cells is not None:
            # Double attention: what it has read of the command decides where it looks.
            grid_context = attend(self._join(outputs, context).tanh(), encoding.cells)
            context = self._join(context, grid_context).tanh()
        own_logits = self.to_symbols(self._join(outputs, context).relu())

        logits = own_logits.new_full((*symbols.shape, PLAN_SYMBOLS), -torch.inf)
        logits = logits.index_copy(2, symbols.new_tensor(self._symbol_of_id), own_logits)
        return logits, last_state

    def _join(self, first: Tensor, second: Tensor) -> Tensor:
        """Merge two vectors into one. As published, one matrix serves every such step."""
        return self.join(torch.cat([first, second], 2))
