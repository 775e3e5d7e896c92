"""Tables on how a modular GRU uses its experts, for a report and for `gscan experts`."""

from typing import Any

from gscan_env import HeatMapSection, Section, TableSection


def routing_sections(analysis: dict[str, Any]) -> list[Section]:
    """Return the sections that show the entry "routing" of a result's analysis."""
    return [
        _use_by_group(analysis),
        _commonest_sets(analysis),
        _measures(analysis),
        _union_tests(analysis),
    ]


def _use_by_group(analysis: dict[str, Any]) -> Section:
    groups = analysis["groups"]
    experts = [str(expert) for expert in range(analysis["experts"])]
    percents = [group["use"] for group in groups.values()]
    title = "Which experts are picked"
    return HeatMapSection(title, list(groups), experts, percents, "% of commands")


def _commonest_sets(analysis: dict[str, Any]) -> Section:
    rows = [[name, str(group["commonest"])] for name, group in analysis["groups"].items()]
    return TableSection("The commonest sets of experts", ["commands with", "set"], rows)


def _measures(analysis: dict[str, Any]) -> Section:
    information = analysis["information"]
    rows = [
        ["Collapsed (never picked)", str(analysis["never_used"])],
        ["Always picked", str(analysis["always_used"])],
        ["Distinct sets", analysis["distinct_choices"]],
        ["Bits between a word and its experts", f"{information['bits']:.3f}"],
        ["The same, shuffled", f"{information['shuffled']:.3f}"],
    ]
    return TableSection("How the experts are used", ["measure", "value"], rows)


def _union_tests(analysis: dict[str, Any]) -> Section:
    header = ["phrase", "commands", "union, %", "whose parts differ", "union among those, %"]
    rows = []
    for phrase, test in analysis["union"].items():
        cells = ["-" if value is None else value for value in test.values()]
        rows.append([phrase, *cells])
    return TableSection("Whether a phrase picks the union of its parts' experts", header, rows)
