"""The tables on ReaSCAN and the spatial-relation splits."""

import json

import numpy as np

from doc_tables.composer_tables import mean_and_lowest
from doc_tables.sources import RESULTS, group, groups, named
from gscan_agents.experiments.report.tables import score_table
from gscan_env.utils.tables import TextTable


def relation_classifiers():
    """Show how well a classifier tells our generated examples from the authors'."""
    classifiers = json.loads((RESULTS / "relations.json").read_text("utf-8"))["classifiers"]
    rows = [
        ["accuracy", *(f"{each['accuracy']:.1f}" for each in classifiers.values())],
        ["examples", *(each["examples"] for each in classifiers.values())],
    ]
    return TextTable("", ["", *classifiers], rows)


def _scores(benchmark, attention_label):
    rows = named("composer-relations", {f"composer-{benchmark}": "composer"})
    rows += named(benchmark, {f"transformer-{benchmark}": "our transformer", "seq2seq": "baseline"})
    rows += named("open-problems", {attention_label: "attention"})
    return score_table("", rows, each_seed=False)


def spatial_scores():
    """Show our agents on the spatial-relation splits, beside the published scores."""
    return _scores("spatial", "spatial relations")


def reascan_scores():
    """Show our agents on ReaSCAN, beside the published scores."""
    return _scores("reascan", "ReaSCAN")


def composer_hold_outs():
    """Show the composer without its prior, and on further hold-outs."""
    # Each has the title of its row, the label of its runs, and its split.
    hold_outs = [
        ("C2, without the prior", "no prior", "C2"),
        ("C1, without the prior", "no prior", "C1"),
        ("ReaSCAN: same color together with same column", "another pair", "pair"),
        ("spatial: west of", "other directions", "west"),
        ("spatial: north east of", "other directions", "north_east"),
    ]
    rows = []
    for title, label, split in hold_outs:
        scores = group("composer-relations", label).scores(split)
        rows.append([title, mean_and_lowest(scores), len(scores)])
    return TextTable("", ["held out", "composer", "number of seeds"], rows)


def _score_on_all_splits(result):
    splits = result.splits.values()
    sizes = [split["examples"] for split in splits]
    return float(np.average([split["exact_match"] for split in splits], weights=sizes))


def composer_checks():
    """Show the results of benchmarks/composer_checks.py."""
    titles = {
        "ReaSCAN-compositional-demo.zip": "the published two-clause test set",
        "reascan-sample.txt.gz": "Wu et al.'s later generator",
        "spatial-sample.txt.gz": "Qiu et al.'s generator",
        "own examples": "ours, nested three deep",
    }
    rows = []
    for dataset, title in titles.items():
        agents = [
            runs for runs in groups("composer-checks") if runs.first.data["dataset"] == dataset
        ]
        count = sum(split["examples"] for split in agents[0].first.splits.values())
        cells = [mean_and_lowest(list(map(_score_on_all_splits, runs.results))) for runs in agents]
        rows.append([title, count, *cells])
    return TextTable("", ["examples from", "count", "composer", "transformer"], rows)
