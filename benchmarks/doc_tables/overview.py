"""The README and docs/results.md."""

import statistics

from doc_tables.sources import (
    BASELINE,
    LETTERS,
    PUBLISHED,
    group,
)
from gscan_agents import open_run
from gscan_agents.experiments.groups import (
    budget,
    notes_of,
)
from gscan_agents.experiments.tabular import ReportTable as Table
from gscan_agents.experiments.tabular import noted
from gscan_agents.training.registry import shipped_models


def headline():
    columns = {
        "seq2seq": group("thesis", "seq2seq"),
        "imitation": group("learning", "imitation"),
        "pipeline-augmented, k = 5": group("pipeline", "pipeline-augmented"),
        "inducer, k = 5": group("inducer", "inducer"),
    }
    on_length_set = columns | {
        "seq2seq": group("thesis", "length seq2seq"),
        "inducer, k = 5": group("inducer", "inducer-length"),
    }
    rows = []
    for split, letter in LETTERS.items():
        runs = on_length_set if letter == "I" else columns
        scores = [each.scores(split) for each in runs.values()]
        cells = [f"{statistics.mean(each):.1f}" if each else "" for each in scores]
        rows.append([f"{letter} {split}", PUBLISHED[BASELINE][split].split(" ±")[0], *cells])
    times = [budget(each.results).split(", ")[-1] for each in columns.values()]
    rows.append(["training for A to H, one core", "", *times])
    names = [noted(name, notes_of(each.results)) for name, each in columns.items()]
    return Table("", ["exact match, %", "seq2seq, published", *names], rows)


def published():
    rows = [[name, *scores.values()] for name, scores in PUBLISHED.items()]
    return Table("", ["", *LETTERS.values()], rows)


def shipped():
    rows = []
    for name in shipped_models():
        run = open_run(name)
        cells = [name, run.data["k"], run.settings["seed"], f"{run.progress.best_dev:.2f}"]
        rows.append([*map(str, cells), f"{run.parameters:,}" if run.parameters else "rules"])
    return Table("", ["name", "k", "seed", "dev", "parameters"], rows)
