"""Tables as Markdown, LaTeX and CSV. Whatever a cell holds stays text."""

import csv
import io
import re
from collections.abc import Sequence

from gscan_agents.report.published import PUBLISHED
from gscan_agents.report.results import Group, budget, seed
from gscan_agents.report.tables import Table
from gscan_env.evaluation.scores import METRICS

_LATEX = {c: "\\" + c for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "↳": r"\quad{}",
}


def _markdown(text: str) -> str:
    text = re.sub(r"[\\`*\[\]|$~]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def to_markdown(table: Table) -> str:
    header, *rows = (
        f"| {' | '.join(map(_markdown, row))} |" for row in (table.header, *table.rows)
    )
    title = [f"**{_markdown(table.title)}**", ""] if table.title else []
    return "\n".join([*title, header, "|" + "---|" * len(table.header), *rows, ""])


def _latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in " ".join(text.split()))


def to_latex(table: Table) -> str:
    header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in (table.header, *table.rows))
    begin = [
        r"\begin{table}",
        rf"\caption{{{_latex(table.title)}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
    ]
    return "\n".join([*begin, header, r"\hline", *rows, r"\end{tabular}", r"\end{table}", ""])


def _inert(cell: object) -> object:
    """A spreadsheet would run a text that starts like a formula."""
    starts_formula = isinstance(cell, str) and (
        cell.lstrip()[:1] in tuple("=+-@") or cell[:1] in ("\t", "\r")
    )
    return f"'{cell}" if starts_formula else cell


def to_csv(groups: Sequence[Group]) -> str:
    """One row for each run and split."""
    rows: list[list[object]] = [["agent", "data", "seed", "budget", "split", "examples", *METRICS]]
    for group in groups:
        for result in group.results:
            for split, scores in result["splits"].items():
                numbers = (scores[key] for key in ("examples", *METRICS))
                rows.append(
                    [group.label, group.data, seed(result), budget([result]), split, *numbers]
                )
    for name, cells in PUBLISHED.items():
        rows += [
            [name, "official", "", "", split, "", cell, "", ""]
            for split, cell in cells.items()
            if cell
        ]
    text = io.StringIO()
    csv.writer(text).writerows([map(_inert, row) for row in rows])
    return text.getvalue()
