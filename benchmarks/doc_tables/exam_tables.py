"""docs/splits.md."""

import statistics

from doc_tables.sources import (
    LETTERS,
    group,
    groups,
)
from gscan_agents.experiments.groups import (
    Group,
)
from gscan_env.utils.tables import TextTable as Table
from gscan_env.utils.tables import noted

KINDS = "BCDEFGH"
ON_THE_AUTHORS_SPLITS = {
    "seq2seq": "thesis",
    "imitation": "learning",
    "pipeline-augmented": "pipeline",
    "inducer": "inducer",
}


def _exams_of(kind):
    return [each.first for each in groups("exams") if each.first.training["kind"] == kind]


def _cell(scores):
    low, high = f"{min(scores):.0f}", f"{max(scores):.0f}"
    return f"{statistics.mean(scores):.1f}" + (f" ({low} to {high})" if low != high else "")


def exams():
    rows, official = [], [split for split, letter in LETTERS.items() if letter != "I"]
    for kind, folder in ON_THE_AUTHORS_SPLITS.items():
        known, fresh = group(folder, kind), Group(kind, _exams_of(kind))
        cells = [_cell(known.scores(split)) for split in official]
        rows.append([noted(kind, known.notes), "the authors'", str(len(known.results)), *cells])
        if fresh.results:
            cells = [_cell(fresh.scores(s)) for s in ("random", *(f"exam_{k}" for k in KINDS))]
            rows.append(["", "exams", str(len(fresh.results)), *cells])
    return Table("", ["agent", "splits", "runs", "A", *KINDS], rows)
