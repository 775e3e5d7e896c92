"""From result files to one HTML page, and to Markdown, CSV and LaTeX tables."""

from pathlib import Path

from gscan_agents.report.formats import to_csv, to_latex, to_markdown
from gscan_agents.report.page import to_html
from gscan_agents.report.results import read_groups
from gscan_agents.report.tables import score_tables
from gscan_env.errors import GscanError, unknown
from gscan_env.files import atomic_write

_WRITERS = {
    ".html": to_html,
    ".md": lambda groups: "\n".join(map(to_markdown, score_tables(groups))),
    ".tex": lambda groups: "\n".join(map(to_latex, score_tables(groups))),
    ".csv": to_csv,
}


def write_report(folder: Path, outs: list[Path]) -> int:
    """Each file's ending picks its format. Returns the number of results."""
    for out in outs:
        if out.suffix.lower() not in _WRITERS:
            raise GscanError(unknown("report format", out.suffix, _WRITERS))
    groups = read_groups(folder)
    for out in outs:
        text = _WRITERS[out.suffix.lower()](groups)
        with atomic_write(out) as file:
            file.write(text.encode(errors="replace"))
    return sum(len(group.results) for group in groups)
