"""Tables as Markdown and CSV. Whatever a cell holds stays text."""

import csv
import io
import re
from collections.abc import Sequence

from gscan_agents.experiments.groups import Group
from gscan_agents.experiments.report.tables import published_beside
from gscan_env.evaluation.results import NUMBERS
from gscan_env.support.tables import PUBLISHED, TextTable

_HEADER = (
    "agent",
    "data",
    "seed",
    "budget",
    "split",
    *NUMBERS,
    "caveats",
    "notes",
    "checked",
    "checksum",
)


def _markdown(text: str) -> str:
    text = re.sub(r"[\\`*\[\]|$~]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def to_markdown(table: TextTable) -> str:
    marked = table.lines(_markdown, " <sup>[*]</sup>")
    header, *rows = (f"| {' | '.join(cells)} |" for cells in marked)
    title = [f"**{_markdown(table.title)}**", ""] if table.title else []
    notes = [f"- {_markdown(note)}" for note in table.note_lines]
    lines = [*title, header, "|" + "---|" * len(table.header), *rows, ""]
    return "\n".join([*lines, *notes, ""] if notes else lines)


def _inert(cell: object) -> object:
    """A spreadsheet would run a text that starts like a formula."""
    starts_formula = isinstance(cell, str) and (
        cell.lstrip()[:1] in tuple("=+-@") or cell[:1] in ("\t", "\r")
    )
    return f"'{cell}" if starts_formula else cell


def to_csv(groups: Sequence[Group]) -> str:
    """One row for each run and split."""
    rows: list[list[object]] = []
    for group in groups:
        for result, seed in zip(group.results, group.seeds, strict=True):
            run = [group.label, group.data, seed, Group("", [result]).budget]
            for split, scores in result["splits"].items():
                notes = " ".join(result.remarks(split)), " ".join(result.notes)
                rows.append(
                    [*run, split, *(scores[key] for key in NUMBERS), *notes, scores["checked"]]
                )
    published = {
        (k, split): cell
        for g in groups
        for k, cells in published_beside(g).items()
        for split, cell in cells.items()
    }
    for (name, split), cell in published.items():
        rows.append([PUBLISHED + name, "official", "", "", split, "", cell, "", "", "", "", ""])
    text = io.StringIO()
    csv.writer(text).writerows([_HEADER, *([*map(_inert, row), ""] for row in rows)])
    return text.getvalue().rstrip()  # the last cell is for the checksum
