"""Which scores of a table differ from those of one row, allowing for the number of tests."""

from collections.abc import Sequence

from gscan_agents.experiments.comparison.result import difference_on
from gscan_agents.experiments.groups import Group

Marks = dict[tuple[str, str], str]
"""By a row's label and a split."""
_LEVEL = 0.05


def marks_against(label: str | None, groups: Sequence[Group]) -> tuple[Marks, list[str]]:
    """The marks, by Holm's method, and the sentence that explains them."""
    if not (base := next((group for group in groups if group.label == label), None)):
        return {}, []
    pairs = [(g, s) for g in groups if g is not base for s in g.splits if s in base.splits]
    tests, marks = {(g.label, s): difference_on(g, base, s) for g, s in pairs}, {}
    for rank, (cell, found) in enumerate(sorted(tests.items(), key=lambda item: item[1].p)):
        if found.p * (len(tests) - rank) >= _LEVEL:
            break
        marks[cell] = " ↑" if found.difference > 0 else " ↓"
    alone = all(len(group.results) == 1 for group in groups)
    return marks, [
        f"↑ and ↓: above and below {label}, at p < {_LEVEL} after Holm's correction for "
        f"{len(tests)} tests." + " With one run a row, this tests models and not methods." * alone
    ]
