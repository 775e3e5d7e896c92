"""The table of commands, and the group that imports a command only when it is chosen.

Importing every command would make `gscan --help` wait for libraries that it never uses.
"""

import ast
import inspect
from importlib.metadata import EntryPoint
from importlib.util import find_spec
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from gscan_agents.cli.help import SectionedCommand
from gscan_agents.lookup import registry
from gscan_env import GscanError

BUILT_IN = {
    "demo": "demo:demo",
    "evaluate": "scores:evaluate",
    "score": "scores:score",
    "watch": "viewing:watch",
    "play": "viewing:play",
    "train": "training:train",
    "sweep": "sweep:sweep",
    "check": "training:check",
    "explain": "training:explain",
    "compare": "reports:compare",
    "report": "reports:report",
    "endings": "figures:endings",
    "paths": "figures:paths",
    "generate": "data:generate",
    "stats": "stats:stats",
    "export": "data:export",
    "download": "data:download",
}
"""Each command's function, as "module:function" in this folder, in the order of `--help`."""

# An option takes one value, so `evaluate --split A B C` leaves B and C as extra arguments.
_TAKE_EXTRA_ARGUMENTS = {"evaluate"}


def all_commands() -> dict[str, EntryPoint]:
    """Return where each command is defined. Those of the zoo and of plug-ins come last."""
    commands = {
        name: EntryPoint(name, f"{__package__}.{place}", "gscan.commands")
        for name, place in BUILT_IN.items()
    }
    for name, entry in registry.commands().items():
        commands.setdefault(name, entry)
    return commands


def _docstring_in_source(entry: EntryPoint) -> str | None:
    """Read a function's docstring from its file, which is much quicker than importing it."""
    spec = find_spec(entry.module)
    if spec is None or not hasattr(spec.loader, "get_source"):
        return None
    source = spec.loader.get_source(entry.module)  # type: ignore[union-attr]
    for node in ast.parse(source or "").body:
        if isinstance(node, ast.FunctionDef) and node.name == entry.attr:
            return ast.get_docstring(node)
    return None


def _summary(entry: EntryPoint) -> str:
    """Return the first line of a command's docstring."""
    try:
        # A function that is not defined by a plain `def` in its module has to be imported.
        docstring = _docstring_in_source(entry) or inspect.getdoc(entry.load()) or ""
    except (ImportError, AttributeError, SyntaxError) as error:
        # One broken plug-in must not hide the other commands.
        return f"This command cannot be loaded: {error}"
    return docstring.partition("\n")[0]


def _load(entry: EntryPoint) -> Any:
    """Import a command's function, and let Typer turn its parameters into options."""
    try:
        function = entry.load()
    except (ImportError, AttributeError) as error:
        raise GscanError(
            f"the command {entry.name} cannot be loaded from {entry.value}: {error}. "
            "Reinstall the package that provides it"
        ) from error

    settings = {"allow_extra_args": entry.name in _TAKE_EXTRA_ARGUMENTS}
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(entry.name, cls=SectionedCommand, context_settings=settings)(function)
    return typer.main.get_command(app)


class LazyCommands(TyperGroup):
    """A group that holds an empty placeholder for each command, until one is chosen."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._entries = all_commands()
        for name in self._entries:
            self.add_command(TyperCommand(name))

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Write the list of commands for `gscan --help`."""
        for name, entry in self._entries.items():
            self.commands[name].short_help = _summary(entry)
        super().format_commands(ctx, formatter)

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        """Return the chosen command's name, the real command, and the remaining arguments."""
        name, _placeholder, remaining = super().resolve_command(ctx, args)
        return name, _load(self._entries[str(name)]), remaining
