"""What the baseline's variants add to a report: caption levels, and the use of the experts."""

from typing import Any

from gscan_env import CAPTION_LEVELS, BarSection, HeatMapSection, Result, Section, TableSection


def _routing(found: dict[str, Any]) -> list[Section]:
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
    if information := found.get("information"):
        cells["bits between word and experts"] = f"{information['bits']:.3f}"
        cells["shuffled"] = f"{information['shuffled']:.3f}"
    use = HeatMapSection(
        "Which experts are picked",
        list(found["groups"]),
        [str(expert) for expert in range(found["experts"])],
        [group["use"] for group in found["groups"].values()],
        "% of commands that pick it",
    )
    return [use, TableSection("How the experts are used", list(cells), [list(cells.values())])]


def sections(result: Result) -> list[Section]:
    settings, routing = result.training["settings"], result.get("analysis", {}).get("routing")
    found = _routing(routing) if routing else []
    if (level := settings["captions"]) or settings["blind"]:
        order = (None, *CAPTION_LEVELS).index(level)
        found.append(BarSection("Caption levels", "caption", level or "no caption", order))
    return found
