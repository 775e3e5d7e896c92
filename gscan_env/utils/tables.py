"""A table of texts with footnotes, which the terminal, a notebook and every report can show."""

import html
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

PUBLISHED = "published: "
"""The start of a row that quotes a paper."""
ONE_SEED = "↳ one seed"
"""The start of a row that shows one of the runs behind a mean."""


class _CellWithNotes(str):
    notes: tuple[str, ...] = ()


def noted(text: str, notes: Iterable[str]) -> str:
    """Return a cell that shows `text` and points to some footnotes."""
    cell = _CellWithNotes(text)
    cell.notes = tuple(notes)
    return cell


def _notes_of(cell: Any) -> tuple[str, ...]:
    return getattr(cell, "notes", ())


def cell_text(value: Any) -> str:
    """Format a value for a table: two decimals for a float, and commas in a large integer."""
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.2f}"
    if isinstance(value, int):
        return f"{value:,}"
    return str(value)


@dataclass(frozen=True)
class TextTable:
    """A table for people to read. Any cell may be one that `noted` made."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    remarks: Sequence[str] = ()
    """Notes on the whole table."""

    @cached_property
    def footnotes(self) -> dict[str, int]:
        """The number of each footnote, counted from 1 in reading order."""
        numbers: dict[str, int] = {}
        for row in (self.header, *self.rows):
            for cell in row:
                for note in _notes_of(cell):
                    numbers.setdefault(note, len(numbers) + 1)
        return numbers

    def lines(self, escape: Callable[[str], str] = str, mark: str = " [*]") -> list[list[str]]:
        """Return the header and the rows as texts.

        Args:
            escape: makes a cell's text safe for the output format.
            mark: follows a cell that has footnotes, with their numbers in place of the `*`.
        """

        def format_cell(cell: Any) -> str:
            text = escape(cell_text(cell))
            numbers = [str(self.footnotes[note]) for note in _notes_of(cell)]
            if numbers:
                text += mark.replace("*", ",".join(numbers))
            return text

        return [[format_cell(cell) for cell in row] for row in (self.header, *self.rows)]

    @property
    def note_lines(self) -> list[str]:
        """The lines below the table: the numbered footnotes, and then the remarks."""
        footnotes = [f"[{number}] {note}" for note, number in self.footnotes.items()]
        return [*footnotes, *self.remarks]

    def to_html(self) -> str:
        """Return the table as HTML. Markup in a cell is shown as text."""
        header, *rows = self.lines(html.escape, "<sup>[*]</sup>")
        body = _html_row(header, "th") + "".join(_html_row(row, "td") for row in rows)
        table = f"<table><caption>{html.escape(self.title)}</caption>\n{body}</table>\n"
        notes = "".join(f"<small>{html.escape(note)}</small><br>\n" for note in self.note_lines)
        # These classes keep a notebook from reading a dollar sign as the start of a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{notes}</div>'


def _html_row(texts: Sequence[str], tag: str) -> str:
    cells = "".join(f"<{tag}>{text}</{tag}>" for text in texts)
    if "".join(texts).startswith((PUBLISHED, ONE_SEED)):
        return f"<tr class=minor>{cells}</tr>\n"
    return f"<tr>{cells}</tr>\n"
