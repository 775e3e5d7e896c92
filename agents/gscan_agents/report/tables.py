"""Tables of scores, as plain text cells."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from gscan_agents.report.published import PUBLISHED
from gscan_agents.report.results import Group, budget, seed, spread
from gscan_env.data.splits import LETTERS, split_order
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


def score_tables(groups: Sequence[Group]) -> list[Table]:
    """One table for each data set, the first with the published figures beneath."""
    return [
        score_table(f"Exact match on {data}", members, published=list(PUBLISHED) if i == 0 else ())
        for i, (data, members) in enumerate(by_data(groups).items())
    ]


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
