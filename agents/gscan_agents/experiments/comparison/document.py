"""`Comparison`: what `compare` returns, and what `gscan compare --json` writes."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from pydantic import Field

from gscan_agents.experiments.groups import Group
from gscan_env import Result
from gscan_env.records.differences import digest_of
from gscan_env.records.stored import Document, Stored
from gscan_env.utils.extras import require_extra
from gscan_env.utils.tables import TextTable, noted

COMPARISON_FORMAT = "gscan-env comparison"
_SMALLEST_SHOWN_P = 0.001
_SCORE_TOLERANCE = 1e-3
"""In points. Stored scores are rounded, so equal ones may differ by less than this."""


def _p_text(p: float) -> str:
    return f"< {_SMALLEST_SHOWN_P}" if p < _SMALLEST_SHOWN_P else f"{p:.3f}"


def outcome_digest(result: Result, splits: Iterable[str]) -> str:
    """Return a digest of all that a comparison takes from a result, on the given splits.

    It leaves out the rest of the result, to which a later release may add entries.
    """
    compared: list[Any] = [result.weights, result.training_seed]
    for split in splits:
        if split in result.splits:
            scores = result.splits[split]
            compared.append([scores[key] for key in ("exact_match", "outcomes", "caveats")])
    return digest_of(compared)


def _base_label(label: str) -> str:
    """Drop what a table adds, after a comma, to tell rows with the same label apart."""
    return label.partition(", ")[0]


class Side(Stored):
    """One of the two agents."""

    label: str
    seeds: list[int | None]
    notes: list[str]
    outcome_digests: list[str] | None = None
    """The `outcome_digest` of each result that was compared. Older files have none."""


class SplitComparison(Stored):
    """The two agents on one split. Scores are in percent, and differences are A minus B."""

    label: str = ""
    examples: int
    a: float
    b: float
    difference: float
    interval: list[float] = Field(min_length=2, max_length=2)
    p: float
    test: str
    paired: bool
    notes: list[str]
    caveats: list[str]
    breakdowns: dict[str, dict[str, Any]]


class Comparison(Document):
    """Two agents' scores, and a test of their difference on each split.

    Its entries can be read as attributes or by key. `a` and `b` describe the agents. Each entry of
    `splits` has the scores `a` and `b`, their `difference`, its 95% `interval` and its `p`.

    Example:
        >>> comparison = Comparison.read("test.json")
        >>> low, high = comparison["splits"]["random"]["interval"]
    """

    format: str = COMPARISON_FORMAT
    version: int = 2
    data: str
    fingerprint: str
    a: Side
    b: Side
    notes: list[str]
    splits: dict[str, SplitComparison]

    def outdated_by(self, groups: Sequence[Group]) -> str | None:
        """Return the label of a side that has been scored again since, if these groups have one."""
        results = [result for group in groups for result in group.results]
        for key in ("a", "b"):
            label = self[key].label
            current = [each for each in results if _base_label(each.label) == _base_label(label)]
            if current and not self._was_made_from(key, current):
                return label
        return None

    def _was_made_from(self, key: str, results: list[Result]) -> bool:
        """Say whether the results that side "a" or "b" was made from are among these."""
        side: Side = self[key]
        if side.outcome_digests is not None:
            return set(side.outcome_digests) <= {outcome_digest(r, self.splits) for r in results}

        # Without digests, the mean scores of the same seeds have to do.
        seeds = [seed or 0 for seed in side.seeds]
        same_seeds = Group("", [each for each in results if (each.training_seed or 0) in seeds])
        for split, compared in self.splits.items():
            scores = same_seeds.scores(split)
            if not scores or abs(np.mean(scores) - compared[key]) >= _SCORE_TOLERANCE:
                return False
        return True

    def to_frame(self) -> Any:
        """Return a pandas data frame with a row for each split."""
        require_extra("notebook", "a data frame")
        import pandas as pd

        rows = []
        for name, split in self.splits.items():
            numbers = {key: split[key] for key in ("examples", "a", "b", "difference", "p")}
            low, high = split.interval
            caveats = " ".join(split.caveats)
            rows.append({"split": name, **numbers, "low": low, "high": high, "caveats": caveats})
        return pd.DataFrame(rows)

    def table(self) -> TextTable:
        """Return the table that `gscan compare` prints, with a row for each split."""
        rows = []
        for name, split in self.splits.items():
            low, high = split.interval
            rows.append(
                [
                    noted(split.label or name, [*split.caveats, *split.notes]),
                    split.a,
                    split.b,
                    f"{split.difference:+.2f}",
                    f"{low:+.2f} to {high:+.2f}",
                    _p_text(split.p),
                ]
            )

        tests = " or ".join(dict.fromkeys(split.test for split in self.splits.values()))
        title = (
            f"{self.a.label} less {self.b.label}, in points of exact match, on {self.data}. "
            f"Runs: {len(self.a.seeds)} and {len(self.b.seeds)}. Method: {tests}"
        )
        agents = [noted(side.label, side.notes) for side in (self.a, self.b)]
        header = ["split", *agents, "difference", "95% interval", "p"]
        return TextTable(title, header, rows, self.notes)

    def _repr_html_(self) -> str:
        return self.table().to_html()
