"""docs/inducer.md."""

import statistics

from doc_tables.sources import (
    LETTERS,
    group,
    groups,
)
from gscan_env.utils.tables import TextTable as Table


def _draws(titles):
    rows = []
    for title, each in titles.items():
        scores = [each.scores(split) for split in LETTERS]
        cells = [
            f"{statistics.mean(s):.1f}" + (f" ({min(s):.1f})" if min(s) < max(s) else "")
            if s
            else ""
            for s in scores
        ]
        rows.append(
            [
                title,
                *cells,
                str(len(each.results)),
                f"{max(r.training['progress']['cpu_seconds'] for r in each.results):.0f} s",
            ]
        )
    return Table("", ["", *LETTERS.values(), "draws", "slowest training"], rows)


def inducer():
    worlds = [each.label for each in groups("inducer") if each.label.startswith("rewired")]
    return _draws(
        {
            "compositional, k = 5": group("inducer", "inducer"),
            "length set": group("inducer", "inducer-length"),
            "re-wired worlds, k = 5": group("inducer", *worlds),
            "k = 1": group("inducer", "one-shot"),
            "5% wrong demonstrations": group("inducer", "noisy"),
        }
    )
