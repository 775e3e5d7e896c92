"""Runs a policy on a few fixed examples, to record its `Behaviour` or to check it."""

import random
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from gscan_env.data.selection import Examples
from gscan_env.evaluation.policy import Policy
from gscan_env.evaluation.rollout import roll_out
from gscan_env.records.behaviour import Behaviour
from gscan_env.records.differences import digest_of

# A stored behaviour can only be checked on the same examples, so these two must not change.
_EXAMPLES_IN_ALL = 64
_FEWEST_OF_A_SPLIT = 8


def fixed_examples(splits: Iterable[Examples]) -> list[Examples]:
    """Return a few examples of each split. They are the same whenever the splits are."""
    ordered = sorted(splits, key=lambda split: split.name)
    count = max(_EXAMPLES_IN_ALL // len(ordered), _FEWEST_OF_A_SPLIT)
    return [split.sample(count) for split in ordered]


@contextmanager
def undisturbed() -> Iterator[None]:
    """Seed the global random generators for a check, and put them back afterwards.

    The real work then draws the same numbers with or without the check. Warnings are silenced,
    since the real work repeats them.
    """
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        random.seed(0)
        np.random.seed(0)
        if torch := sys.modules.get("torch"):  # this package never imports it
            stack.enter_context(torch.random.fork_rng(devices=[]))
            torch.default_generator.manual_seed(0)
        yield


def observe(policy: Policy, examples: Sequence[Examples], **options: Any) -> Behaviour:
    """Record what a policy does on `fixed_examples`. `options` are those of `roll_out`.

    Acting may change a policy's state, so this must not be the object that gets scored.
    """

    def episodes() -> list[str]:
        found = []
        for part in examples:
            actions = roll_out(policy, part, **options).actions
            found += ["".join(map(str, actions[i].tolist())) for i in range(len(part))]
        return found

    with undisturbed():
        first, second = episodes(), episodes()
    digest = digest_of([part.digest for part in examples])
    return Behaviour(examples=digest, episodes=first, is_random=first != second)
