"""Tables of scores, as plain text cells."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from gscan_agents.experiments.groups import Group, budget, caveats_of, notes_of, spread
from gscan_agents.experiments.tabular import ReportTable, noted
from gscan_env import Result
from gscan_env.benchmarks.gscan.published import LONGEST_IN_LENGTH_TRAINING, PUBLISHED_BY_LENGTH
from gscan_env.data.benchmark import Benchmark
from gscan_env.data.conditions import in_words
from gscan_env.evaluation.failures import FAILURE_KINDS

PUBLISHED = "published: "


def heading(split: str, benchmark: Benchmark) -> str:
    letters = {each.name: each.letter for each in benchmark.splits}
    return letters.get(split) or split


def _headings(group: Group) -> list[str]:
    return [heading(split, group.first.benchmark) for split in group.splits]


def _split_cell(split: str, result: Result) -> str:
    """A hold-out that is not the benchmark's own says what it hides."""
    condition, benchmark = result.get("held_out", {}).get(split), result.benchmark
    if condition is None or split in [each.name for each in benchmark.splits]:
        return heading(split, benchmark)
    return noted(split, [f"{split} holds out: {in_words(condition)}."])


def _score_row(name: str, group: Group, splits: Sequence[str]) -> list[str]:
    scores = (noted(spread(group.scores(s)), caveats_of(group.results, s)) for s in splits)
    seeds = ", ".join(str(result.training_seed) for result in group.results)
    return [name, *scores, seeds, budget(group.results)]


def score_table(
    title: str, groups: Sequence[Group], each_seed: bool = True, published: Sequence[str] = ()
) -> ReportTable:
    first = groups[0].first
    splits = sorted({s for group in groups for s in group.splits}, key=first.benchmark.split_order)
    rows = []
    for group in groups:
        rows.append(_score_row(noted(group.label, notes_of(group.results)), group, splits))
        for result in group.results if each_seed and group.results[1:] else ():
            rows.append(_score_row("↳ one seed", Group(group.label, [result]), splits))
    for name in published:
        if any(cells := [first.benchmark.published[name].get(split, "") for split in splits]):
            rows.append([PUBLISHED + name, *cells, "", ""])
    header = ["agent", *(_split_cell(split, first) for split in splits), "seeds", "budget"]
    return ReportTable(title, header, rows)


def by_data(groups: Sequence[Group]) -> dict[str, list[Group]]:
    """The data with the most runs comes first."""
    sections = defaultdict(list)
    for group in groups:
        sections[group.data].append(group)
    return dict(
        sorted(sections.items(), key=lambda item: -sum(len(group.results) for group in item[1]))
    )


def _naming_its_kind(group: Group) -> Group:
    kind = str(group.first.training.get("kind", ""))
    return group if kind in group.label else Group(f"{group.label} ({kind})", group.results)


def _has_published_splits(result: Result) -> bool:
    data = result["data"]
    own = data.get("exam") is not None or data.get("benchmark_splits") is False
    return not own and not result.get("filter") and data["dataset"] != "length"


def score_tables(groups: Sequence[Group], each_seed: bool = True) -> list[ReportTable]:
    """One table for each data set. Published figures stand under the first that fits."""
    tables: list[ReportTable] = []
    placed = set()
    for data, members in by_data([_naming_its_kind(group) for group in groups]).items():
        first, published = members[0].first, []
        if _has_published_splits(first) and first.benchmark.name not in placed:
            placed.add(first.benchmark.name)
            published = list(first.benchmark.published)
        tables.append(score_table(f"Exact match on {data}", members, each_seed, published))
        if first.benchmark.name == "gscan" and (by_length := length_table(members)).rows:
            tables.append(by_length)
    return tables


def length_table(groups: Sequence[Group]) -> ReportTable:
    """The length set as the thesis divides it, for the groups that have both its test splits."""
    longest = LONGEST_IN_LENGTH_TRAINING

    def bands(result: Result) -> list[float | None]:
        totals: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(2))
        for split in ("random", "length"):
            parts = result["splits"][split].get("breakdowns", {}).get("length", {})
            for length, part in parts.items():
                band = min(max(int(length) - longest, 0), 3)
                totals[band] += part["examples"] * np.array([part["exact_match"], 1])
        return [totals[b][0] / totals[b][1] if b in totals else None for b in range(4)]

    rows = []
    for group in groups:
        if whole := [r for r in group.results if {"random", "length"} <= set(r["splits"])]:
            columns = zip(*map(bands, whole), strict=True)
            cells = [spread(score for score in each if score is not None) for each in columns]
            notes = [*notes_of(whole), *caveats_of(whole, "random"), *caveats_of(whole, "length")]
            rows.append([noted(group.label, notes), *cells, budget(whole)])
    rows += [[PUBLISHED + name, *cells, ""] for name, cells in PUBLISHED_BY_LENGTH.items() if rows]
    header = [f"up to {longest}", str(longest + 1), str(longest + 2), f"{longest + 3} or more"]
    return ReportTable("Exact match by the number of actions", ["agent", *header, "budget"], rows)


def breakdown_table(group: Group, name: str) -> ReportTable:
    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for result in group.results:
        for split, summary in result["splits"].items():
            for value, part in summary.get("breakdowns", {}).get(name, {}).items():
                scores[value][split].append(part["exact_match"])
    values = sorted(scores, key=lambda value: (int(value) if value.isdecimal() else 0, value))
    rows = [
        [value, *(spread(scores[value][split], 1) for split in group.splits)] for value in values
    ]
    return ReportTable(f"Exact match by {name}", [name, *_headings(group)], rows)


def failure_table(group: Group) -> ReportTable:
    def shares(split: str, kind: str) -> list[float]:
        summaries = [
            r["splits"][split] for r in group.results if "failures" in r["splits"].get(split, ())
        ]
        return [100 * s["failures"][kind]["examples"] / s["examples"] for s in summaries]

    rows = [
        [kind, *(spread(shares(split, kind), 1) for split in group.splits)]
        for kind in FAILURE_KINDS
    ]
    return ReportTable(
        "Failures by kind, in percent of the split", ["kind", *_headings(group)], rows
    )
