"""Tables and figures as one LaTeX file, which compiles by itself and can be `\\input` as well."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from gscan_agents.experiments.report.formats import relative
from gscan_env import GscanError
from gscan_env.utils.tables import PUBLISHED, TextTable

_MOST_COLUMNS = 6
_SPELLED = {c: "\\" + c for c in "&%$#{}"} | {
    "_": r"\_\allowbreak{}",
    "/": r"/\allowbreak{}",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "`": r"\textasciigrave{}",
    "[": "{[}",
    "*": "{*}",
    "λ": r"$\lambda$",
    "±": r"$\pm$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
}
_KNOWN_TO_EVERY_ENGINE = "ßæÆøØœŒłŁ‘’“”–—°×µ…"  # noqa: RUF001
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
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


def _character(character: str) -> str:
    letter, *accents = list(unicodedata.normalize("NFD", character))
    greek = "α" <= character <= "ω" and character not in "ος"  # noqa: RUF001
    if character in _SPELLED:
        return _SPELLED[character]
    if " " <= character <= "~" or character in _KNOWN_TO_EVERY_ENGINE:
        return character
    if letter.isascii() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{letter}}}"
    if greek:
        return f"$\\{unicodedata.name(character).split()[-1].lower()}$"
    return f"{{[}}U+{ord(character):04X}]"  # pdfLaTeX would stop at it


def latex_text(text: str) -> str:
    text = "".join(map(_character, unicodedata.normalize("NFC", " ".join(text.split()))))
    return re.sub(r"-(?=-)", "-{}", text).replace(r" $\pm$ ", r"\,$\pm$\,")


def _table(table: TextTable) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"(?<![\w.{}-])-(?=\d+\.\d)", "$-$", latex_text(text))

    header, *rows = (
        " & ".join([first, *(rf"\raggedleft {each}" for each in others)]) + r" \tabularnewline"
        for first, *others in table.lines(escaped, r"\textsuperscript{[*]}")
    )
    count = len(table.header) - 1
    width = min(0.78 / count, 0.2)
    notes = [rf"{latex_text(note)}\par" for note in table.note_lines]
    return "\n".join(
        [
            r"\begin{table*}[tp]",
            rf"\caption{{{latex_text(table.title)}.}}",
            r"\smallskip\centering\footnotesize\setlength\tabcolsep{2pt}\renewcommand\arraystretch{1.15}",
            rf"\begin{{tabular}}{{l*{{{count}}}{{p{{{width:.3f}\linewidth}}}}}}",
            r"\hline",
            header,
            r"\hline",
            *rows,
            r"\hline",
            r"\end{tabular}\par",
            *([r"\smallskip\raggedright\scriptsize", *notes] if notes else []),
            r"\end{table*}",
        ]
    )


def _as_columns(table: TextTable) -> Iterator[TextTable]:
    """Agents as columns, as papers have them, in as many tables as the page's width needs."""
    remark = "Columns marked as published are other people's figures, on the official data."
    size = math.ceil(len(table.rows) / math.ceil(len(table.rows) / _MOST_COLUMNS))
    for first in range(0, len(table.rows), size):
        rows = table.rows[first : first + size]
        title = table.title + (", continued" if first else ": mean ± standard deviation over seeds")
        remarks = [remark] if any(row[0].startswith(PUBLISHED) for row in rows) else []
        remarks += table.remarks
        header, *columns = zip(["", *table.header[1:]], *rows, strict=True)
        yield TextTable(title, header, [row for row in columns if any(row[1:])], remarks)


def _figure(figure: Path, title: str, folder: Path) -> str:
    path, from_here = (relative(figure, start) for start in (folder, Path()))
    from_here = path if from_here.startswith("..") else from_here
    if figure.suffix.lower() == ".svg" or re.search(r"[%#{}\\]", path + from_here):
        raise GscanError(
            f"LaTeX cannot include {figure}; give a .pdf or .png without %, # or braces in its path"
        )
    picture = rf"\gscanfigure{{{path}}}{{{from_here}}}"
    caption = rf"\caption{{{latex_text(title)}}}"
    return "\n".join([r"\begin{figure}[tp]\centering", picture, caption, r"\end{figure}"])


def to_latex(
    scores: Sequence[TextTable],
    others: Sequence[TextTable],
    figures: Mapping[Path, str],
    folder: Path,
) -> str:
    """`folder` is where the file will be, from which it names its figures."""
    tables = [*(part for table in scores for part in _as_columns(table)), *others]
    parts = [*map(_table, tables), *(_figure(*each, folder) for each in figures.items())]
    return "\n\n".join([_OPENING, *parts, "\\gscanend\n"])
