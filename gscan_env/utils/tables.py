"""A table of texts with footnotes, which the terminal, a notebook and every report can show."""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

PUBLISHED, ONE_SEED = "published: ", "↳ one seed"
"""How the rows start that are not an agent's mean."""


class _Noted(str):
    notes: tuple[str, ...] = ()


def noted(text: str, notes: Iterable[str]) -> str:
    """A cell that points to some footnotes."""
    cell = _Noted(text)
    cell.notes = tuple(notes)
    return cell


def cell_text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.2f}"
    return f"{value:,}" if isinstance(value, int) else "" if value is None else str(value)


@dataclass(frozen=True)
class TextTable:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    remarks: Sequence[str] = ()
    """Notes on the whole table."""

    @cached_property
    def footnotes(self) -> dict[str, int]:
        cells = (cell for row in (self.header, *self.rows) for cell in row)
        notes = dict.fromkeys(note for cell in cells for note in getattr(cell, "notes", ()))
        return {note: number for number, note in enumerate(notes, start=1)}

    def lines(self, escape: Any = str, mark: str = " [*]") -> list[list[str]]:
        """The header and the rows, escaped, with each cell's footnotes at the `*` of `mark`."""

        def text(cell: Any) -> str:
            numbers = ",".join(str(self.footnotes[note]) for note in getattr(cell, "notes", ()))
            return escape(cell_text(cell)) + (numbers and mark.replace("*", numbers))

        return [list(map(text, row)) for row in (self.header, *self.rows)]

    @property
    def note_lines(self) -> list[str]:
        return [*(f"[{number}] {note}" for note, number in self.footnotes.items()), *self.remarks]

    def to_html(self) -> str:
        """Whatever a cell holds stays text. The classes keep a notebook from seeing mathematics."""
        lines = ""
        for row in self.lines(html.escape, "<sup>[*]</sup>"):
            tag, minor = "td" if lines else "th", "".join(row).startswith((PUBLISHED, ONE_SEED))
            cells = "".join(f"<{tag}>{cell}</{tag}>" for cell in row)
            lines += f"<tr{' class=minor' * minor}>{cells}</tr>\n"
        notes = "".join(f"<small>{html.escape(note)}</small><br>\n" for note in self.note_lines)
        table = f"<table><caption>{html.escape(self.title)}</caption>\n{lines}</table>\n"
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{notes}</div>'
