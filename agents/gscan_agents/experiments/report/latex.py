"""Writes tables and figures as one LaTeX file, which compiles alone and can also be `\\input`."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from gscan_agents.experiments.report.latex_text import latex_text
from gscan_agents.experiments.report.paths import relative_path
from gscan_env import GscanError
from gscan_env.utils.tables import PUBLISHED, TextTable

_MAX_AGENTS_PER_TABLE = 6
# These two are fractions of the width of a line.
_WIDTH_OF_ALL_SCORES = 0.78
_MAX_COLUMN_WIDTH = 0.2

_MINUS_SIGN = re.compile(r"(?<![\w.{}-])-(?=\d+\.\d)")
"""Matches a hyphen that starts a decimal number."""

# LaTeX sets \@nodocument to \relax at \begin{document}. That tells the file whether it has been
# \input into a paper, or needs a preamble of its own.
_OPENING = r"""% Compile this file as it is, or \input it into a paper.
% Figures need the package graphicx.
\expandafter\ifx\csname @nodocument\endcsname\relax
\def\gscanend{}
\else
\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{graphicx}
\newcommand\gscanhere[1]{\par\bigskip\noindent\minipage{\linewidth}%
  \expandafter\def\csname @captype\endcsname{#1}}
\renewenvironment{table*}[1][]{\gscanhere{table}}{\endminipage\par}
\renewenvironment{figure}[1][]{\gscanhere{figure}}{\endminipage\par}
\def\gscanend{\end{document}}
\begin{document}
\fi
% A figure is sought from this file's folder, and then from the one in which the report was made.
\edef\gscanfolder{\ifx\CurrentFilePath\undefined\else
  \ifx\CurrentFilePath\empty\else\CurrentFilePath/\fi\fi}
\def\gscanfigure#1#2{\IfFileExists{\gscanfolder#1}{\edef\gscanpath{\gscanfolder#1}}%
  {\def\gscanpath{#2}}\sbox0{\expandafter\includegraphics\expandafter{\gscanpath}}%
  \ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi}
"""


def _escape_cell(text: str) -> str:
    return _MINUS_SIGN.sub("$-$", latex_text(text))


def _row(cells: list[str]) -> str:
    first, *others = cells
    return " & ".join([first, *(rf"\raggedleft {cell}" for cell in others)]) + r" \tabularnewline"


def _table(table: TextTable) -> str:
    header, *rows = map(_row, table.lines(_escape_cell, r"\textsuperscript{[*]}"))
    score_columns = len(table.header) - 1
    width = min(_WIDTH_OF_ALL_SCORES / score_columns, _MAX_COLUMN_WIDTH)

    lines = [
        r"\begin{table*}[tp]",
        rf"\caption{{{latex_text(table.title)}.}}",
        r"\smallskip\centering\footnotesize\setlength\tabcolsep{2pt}\renewcommand\arraystretch{1.15}",
        rf"\begin{{tabular}}{{l*{{{score_columns}}}{{p{{{width:.3f}\linewidth}}}}}}",
        r"\hline",
        header,
        r"\hline",
        *rows,
        r"\hline",
        r"\end{tabular}\par",
    ]
    if table.note_lines:
        lines.append(r"\smallskip\raggedright\scriptsize")
        lines += [rf"{latex_text(note)}\par" for note in table.note_lines]
    lines.append(r"\end{table*}")
    return "\n".join(lines)


def _agents_as_columns(table: TextTable) -> Iterator[TextTable]:
    """Transpose a table of scores, as papers have it, and divide it evenly to fit the page."""
    table_count = math.ceil(len(table.rows) / _MAX_AGENTS_PER_TABLE)
    agents_per_table = math.ceil(len(table.rows) / table_count)

    for first in range(0, len(table.rows), agents_per_table):
        agents = table.rows[first : first + agents_per_table]
        if first == 0:
            title = f"{table.title}: mean ± standard deviation over seeds"
        else:
            title = f"{table.title}, continued"

        remarks = list(table.remarks)
        if any(agent[0].startswith(PUBLISHED) for agent in agents):
            remarks.insert(
                0, "Columns marked as published are other people's figures, on the official data."
            )

        header, *rows = zip(["", *table.header[1:]], *agents, strict=True)
        filled_rows = [row for row in rows if any(row[1:])]
        yield TextTable(title, header, filled_rows, remarks)


def _figure(figure: Path, caption: str, folder: Path) -> str:
    from_report = relative_path(figure, folder)
    from_current_folder = relative_path(figure, Path())
    if from_current_folder.startswith(".."):
        from_current_folder = from_report

    if figure.suffix.lower() == ".svg" or re.search(r"[%#{}\\]", from_report + from_current_folder):
        raise GscanError(
            f"LaTeX cannot include {figure}. Give a .pdf or .png without %, # or braces in its path"
        )
    lines = [
        r"\begin{figure}[tp]\centering",
        rf"\gscanfigure{{{from_report}}}{{{from_current_folder}}}",
        rf"\caption{{{latex_text(caption)}}}",
        r"\end{figure}",
    ]
    return "\n".join(lines)


def to_latex(
    scores: Sequence[TextTable],
    comparisons: Sequence[TextTable],
    figures: Mapping[Path, str],
    folder: Path,
) -> str:
    """Return a whole report. `figures` has each file's caption, and `folder` is the report's."""
    parts = [_OPENING]
    for table in scores:
        parts += [_table(part) for part in _agents_as_columns(table)]
    parts += [_table(table) for table in comparisons]
    parts += [_figure(figure, caption, folder) for figure, caption in figures.items()]
    parts.append("\\gscanend\n")
    return "\n\n".join(parts)
