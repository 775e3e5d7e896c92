"""docs/relations.md."""

import json

from doc_tables.composer_tables import mean_and_lowest
from doc_tables.sources import RESULTS, group, groups
from gscan_agents.experiments.report.tables import score_table
from gscan_env.support.tables import TextTable as Table

SHARES = [
    ("spatial train", "a copy has an object on the named side"),
    ("spatial train", "that object is of the reference's kind"),
    ("ReaSCAN P4 commands", "says yellow square, red square or small cylinder"),
    ("ReaSCAN P4 commands", "same shape"),
    ("ReaSCAN P4 commands", "inside of"),
    ("ReaSCAN P2 commands", "same color"),
    ("ReaSCAN P2 commands", "same shape"),
    ("ReaSCAN train, P3", "same size"),
    ("ReaSCAN train, P3", "same shape"),
    ("ReaSCAN train, P3", "inside of"),
]


def _compared():
    return json.loads((RESULTS / "relations.json").read_text())


def relation_statistics():
    found, rows = _compared(), []
    for sample, name in SHARES:
        theirs, ours, _ = found["statistics"][sample][name]
        rows.append([sample, name, f"{100 * theirs:.1f}", f"{100 * ours:.1f}"])
    return Table("", ["sample", "in percent", "the authors'", "generated"], rows)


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
    return Table("", ["held out", "composer", "seeds"], rows)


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
        for split in both[0].splits:
            cells = [mean_and_lowest(each.scores(split)) for each in both]
            count = both[0].first.splits[split]["examples"]
            rows.append([title, both[0].first.split_label(split), count, *cells])
    return Table("", ["examples from", "part", "count", "composer", "transformer"], rows)
