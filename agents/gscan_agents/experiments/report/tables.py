"""Tables of scores, as plain text cells."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from gscan_agents.experiments.groups import Group, examples_of, spread
from gscan_agents.experiments.report.marks import Marks, marks_against
from gscan_env.data.benchmark import RANDOM, benchmark_named
from gscan_env.data.conditions import SHOTS, in_words
from gscan_env.data.dataset import OWN_EXAMPLES
from gscan_env.evaluation.failures import FAILURE_KINDS
from gscan_env.utils.tables import ONE_SEED, PUBLISHED, TextTable, noted

_OTHER_DATA = ("exam", "benchmark_splits", "rewired", "grid_size", "resampling")


def _headings(group: Group) -> list[str]:
    """A hold-out that is not the benchmark's own says what it hides."""
    first = group.first
    hidden = {name: [f"{name} holds out: {in_words(c)}."] for name, c in first.held_out.items()}
    return [first.letter(split) or noted(split, hidden.get(split, ())) for split in group.splits]


def published_beside(group: Group) -> dict[str, dict[str, str]]:
    """Published scores, on those of a group's splits that are the ones they were measured on."""
    first, data, benchmark = group.first, group.first.data, benchmark_named(group.first.benchmark)
    usual = benchmark.sets.get(data["dataset"])
    other = [data.get(key) not in (None, getattr(usual, key, None)) for key in _OTHER_DATA]
    if any(other) or first.filter or first.subset or data["dataset"] == OWN_EXAMPLES:
        return {}
    # An own hold-out takes examples out of the random split, and the length set's is not split A.
    other_random = data["dataset"] == "length" or isinstance(data.get("held_out"), dict)
    names = [s for s in group.splits if not (other_random and s == RANDOM)]
    splits, found = [s for s in names if benchmark.owns(s, first.held_out)], {}
    for name, cells in benchmark.published.items():
        shots = int((re.findall(r"k = (\d+)", name) or [1])[0])
        alike = (s for s in splits if first.held_out.get(s, {}).get(SHOTS, shots) == shots)
        if shots in (1, data.get("k")):
            found[name] = {s: cells[s] for s in alike if cells.get(s)}
    return found


def _score_row(name: str, group: Group, splits: Sequence[str], marks: Marks) -> list[str]:
    scores = (
        noted(spread(group.scores(s)) + marks.get((group.label, s), ""), group.remarks(s))
        for s in splits
    )
    seeds = ("seeds " if group.seeds[1:] else "seed ") + ", ".join(group.seeds)
    return [name, *scores, seeds, group.budget]


def score_table(
    title: str,
    groups: Sequence[Group],
    each_seed: bool = True,
    published: Collection[str] | None = None,
    against: str | None = None,
) -> TextTable:
    """`published` names the published rows to show; by default all that have a score here."""
    whole, rows = Group("", [result for group in groups for result in group.results]), []
    marks, remarks = marks_against(against, groups)
    for group in groups:
        kind = group.first.training.kind if group.first.training else ""
        named = kind.rpartition(":")[2] in group.label or not title
        name = group.label if named else f"{group.label} ({kind})"
        rows.append(_score_row(noted(name, group.notes), group, whole.splits, marks))
        for result in group.results if each_seed and group.results[1:] else ():
            rows.append(_score_row(ONE_SEED, Group(group.label, [result]), whole.splits, {}))
    beside = published_beside(whole)
    for name in beside if published is None else published:
        if cells := beside.get(name):
            rows.append([PUBLISHED + name, *(cells.get(s, "") for s in whole.splits), "", ""])
    return TextTable(title, ["agent", *_headings(whole), "runs", "budget"], rows, remarks)


def by_data(groups: Sequence[Group]) -> list[list[Group]]:
    """The groups of each table. The data with the most runs comes first."""
    tables = defaultdict(list)
    for group in groups:
        tables[examples_of(group.first)].append(group)
    return sorted(tables.values(), key=lambda members: -sum(len(g.results) for g in members))


def score_tables(groups: Sequence[Group], **options: Any) -> list[TextTable]:
    """One table for each data set."""
    return [score_table(f"Exact match on {e[0].data}", e, **options) for e in by_data(groups)]


def breakdown_table(group: Group, name: str) -> TextTable:
    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for result in group.results:
        for split, summary in result["splits"].items():
            for value, part in summary["breakdowns"].get(name, {}).items():
                scores[value][split].append(part["exact_match"])
    values = sorted(scores, key=lambda value: (int(value) if value.isdecimal() else 0, value))
    rows = [
        [value, *(spread(scores[value][split], 1) for split in group.splits)] for value in values
    ]
    return TextTable(f"Exact match by {name}", [name, *_headings(group)], rows)


def failure_table(group: Group) -> TextTable:
    def shares(split: str, kind: str) -> list[float]:
        summaries = [r.splits[split] for r in group.having(split) if r.splits[split]["failures"]]
        return [100 * s["failures"][kind]["examples"] / s["examples"] for s in summaries]

    rows = [
        [kind, *(spread(shares(split, kind), 1) for split in group.splits)]
        for kind in FAILURE_KINDS
    ]
    return TextTable("Failures by kind, in percent of the split", ["kind", *_headings(group)], rows)
