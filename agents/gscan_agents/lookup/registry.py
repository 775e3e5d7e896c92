"""Lists the agents, policies and commands by name: those in the zoo, and installed plug-ins."""

import pkgutil
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType

_ZOO = "gscan_agents.zoo"
_GROUPS = {"KINDS": "gscan.agents", "POLICIES": "gscan.policies", "COMMANDS": "gscan.commands"}
"""For each table that a folder of the zoo may define, the entry-point group that adds to it."""


@cache
def _zoo_packages() -> list[ModuleType]:
    found = pkgutil.iter_modules(import_module(_ZOO).__path__)
    return [import_module(f"{_ZOO}.{module.name}") for module in found if module.ispkg]


def _registered(table: str) -> dict[str, EntryPoint]:
    """Return the entries of one table. Nothing is imported until an entry is loaded."""
    group, found = _GROUPS[table], {}
    for package in _zoo_packages():
        for name, place in getattr(package, table, {}).items():
            found[name] = EntryPoint(name, f"{package.__name__}.{place}", group)
    for entry in entry_points(group=group):
        found.setdefault(entry.name, entry)  # a plug-in cannot displace a built-in name
    return found


def kinds() -> Mapping[str, EntryPoint]:
    """Return the kinds of agent that can be trained."""
    return _registered("KINDS")


def policies() -> Mapping[str, EntryPoint]:
    """Return the factories of policies that need no training."""
    return _registered("POLICIES")


def commands() -> Mapping[str, EntryPoint]:
    """Return the commands that agents add to `gscan`."""
    return _registered("COMMANDS")


def shipped_models() -> dict[str, Path]:
    """Return the run folder of each trained model that comes with the package."""
    folders = {}
    for package in _zoo_packages():
        for file in Path(package.__path__[0]).glob("shipped/*/run.json"):
            folders[file.parent.name] = file.parent
    return dict(sorted(folders.items()))
