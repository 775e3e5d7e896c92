"""The committed results, and the published scores."""

from functools import cache
from pathlib import Path

from gscan_agents.experiments.groups import (
    Group,
    grouped,
    read_results,
)
from gscan_agents.experiments.report.tables import score_table
from gscan_env.data.benchmark import benchmark_named

RESULTS = Path(__file__).resolve().parent.parent / "results"
PUBLISHED = benchmark_named().published
LETTERS = {split.name: split.letter for split in benchmark_named().splits if split.letter}
BASELINE, MOD_5, MOD_10, _, QIU, *RUIS_AND_LAKE = PUBLISHED
AUGMENTED = RUIS_AND_LAKE[-1]


@cache
def groups(folder):
    return grouped(read_results(RESULTS / folder).values())


def group(folder, *labels):
    """The results with any of the labels, as one group even over several draws of the data."""
    members = [each for each in groups(folder) if each.label in labels]
    return Group(labels[0], [result for each in members for result in each.results])


def scores_of(folder, labels, published=()):
    return score_table(
        "", [group(folder, label) for label in labels], each_seed=False, published=published
    )
