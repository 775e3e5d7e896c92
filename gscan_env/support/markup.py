"""Small pieces of HTML for notebooks. Whatever a cell holds stays text."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any


def cell_text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.2f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def html_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    def row(cells: Sequence[Any], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell_text(c))}</{tag}>' for c in cells)}</tr>"

    body = "".join(row(cells, "td") for cells in rows)
    # The classes keep a notebook from reading dollar signs as mathematics.
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><caption>{escape(title)}</caption>'
        f"{row(header, 'th')}{body}</table>"
    )
