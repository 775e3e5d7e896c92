"""`compare`, which tests the difference between two agents on each split."""

from typing import TYPE_CHECKING

import numpy as np

from gscan_agents.experiments.comparison.breakdowns import break_down
from gscan_agents.experiments.comparison.document import (
    Comparison,
    Side,
    SplitComparison,
    outcome_digest,
)
from gscan_agents.experiments.comparison.sides import SideLike, check_same_data, read_side
from gscan_agents.experiments.groups import Group, told_apart
from gscan_env import GscanError

if TYPE_CHECKING:
    from gscan_agents.experiments.comparison.intervals import Difference

_ENOUGH_SEEDS = 3
_WIDE_INTERVAL = 10.0
"""In points. A wider interval that includes 0 shows neither a difference nor equality."""


def _has_outcomes(group: Group, split: str) -> bool:
    """Say whether every run has stored which of the examples it got right."""
    return all(run.outcomes(split) is not None for run in group.having(split))


def _size(group: Group, split: str) -> int:
    return group.having(split)[0].splits[split]["examples"]


def difference_on(a: Group, b: Group, split: str) -> "Difference":
    """Test the difference in exact match on one split, example by example where that is known."""
    from gscan_agents.experiments.comparison import intervals  # SciPy takes a second to import.

    if _has_outcomes(a, split) and _has_outcomes(b, split):
        outcomes_a = np.array([run.outcomes(split) for run in a.having(split)])  # [run, example]
        outcomes_b = np.array([run.outcomes(split) for run in b.having(split)])
        return intervals.of_outcomes(outcomes_a, outcomes_b)

    scores_a, scores_b = np.array(a.scores(split)) / 100, np.array(b.scores(split)) / 100
    return intervals.of_scores(scores_a, scores_b, _size(a, split))


def _notes_on_seeds(runs_a: int, runs_b: int, found: "Difference") -> list[str]:
    """Return a warning if there are too few seeds for the test to mean much."""
    if runs_a == runs_b == 1:
        return []  # The whole comparison has a note on this.
    if min(runs_a, runs_b) < _ENOUGH_SEEDS:
        return [f"There are too few seeds to tell. Train at least {_ENOUGH_SEEDS} for each agent."]
    if found.low < 0 < found.high and found.high - found.low > _WIDE_INTERVAL:
        return ["The scores vary so much that there are too few seeds to tell."]
    return []


def _compare_split(a: Group, b: Group, split: str) -> SplitComparison:
    runs_a, runs_b = a.having(split), b.having(split)
    paired = _has_outcomes(a, split) and _has_outcomes(b, split)
    found = difference_on(a, b, split)
    return SplitComparison(
        label=a.first.split_label(split),
        examples=_size(a, split),
        a=round(float(np.mean(a.scores(split))), 4),
        b=round(float(np.mean(b.scores(split))), 4),
        difference=round(float(found.difference), 4),
        interval=[round(float(found.low), 4), round(float(found.high), 4)],
        p=found.p,
        test=found.test,
        paired=paired,
        notes=_notes_on_seeds(len(runs_a), len(runs_b), found),
        caveats=[f"{side.label}: {remark}" for side in (a, b) for remark in side.remarks(split)],
        breakdowns=break_down(runs_a, runs_b, split, paired),
    )


def _general_notes(a: Group, b: Group, splits: dict[str, SplitComparison]) -> list[str]:
    """Return the notes that concern all splits."""
    notes = []
    if len(a.results) == len(b.results) == 1:
        notes.append(
            "Each agent has one run, so this compares two trained models. To compare two methods, "
            "train several seeds of each."
        )
    if not all(split.paired for split in splits.values()):
        notes.append(
            "A result does not say which examples were right, so the test is unpaired and less "
            "sensitive. Evaluate that agent again."
        )
    not_shared = [split for split in (*a.splits, *b.splits) if split not in splits]
    if not_shared:
        notes.append(f"Only one of the agents was scored on {', '.join(not_shared)}.")
    return notes


def _describe_side(group: Group, splits: list[str]) -> Side:
    return Side(
        label=group.label,
        seeds=[result.training_seed for result in group.results],
        notes=group.notes,
        outcome_digests=[outcome_digest(result, splits) for result in group.results],
    )


def compare(a: SideLike, b: SideLike) -> Comparison:
    """Test whether two agents differ in exact match, on each split that both were scored on.

    With one run of each agent, the test is paired by example. With several runs, it also allows
    for the variation between seeds.

    Args:
        a: the first agent. This is a result, its file, a folder of one agent's results,
            "FOLDER/LABEL" for the results with that label in a folder, or a list of these.
        b: the second agent, which must have been scored on the same data.

    Returns:
        A's score minus B's on each split, with a 95% interval and a two-sided p-value.

    Example:
        >>> comparison = compare("runs/results/composer", "runs/results/seq2seq")
        >>> difference = comparison["splits"]["random"]["difference"]
    """
    side_a, side_b = told_apart([read_side(a), read_side(b)])
    check_same_data([*side_a.results, *side_b.results])
    shared = [split for split in side_a.splits if split in side_b.splits]
    if not shared:
        raise GscanError(
            f"{side_a.label} and {side_b.label} were scored on no split in common. Evaluate both "
            "with the same --split"
        )

    splits = {split: _compare_split(side_a, side_b, split) for split in shared}
    return Comparison(
        data=side_a.data,
        fingerprint=side_a.first.fingerprint,
        a=_describe_side(side_a, shared),
        b=_describe_side(side_b, shared),
        notes=_general_notes(side_a, side_b, splits),
        splits=splits,
    )
