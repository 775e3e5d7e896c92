"""Tables of scores, as plain text cells."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gscan_agents.report.published import PUBLISHED, PUBLISHED_BY_LENGTH
from gscan_agents.report.results import Group, Result, budget, seed, spread, training
from gscan_env.data.splits import LETTERS, LONGEST_IN_LENGTH_TRAINING, split_order
from gscan_env.evaluation.failures import FAILURE_KINDS


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def heading(split: str) -> str:
    return LETTERS.get(split, split)


def score_table(
    title: str, groups: Sequence[Group], each_seed: bool = True, published: Sequence[str] = ()
) -> Table:
    splits = sorted({split for group in groups for split in group.splits}, key=split_order)
    rows = []
    for group in groups:
        seeds = ", ".join(str(seed(result)) for result in group.results)
        rows.append(
            [
                group.label,
                *(spread(group.scores(split)) for split in splits),
                seeds,
                budget(group.results),
            ]
        )
        for result in group.results if each_seed and group.results[1:] else ():
            one = Group(group.label, [result])
            rows.append(
                [
                    "↳ one seed",
                    *(spread(one.scores(s)) for s in splits),
                    str(seed(result)),
                    budget([result]),
                ]
            )
    for name in published:
        if any(cells := [PUBLISHED[name].get(split, "") for split in splits]):
            rows.append([name, *cells, "", ""])
    return Table(title, ["agent", *map(heading, splits), "seeds", "budget"], rows)


def by_data(groups: Sequence[Group]) -> dict[str, list[Group]]:
    """The data with the most runs comes first."""
    sections = defaultdict(list)
    for group in groups:
        sections[group.data].append(group)
    return dict(
        sorted(sections.items(), key=lambda item: -sum(len(group.results) for group in item[1]))
    )


def _naming_its_kind(group: Group) -> Group:
    kind = str(training(group.first).get("kind", ""))
    return group if kind in group.label else Group(f"{group.label} ({kind})", group.results)


def score_tables(groups: Sequence[Group]) -> list[Table]:
    """One table for each data set. The published figures stand under the first that they fit."""
    tables: list[Table] = []
    unplaced = list(PUBLISHED)
    for data, members in by_data([_naming_its_kind(group) for group in groups]).items():
        published: list[str] = []
        if members[0].first["data"]["dataset"] != "length":
            published, unplaced = unplaced, []
        tables.append(score_table(f"Exact match on {data}", members, published=published))
        if (by_length := length_table(members)).rows:
            tables.append(by_length)
    return tables


def length_table(groups: Sequence[Group]) -> Table:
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
            rows.append([group.label, *cells, budget(whole)])
    rows += [[name, *cells, ""] for name, cells in PUBLISHED_BY_LENGTH.items() if rows]
    header = [f"up to {longest}", str(longest + 1), str(longest + 2), f"{longest + 3} or more"]
    return Table("Exact match by the number of actions", ["agent", *header, "budget"], rows)


def routing_table(groups: Sequence[Group]) -> Table:
    rows = []
    for group in groups:
        for result in group.results:
            if found := result.get("analysis", {}).get("routing"):
                test = found["union"]["red small shape"]
                telling = test["commands_whose_parts_differ"]
                cells = [
                    group.label,
                    seed(result),
                    f"{len(found['never_used'])} of {found['experts']}",
                    len(found["always_used"]),
                    found["distinct_choices"],
                    f"{test['union']}%" if test["commands"] else "",
                    f"{test['union_where_parts_differ']}% of {telling}" if telling else "",
                ]
                rows.append(list(map(str, cells)))
    header = ["agent", "seed", "experts never picked", "always picked", "distinct sets"]
    header += ['"red small" picks the union', 'where "red" and "small" differ']
    return Table("How the experts are used", header, rows)


def breakdown_table(group: Group, name: str) -> Table:
    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for result in group.results:
        for split, summary in result["splits"].items():
            for value, part in summary.get("breakdowns", {}).get(name, {}).items():
                scores[value][split].append(part["exact_match"])
    values = sorted(scores, key=lambda value: (int(value) if value.isdecimal() else 0, value))
    rows = [
        [value, *(spread(scores[value][split], 1) for split in group.splits)] for value in values
    ]
    return Table(f"Exact match by {name}", [name, *map(heading, group.splits)], rows)


def failure_table(group: Group) -> Table:
    def shares(split: str, kind: str) -> list[float]:
        summaries = [
            r["splits"][split] for r in group.results if "failures" in r["splits"].get(split, ())
        ]
        return [100 * s["failures"][kind]["examples"] / s["examples"] for s in summaries]

    rows = [
        [kind, *(spread(shares(split, kind), 1) for split in group.splits)]
        for kind in FAILURE_KINDS
    ]
    return Table(
        "Failures by kind, in percent of the split", ["kind", *map(heading, group.splits)], rows
    )
