"""The table in docs/results/others.md."""

import statistics

from doc_tables.sources import SPLITS_A_TO_H, group, groups
from gscan_agents.experiments.groups import Group
from gscan_env.utils.tables import TextTable, noted

EXAM_LETTERS = "BCDEFGH"
EXAM_SPLITS = ["random", *(f"exam_{letter}" for letter in EXAM_LETTERS)]
AGENTS = {
    "seq2seq": ("baseline", "thesis"),
    "imitation": ("pointer network", "learning"),
    "pipeline-augmented": ("our pipeline with extra adverbs", "pipeline"),
    "inducer": ("inducer", "inducer"),
}
"""Each kind's name in the table, and the folder with its results on the authors' splits."""


def mean_and_range(scores):
    """Return the mean as text, with the lowest and the highest score if those differ."""
    mean = f"{statistics.mean(scores):.1f}"
    low, high = f"{min(scores):.0f}", f"{max(scores):.0f}"
    return mean if low == high else f"{mean} ({low} to {high})"


def _cells(runs, splits):
    return [str(len(runs.results)), *(mean_and_range(runs.scores(split)) for split in splits)]


def exams():
    """Set each agent's scores on exams below those on the authors' splits."""
    rows = []
    for kind, (name, folder) in AGENTS.items():
        official = group(folder, kind)
        rows.append([noted(name, official.notes), "the authors'", *_cells(official, SPLITS_A_TO_H)])

        on_exams = [each.first for each in groups("exams") if each.first.training.kind == kind]
        if on_exams:
            rows.append(["", "exams", *_cells(Group(kind, on_exams), EXAM_SPLITS)])
    return TextTable("", ["agent", "splits", "runs", "A", *EXAM_LETTERS], rows)
