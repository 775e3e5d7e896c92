"""From a network that scores one step to whole sequences."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from gscan_env.core.world import DONE
from gscan_env.data.ragged import Ragged
from gscan_env.utils.errors import GscanError

Step = Callable[[Any, Tensor], tuple[Tensor, Any]]
"""From a state and each row's last symbol to the next one's logits, and the next state."""


def select_rows(state: Any, rows: Tensor) -> Any:
    """Some rows of every tensor in a state, along its first axis, by flags or by indices."""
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
        return getattr(state, "_make", type(state))([select_rows(part, rows) for part in state])
    return state


def greedy(
    step: Step, state: Any, symbols: Tensor, max_steps: int, select: Any = select_rows
) -> Ragged:
    """Follow each row's first symbol with the likeliest ones, up to DONE. Ended rows drop out."""
    rows = torch.arange(len(symbols), device=symbols.device)
    written = symbols.new_full((len(rows), max_steps), DONE)
    for number in range(max_steps):
        logits, state = step(state, symbols)
        written[rows, number] = symbols = logits.argmax(1)
        if not (going := symbols != DONE).any():
            break
        if not going.all():
            rows, symbols, state = rows[going], symbols[going], select(state, going)
    return _until_done(written)


def beam_search(
    step: Step, state: Any, symbols: Tensor, max_steps: int, width: int, select: Any = select_rows
) -> Ragged:
    """The likeliest whole sequence among those that a beam of this width reaches.

    The score is the plain sum of log probabilities, so a row ends once its best sequence has.
    """
    rows = torch.arange(len(symbols), device=symbols.device)
    written = symbols.new_full((len(rows), max_steps), DONE)
    beams, scores = symbols.new_zeros(len(rows), 1, 0), torch.zeros(len(rows), 1).to(rows.device)
    for number in range(max_steps):
        logits, state = step(state, symbols)
        gains = logits.float().log_softmax(1)
        if number:  # a sequence that has ended stays as it is, at no cost
            gains[symbols == DONE] = -torch.inf
            gains[symbols == DONE, DONE] = 0
        options, before = (scores.view(-1, 1) + gains).view(len(rows), -1), scores.shape[1]
        scores, picks = options.topk(min(width, options.shape[1]))
        parents, last = picks // gains.shape[1], picks % gains.shape[1]
        beams = torch.cat([beams.take_along_dim(parents[..., None], 1), last[..., None]], 2)
        written[rows, : number + 1] = beams[:, 0]
        if not (going := last[:, 0] != DONE).any():
            break
        state = select(state, (parents[going] + before * going.nonzero()).flatten())
        rows, beams, scores = rows[going], beams[going], scores[going]
        symbols = last[going].flatten()
    return _until_done(written)


def _until_done(written: Tensor) -> Ragged:
    padded = written.cpu().numpy()
    return Ragged.from_padded(padded, (padded != DONE).sum(1))
