"""Tables as Markdown and CSV. Whatever a cell holds stays text."""

import csv
import io
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from gscan_agents.experiments.groups import Group
from gscan_agents.experiments.report.tables import published_beside
from gscan_env.evaluation.results import NUMBERS
from gscan_env.utils.tables import PUBLISHED, TextTable

_OF_A_RUN = ("agent", "data", "seed", "budget")
_HEADER = (*_OF_A_RUN, "split", *NUMBERS, "caveats", "notes", "checked", "deviation", "checksum")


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


def relative(figure: Path, folder: Path) -> str:
    return Path(os.path.relpath(figure.resolve(), folder.resolve())).as_posix()


def markdown_figure(figure: Path, caption: str, folder: Path) -> str:
    return f"![{_markdown(caption)}]({quote(relative(figure, folder))})\n"


def _inert(cell: object) -> object:
    """A spreadsheet runs what starts like a formula, and may take any of several separators."""
    return (
        re.sub(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@])", r"\1'", cell) if isinstance(cell, str) else cell
    )


def to_csv(groups: Sequence[Group], published: bool) -> str:
    """One row for each run and split. A column of numbers holds nothing else."""
    rows: list[dict[str, Any]] = []
    for group in groups:
        for result in group.results:
            run = group.label, group.data, result.training_seed, Group("", [result]).budget
            for split, scores in result["splits"].items():
                row = dict(zip(_OF_A_RUN, run, strict=True)) | {"split": split}
                row |= {key: scores[key] for key in (*NUMBERS, "checked")}
                notes = {"caveats": result.remarks(split), "notes": result.notes}
                rows.append(row | {key: " ".join(texts) for key, texts in notes.items()})
    beside = (published_beside(group).items() for group in groups if published)
    cells = {(k, s): cell for each in beside for k, found in each for s, cell in found.items()}
    for (name, split), cell in cells.items():
        numbers = zip(("exact_match", "deviation"), map(float, cell.split("±")), strict=False)
        rows.append(
            {"agent": PUBLISHED + name, "data": "official", "split": split, **dict(numbers)}
        )
    text = io.StringIO()
    csv.writer(text).writerows([_HEADER, *([_inert(r.get(k)) for k in _HEADER] for r in rows)])
    return text.getvalue().rstrip()  # the last cell is for the checksum
