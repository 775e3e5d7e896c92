"""Decides which published scores may stand beside a table's own."""

import re

from gscan_agents.experiments.groups import Group
from gscan_env import Result
from gscan_env.data.benchmark import RANDOM, benchmark_named
from gscan_env.data.conditions import SHOTS
from gscan_env.data.dataset import OWN_EXAMPLES

_OPTIONS_THAT_CHANGE_THE_TASK = ("exam", "benchmark_splits", "rewired", "grid_size", "resampling")
_DEFAULT_K = 1


def _is_the_published_task(result: Result) -> bool:
    """Say whether a result's data follows the authors' recipe, with no filter on its splits."""
    if result.filter or result.subset or result.data["dataset"] == OWN_EXAMPLES:
        return False
    if result.own_world is not None:
        return False
    recipe = benchmark_named(result.benchmark).sets.get(result.data["dataset"])
    for option in _OPTIONS_THAT_CHANGE_THE_TASK:
        if result.data.get(option) not in (None, getattr(recipe, option, None)):
            return False
    return True


def _official_splits(group: Group) -> list[str]:
    """Return those of a group's splits that are what the papers mean by their names."""
    result = group.first
    benchmark = benchmark_named(result.benchmark)
    splits = [split for split in group.splits if benchmark.owns(split, result.held_out)]

    # A user's hold-out takes examples out of the random split, and the length set has its own.
    has_own_hold_outs = isinstance(result.data.get("held_out"), dict)
    if has_own_hold_outs or result.data["dataset"] == "length":
        return [split for split in splits if split != RANDOM]
    return splits


def _k_of_row(name: str) -> int:
    """Return the number of few-shot examples with which a published row was trained."""
    stated = re.search(r"k = (\d+)", name)
    return int(stated[1]) if stated else _DEFAULT_K


def published_beside(group: Group) -> dict[str, dict[str, str]]:
    """Return, by the name of each published row, its scores on the splits that the group shares."""
    result = group.first
    if not _is_the_published_task(result):
        return {}

    rows = {}
    for name, scores in benchmark_named(result.benchmark).published.items():
        k = _k_of_row(name)
        # A row with the default k stands beside any data, but not on a split whose shots differ.
        if k not in (_DEFAULT_K, result.data.get("k")):
            continue
        rows[name] = {
            split: scores[split]
            for split in _official_splits(group)
            if scores.get(split) and result.held_out.get(split, {}).get(SHOTS, k) == k
        }
    return rows
