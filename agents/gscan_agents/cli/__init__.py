"""The `gscan` command."""

import io
import sys
import warnings
from typing import Annotated, Any

import typer

import gscan_env
from gscan_agents.cli import data, demo, figures, reports, scores, training, viewing
from gscan_agents.lookup import registry
from gscan_agents.lookup.own_code import error_text
from gscan_agents.terminal.printing import printable
from gscan_env.utils.errors import GscanError

app = typer.Typer(
    help="gSCAN: generate the benchmark, train agents on it, score them and watch them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    scores.evaluate,
    scores.score,
    viewing.watch,
    viewing.play,
    training.train,
    training.sweep,
    training.check,
    training.explain,
    reports.compare,
    reports.report,
    figures.endings,
    figures.paths,
    data.generate,
    data.stats,
    data.export,
    data.download,
):
    # `evaluate --split A B C` leaves B and C over.
    app.command(context_settings={"allow_extra_args": command is scores.evaluate})(command)
for name, entry in registry.commands().items():
    try:
        app.command(name)(entry.load())
    except ImportError as error:  # one broken plug-in must not take every command along
        warnings.warn(f"the command {name} cannot be loaded: {error}", stacklevel=1)


@app.callback(invoke_without_command=True)
def _version(
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    if version:
        print(gscan_env.__version__)
        raise typer.Exit


def _show_warning(message: Any, *_: Any, **__: Any) -> None:
    print(printable(f"warning: {message}"), file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    """Run the `gscan` command, with these arguments in place of the command line's."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console in cp1252 lacks some of our signs
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            app(arguments, prog_name="gscan")
        except (GscanError, OSError) as error:
            print(printable(error_text(error)), file=sys.stderr)
            sys.exit(1)
