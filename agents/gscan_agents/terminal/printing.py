"""Tables for the terminal."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from gscan_env.utils.tables import TextTable, cell_text


def printable(text: str) -> str:
    """Text from a file must not move the cursor or recolour the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]], left: int = 1) -> None:
    """The first `left` columns are labels. Cells are plain text, whatever they hold."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for i, name in enumerate(header):
        table.add_column(
            Text(printable(name)), justify="left" if i < left else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(cell_text(cell))) for cell in row))
    console = Console()
    Console(width=console.width if console.is_terminal else 200).print(table)
    print()


def print_with_notes(table: TextTable) -> None:
    if table.title:
        print(printable(table.title), end="\n\n")
    header, *rows = table.lines()
    print_table(header, rows)
    if table.note_lines:
        print(*map(printable, table.note_lines), sep="\n", end="\n\n")
