"""Writes scores as CSV, with a row for each run and split."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from typing import Any

from gscan_agents.experiments.groups import Group
from gscan_agents.experiments.report.published import published_beside
from gscan_env.utils.tables import PUBLISHED

_NUMBERS = ("examples", "exact_match", "token_accuracy", "goal_reached", "obeyed", "command_reward")
_COLUMNS = (
    "agent",
    "data",
    "seed",
    "budget",
    "split",
    *_NUMBERS,
    "caveats",
    "notes",
    "checked",
    "deviation",
    "checksum",
)

# A spreadsheet runs a cell that starts with =, +, - or @ as a formula. Depending on its settings,
# it also starts a new cell at a semicolon, a tab or a line break.
_BEFORE_A_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@])")


def _escape(cell: Any) -> Any:
    """Put a quote before any text that a spreadsheet would run."""
    return _BEFORE_A_FORMULA.sub(r"\1'", cell) if isinstance(cell, str) else cell


def _rows_of_runs(group: Group) -> Iterator[dict[str, Any]]:
    for result in group.results:
        for split, scores in result["splits"].items():
            yield {
                "agent": group.label,
                "data": group.data,
                "seed": result.training_seed,
                "budget": Group(group.label, [result]).budget,
                "split": split,
                **{key: scores[key] for key in _NUMBERS},
                "caveats": " ".join(result.remarks(split)),
                "notes": " ".join(result.notes),
                "checked": scores["checked"],
            }


def _published_rows(groups: Sequence[Group]) -> Iterator[dict[str, Any]]:
    """Yield each published score once, however many of the groups it fits."""
    texts = {}
    for group in groups:
        for name, scores in published_beside(group).items():
            for split, text in scores.items():
                texts[name, split] = text

    for (name, split), text in texts.items():
        # A column of numbers must hold nothing else, so "97.69 ± 0.22" fills two columns.
        mean, _, deviation = text.partition("±")
        yield {
            "agent": PUBLISHED + name,
            "data": "official",
            "split": split,
            "exact_match": float(mean),
            "deviation": float(deviation) if deviation else None,
        }


def to_csv(groups: Sequence[Group], published: bool) -> str:
    """Return the file's text. It stops before the last cell, which is for the file's checksum."""
    rows = [row for group in groups for row in _rows_of_runs(group)]
    if published:
        rows += _published_rows(groups)

    text = io.StringIO()
    writer = csv.DictWriter(text, _COLUMNS)
    writer.writeheader()
    for row in rows:
        writer.writerow({column: _escape(cell) for column, cell in row.items()})
    return text.getvalue().rstrip()
