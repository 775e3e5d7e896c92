"""An own world as JSON, in the form that datasets, predictions, exports and results share.

Colours and verbs stand in lists, and not in tables by their names. Their order decides the channels
and the fingerprint, and a tool that rewrites JSON may sort a table's keys.
"""

from typing import Any

from gscan_env.core.world import World
from gscan_env.data import worlds
from gscan_env.data.checks import number
from gscan_env.utils.errors import GscanError, brief, unknown

_KEYS = ("colors", "shapes", "verbs", "walls")


def world_entry(world: World) -> dict[str, Any]:
    """Return a world as plain data: all its colours and shapes, and its own verbs."""
    options = worlds.options_of(world)
    return {
        "colors": [{"name": name, "shade": shade} for name, shade in world.palette],
        "shapes": list(world.shapes),
        "verbs": [{"name": name, **meaning} for name, meaning in options["verbs"].items()],
        "walls": world.has_walls,
    }


def world_from_entry(entry: Any) -> World:
    """Check and read what `world_entry` wrote. What it leaves out is as in the official world."""
    if not isinstance(entry, dict):
        raise GscanError(f"a world is a table of {', '.join(_KEYS)}, not {brief(entry)}")
    _check_keys(entry, _KEYS)

    colors = {}
    for name, color in _by_name(entry, "colors").items():
        _check_keys(color, ("shade",))
        colors[name] = color.get("shade")
    verbs = {
        name: verb | {"cells": number(verb.get("cells"))}
        for name, verb in _by_name(entry, "verbs").items()
    }
    walls = entry.get("walls", False)
    if not isinstance(walls, bool):
        raise GscanError(f"'walls' is true or false, not {brief(walls)}")
    return worlds.make_world(colors, _shape_count(entry.get("shapes")), verbs, walls)


def _check_keys(table: dict[str, Any], known: tuple[str, ...]) -> None:
    for key in table:
        if key not in known:
            raise GscanError(unknown("key", key, known))


def _by_name(entry: dict[str, Any], key: str) -> dict[str, dict[str, Any]]:
    """Turn a list of tables that each have a `name` into one table, in the list's order."""
    listed = entry.get(key, [])
    if not isinstance(listed, list) or not all(map(_has_name, listed)):
        raise GscanError(f"{key!r} is a list of tables that each have a name, not {brief(listed)}")

    tables = {}
    for table in listed:
        if table["name"] in tables:
            raise GscanError(f"{key!r} lists {brief(table['name'])} twice")
        tables[table["name"]] = {part: value for part, value in table.items() if part != "name"}
    return tables


def _has_name(table: Any) -> bool:
    return isinstance(table, dict) and isinstance(table.get("name"), str)


def _shape_count(shapes: Any) -> int | None:
    if shapes is None:
        return None
    if not isinstance(shapes, list) or tuple(shapes) != worlds.SHAPES[: len(shapes)]:
        raise GscanError(
            f"'shapes' lists the first few of {', '.join(worlds.SHAPES)}, not {brief(shapes)}"
        )
    return len(shapes)
