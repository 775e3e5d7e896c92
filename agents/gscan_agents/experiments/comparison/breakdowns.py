"""Finds the kinds of example on which two agents differ, and a command to watch one of them."""

from typing import Any

import numpy as np

from gscan_agents.training.flags import command_line, data_flags
from gscan_env import Result
from gscan_env.data.dataset import OWN_EXAMPLES

ATTRIBUTES = ("verb", "adverb", "direction", "length")

Breakdown = dict[str, dict[str, Any]]
"""For each value of an attribute: its `examples`, the scores `a` and `b`, and `difference`."""


def clearest_difference(breakdown: Breakdown) -> str:
    """Return the value on which the agents differ most, allowing for its number of examples."""

    def strength(value: str) -> float:
        # Chance alone gives differences that shrink with the square root of the number.
        return abs(breakdown[value]["difference"]) * breakdown[value]["examples"] ** 0.5

    return max(breakdown, key=strength)


def _breakdown(a: list[Result], b: list[Result], split: str, attribute: str) -> Breakdown:
    """Set the two sides' mean scores beside each other, for each value of one attribute."""

    def stored(run: Result) -> dict[str, Any]:
        return run.splits[split]["breakdowns"][attribute]

    def mean_score(runs: list[Result], value: str) -> float:
        return round(float(np.mean([stored(run)[value]["exact_match"] for run in runs])), 4)

    breakdown = {}
    for value, scores in stored(a[0]).items():
        score_a, score_b = mean_score(a, value), mean_score(b, value)
        breakdown[value] = {
            "examples": scores["examples"],
            "a": score_a,
            "b": score_b,
            "difference": round(score_a - score_b, 4),
        }
    return breakdown


def _watch_command(
    a: list[Result], b: list[Result], split: str, attribute: str, value: str, a_leads: bool
) -> str | None:
    """Return a `gscan watch` command for an example with this value that only the leader solves.

    It is None if the data cannot be loaded again.
    """
    data = a[0].data
    examples = None if data["dataset"] == OWN_EXAMPLES else a[0].examples(split)
    if examples is None:
        return None
    values, value_ids = examples.attribute(attribute)
    has_value = (values.astype(str) == value)[value_ids]  # [example]

    def outcomes(run: Result) -> np.ndarray:
        return np.array(run.outcomes(split), int)[has_value]

    def solved(run: Result) -> int:
        return int(outcomes(run).sum())

    # The leader's best run and the other side's worst are sure to have such an example.
    leaders, trailers = (a, b) if a_leads else (b, a)
    best, worst = max(leaders, key=solved), min(trailers, key=solved)
    index = examples.indices[has_value][np.argmax(outcomes(best) - outcomes(worst))]

    agents, flags = [], []
    for run in (best, worst) if a_leads else (worst, best):
        # A result that was made in Python has no name by which the command could open its agent.
        if run.opened_as:
            agents.append(run.opened_as[0])
            flags += run.opened_as[1:]
    where = ["--split", split, "--index", str(index)]
    return command_line(
        ["gscan", "watch", *(agents or ["oracle"]), *where, *flags, *data_flags(data)]
    )


def break_down(a: list[Result], b: list[Result], split: str, paired: bool) -> dict[str, Breakdown]:
    """Return a breakdown for each attribute that all runs of both sides have stored.

    If the runs are `paired`, the value with the clearest difference gets a command under `watch`.
    """
    breakdowns = {}
    for attribute in ATTRIBUTES:
        if not all(attribute in run.splits[split]["breakdowns"] for run in [*a, *b]):
            continue
        breakdown = breakdowns[attribute] = _breakdown(a, b, split, attribute)

        value = clearest_difference(breakdown)
        difference = breakdown[value]["difference"]
        if paired and difference != 0:
            command = _watch_command(a, b, split, attribute, value, a_leads=difference > 0)
            if command:
                breakdown[value]["watch"] = command
    return breakdowns
