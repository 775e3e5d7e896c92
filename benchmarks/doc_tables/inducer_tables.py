"""The table of docs/results/others.md."""

from doc_tables.composer_tables import mean_and_lowest
from doc_tables.sources import LETTERS, group, groups
from gscan_env.utils.tables import TextTable as Table


def _row(title, runs):
    cells = []
    for split in LETTERS:
        scores = runs.scores(split)
        cells.append(mean_and_lowest(scores) if scores else "")
    slowest = max(result.training.progress.cpu_seconds for result in runs.results)
    return [title, *cells, str(len(runs.results)), f"{slowest:.0f} s"]


def inducer():
    """Return the table of scores over several draws of each dataset."""
    worlds = [each.label for each in groups("inducer") if each.label.startswith("rewired")]
    rows = [
        _row("gSCAN's splits, k = 5", group("inducer", "inducer")),
        _row("the length dataset", group("inducer", "inducer-length")),
        _row("re-wired worlds, k = 5", group("inducer", *worlds)),
        _row("gSCAN's splits, k = 1", group("inducer", "one-shot")),
        _row("5% wrong demonstrations", group("inducer", "noisy")),
    ]
    return Table("", ["data", *LETTERS.values(), "draws", "slowest training"], rows)
