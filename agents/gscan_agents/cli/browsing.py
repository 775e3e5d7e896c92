"""Which examples `gscan watch` and `gscan play` go through, and in which order."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gscan_agents.cli.levels import Setup
from gscan_agents.experiments.named import NamedAgent
from gscan_env import Examples, Policy, roll_out
from gscan_env.evaluation.failures import FAILURE_KINDS, failure_kinds
from gscan_env.evaluation.policy import BATCH_SIZE
from gscan_env.utils.errors import GscanError, whole_number
from gscan_env.utils.progress import progress_bar
from gscan_env.utils.rng import Stream

MOST_EPISODES = 100
"""A GIF holds at most this many episodes, so a search for failures stops when it has so many."""


def examples_to_show(split: Examples, conditions: Mapping[str, Any], index: int | None) -> Examples:
    """Return the examples of a split that meet the conditions, in a varied order.

    The example at position `index` of the split comes first. By default that is the first one that
    meets the conditions.
    """
    examples = split.filter(**conditions)
    first = 0
    if index is not None:
        whole_number(f"the index in {split.name}", index, 0, len(split) - 1)
        found = np.flatnonzero(examples.indices == index)
        if not len(found):
            raise GscanError(
                f"example {index} of {split.name}, {split[index].mission!r}, does not meet the "
                f"conditions; leave --index out, or give one that does, such as "
                f"{examples.indices[0]}"
            )
        first = found[0]
    return examples[_varied_order(examples.command_ids, first)]


def _varied_order(command_ids: np.ndarray, first: int) -> np.ndarray:
    """Return a fixed shuffle that starts at `first`, and has every command before it repeats one.

    A split keeps the examples of one command together, so its own order is dull to watch.
    """
    shuffled = Stream("browsing").permutation(len(command_ids))
    shuffled = np.concatenate([[first], shuffled[shuffled != first]])

    # For each place in the shuffle, count the earlier places that have the same command.
    by_command = np.argsort(command_ids[shuffled], kind="stable")
    sorted_ids = command_ids[shuffled][by_command]
    repeats = np.empty(len(shuffled), np.int64)
    repeats[by_command] = np.arange(len(shuffled)) - np.searchsorted(sorted_ids, sorted_ids)
    return shuffled[np.argsort(repeats, kind="stable")]


def failed_examples(
    agent: NamedAgent, policy: Policy, examples: Examples, kinds: Sequence[str], setup: Setup
) -> Examples:
    """Return the first examples that an agent gets wrong in one of these ways, or in any way."""
    wanted = [FAILURE_KINDS.index(kind) for kind in kinds or FAILURE_KINDS]
    found: list[int] = []
    with progress_bar("looking for failures", len(examples)) as advance:
        for first in range(0, len(examples), BATCH_SIZE):
            batch = examples[first : first + BATCH_SIZE]
            rollouts = roll_out(policy, batch, advance=advance, **setup.shown_to(agent))
            failed = np.isin(failure_kinds(rollouts), wanted)
            if setup.reward == "command":
                failed &= ~rollouts.obeyed  # Another route is no failure under this reward.
            found += list(first + np.flatnonzero(failed))
            if len(found) >= MOST_EPISODES:
                break

    if not found:
        failure = f"failure of the kind {' or '.join(kinds)}" if kinds else "failure"
        raise GscanError(f"{agent.title} has no {failure} on {examples.name}; try another split")
    return examples[np.array(found)]
