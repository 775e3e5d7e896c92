"""`write_report`, and the seal by which a later one knows that nobody has edited the file."""

import hashlib
import re
import warnings
from collections.abc import Sequence
from pathlib import Path

from gscan_agents.experiments.comparison.result import (
    COMPARISON_FORMAT,
    COMPARISON_VERSION,
    Comparison,
    comparison_table,
)
from gscan_agents.experiments.groups import Group, checked_result, grouped, read_documents, reading
from gscan_agents.experiments.outputs import Output, check_outputs, small_content
from gscan_agents.experiments.report.formats import CSV_HEADER, to_csv, to_markdown
from gscan_agents.experiments.report.latex import to_latex
from gscan_agents.experiments.report.tables import score_tables
from gscan_agents.experiments.tabular import ReportTable
from gscan_env import GscanError
from gscan_env.evaluation.results import RESULT_FORMAT
from gscan_env.figures.style import FIGURE_SUFFIXES
from gscan_env.support.files import PathLike, atomic_write, check_format

_SEALS = {".html": "<!-- {} -->\n", ".md": "<!-- {} -->\n", ".tex": "% {}\n", ".csv": ""}
_UNSEALED = (
    # The reports of release 0.1 have no seal, and a CSV file has no room for one.
    r'\s*<!doctype html>\n<html lang="en">\n[^\n]*\n[^\n]*\n'
    r"<title>gSCAN results</title>\n.*</script>\n</html>\s*",
    r"(?:\*\*Exact match (?:on|by) [^\n]*\*\*\n\n(?:\|[^\n]*\|\n)+\n?)+",
    r"(?:\\begin\{table\}\n\\caption\{Exact match (?:on|by) [^\n]*\}\n\\begin\{tabular\}\{lr+\}\n"
    r"(?:[^\n]* \\\\\n|\\hline\n)+\\end\{tabular\}\n\\end\{table\}\n\n?)+",
    ",".join(CSV_HEADER) + r"(?:,caveats,notes)?\n.*",
)


def _sealed(text: str, seal: str) -> str:
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
    return text + seal.format(f"gscan-env report {digest}")


def _is_report(path: Path) -> bool:
    text = small_content(path).decode().replace("\r\n", "\n")
    body = text[: text.rstrip("\n").rfind("\n") + 1]
    if any(seal and _sealed(body, seal) == text for seal in _SEALS.values()):
        return True
    return any(re.fullmatch(pattern, text, re.DOTALL) for pattern in _UNSEALED)


def _text(
    out: Path, groups: list[Group], comparisons: list[ReportTable], figures: list[Path]
) -> str:
    match out.suffix.lower():
        case ".html":
            from gscan_agents.experiments.report.page import to_html  # Matplotlib is slow to import

            return to_html(groups, comparisons, figures) + "\n"
        case ".md":
            return "\n".join(map(to_markdown, [*score_tables(groups), *comparisons])) + "\n"
        case ".tex":
            return to_latex(score_tables(groups, each_seed=False), comparisons, figures, out.parent)
    return to_csv(groups)


def _paths(given: PathLike | Sequence[PathLike]) -> list[Path]:
    several = [given] if isinstance(given, str) or not isinstance(given, Sequence) else given
    return [Path(each).expanduser() for each in several]


def write_report(
    results: PathLike | Sequence[PathLike],
    out: PathLike | Sequence[PathLike] = "report.html",
    *,
    figures: PathLike | Sequence[PathLike] = (),
    force: bool = False,
) -> int:
    """Turn results and comparisons into a page or into tables; return the number of results.

    Args:
        results: files, and folders in and below which they are sought.
        out: files whose endings pick their formats: .html, .md, .csv or .tex.
        figures: pictures to include in a page or in LaTeX.
        force: replace a file that is not an earlier report.
    """
    places, outs, pictures = _paths(results), _paths(out), _paths(figures)
    for path in pictures:
        if path.suffix.lower() not in FIGURE_SUFFIXES or not path.is_file():
            raise GscanError(
                f"{path} is no figure; give a file that ends in {', '.join(FIGURE_SUFFIXES)}"
            )
    if pictures and not any(path.suffix.lower() in (".html", ".tex") for path in outs):
        warnings.warn("--figure has no effect: it is for .html and .tex", stacklevel=2)
    documents = {path.resolve(): each for place in places for path, each in read_documents(place)}
    check_outputs(
        [Output(path, "report", _is_report, _SEALS) for path in outs],
        [*documents, *pictures],
        force,
    )

    found, comparisons = [], []
    for path, document in documents.items():
        if document.get("format") == RESULT_FORMAT:
            found.append(checked_result(document, path))
        elif document.get("format") == COMPARISON_FORMAT:
            check_format(document, COMPARISON_FORMAT, COMPARISON_VERSION, path)
            with reading(path):
                comparisons.append(comparison_table(Comparison(document)))
    if not found:
        raise GscanError(
            f"{', '.join(map(str, places))} holds no results. gscan sweep and gscan evaluate "
            "--json write them"
        )
    with reading("a result"):
        texts = [_text(path, grouped(found), comparisons, pictures) for path in outs]
    for path, text in zip(outs, texts, strict=True):
        with atomic_write(path) as file:
            file.write(_sealed(text, _SEALS[path.suffix.lower()]).encode(errors="replace"))
    return len(found)
