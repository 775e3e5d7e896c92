"""Marks the scores of a table that differ from those of one row, for `gscan report --against`."""

from collections.abc import Sequence

from gscan_agents.experiments.comparison.comparing import difference_on
from gscan_agents.experiments.groups import Group

Marks = dict[tuple[str, str], str]
"""The text to put after a score, by the label of its row and its split."""


def marks_against(label: str | None, groups: Sequence[Group]) -> tuple[Marks, list[str]]:
    """Return the marks, and a note that explains them. Both are empty if no row has the label."""
    reference = next((group for group in groups if group.label == label), None)
    if reference is None:
        return {}, []
    # SciPy takes a second to import, and most reports do not need it.
    from gscan_agents.experiments.comparison.intervals import SIGNIFICANCE_LEVEL

    tests = {}
    for group in groups:
        for split in group.splits:
            if group is not reference and split in reference.splits:
                tests[group.label, split] = difference_on(group, reference, split)

    # Holm's method goes from the smallest p-value up, multiplies each by the number of tests that
    # are left, and stops at the first that is not significant.
    marks = {}
    for rank, cell in enumerate(sorted(tests, key=lambda cell: tests[cell].p)):
        if tests[cell].p * (len(tests) - rank) >= SIGNIFICANCE_LEVEL:
            break
        marks[cell] = " ↑" if tests[cell].difference > 0 else " ↓"

    note = (
        f"↑ and ↓ mark scores above and below those of {label}, at p < {SIGNIFICANCE_LEVEL} after "
        f"Holm's correction for {len(tests)} tests."
    )
    if all(len(group.results) == 1 for group in groups):
        note += " Each row has one run, so this compares trained models and not methods."
    return marks, [note]
