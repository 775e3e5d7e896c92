"""Greedy decoding and beam search: from a network that scores one step to whole sequences."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from gscan_env.core.actions import DONE
from gscan_env.data.ragged import Ragged
from gscan_env.utils.errors import GscanError

Step = Callable[[Any, Tensor], tuple[Tensor, Any]]
"""Takes a decoder's state and each row's last symbol, `[batch]`. Returns the logits of the next
symbol, `[batch, symbol]`, and the next state."""


def select_rows(state: Any, rows: Tensor) -> Any:
    """Return some rows of every tensor in a decoder's state, along its first axis.

    Args:
        state: A tensor, or nested dictionaries, lists and tuples. Other values pass unchanged.
        rows: A boolean mask, `[batch]`, or indices, which may repeat.
    """
    if isinstance(state, Tensor):
        if rows.dtype == torch.bool and state.shape[:1] != rows.shape:
            raise GscanError(
                f"a tensor in the decoding state has shape {list(state.shape)} for a batch of "
                f"{len(rows)}. Put the batch first, or define select_rows(state, rows)"
            )
        return state[rows]

    if isinstance(state, dict):
        return {key: select_rows(part, rows) for key, part in state.items()}

    if isinstance(state, list | tuple):
        parts = [select_rows(part, rows) for part in state]
        if hasattr(state, "_make"):  # a named tuple
            return state._make(parts)
        return type(state)(parts)

    return state


def greedy(
    step: Step, state: Any, symbols: Tensor, max_steps: int, select: Any = select_rows
) -> Ragged:
    """Decode by taking the likeliest symbol at each step, up to DONE.

    Args:
        step: Maps a state and the last symbols, `[batch]`, to logits, `[batch, symbol]`, and the
            next state.
        state: The decoder's first state.
        symbols: The start symbol of each row, `[batch]`.
        max_steps: The greatest length of a sequence.
        select: Takes the rows of a state that go on, as `SequenceModel.select_rows` does.

    Returns:
        Each row's symbols, without the start symbol and DONE.

    Example:
        >>> def count_up(state, symbols):
        ...     return torch.eye(7)[symbols + 1], state
        >>> greedy(count_up, None, torch.tensor([2]), max_steps=10)[0].tolist()
        [3, 4, 5]
    """
    # The rows of the batch that have not ended. The others are dropped, and cost nothing more.
    rows = torch.arange(len(symbols), device=symbols.device)
    output = symbols.new_full((len(rows), max_steps), DONE)  # [batch, step]

    for position in range(max_steps):
        logits, state = step(state, symbols)
        symbols = logits.argmax(1)
        output[rows, position] = symbols

        unfinished = symbols != DONE
        if not unfinished.any():
            break
        if not unfinished.all():
            rows = rows[unfinished]
            symbols = symbols[unfinished]
            state = select(state, unfinished)

    return _until_done(output)


def beam_search(
    step: Step, state: Any, symbols: Tensor, max_steps: int, width: int, select: Any = select_rows
) -> Ragged:
    """Decode the likeliest whole sequence among those that a beam of this width reaches.

    A hypothesis scores the sum of its log probabilities, with no length penalty. Scores can then
    only fall, so a row is finished as soon as its best hypothesis has ended.

    Args:
        step, state, symbols, max_steps, select: As for `greedy`.
        width: How many hypotheses are kept for each row.

    Returns:
        Each row's symbols, without the start symbol and DONE.

    Example:
        >>> def count_up(state, symbols):
        ...     return 9 * torch.eye(7)[(symbols + 1) % 7], state
        >>> beam_search(count_up, None, torch.tensor([2]), max_steps=10, width=2)[0].tolist()
        [3, 4, 5]
    """
    rows = torch.arange(len(symbols), device=symbols.device)  # those that are not finished
    output = symbols.new_full((len(rows), max_steps), DONE)  # [batch, step]

    # Each row starts with one empty hypothesis. The decoder's batch is [row * beam].
    hypotheses = symbols.new_zeros(len(rows), 1, 0)  # [row, beam, step], the best first
    scores = torch.zeros(len(rows), 1, device=rows.device)  # [row, beam]

    for position in range(max_steps):
        logits, state = step(state, symbols)
        log_probabilities = logits.float().log_softmax(1)  # [row * beam, symbol]
        if position > 0:
            # A hypothesis that has ended can only repeat DONE, at no cost.
            ended = symbols == DONE
            log_probabilities[ended] = -torch.inf
            log_probabilities[ended, DONE] = 0

        # Extend every hypothesis by every symbol, and keep each row's best.
        old_width = scores.shape[1]
        symbol_count = log_probabilities.shape[1]
        extensions = scores.view(-1, 1) + log_probabilities
        extensions = extensions.view(len(rows), -1)  # [row, beam * symbol]
        scores, best = extensions.topk(min(width, extensions.shape[1]))
        parents = best // symbol_count  # [row, beam]
        new_symbols = best % symbol_count  # [row, beam]
        prefixes = hypotheses.take_along_dim(parents[..., None], 1)
        hypotheses = torch.cat([prefixes, new_symbols[..., None]], 2)
        output[rows, : position + 1] = hypotheses[:, 0]

        unfinished = new_symbols[:, 0] != DONE
        if not unfinished.any():
            break

        # Each hypothesis goes on from its parent's state, found by its index in [row * beam].
        parent_indices = parents[unfinished] + old_width * unfinished.nonzero()
        state = select(state, parent_indices.flatten())
        rows = rows[unfinished]
        hypotheses = hypotheses[unfinished]
        scores = scores[unfinished]
        symbols = new_symbols[unfinished].flatten()

    return _until_done(output)


def _until_done(output: Tensor) -> Ragged:
    """Strip the padding from `[batch, step]` symbols that are padded with DONE."""
    padded = output.cpu().numpy()
    lengths = (padded != DONE).sum(1)
    return Ragged.from_padded(padded, lengths)
