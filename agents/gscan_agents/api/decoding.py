"""From a network that scores one step to whole sequences."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from gscan_env.support.errors import GscanError
from gscan_env.world.ragged import Ragged
from gscan_env.world.state import DONE

Step = Callable[[Any, Tensor], tuple[Tensor, Any]]
"""From a state and each row's last symbol to the next one's logits, and the next state."""


def select_rows(state: Any, rows: Tensor) -> Any:
    """The flagged rows of every tensor in a state, along its first axis."""
    if isinstance(state, Tensor):
        if state.shape[:1] != rows.shape:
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
    padded = written.cpu().numpy()
    return Ragged.from_padded(padded, (padded != DONE).sum(1))
