"""Refits one word's manner from many random starts, with all other weights frozen.

The likelihood of an HMM has local optima. Gradient descent can settle on a run that explains only
a part of an adverb, above all when the adverb has few examples. A word's manner has few weights,
so it is cheap to optimise many candidates in parallel and keep the best.
"""

import torch
from torch import Tensor

from gscan_agents.zoo.composer.labels import GestureLabels
from gscan_agents.zoo.composer.manner import MOMENTS, Manner

SEARCH_EXAMPLES = 8
"""The number of a word's examples that the candidates are fitted to."""

_STEPS = 80
_LEARNING_RATE = 0.8
"""It is held for the first half of the steps, and then falls linearly to zero."""
_ADAM_BETAS = (0.8, 0.9)
_L1_PENALTY = 0.05
_START_DEVIATION = 2
"""The standard deviation of the weights of a random start."""
_EXPLAINED_NLL = 1
"""Examples count as explained if their mean negative log-likelihood is below this."""


def refit_manner(
    manner: Manner, word: int, bags: Tensor, labels: GestureLabels, start_count: int
) -> None:
    """Replace one row of `manner.word_weights` by the best of several optimised candidates.

    Args:
        manner: The manner, which is changed in place.
        word: The word whose row is refitted.
        bags: `[batch, word]`, for some examples that have the word.
        labels: The gestures of those examples.
        start_count: The number of random candidates. The present row is one more.
    """
    table = manner.word_weights.detach()  # [word, weight]; it shares the parameter's memory
    is_this_word = torch.arange(len(table), device=table.device)[:, None] == word

    def costs(rows: Tensor) -> Tensor:
        """Return `[candidate]`: the penalised loss with each of the `[candidate, weight]` rows."""
        candidates = torch.where(is_this_word, rows[:, None], table)  # [candidate, word, weight]
        nll = manner.nll(bags, labels, candidates).sum(0)
        return nll + _L1_PENALTY * rows.abs().sum(1)

    # Most words are no adverbs: their examples are explained when their row is zero.
    if costs(torch.zeros_like(table[:1])) < _EXPLAINED_NLL * len(bags):
        return

    starts = _START_DEVIATION * torch.randn(start_count, table.shape[1]).to(table)
    # The logit of beginning a run is the bias plus the weights of two moments. Each weight cancels
    # half of the bias, so that a random start is as likely to begin a run as not.
    starts[:, : len(MOMENTS)] -= manner.begin_bias.detach() / 2
    rows = torch.cat([table[word, None], starts]).requires_grad_()

    optimizer = torch.optim.Adam([rows], betas=_ADAM_BETAS)
    for step in range(_STEPS):
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * min(1, 2 * (1 - step / _STEPS))
        optimizer.zero_grad()
        # The candidates are independent, so the gradient of the sum is each one's own gradient.
        costs(rows).sum().backward(inputs=[rows])
        optimizer.step()
    table[word] = rows[costs(rows).argmin()].detach()
