"""Tables of scores, as plain text cells."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from gscan_agents.experiments.groups import Group, examples_of, spread
from gscan_env.data.benchmark import benchmark_named
from gscan_env.data.conditions import in_words
from gscan_env.data.dataset import OWN_EXAMPLES
from gscan_env.evaluation.failures import FAILURE_KINDS
from gscan_env.support.tables import ONE_SEED, PUBLISHED, TextTable, noted


def _headings(group: Group) -> list[str]:
    """A hold-out that is not the benchmark's own says what it hides."""
    first = group.first
    hidden = {name: [f"{name} holds out: {in_words(c)}."] for name, c in first.held_out.items()}
    return [first.letter(split) or noted(split, hidden.get(split, ())) for split in group.splits]


def published_beside(group: Group) -> dict[str, dict[str, str]]:
    """Published scores, on those of a group's splits that are the ones they were measured on."""
    first, data = group.first, group.first.data
    other = data.get("exam") is not None or data.get("benchmark_splits") is False
    if other or first.filter or first.subset or data["dataset"] == OWN_EXAMPLES:
        return {}
    # The random split of the length set is not split A.
    names = [s for s in group.splits if (data["dataset"], s) != ("length", "random")]
    benchmark = benchmark_named(first.benchmark)
    splits = [s for s in names if benchmark.owns(s, first.held_out)]
    found = benchmark.published.items()
    return {name: {s: cells[s] for s in splits if cells.get(s)} for name, cells in found}


def _score_row(name: str, group: Group, splits: Sequence[str]) -> list[str]:
    scores = (noted(spread(group.scores(split)), group.remarks(split)) for split in splits)
    return [name, *scores, ", ".join(group.seeds), group.budget]


def score_table(
    title: str,
    groups: Sequence[Group],
    each_seed: bool = True,
    published: Collection[str] | None = None,
) -> TextTable:
    """`published` names the published rows to show; by default all that have a score here."""
    whole, rows = Group("", [result for group in groups for result in group.results]), []
    for group in groups:
        rows.append(_score_row(noted(group.label, group.notes), group, whole.splits))
        for result in group.results if each_seed and group.results[1:] else ():
            rows.append(_score_row(ONE_SEED, Group(group.label, [result]), whole.splits))
    beside = published_beside(whole)
    for name in beside if published is None else published:
        if cells := beside.get(name):
            rows.append([PUBLISHED + name, *(cells.get(s, "") for s in whole.splits), "", ""])
    return TextTable(title, ["agent", *_headings(whole), "seeds", "budget"], rows)


def by_data(groups: Sequence[Group]) -> list[list[Group]]:
    """The groups of each table. The data with the most runs comes first."""
    tables = defaultdict(list)
    for group in groups:
        tables[examples_of(group.first)].append(group)
    return sorted(tables.values(), key=lambda members: -sum(len(g.results) for g in members))


def _naming_its_kind(group: Group) -> Group:
    kind = group.first.training.kind if group.first.training else ""
    return group if kind in group.label else Group(f"{group.label} ({kind})", group.results)


def score_tables(groups: Sequence[Group], each_seed: bool = True) -> list[TextTable]:
    """One table for each data set."""
    tables = by_data([_naming_its_kind(group) for group in groups])
    return [score_table(f"Exact match on {each[0].data}", each, each_seed) for each in tables]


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
