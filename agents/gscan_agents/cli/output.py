"""Tables for the terminal."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from gscan_env.data.splits import LETTERS
from gscan_env.evaluation.scores import METRICS


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]], left: int = 1) -> None:
    """The first `left` columns are labels. Cells are plain text, whatever they hold."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for i, name in enumerate(header):
        table.add_column(Text(name), justify="left" if i < left else "right", overflow="fold")
    for row in rows:
        cells = (
            f"{c:.2f}" if isinstance(c, float) else f"{c:,}" if isinstance(c, int) else c
            for c in row
        )
        table.add_row(*map(Text, cells))
    console = Console()
    Console(width=console.width if console.is_terminal else 200).print(table)
    print()


def split_label(name: str) -> str:
    return f"{LETTERS.get(name, ' ')} {name}"


def print_scores(rows: Mapping[str, Mapping[str, Any]], title: str = "split") -> None:
    header = [title, "examples", *(metric.replace("_", " ") for metric in METRICS)]
    label = split_label if title == "split" else str
    print_table(
        header, ([label(k), s["examples"], *(s[m] for m in METRICS)] for k, s in rows.items())
    )
