"""`write_report`, which checks what was asked for, reads the results and writes each file."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gscan_agents.experiments.comparison.document import COMPARISON_FORMAT, Comparison
from gscan_agents.experiments.groups import Group, find_documents, grouped, read_results
from gscan_agents.experiments.outputs import Output, check_outputs, picture_output
from gscan_agents.experiments.report.curves import score_curves
from gscan_agents.experiments.report.latex import to_latex
from gscan_agents.experiments.report.markdown import to_markdown
from gscan_agents.experiments.report.paths import private_folders, without_folders
from gscan_agents.experiments.report.spreadsheet import to_csv
from gscan_agents.experiments.report.tables import obedience_tables, score_tables
from gscan_env import GscanError, save_figure
from gscan_env.figures.style import FIGURE_SUFFIXES
from gscan_env.utils.errors import unknown, warn_if_ignored
from gscan_env.utils.files import PathLike, write_with_checksum
from gscan_env.utils.tables import TextTable

_LAST_LINES = {".html": "\n<!-- * -->\n", ".md": "\n<!-- * -->\n", ".tex": "% *\n", ".csv": "*\r\n"}
"""How each format ends. The file's checksum takes the place of the `*`."""
_FIGURE_SUFFIX_FOR = {".html": ".png", ".md": ".png", ".tex": ".pdf"}
"""The formats that can show figures, and the kind of figure that is drawn for each."""


@dataclass(frozen=True)
class _Report:
    """What all the files of one report show."""

    groups: list[Group]
    comparisons: list[TextTable]
    against: str | None
    published: bool

    def text(self, out: Path, figures: Mapping[Path, str]) -> str:
        """Return the report in the format that the name of `out` asks for."""
        suffix = out.suffix.lower()
        if suffix == ".csv":
            return to_csv(self.groups, self.published)

        options: dict[str, Any] = {"published": self.published, "against": self.against}
        if suffix == ".tex":
            # This file goes into a paper as a whole, so it has only the mean of exact match.
            means = score_tables(self.groups, each_seed=False, **options)
            return to_latex(means, self.comparisons, figures, out.parent)

        scores = score_tables(self.groups, each_seed=True, **options)
        if suffix == ".html":
            # This imports Matplotlib, which is slow.
            from gscan_agents.experiments.report.page import to_html

            return to_html(self.groups, scores, self.comparisons, figures)

        tables = [*scores, *obedience_tables(self.groups), *self.comparisons]
        return to_markdown(tables, figures, out.parent)

    def write(self, out: Path, figures: Mapping[Path, str]) -> None:
        """Write the report to a file. `figures` has the caption of each picture to include."""
        try:
            text = self.text(out, figures)
        except (LookupError, TypeError) as error:
            # A policy's own entries in a result may be anything, so reading does not check them.
            raise GscanError(f"a result is damaged ({error!r}). Move it away") from None
        write_with_checksum(out, [text.encode(errors="replace")], _LAST_LINES[out.suffix.lower()])


def _as_paths(given: PathLike | Sequence[PathLike]) -> list[Path]:
    if isinstance(given, str) or not isinstance(given, Sequence):
        return [Path(given).expanduser()]
    return [Path(each).expanduser() for each in given]


def _is_figure(path: Path) -> bool:
    return path.suffix.lower() in FIGURE_SUFFIXES


def _check_figures(figures: list[Path]) -> None:
    for path in figures:
        if not _is_figure(path) or not path.is_file():
            endings = ", ".join(FIGURE_SUFFIXES)
            raise GscanError(f"{path} is not a figure. Give an existing file ending in {endings}")


def _curve_files(outs: list[Path]) -> dict[Path, Path]:
    """Return, for each output that can show a curve, the file to draw it in."""
    files = {}
    for out in outs:
        if _is_figure(out):
            files[out] = out
        elif out.suffix.lower() in _FIGURE_SUFFIX_FOR:
            files[out] = out.with_name(f"{out.stem}-curve{_FIGURE_SUFFIX_FOR[out.suffix.lower()]}")
    return files


def _read_comparisons(places: list[Path]) -> dict[Path, Comparison]:
    comparisons = {}
    for place in places:
        for path in find_documents(place, COMPARISON_FORMAT):
            comparisons[path.resolve()] = Comparison.read(path)
    return comparisons


def _up_to_date(comparisons: Mapping[Path, Comparison], groups: list[Group]) -> list[Comparison]:
    """Return the comparisons that still match the results, and warn of the others."""
    kept = []
    for path, comparison in comparisons.items():
        label = comparison.outdated_by(groups)
        if label is None:
            kept.append(comparison)
        else:
            message = f"{path} is left out: {label} has been scored again. Run gscan compare again"
            warnings.warn(message, stacklevel=3)
    return kept


def write_report(
    results: PathLike | Sequence[PathLike],
    out: PathLike | Sequence[PathLike] = "report.html",
    *,
    figures: PathLike | Sequence[PathLike] = (),
    against: str | None = None,
    curve: str | None = None,
    published: bool = True,
    force: bool = False,
) -> int:
    """Turn result files and comparisons into an HTML page, or into tables.

    Args:
        results: files, and folders to search with their subfolders.
        out: the files to write. The ending of each picks its format: .html, .md, .csv or .tex.
        figures: picture files to include.
        against: the label of a row. The scores that differ from that row's are marked.
        curve: a setting or a data option to draw the scores against. The figure is written beside
            each output. An output that ends in .pdf, .svg or .png is the figure itself.
        published: whether to show published scores beside the results on the same data.
        force: whether to replace a file that is not an earlier report.

    Returns:
        The number of results in the report.

    Example:
        >>> count = write_report("runs", ["report.html", "table.tex"], against="seq2seq")
    """
    places, outs, pictures = _as_paths(results), _as_paths(out), _as_paths(figures)
    _check_figures(pictures)
    curve_files = _curve_files(outs) if curve else {}
    documents = [path for path in outs if not (curve and _is_figure(path))]
    if not any(path.suffix.lower() in _FIGURE_SUFFIX_FOR for path in documents):
        unused = {"--figure": pictures, "--against": against, "--curve": curve and not curve_files}
        warn_if_ignored("it is for .html, .md and .tex", unused)

    found, comparisons = read_results(*places), _read_comparisons(places)
    outputs = [Output(path, _LAST_LINES) for path in documents]
    outputs += [picture_output(path) for path in set(curve_files.values())]
    check_outputs(outputs, [*found, *comparisons, *pictures], force)

    # Comparisons know their results as they are stored, so folders are taken out after this check.
    current = _up_to_date(comparisons, grouped(found.values()))
    folders = private_folders(found.values())
    groups = grouped(without_folders(result, folders) for result in found.values())
    comparison_tables = [without_folders(each, folders).table() for each in current]

    labels = [group.label for group in groups]
    if against is not None and against not in labels:
        raise GscanError(unknown("row", against, labels))

    for path in set(curve_files.values()):
        save_figure(score_curves(groups, str(curve)), path)

    report = _Report(groups, comparison_tables, against, published)
    for path in documents:
        captions = {}
        if path in curve_files:
            captions[curve_files[path]] = f"Exact match against {curve}"
        captions |= {picture: picture.stem for picture in pictures}
        report.write(path, captions)
    return sum(len(group.results) for group in groups)
