"""The README and docs/results.md."""

import statistics

from doc_tables.pipeline_tables import ORIGINAL, OURS, augmented
from doc_tables.sources import (
    AUGMENTED,
    BASELINE,
    LETTERS,
    PUBLISHED,
    group,
)
from gscan_agents import open_run
from gscan_agents.lookup.registry import shipped_models
from gscan_env.support.tables import TextTable as Table
from gscan_env.support.tables import noted


def _paired(theirs, ours):
    """Each published column stands before ours of the same model."""
    return [theirs[0], ours[0], theirs[1], *ours[1:]]


def headline():
    columns = {
        "pipeline-original-augmented, k = 5": augmented(ORIGINAL),
        "seq2seq": group("thesis", "seq2seq-long"),
        "transformer": group("transformer", "transformer"),
        "imitation": group("learning", "imitation"),
        "pipeline-augmented, k = 5": augmented(OURS),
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
        theirs = [PUBLISHED[name].get(split, "").split(" ±")[0] for name in (AUGMENTED, BASELINE)]
        rows.append([f"{letter} {split}", *_paired(theirs, cells)])
    times = [each.budget.split(", ")[-1] for each in columns.values()]
    rows.append(["training for A to H, one core", *_paired(["", ""], times)])
    rows.append(["seeds", *_paired(["", ""], [str(len(g.results)) for g in columns.values()])])
    names = [noted(name, each.notes) for name, each in columns.items()]
    theirs = ["Ruis and Lake, published", "seq2seq, published"]
    return Table("", ["exact match, %", *_paired(theirs, names)], rows)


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
