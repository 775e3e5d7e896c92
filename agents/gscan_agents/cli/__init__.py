"""The `gscan` command. `commands.py` lists its subcommands, and says where each is defined."""

import io
import sys
import warnings
from typing import Annotated, Any

import typer

import gscan_env
from gscan_agents.cli.commands import LazyCommands
from gscan_env import GscanError
from gscan_env.utils.plain_text import printable

app = typer.Typer(
    cls=LazyCommands,
    help="Generate the gSCAN benchmark, train agents on it, score them and watch them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback(invoke_without_command=True)
def _version(
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    if version:
        print(gscan_env.__version__)
        raise typer.Exit


def _show_warning(message: Any, *_: Any, **__: Any) -> None:
    """Print a warning as one line, without the file and the line of code that raised it."""
    print(printable(f"warning: {message}"), file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    """Run the `gscan` command, and exit. By default, the arguments are the command line's."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A Windows console in cp1252 lacks some signs that we print, such as arrows.
        sys.stdout.reconfigure(errors="backslashreplace")

    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            app(arguments, prog_name="gscan")
        except (GscanError, OSError) as error:
            # This module is slow to import, and `gscan --help` does not need it.
            from gscan_agents.lookup.own_code import error_text

            print(printable(error_text(error)), file=sys.stderr)
            sys.exit(1)
