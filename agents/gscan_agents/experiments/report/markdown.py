"""Writes tables and figures as Markdown."""

import html
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import quote

from gscan_agents.experiments.report.paths import relative_path
from gscan_env.utils.tables import TextTable

# An underscore within a word, as in "red_squares", has no meaning in Markdown.
_MARKUP = re.compile(r"[\\`*\[\]|$~]|(?<!\w)_|_(?!\w)")


def _escape(text: str) -> str:
    """Return a text on one line, in a form in which Markdown shows it as it is."""
    one_line = " ".join(text.split())
    return html.escape(_MARKUP.sub(r"\\\g<0>", one_line), quote=False)


def markdown_table(table: TextTable) -> str:
    """Return a table with its title above it, and its notes as a list below it."""
    lines = []
    if table.title:
        lines += [f"**{_escape(table.title)}**", ""]

    header, *rows = (
        f"| {' | '.join(cells)} |" for cells in table.lines(_escape, " <sup>[*]</sup>")
    )
    lines += [header, "|" + "---|" * len(table.header), *rows, ""]

    if table.note_lines:
        lines += [f"- {_escape(note)}" for note in table.note_lines]
        lines.append("")
    return "\n".join(lines)


def to_markdown(tables: Iterable[TextTable], figures: Mapping[Path, str], folder: Path) -> str:
    """Return a whole report. `figures` has each file's caption, and `folder` is the report's."""
    parts = [markdown_table(table) for table in tables]
    for figure, caption in figures.items():
        parts.append(f"![{_escape(caption)}]({quote(relative_path(figure, folder))})\n")
    return "\n".join(parts)
