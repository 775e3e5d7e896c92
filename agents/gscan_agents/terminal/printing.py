"""Printing tables in the terminal."""

from collections.abc import Iterable, Sequence
from typing import Any

from gscan_env.utils.plain_text import aligned, text_with_notes
from gscan_env.utils.tables import TextTable


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]], left: int = 1) -> None:
    """Print a table, and an empty line after it.

    Args:
        header: the title of each column.
        rows: the cells of each row. A float gets two decimals, and None is left empty.
        left: how many of the first columns are aligned left. The others are aligned right.

    Example:
        >>> print_table(["split", "exact match"], [["A", 99.5], ["B", 54.96]])
    """
    print(aligned(header, rows, left))


def print_with_notes(table: TextTable) -> None:
    """Print a table with its title above it and its footnotes below it, and then an empty line."""
    print(text_with_notes(table), end="\n\n")
