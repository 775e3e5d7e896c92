"""How a modular GRU uses its experts, for a report."""

from typing import Any

from gscan_env import HeatMapSection, Section, TableSection


def routing_sections(found: dict[str, Any]) -> list[Section]:
    test = found["union"]["red small shape"]
    telling = test["commands_whose_parts_differ"]
    cells = {
        "experts never picked": f"{len(found['never_used'])} of {found['experts']}",
        "always picked": len(found["always_used"]),
        "distinct sets": found["distinct_choices"],
        '"red small" picks the union': f"{test['union']}%" if test["commands"] else "",
        'where "red" and "small" differ': (
            f"{test['union_where_parts_differ']}% of {telling}" if telling else ""
        ),
    }
    cells["bits between word and experts"] = f"{found['information']['bits']:.3f}"
    cells["shuffled"] = f"{found['information']['shuffled']:.3f}"
    use = HeatMapSection(
        "Which experts are picked",
        list(found["groups"]),
        [str(expert) for expert in range(found["experts"])],
        [group["use"] for group in found["groups"].values()],
        "% of commands that pick it",
    )
    return [use, TableSection("How the experts are used", list(cells), [list(cells.values())])]
