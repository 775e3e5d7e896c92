"""`write_report`."""

import json
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from gscan_agents.experiments.comparison.result import COMPARISON_FORMAT, Comparison
from gscan_agents.experiments.groups import Group, find_documents, grouped, read_results
from gscan_agents.experiments.outputs import Output, check_outputs, picture_output
from gscan_agents.experiments.report.curves import score_curves
from gscan_agents.experiments.report.formats import markdown_figure, to_csv, to_markdown
from gscan_agents.experiments.report.latex import to_latex
from gscan_agents.experiments.report.tables import score_tables
from gscan_env import GscanError, save_figure
from gscan_env.figures.style import FIGURE_SUFFIXES
from gscan_env.utils.errors import unknown, warn_of_idle
from gscan_env.utils.files import PathLike, write_sealed
from gscan_env.utils.tables import TextTable

_SEALS = {".html": "\n<!-- * -->\n", ".md": "\n<!-- * -->\n", ".tex": "% *\n", ".csv": "*\r\n"}
_CURVES = {".html": ".png", ".md": ".png", ".tex": ".pdf"}


def _folders(value: Any) -> Iterator[str]:
    """The folder of every absolute path in some plain data."""
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _folders(part)
    elif isinstance(value, str):
        for path in (PurePosixPath(value), PureWindowsPath(value)):
            if path.is_absolute() and path.parent.name:
                yield value.removesuffix(path.name)


def _without_folders(stored: Any, folders: Sequence[str]) -> Any:
    """A report gets shared, and where the author's files lie is nobody's business."""
    text = json.dumps(stored.to_json())
    for folder in folders:
        text = text.replace(json.dumps(folder)[1:-1], "")
    return stored.model_validate(json.loads(text))


def _text(
    out: Path,
    groups: list[Group],
    comparisons: list[TextTable],
    figures: Mapping[Path, str],
    **shown: Any,
) -> str:
    match out.suffix.lower():
        case ".html":
            from gscan_agents.experiments.report.page import to_html  # Matplotlib is slow to import

            return to_html(groups, score_tables(groups, **shown), comparisons, figures)
        case ".md":
            tables = map(to_markdown, [*score_tables(groups, **shown), *comparisons])
            return "\n".join(
                [*tables, *(markdown_figure(*each, out.parent) for each in figures.items())]
            )
        case ".tex":
            scores = score_tables(groups, each_seed=False, **shown)
            return to_latex(scores, comparisons, figures, out.parent)
    return to_csv(groups, shown["published"] is None)


def _paths(given: PathLike | Sequence[PathLike]) -> list[Path]:
    several = [given] if isinstance(given, str) or not isinstance(given, Sequence) else given
    return [Path(each).expanduser() for each in several]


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
    """Turn results and comparisons into a page or into tables; return the number of results.

    Args:
        results: files, and folders in and below which they are sought.
        out: files whose endings pick their formats: .html, .md, .csv or .tex.
        figures: pictures to include.
        against: the label of a row. Scores that differ from its are marked.
        curve: a setting or a data option, to draw the scores against. The figure is written beside
            each output, or is the output if that ends in .pdf, .svg or .png.
        published: whether published scores stand beside those on the same data.
        force: replace a file that is not an earlier report.
    """
    places, outs, pictures = _paths(results), _paths(out), _paths(figures)
    for path in pictures:
        if path.suffix.lower() not in FIGURE_SUFFIXES or not path.is_file():
            raise GscanError(
                f"{path} is no figure; give a file that ends in {', '.join(FIGURE_SUFFIXES)}"
            )
    tables = [path for path in outs if not (curve and path.suffix.lower() in FIGURE_SUFFIXES)]
    drawn = {path: path for path in outs if path not in tables}
    for path in tables if curve else ():
        if ending := _CURVES.get(path.suffix.lower()):
            drawn[path] = path.with_name(f"{path.stem}-curve{ending}")
    shown = any(path.suffix.lower() in _CURVES for path in tables)
    idle = {"--figure": pictures and not shown, "--against": against and not shown}
    warn_of_idle("it is for .html, .md and .tex", idle | {"--curve": curve and not drawn})
    found = read_results(*places)
    compared = {
        p.resolve(): Comparison.read(p)
        for each in places
        for p in find_documents(each, COMPARISON_FORMAT)
    }
    outputs = [*(Output(path, _SEALS) for path in tables), *map(picture_output, {*drawn.values()})]
    check_outputs(outputs, [*found, *compared, *pictures], force)
    groups = grouped(found.values())
    for path, comparison in list(compared.items()):
        if label := comparison.outdated_by(groups):
            del compared[path]
            message = f"{path} is left out: {label} has been scored again. Run gscan compare again"
            warnings.warn(message, stacklevel=2)
    records = [result.model_dump(mode="json", exclude={"splits"}) for result in found.values()]
    folders = sorted(set(_folders(records)), key=len, reverse=True)
    groups = grouped(_without_folders(result, folders) for result in found.values())
    if against not in (None, *(labels := [group.label for group in groups])):
        raise GscanError(unknown("row", against, labels))
    gaps = [_without_folders(each, folders).table() for each in compared.values()]
    for path in {*drawn.values()}:
        save_figure(score_curves(groups, str(curve)), path)
    options: Any = {"against": against, "published": None if published else ()}
    for path in tables:
        included = {drawn[path]: f"Exact match against {curve}"} if path in drawn else {}
        included |= {picture: picture.stem for picture in pictures}
        try:
            text = _text(path, groups, gaps, included, **options)
        except (LookupError, TypeError) as error:  # a policy's own entries may be anything
            raise GscanError(f"a result is damaged ({error!r}); move it away") from None
        write_sealed(path, [text.encode(errors="replace")], _SEALS[path.suffix.lower()])
    return sum(len(group.results) for group in groups)
