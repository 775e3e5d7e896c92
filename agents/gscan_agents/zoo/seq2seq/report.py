"""How a modular GRU uses its experts, for a report."""

from typing import Any

from gscan_env import HeatMapSection, Section, TableSection


def routing_sections(found: dict[str, Any]) -> list[Section]:
    groups, experts = found["groups"], [str(expert) for expert in range(found["experts"])]
    uses = [group["use"] for group in groups.values()]
    sets = [[name, str(group["commonest"])] for name, group in groups.items()]
    measures = [
        ["Collapsed (never picked)", str(found["never_used"])],
        ["Always picked", str(found["always_used"])],
        ["Distinct sets", found["distinct_choices"]],
        ["Bits between a word and its experts", "{bits:.3f}".format(**found["information"])],
        ["The same, shuffled", "{shuffled:.3f}".format(**found["information"])],
    ]
    header = ["phrase", "commands", "union, %", "whose parts differ", "union among those, %"]
    unions = [
        [k, *("-" if v is None else v for v in t.values())] for k, t in found["union"].items()
    ]
    return [
        HeatMapSection("Which experts are picked", list(groups), experts, uses, "% of commands"),
        TableSection("The commonest sets of experts", ["commands with", "set"], sets),
        TableSection("How the experts are used", ["measure", "value"], measures),
        TableSection("Whether a phrase picks the union of its parts' experts", header, unions),
    ]
