"""The tables of a report, as cells of plain text that every format can show."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from gscan_agents.experiments.groups import Group, examples_of, spread
from gscan_agents.experiments.report.marks import Marks, marks_against
from gscan_agents.experiments.report.published import published_beside
from gscan_env.data.conditions import in_words
from gscan_env.evaluation.failures import FAILURE_KINDS
from gscan_env.utils.tables import ONE_SEED, PUBLISHED, TextTable, noted

_OBEDIENCE_METRICS = {"obeyed": "Commands obeyed", "command_reward": "Command reward"}
"""The scores that accept any way of carrying a command out, with the titles of their tables."""
_OBEDIENCE_NOTES = {
    "obeyed": "A command is obeyed if the target, the verb and the adverb are right, by any route.",
    "command_reward": "This reward gives partial credit for the adverb, and less for a detour.",
}


def _merged(groups: Sequence[Group]) -> Group:
    return Group("", [result for group in groups for result in group.results])


def _split_headings(group: Group) -> list[str]:
    """Return each split's letter. A user's own hold-out has its name, and a note on what it is."""
    result = group.first
    headings = []
    for split in group.splits:
        if result.letter(split):
            headings.append(result.letter(split))
        elif split in result.held_out:
            note = f"{split} holds out: {in_words(result.held_out[split])}."
            headings.append(noted(split, [note]))
        else:
            headings.append(split)
    return headings


def _label_with_kind(group: Group) -> str:
    """Return a group's label, and its kind of agent if the label does not say that."""
    kind = group.first.training.kind if group.first.training else ""
    class_name = kind.rpartition(":")[2]
    return group.label if class_name in group.label else f"{group.label} ({kind})"


def _score_row(name: str, group: Group, splits: Sequence[str], marks: Marks) -> list[str]:
    cells = []
    for split in splits:
        text = spread(group.scores(split)) + marks.get((group.label, split), "")
        cells.append(noted(text, group.remarks(split)))
    seed_word = "seeds" if len(group.seeds) > 1 else "seed"
    return [name, *cells, f"{seed_word} {', '.join(group.seeds)}", group.budget]


def score_table(
    title: str,
    groups: Sequence[Group],
    each_seed: bool = True,
    published: Collection[str] | None = None,
    against: str | None = None,
) -> TextTable:
    """Return a table of exact match, with a row for each agent and a column for each split.

    Args:
        title: the caption. A table without one, as in the manual, names its rows by label alone.
        groups: the agents, which must have been scored on the same examples.
        each_seed: whether each seed has a row of its own, below the mean.
        published: the names of the published rows to show. By default, these are all that fit.
        against: the label of a row. The scores that differ from that row's are marked.
    """
    everything = _merged(groups)
    splits = everything.splits
    marks, remarks = marks_against(against, groups)

    rows = []
    for group in groups:
        name = _label_with_kind(group) if title else group.label
        rows.append(_score_row(noted(name, group.notes), group, splits, marks))
        if each_seed and len(group.results) > 1:
            for result in group.results:
                rows.append(_score_row(ONE_SEED, Group(group.label, [result]), splits, {}))

    published_scores = published_beside(everything)
    for name in published_scores if published is None else published:
        scores = published_scores.get(name)
        if scores:
            rows.append([PUBLISHED + name, *(scores.get(split, "") for split in splits), "", ""])

    header = ["agent", *_split_headings(everything), "runs", "budget"]
    return TextTable(title, header, rows, remarks)


def by_data(groups: Sequence[Group]) -> list[list[Group]]:
    """Sort groups into tables, by the examples they were scored on. The fullest table is first."""
    tables = defaultdict(list)
    for group in groups:
        tables[examples_of(group.first)].append(group)
    return sorted(tables.values(), key=lambda members: -len(_merged(members).results))


def score_tables(
    groups: Sequence[Group],
    each_seed: bool = True,
    published: bool = True,
    against: str | None = None,
) -> list[TextTable]:
    """Return a `score_table` for each dataset."""
    published_rows = None if published else ()
    return [
        score_table(
            f"Exact match on {members[0].data}", members, each_seed, published_rows, against
        )
        for members in by_data(groups)
    ]


def _metric_cell(group: Group, split: str, metric: str) -> str:
    """Return a mean over seeds. It is empty if a seed lacks the score, as older results do."""
    scores: Sequence[float | None] = group.scores(split, metric)
    known = [score for score in scores if score is not None]
    if not known or len(known) < len(scores):
        return ""
    return noted(spread(known), group.remarks(split))


def obedience_tables(groups: Sequence[Group]) -> list[TextTable]:
    """Return tables of `obeyed` and `command_reward`, for the agents whose results have them."""
    tables = []
    for members in by_data(groups):
        everything = _merged(members)
        header = ["agent", *_split_headings(everything)]
        for metric, title in _OBEDIENCE_METRICS.items():
            rows = []
            for group in members:
                cells = [_metric_cell(group, split, metric) for split in everything.splits]
                if any(cells):
                    rows.append([noted(_label_with_kind(group), group.notes), *cells])
            if rows:
                note = f"{_OBEDIENCE_NOTES[metric]} Exact match is the benchmark's score."
                tables.append(TextTable(f"{title} on {members[0].data}", header, rows, [note]))
    return tables


def _numbers_first(value: str) -> tuple[int, str]:
    """Return a key that sorts "2" before "10"."""
    return int(value) if value.isdecimal() else 0, value


def breakdown_table(group: Group, attribute: str) -> TextTable:
    """Return one agent's exact match for each value of an attribute, such as each verb."""
    scores: dict[tuple[str, str], list[float]] = defaultdict(list)  # by value and split
    for result in group.results:
        for split, summary in result["splits"].items():
            for value, part in summary["breakdowns"].get(attribute, {}).items():
                scores[value, split].append(part["exact_match"])

    rows = []
    for value in sorted({value for value, _ in scores}, key=_numbers_first):
        rows.append([value, *(spread(scores[value, split], 1) for split in group.splits)])
    return TextTable(f"Exact match by {attribute}", [attribute, *_split_headings(group)], rows)


def failure_table(group: Group) -> TextTable:
    """Return how often one agent makes each kind of failure, on each split."""

    def percentages(split: str, kind: str) -> list[float]:
        summaries = [result.splits[split] for result in group.having(split)]
        # A result that was scored with `--quick` has no failures.
        return [
            100 * summary["failures"][kind]["examples"] / summary["examples"]
            for summary in summaries
            if summary["failures"]
        ]

    rows = []
    for kind in FAILURE_KINDS:
        rows.append([kind, *(spread(percentages(split, kind), 1) for split in group.splits)])
    header = ["kind", *_split_headings(group)]
    return TextTable("Failures by kind, in percent of the split", header, rows)
