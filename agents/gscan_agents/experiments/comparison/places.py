"""Where two agents differ, with the command that plays such an example."""

from typing import Any

import numpy as np

from gscan_agents.experiments.groups import Group
from gscan_agents.training.flags import command_line, data_flags
from gscan_env import Result
from gscan_env.data.dataset import OWN_EXAMPLES

ATTRIBUTES = ("verb", "adverb", "direction", "length")


def _mean(runs: list[Result], split: str, attribute: str, value: str) -> float:
    parts = (run["splits"][split]["breakdowns"][attribute][value] for run in runs)
    return float(np.mean([part["exact_match"] for part in parts]))


class Places:
    def __init__(self, a: Group, b: Group) -> None:
        self._sides = a, b

    def _watch(
        self, runs: list[list[Result]], split: str, attribute: str, value: str, sign: float
    ) -> str | None:
        first = runs[0][0]
        if first.data["dataset"] == OWN_EXAMPLES or (examples := first.examples(split)) is None:
            return None
        values, which = examples.attribute(attribute)
        there = (values.astype(str) == value)[which]
        # The runs that are furthest apart in this direction surely have such an example.
        outcomes = [np.array([run.outcomes(split) for run in side], int)[:, there] for side in runs]
        a, b = (sign * outcomes[0].sum(1)).argmax(), (sign * outcomes[1].sum(1)).argmin()
        index = examples.indices[there][(sign * (outcomes[0][a] - outcomes[1][b])).argmax()]
        agents = [each for each in (runs[0][a].opened_as, runs[1][b].opened_as) if each]
        names = [each[0] for each in agents] or ["oracle"]
        flags = [word for each in agents for word in each[1:]] + data_flags(first.data)
        return command_line(
            ["gscan", "watch", *names, "--split", split, "--index", str(index), *flags]
        )

    def of(self, split: str, paired: bool) -> dict[str, dict[str, Any]]:
        """For each attribute, every value's scores. The one that matters most has a command."""
        runs = [side.having(split) for side in self._sides]
        found: dict[str, dict[str, Any]] = {}
        for attribute in ATTRIBUTES:
            stored = [run.splits[split]["breakdowns"] for side in runs for run in side]
            if not all(attribute in each for each in stored):
                continue
            parts = found.setdefault(attribute, {})
            for value, part in stored[0][attribute].items():
                a, b = (round(_mean(side, split, attribute, value), 4) for side in runs)
                gap = {"a": a, "b": b, "difference": round(a - b, 4)}
                parts[value] = {"examples": part["examples"], **gap}
            value = widest(parts)
            sign = np.sign(parts[value]["difference"])
            if paired and sign and (command := self._watch(runs, split, attribute, value, sign)):
                parts[value]["watch"] = command
        return found


def widest(parts: dict[str, Any]) -> str:
    """The value with the plainest gap: one of a few examples counts for less than one of many."""
    return max(parts, key=lambda v: abs(parts[v]["difference"]) * parts[v]["examples"] ** 0.5)
