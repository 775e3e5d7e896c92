"""The one rule for writing: an output replaces only an earlier one that nobody has edited.

Links are followed. `--force` lifts the rule, except for what the command reads and for the files
of a run.
"""

import os
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from gscan_agents.runs.folder import is_run_file
from gscan_env import GscanError, Result
from gscan_env.data.formats.jsonstream import JsonStream
from gscan_env.figures.style import FIGURE_SUFFIXES
from gscan_env.records.differences import SPLITS, differences, in_a_sentence
from gscan_env.utils.errors import unknown, warn_of_idle
from gscan_env.utils.files import PathLike, check_ending, is_sealed, parse_json


class Output(NamedTuple):
    """A file that a command will write."""

    path: Path | None
    suffixes: Collection[str] = ()
    objection: Callable[[Path], str] = lambda path: ""
    """Given an unedited output that is there, why it must stay; nothing if it may go."""
    is_json: bool = True
    """Without `suffixes`: whether it is JSON, or else its writer checks the name at once."""


def json_output(path: Path | None, format: str) -> Output:
    """A JSON document whose entry `format` has this value."""
    return Output(
        path, (), lambda old: "is of another kind" * (parse_json(old)["format"] != format)
    )


def result_output(path: Path | None, new: Result) -> Output:
    """A result replaces only one that it repeats."""

    def objection(file: Path) -> str:
        old = Result.read(file)
        found = differences(old, new, [SPLITS] * (old.splits.keys() <= new.splits.keys()))
        return f"is a result with {in_a_sentence(found)}" * bool(found)

    return Output(path, (), objection)


def predictions_output(path: Path | None, made_by: str) -> Output:
    def objection(file: Path) -> str:
        with file.open(encoding="utf-8") as text:
            next((stream := JsonStream(text)).items())
            return "has other predictions" * (stream.value()["made_by"] != made_by)

    return Output(path, (), objection)


def picture_output(path: Path | None, film: bool = False) -> Output:
    return Output(path, (".gif", *FIGURE_SUFFIXES) if film else FIGURE_SUFFIXES)


def _same(one: Path, other: Path) -> bool:
    return one == other or (one.exists() and other.exists() and one.samefile(other))


def _objection(output: Output, path: Path) -> str:
    if not path.is_file() or not path.stat().st_size:
        return ""
    if not is_sealed(path):
        return "was edited or not written by this command"
    try:
        return output.objection(path)
    except (ValueError, LookupError, TypeError):
        return "is of another kind"


def check_outputs(
    outputs: Iterable[Output], inputs: Iterable[PathLike] = (), force: bool = False
) -> None:
    """Refuse, before the work starts, a destination that can't be written or holds other work."""
    wanted = [(output, output.path.expanduser()) for output in outputs if output.path is not None]
    warn_of_idle("no file is written", {"--force": force and not wanted})
    read = [Path(each).expanduser().resolve() for each in inputs]
    written: list[Path] = []
    for output, given in wanted:
        if given.exists() and not (given.is_file() or given.is_dir()):  # a device or a pipe
            continue
        path = given.resolve()
        name = f"{given} (a link to {path})" if given.is_symlink() else str(given)
        if path.is_dir():
            raise GscanError(f"{name} is a folder; give the name of a file to write")
        if any(_same(path, other) for other in written):
            raise GscanError(f"{name} is written twice by this command; choose another name")
        if any(_same(path, other) for other in read) or is_run_file(path):
            owner = "belongs to a run" if is_run_file(path) else "is also read by this command"
            raise GscanError(
                f"{name} {owner}, so not even --force replaces it; choose another name"
            )
        nearest = next(place for place in (path, *path.parents) if place.exists())
        if (nearest != path and not nearest.is_dir()) or not os.access(nearest, os.W_OK):
            raise GscanError(f"cannot write {name}; choose a place in a writable folder")
        if not force and (reason := _objection(output, path)):
            raise GscanError(
                f"{name} exists, and {reason}. Choose another name, or add --force to replace it"
            )
        if not output.suffixes and output.is_json:
            check_ending(given, ".json")
        if output.suffixes and given.suffix.lower() not in output.suffixes:
            raise GscanError(
                f"cannot write {name}: {unknown('ending', given.suffix, output.suffixes)}"
            )
        written.append(path)
