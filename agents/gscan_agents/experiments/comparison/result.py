"""`compare`, and the document that it gives."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from gscan_agents.experiments.comparison.places import Places
from gscan_agents.experiments.comparison.sides import SideLike, check_same_data, read_side
from gscan_agents.experiments.groups import Group, told_apart
from gscan_env import GscanError, Result
from gscan_env.records.differences import SPLITS, digest_of
from gscan_env.records.stored import Document, Stored
from gscan_env.utils.extras import require_extra
from gscan_env.utils.tables import TextTable, noted

if TYPE_CHECKING:
    from gscan_agents.experiments.comparison.intervals import Difference

COMPARISON_FORMAT = "gscan-env comparison"
_ENOUGH_SEEDS = 3
_WIDE = 10.0
"""In points: an interval that is wider and includes 0 shows neither a difference nor equality."""


def p_text(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


class Side(Stored):
    label: str
    seeds: list[int | None]
    notes: list[str]
    results: list[str] | None = None
    """A digest of each result that was compared; None if that was never recorded."""


class Gap(Stored):
    """The two sides on one split."""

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


def _digest(result: Result, splits: Iterable[str]) -> str:
    facts = {what: fact.value for what, fact in result.facts().items() if what != SPLITS}
    return digest_of([facts, [result.splits.get(split) for split in splits]])


class Comparison(Document):
    """Two agents' scores, and their difference on each split. It reads as its JSON does."""

    format: str = COMPARISON_FORMAT
    version: int = 2
    data: str
    fingerprint: str
    a: Side
    b: Side
    notes: list[str]
    splits: dict[str, Gap]

    def outdated_by(self, groups: Sequence[Group]) -> str | None:
        """The label of a side whose results, among these, are no longer those that it compared."""
        results = [result for group in groups for result in group.results]
        for key, side in (("a", self.a), ("b", self.b)):
            now = [r for r in results if side.label.split(", ")[0] == r.label.split(", ")[0]]
            if side.results is not None:
                holds = set(side.results) <= {_digest(result, self.splits) for result in now}
            else:
                then = Group("", [r for r in now if (r.training_seed or 0) in side.seeds])
                means = {s: np.mean(then.scores(s) or [-1]) for s in self.splits}
                holds = all(abs(means[s] - gap[key]) < 1e-3 for s, gap in self.splits.items())
            if now and not holds:
                return side.label
        return None

    def to_frame(self) -> Any:
        """A pandas data frame with a row for each split."""
        require_extra("notebook", "a data frame")
        import pandas as pd

        rows = [
            {"split": name, **{key: s[key] for key in ("examples", "a", "b", "difference", "p")}}
            | {"low": s.interval[0], "high": s.interval[1], "caveats": " ".join(s.caveats)}
            for name, s in self.splits.items()
        ]
        return pd.DataFrame(rows)

    def table(self) -> TextTable:
        """A row for each split."""
        a, b, rows = self.a, self.b, []
        for name, s in self.splits.items():
            gap = f"{s.difference:+.2f}", "{:+.2f} to {:+.2f}".format(*s.interval), p_text(s.p)
            rows.append([noted(s.label or name, [*s.caveats, *s.notes]), s.a, s.b, *gap])
        tests = " or ".join(dict.fromkeys(s.test for s in self.splits.values()))
        title = (
            f"{a.label} less {b.label}, in points of exact match, on {self.data}. "
            f"Runs: {len(a.seeds)} and {len(b.seeds)}. Method: {tests}"
        )
        names = [noted(side.label, side.notes) for side in (a, b)]
        return TextTable(
            title, ["split", *names, "difference", "95% interval", "p"], rows, self.notes
        )

    def _repr_html_(self) -> str:
        return self.table().to_html()


def _seed_notes(counts: list[int], low: float, high: float) -> list[str]:
    if max(counts) == 1:
        return []
    if min(counts) < _ENOUGH_SEEDS:
        return [f"There are too few seeds to tell: train at least {_ENOUGH_SEEDS} a side."]
    if low < 0 < high and high - low > _WIDE:
        return ["The seeds vary so much that there are too few seeds to tell."]
    return []


def difference_on(a: Group, b: Group, split: str) -> "Difference":
    from gscan_agents.experiments.comparison import intervals  # SciPy takes a second to import

    outcomes = [[run.outcomes(split) for run in side.having(split)] for side in (a, b)]
    if all(each is not None for side in outcomes for each in side):
        return intervals.of_outcomes(np.array(outcomes[0]), np.array(outcomes[1]))
    scores = (np.array(side.scores(split)) / 100 for side in (a, b))
    return intervals.of_scores(
        next(scores), next(scores), a.having(split)[0].splits[split]["examples"]
    )


def _split(a: Group, b: Group, split: str, places: Places) -> dict[str, Any]:
    runs, found = [a.having(split), b.having(split)], difference_on(a, b, split)
    scores = [np.array(side.scores(split)) for side in (a, b)]
    examples, paired = runs[0][0].splits[split]["examples"], "unpaired" not in found.test
    return {
        "label": a.first.split_label(split),
        "examples": examples,
        "a": round(float(scores[0].mean()), 4),
        "b": round(float(scores[1].mean()), 4),
        "difference": round(float(found.difference), 4),
        "interval": [round(float(found.low), 4), round(float(found.high), 4)],
        "p": found.p,
        "test": found.test,
        "paired": paired,
        "notes": _seed_notes([len(side) for side in runs], found.low, found.high),
        "caveats": [f"{g.label}: {c}" for g in (a, b) for c in g.remarks(split)],
        "breakdowns": places.of(split, paired),
    }


def _notes(a: Group, b: Group, splits: dict[str, Any]) -> list[str]:
    notes = []
    if len(a.results) == len(b.results) == 1:
        notes.append(
            "One run a side: this tests these two models. For two methods, that is too few seeds."
        )
    if not all(each["paired"] for each in splits.values()):
        notes.append(
            "A result without outcomes makes it unpaired, and less sharp. Evaluate it again."
        )
    if alone := [split for split in (*a.splits, *b.splits) if split not in splits]:
        notes.append(f"Only one side has {', '.join(alone)}.")
    return notes


def compare(a: SideLike, b: SideLike) -> Comparison:
    """Test the difference in exact match between two agents, A less B, on each split of both.

    With one run a side, the examples are paired. With more, the seeds vary too.

    Args:
        a: a result, its file, a folder of results, `FOLDER/LABEL`, or a list of these.
        b: likewise, on the same data.
    """
    one, other = told_apart([read_side(a), read_side(b)])
    check_same_data([*one.results, *other.results])
    if not (shared := [split for split in one.splits if split in other.splits]):
        raise GscanError(f"{one.label} and {other.label} were scored on no split in common")
    places = Places(one, other)
    splits = {split: _split(one, other, split, places) for split in shared}
    sides = {
        name: {
            "label": side.label,
            "seeds": [result.training_seed for result in side.results],
            "notes": side.notes,
            "results": [_digest(result, shared) for result in side.results],
        }
        for name, side in (("a", one), ("b", other))
    }
    about = {"data": one.data, "fingerprint": one.first.fingerprint, "splits": splits}
    return Comparison.model_validate(about | sides | {"notes": _notes(one, other, splits)})
