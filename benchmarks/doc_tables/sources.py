"""What the tables are made from: the committed results, and the published scores."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from gscan_agents.experiments.groups import Group, grouped, read_results
from gscan_agents.experiments.report.tables import score_table
from gscan_env.data.benchmark import benchmark_named

RESULTS = Path(__file__).resolve().parent.parent / "results"

LETTERS = {split.name: split.letter for split in benchmark_named().splits if split.letter}
"""The letter of each of gSCAN's test splits, from A to I."""
SPLITS_A_TO_H = [split for split, letter in LETTERS.items() if letter != "I"]
"""The splits of the default dataset. Split I has its own training set."""

PUBLISHED = benchmark_named().published
# These are the names of the published rows, in the order in which the benchmark lists them.
BASELINE, MOD_5, MOD_10, _, QIU, YANG, *RUIS_AND_LAKE = PUBLISHED
AUGMENTED = RUIS_AND_LAKE[-1]


@cache
def groups(folder):
    """Return the results in a folder of results/, with the seeds of each agent in one group."""
    return grouped(read_results(RESULTS / folder).values())


def group(folder, *labels):
    """Return the results with any of the labels as one group, even if their data differs."""
    members = [each for each in groups(folder) if each.label in labels]
    return Group(labels[0], [result for each in members for result in each.results])


def named(folder, names):
    """Return a group for each label in `names`, under the name that readers see."""
    return [replace(group(folder, label), label=name) for label, name in names.items()]


def scores_of(folder, names, published=()):
    """Return a table of exact match, with a row for each of `names` and of the published names."""
    return score_table("", named(folder, names), each_seed=False, published=published)
