"""Tables as Markdown and CSV. Whatever a cell holds stays text."""

import csv
import io
import re
from collections.abc import Sequence

from gscan_agents.experiments.groups import Group, budget, caveats_of, notes_of
from gscan_agents.experiments.report.tables import PUBLISHED
from gscan_agents.experiments.tabular import ReportTable
from gscan_env.evaluation.results import METRICS

CSV_HEADER = ("agent", "data", "seed", "budget", "split", "examples", *METRICS)


def _markdown(text: str) -> str:
    text = re.sub(r"[\\`*\[\]|$~]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def to_markdown(table: ReportTable) -> str:
    def cell(text: str) -> str:
        return _markdown(text) + (table.marks(text) and f" <sup>[{table.marks(text)}]</sup>")

    header, *rows = (f"| {' | '.join(map(cell, row))} |" for row in (table.header, *table.rows))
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
    rows: list[list[object]] = [[*CSV_HEADER, "caveats", "notes"]]
    for group in groups:
        for result in group.results:
            run = [group.label, group.data, result.training_seed, budget([result])]
            for split, scores in result["splits"].items():
                numbers = (scores[key] for key in ("examples", *METRICS))
                notes = " ".join(caveats_of([result], split)), " ".join(notes_of([result]))
                rows.append([*run, split, *numbers, *notes])
    for benchmark in {
        group.first.benchmark.name: group.first.benchmark for group in groups
    }.values():
        for name, cells in benchmark.published.items():
            rows += [
                [PUBLISHED + name, "official", "", "", split, "", cell, "", "", "", ""]
                for split, cell in cells.items()
                if cell
            ]
    text = io.StringIO()
    csv.writer(text).writerows([map(_inert, row) for row in rows])
    return text.getvalue()
