"""`compare`, and the document that it gives."""

from typing import Any

import numpy as np

from gscan_agents.experiments.comparison.places import Places
from gscan_agents.experiments.comparison.sides import SideLike, check_same_data, read_side
from gscan_agents.experiments.groups import Group, caveats_of, notes_of, reading
from gscan_agents.experiments.tabular import ReportTable, noted
from gscan_env import GscanError
from gscan_env.support.extras import require_extra
from gscan_env.support.files import PathLike, write_json

COMPARISON_FORMAT, COMPARISON_VERSION = "gscan-env comparison", 1
_ENOUGH_SEEDS = 3
_WIDE = 10.0
"""In points: an interval that is wider and includes 0 shows neither a difference nor equality."""


def p_text(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


class Comparison(dict[str, Any]):
    """Two agents' scores, and their difference on each split: a plain dictionary."""

    def save(self, path: PathLike) -> None:
        """Write it as JSON. A report shows the comparisons that it finds among its results."""
        write_json(path, self)

    def to_frame(self) -> Any:
        """A pandas data frame with a row for each split."""
        require_extra("notebook", "a data frame")
        import pandas as pd

        rows = [
            {"split": name, **{key: s[key] for key in ("examples", "a", "b", "difference", "p")}}
            | {"low": s["interval"][0], "high": s["interval"][1], "caveats": " ".join(s["caveats"])}
            for name, s in self["splits"].items()
        ]
        return pd.DataFrame(rows)

    def _repr_html_(self) -> str:
        return comparison_table(self).to_html()


def comparison_table(comparison: Comparison) -> ReportTable:
    a, b, splits = comparison["a"], comparison["b"], comparison["splits"]
    rows = [
        [
            noted(name, [*s["caveats"], *s["notes"]]),
            f"{s['a']:.2f}",
            f"{s['b']:.2f}",
            f"{s['difference']:+.2f}",
            "{:+.2f} to {:+.2f}".format(*s["interval"]),
            p_text(s["p"]),
        ]
        for name, s in splits.items()
    ]
    names = [noted(str(side["label"]), side["notes"]) for side in (a, b)]
    tests = " or ".join(dict.fromkeys(s["test"] for s in splits.values()))
    title = (
        f"{a['label']} less {b['label']}, in points of exact match, on {comparison['data']}. "
        f"Runs: {len(a['seeds'])} and {len(b['seeds'])}. Method: {tests}"
    )
    header = ["split", *names, "difference", "95% interval", "p"]
    return ReportTable(title, header, rows, comparison["notes"])


def _seed_notes(counts: list[int], low: float, high: float) -> list[str]:
    if max(counts) == 1:
        return []
    if min(counts) < _ENOUGH_SEEDS:
        return [f"There are too few seeds to tell: train at least {_ENOUGH_SEEDS} a side."]
    if low < 0 < high and high - low > _WIDE:
        return ["The seeds vary so much that there are too few seeds to tell."]
    return []


def _split(a: Group, b: Group, split: str, places: Places) -> dict[str, Any]:
    from gscan_agents.experiments.comparison import intervals  # SciPy takes a second to import

    runs = [[run for run in side.results if split in run["splits"]] for side in (a, b)]
    outcomes = [[run.outcomes(split) for run in side] for side in runs]
    scores = [np.array(side.scores(split)) for side in (a, b)]
    examples = runs[0][0]["splits"][split]["examples"]
    paired = all(each is not None for side in outcomes for each in side)
    if paired:
        found = intervals.of_outcomes(np.array(outcomes[0]), np.array(outcomes[1]))
    else:
        found = intervals.of_scores(scores[0] / 100, scores[1] / 100, examples)
    return {
        "examples": examples,
        "a": round(float(scores[0].mean()), 4),
        "b": round(float(scores[1].mean()), 4),
        "difference": round(float(found.difference), 4),
        "interval": [round(float(found.low), 4), round(float(found.high), 4)],
        "p": found.p,
        "test": found.test,
        "paired": paired,
        "notes": _seed_notes([len(side) for side in runs], found.low, found.high),
        "caveats": [f"{g.label}: {c}" for g in (a, b) for c in caveats_of(g.results, split)],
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
            "A result of format version 1 keeps no outcomes, so the comparison is unpaired, and "
            "less sharp. Evaluate again to pair it."
        )
    for side in (a, b):
        seeds = [[r.training_seed for r in side.results if s in r["splits"]] for s in splits]
        if any(len(set(each)) < len(each) for each in seeds):
            notes.append(
                f"Results of {side.label} share a training seed, and each is counted as a run of "
                "its own. Remove copies, or give --training-seed."
            )
    if alone := [split for split in (*a.splits, *b.splits) if split not in splits]:
        notes.append(f"Only one side has {', '.join(alone)}.")
    return notes


def compare(a: SideLike, b: SideLike) -> Comparison:
    """Test the difference in exact match between two agents, A less B, on each split of both.

    With one run a side, the examples are paired. With more, seeds and examples are resampled.

    Args:
        a: a result, its file, a folder of results, `FOLDER/LABEL`, or a list of these.
        b: likewise, on the same data.
    """
    one, other = read_side(a), read_side(b)
    check_same_data([*one.results, *other.results])
    if not (shared := [split for split in one.splits if split in other.splits]):
        raise GscanError(f"{one.label} and {other.label} were scored on no split in common")
    places = Places(one, other)
    with reading(f"a result of {one.label} or {other.label}"):
        splits = {split: _split(one, other, split, places) for split in shared}
    sides = {
        name: {
            "label": side.label,
            "seeds": [result.training_seed for result in side.results],
            "notes": notes_of(side.results),
        }
        for name, side in (("a", one), ("b", other))
    }
    return Comparison(
        format=COMPARISON_FORMAT,
        version=COMPARISON_VERSION,
        data=one.data,
        fingerprint=one.first["fingerprint"],
        **sides,
        notes=_notes(one, other, splits),
        splits=splits,
    )
