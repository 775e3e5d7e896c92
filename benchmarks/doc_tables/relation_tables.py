"""docs/relations.md."""

import json

from doc_tables.sources import (
    RESULTS,
    groups,
)
from gscan_agents.experiments.report.tables import score_table
from gscan_env.data.benchmark import benchmark_named
from gscan_env.support.tables import TextTable as Table

OFFICIAL = {
    "spatial": {
        "train": "259,088",
        "dev": "2,617",
        "random": "28,526",
        "visual": "62,250",
        "relation": "6,285",
        "referent": "30,492",
        "relative_position_1": "41,576",
        "relative_position_2": "41,529",
        "objects in a scene": "4 to 17",
        "a copy of the target also fits, %": "0.5",
        "the agent starts on the reference, %": "2.3",
    },
    "reascan": {
        "train": "539,722",
        "dev": "29,920",
        "random": "5,753",
        "A1": "22,057",
        "A2": "81,349",
        "A3": "35,675",
        "B1": "10,002",
        "B2": "6,660",
        "C1": "8,375",
        "C2": "8,003",
        "P1 examples": "121,500",
        "P2 examples": "363,523",
        "P3 examples": "585,963",
        "examples with exactly one target, %": "100",
        "P3: objects in a scene": "13 to 16",
        "P3: mean objects": "13.8",
        "P3: mean objects that fit the head phrase": "5.15",
        "P3: scenes with a box, %": "48",
        "P3: ambiguous without either clause, %": "97",
    },
}


def _beside_the_official(name):
    ours = json.loads((RESULTS / "relations.json").read_text())["benchmarks"][name]["figures"]
    rows = [
        [key, published, f"{ours[key]:,}" if isinstance(ours[key], int) else str(ours[key])]
        for key, published in OFFICIAL[name].items()
    ]
    return Table("", ["", "the authors' data", "generated"], rows)


def spatial_statistics():
    return _beside_the_official("spatial")


def reascan_statistics():
    return _beside_the_official("reascan")


def _scores(name):
    found = groups(name) if (RESULTS / name).exists() else []
    published = benchmark_named(name).published
    if not found:
        splits = list(next(iter(published.values())))
        return Table("", ["published", *splits], [[k, *v.values()] for k, v in published.items()])
    return score_table("", found, published=list(published))


def spatial_scores():
    return _scores("spatial")


def reascan_scores():
    return _scores("reascan")
