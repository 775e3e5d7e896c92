"""Finds the words whose training examples a trained composer gets wrong.

Some valid adverbs are beyond what the composer can represent. The dev score does not show this,
because dev has no example of an added adverb or of a few-shot word.
"""

from collections.abc import Mapping

import numpy as np

from gscan_env import Examples, Policy, roll_out

_EXAMPLES_PER_WORD = 500
"""With this many, chance alone is unlikely to put a word that is 98% right below the bar."""
_FITTED_SHARE = 0.95
"""A word is fitted if this share of its examples are exact matches.

It is below 1 because a few commands of ReaSCAN and of the spatial splits fit several objects.
"""


def unfitted_words(
    policy: Policy, train: Examples, examples_by_word: Mapping[str, np.ndarray]
) -> dict[str, float]:
    """Return the words that are not fitted, worst first, each with its share of exact matches.

    One bad word also lowers the scores of the words that occur with it. So once the worst word is
    named, its examples are set aside, and the other words are judged on the examples that remain.

    Args:
        policy: The trained policy.
        train: The training examples.
        examples_by_word: For each word, the indices in `train` of the examples that have it. Of
            two words that score the same, the one that comes first here is named.
    """
    rng = np.random.default_rng(0)
    samples = {
        word: rng.permutation(indices)[:_EXAMPLES_PER_WORD]
        for word, indices in examples_by_word.items()
    }
    sampled = np.unique(np.concatenate(list(samples.values())))
    is_right = np.zeros(len(train), bool)
    is_right[sampled] = roll_out(policy, train[sampled], quick=True).exact_match

    unfitted: dict[str, float] = {}
    set_aside = np.zeros(len(train), bool)
    while True:
        shares = {}
        for word, sample in samples.items():
            remaining = sample[~set_aside[sample]]
            if len(remaining) > 0:
                shares[word] = float(is_right[remaining].mean())
        if not shares or min(shares.values()) >= _FITTED_SHARE:
            return unfitted
        worst = min(shares, key=lambda word: shares[word])
        unfitted[worst] = shares[worst]
        set_aside[examples_by_word[worst]] = True


def describe(unfitted: Mapping[str, float]) -> str:
    """Return the caveat for the result of `unfitted_words`."""
    words = ", ".join(f"{word!r} ({share:.0%} right)" for word, share in unfitted.items())
    return (
        f"The composer does not fit its training examples with {words}. Train it for more steps, "
        'or see "Limits" on its page of the manual for what it cannot represent.'
    )
