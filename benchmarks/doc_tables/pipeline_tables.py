"""docs/pipeline.md."""

import statistics

from doc_tables.sources import (
    AUGMENTED,
    LETTERS,
    group,
    groups,
    scores_of,
)
from gscan_agents.experiments.groups import (
    spread,
)
from gscan_agents.experiments.report import charts
from gscan_agents.experiments.tabular import ReportTable as Table

G_AND_H = ("cautiously", "pull_spinning")


def pipeline():
    return scores_of(
        "pipeline",
        ["baseline", "baseline-augmented", "pipeline", "pipeline-augmented"],
        [AUGMENTED],
    )


def pipeline_modules():
    results = group("pipeline", "pipeline-augmented").results
    splits = results[0]["splits"]

    def mean(name, split):
        scores = [result["splits"][split]["modules"][name]["exact_match"] for result in results]
        return f"{statistics.mean(scores):.2f}"

    rows = [
        [
            name,
            *(mean(name, s) for s in splits),
        ]
        for name in splits["random"]["modules"]
    ]
    return Table("", ["on true inputs", *(LETTERS[split] for split in splits)], rows)


def augmentation_series(folder):
    (series,) = charts.bar_series(groups(folder)).values()
    return series


def augmentation():
    rows = []
    for name, bars in augmentation_series("pipeline").items():
        for bar, each in bars:
            cells = [
                f"{spread(each.scores(s), 1)} ({', '.join(f'{x:.1f}' for x in each.scores(s))})"
                for s in G_AND_H
            ]
            rows.append([name, bar.place, *cells])
    return Table("", ["experiment", "value", "G (each seed)", "H (each seed)"], rows)
