"""Tables for the terminal."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from gscan_agents.experiments.groups import caveats_of, notes_of
from gscan_agents.experiments.tabular import ReportTable, noted
from gscan_env import Result
from gscan_env.data.benchmark import Benchmark
from gscan_env.evaluation.results import METRICS
from gscan_env.support.markup import cell_text

_COUNTS = {
    "odd_tokens": "Answers with a token that is no action, each counted as wrong",
    "missing": "Examples without an answer, each counted as wrong",
    "unreadable": "Replies that could not be read, each counted as wrong",
}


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


def print_with_notes(table: ReportTable) -> None:
    if table.title:
        print(printable(table.title), end="\n\n")
    header, *rows = ([table.marked(cell) for cell in row] for row in (table.header, *table.rows))
    print_table(header, rows)
    if table.note_lines:
        print(*map(printable, table.note_lines), sep="\n", end="\n\n")


def split_label(name: str, benchmark: Benchmark) -> str:
    letters = {split.name: split.letter for split in benchmark.splits}
    return name if letters.get(name) == name else f"{letters.get(name) or ' '} {name}"


def _header(title: str) -> list[str]:
    return [title, "examples", *(metric.replace("_", " ") for metric in METRICS)]


def _numbers(scores: Mapping[str, Any]) -> list[str]:
    return [cell_text(scores[key]) for key in ("examples", *METRICS)]


def print_scores(result: Result) -> None:
    """Each split's scores, with its caveats and with what is built into the agent."""
    rows = []
    for name, scores in result["splits"].items():
        caveats = [f"Caveat: {caveat}" for caveat in caveats_of([result], name)]
        counts = [f"{text}: {scores[key]:,}." for key, text in _COUNTS.items() if scores.get(key)]
        label = noted(split_label(name, result.benchmark), [*caveats, *counts])
        rows.append([label, *_numbers(scores)])
    print_with_notes(ReportTable("", _header("split"), rows, notes_of([result])))


def print_breakdown(title: str, parts: Mapping[str, Mapping[str, Any]]) -> None:
    print_table(_header(title), ([value, *_numbers(part)] for value, part in parts.items()))
