"""What there is by name: the folders of the zoo and installed entry points, treated alike."""

import pkgutil
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType

_ZOO = "gscan_agents.zoo"
_GROUPS = {"KINDS": "gscan.agents", "POLICIES": "gscan.policies", "COMMANDS": "gscan.commands"}


@cache
def _folders() -> list[ModuleType]:
    found = pkgutil.iter_modules(import_module(_ZOO).__path__)
    return [import_module(f"{_ZOO}.{module.name}") for module in found if module.ispkg]


def _registered(table: str) -> dict[str, EntryPoint]:
    """Nothing is imported until an entry is loaded. No plug-in can displace a built-in name."""
    group = _GROUPS[table]
    found = {
        name: EntryPoint(name, f"{folder.__name__}.{place}", group)
        for folder in _folders()
        for name, place in getattr(folder, table, {}).items()
    }
    for entry in entry_points(group=group):
        found.setdefault(entry.name, entry)
    return found


def kinds() -> Mapping[str, EntryPoint]:
    """What can be trained."""
    return _registered("KINDS")


def policies() -> Mapping[str, EntryPoint]:
    """Factories of policies that need no training."""
    return _registered("POLICIES")


def commands() -> Mapping[str, EntryPoint]:
    return _registered("COMMANDS")


def shipped_models() -> dict[str, Path]:
    found = (file for f in _folders() for file in Path(f.__path__[0]).glob("shipped/*/run.json"))
    return dict(sorted((file.parent.name, file.parent) for file in found))
