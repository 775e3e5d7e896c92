"""docs/relations.md."""

import json

import numpy as np

from doc_tables.composer_tables import mean_and_lowest
from doc_tables.sources import RESULTS, group, groups
from gscan_agents.experiments.report.tables import score_table
from gscan_env.utils.tables import TextTable as Table


def _compared():
    return json.loads((RESULTS / "relations.json").read_text())


def relation_classifiers():
    found = _compared()["classifiers"]
    rows = [["accuracy", *(f"{each['accuracy']:.1f}" for each in found.values())]]
    return Table("", ["", *found], [*rows, ["examples", *(e["examples"] for e in found.values())]])


def _scores(name):
    own = [group("composer-relations", f"composer-{name}"), *reversed(groups(name))]
    return score_table("", own, each_seed=False)


def spatial_scores():
    return _scores("spatial")


def reascan_scores():
    return _scores("reascan")


def composer_hold_outs():
    cells = [
        ("C2, without the prior", "no prior", "C2"),
        ("C1, without the prior", "no prior", "C1"),
        ("ReaSCAN: same color together with same column", "another pair", "pair"),
        ("spatial: west of", "other directions", "west"),
        ("spatial: north east of", "other directions", "north_east"),
    ]
    found = [(text, group("composer-relations", label).scores(s)) for text, label, s in cells]
    rows = [[text, mean_and_lowest(scores), len(scores)] for text, scores in found]
    return Table("", ["held out", "composer", "number of seeds"], rows)


def composer_checks():
    titles = {
        "ReaSCAN-compositional-demo.zip": "the published two-clause test set",
        "reascan-sample.txt.gz": "ReaSCAN's later code",
        "spatial-sample.txt.gz": "the spatial code",
        "own examples": "ours, nested three deep",
    }
    rows = []
    for name, title in titles.items():
        both = [each for each in groups("composer-checks") if each.first.data["dataset"] == name]
        counts = [scores["examples"] for scores in both[0].first.splits.values()]
        parts = [np.transpose([each.scores(split) for split in each.splits]) for each in both]
        pooled = [mean_and_lowest(np.average(each, 1, counts).tolist()) for each in parts]
        rows.append([title, sum(counts), *pooled])
    return Table("", ["examples from", "count", "composer", "transformer"], rows)
