"""A table of texts with footnotes, which the terminal and every format of report can show."""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property


class _Noted(str):
    notes: tuple[str, ...] = ()


def noted(text: str, notes: Iterable[str]) -> str:
    """A cell that points to some footnotes."""
    cell = _Noted(text)
    cell.notes = tuple(notes)
    return cell


@dataclass(frozen=True)
class ReportTable:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    remarks: Sequence[str] = ()
    """Notes on the whole table."""

    @cached_property
    def footnotes(self) -> dict[str, int]:
        cells = (cell for row in (self.header, *self.rows) for cell in row)
        notes = dict.fromkeys(note for cell in cells for note in getattr(cell, "notes", ()))
        return {note: number for number, note in enumerate(notes, start=1)}

    def marks(self, cell: str) -> str:
        """The numbers of a cell's footnotes, as in "1,3"."""
        return ",".join(str(self.footnotes[note]) for note in getattr(cell, "notes", ()))

    def marked(self, cell: str) -> str:
        return f"{cell} [{self.marks(cell)}]" if self.marks(cell) else cell

    @property
    def note_lines(self) -> list[str]:
        return [*(f"[{number}] {note}" for note, number in self.footnotes.items()), *self.remarks]

    def transposed(self) -> "ReportTable":
        header, *rows = zip(self.header, *self.rows, strict=True)
        return ReportTable(self.title, header, rows, self.remarks)

    def to_html(self) -> str:
        def line(row: Sequence[str], tag: str) -> str:
            minor = ' class="minor"' if row and row[0].startswith(("published: ", "↳")) else ""
            marks = (self.marks(cell) and f"<sup>[{self.marks(cell)}]</sup>" for cell in row)
            cells = (f"<{tag}>{html.escape(c)}{m}</{tag}>" for c, m in zip(row, marks, strict=True))
            return f"<tr{minor}>{''.join(cells)}</tr>\n"

        lines = [line(self.header, "th"), *(line(row, "td") for row in self.rows)]
        notes = (f"<small>{html.escape(note)}</small><br>\n" for note in self.note_lines)
        caption = f"<caption>{html.escape(self.title)}</caption>"
        return f"<table>{caption}\n{''.join(lines)}</table>\n{''.join(notes)}"
