"""Tables and untrusted text, made fit for a terminal."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from gscan_env.utils.tables import TextTable, cell_text

_WIDTH_OF_A_FILE = 200
"""The columns that a table may take when the output goes to a file or a pipe."""


def printable(text: str) -> str:
    """Escape control characters, so that text from a file cannot move the cursor or set colours."""
    characters = []
    for character in text:
        if character.isprintable() or character == "\n":
            characters.append(character)
        else:
            characters.append(character.encode("unicode_escape").decode())
    return "".join(characters)


def text_with_notes(table: TextTable) -> str:
    """Return a table as plain text, with its title above it and its footnotes below it."""
    header, *rows = table.lines()
    paragraphs = [
        printable(table.title),
        aligned(header, rows, left=1).rstrip("\n"),
        printable("\n".join(table.note_lines)),
    ]
    return "\n\n".join(paragraph for paragraph in paragraphs if paragraph)


def aligned(header: Sequence[str], rows: Iterable[Sequence[Any]], left: int) -> str:
    """Return rows in columns. The first `left` columns are aligned left, and the others right."""
    # Each cell is wrapped in `Text`, since Rich would read square brackets as markup.
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column, title in enumerate(header):
        table.add_column(
            Text(printable(title)), justify="left" if column < left else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(cell_text(cell))) for cell in row))

    width = None if sys.stdout.isatty() else _WIDTH_OF_A_FILE
    console = Console(width=width, color_system=None, force_jupyter=False)
    with console.capture() as captured:
        console.print(table)
    return captured.get()
