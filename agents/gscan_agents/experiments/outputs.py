"""The rule for writing a file: an output replaces only an earlier one that nobody has edited.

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
from gscan_env.records.behaviour import behaviour_change
from gscan_env.records.differences import SPLITS, differences, in_a_sentence
from gscan_env.utils.errors import unknown, warn_if_ignored
from gscan_env.utils.files import PathLike, check_ending, has_valid_checksum, parse_json

_OF_ANOTHER_KIND = "is of another kind"


class Output(NamedTuple):
    """A file that a command will write."""

    path: Path | None
    """None if the user has not asked for it."""
    suffixes: Collection[str] = ()
    """The endings that its name may have."""
    objection: Callable[[Path], str] = lambda path: ""
    """Given an unedited output at the path, this says why it must stay, or returns ""."""
    is_json: bool = True
    """Without `suffixes`: whether it is JSON. If not, its writer checks the name itself."""


def json_output(path: Path | None, format: str) -> Output:
    """Describe a JSON document, which replaces only one whose entry `format` is the same."""

    def objection(file: Path) -> str:
        return "" if parse_json(file)["format"] == format else _OF_ANOTHER_KIND

    return Output(path, objection=objection)


def result_output(path: Path | None, new: Result) -> Output:
    """Describe a result, which replaces only one that it repeats. It may add splits."""

    def objection(file: Path) -> str:
        old = Result.read(file)
        loses_no_split = old.splits.keys() <= new.splits.keys()
        found = differences(old, new, ignoring=[SPLITS] if loses_no_split else [])
        if found:
            return f"is a result with {in_a_sentence(found)}"
        change = behaviour_change(old.behaviour, new.behaviour)
        if change or old.behaviour_changed != new.behaviour_changed:
            return "is a result from when the agent behaved otherwise"
        return ""

    return Output(path, objection=objection)


def predictions_output(path: Path | None, made_by: str) -> Output:
    """Describe a file of predictions, which replaces only one that was made in the same way."""

    def objection(file: Path) -> str:
        # The file may be large, and its first record is enough.
        with file.open(encoding="utf-8") as text:
            stream = JsonStream(text)
            next(stream.items())
            return "" if stream.value()["made_by"] == made_by else "has other predictions"

    return Output(path, objection=objection)


def picture_output(path: Path | None, may_be_gif: bool = False) -> Output:
    """Describe a figure, or a GIF where one is allowed."""
    return Output(path, (".gif", *FIGURE_SUFFIXES) if may_be_gif else FIGURE_SUFFIXES)


def _is_among(path: Path, others: Iterable[Path]) -> bool:
    """Return whether a resolved path is one of some others, or a hard link to one."""
    return any(
        path == other or (path.exists() and other.exists() and path.samefile(other))
        for other in others
    )


def _why_it_must_stay(output: Output, path: Path) -> str:
    if not path.is_file() or not path.stat().st_size:
        return ""
    if not has_valid_checksum(path):
        return "was edited or not written by this command"
    try:
        return output.objection(path)
    except (ValueError, LookupError, TypeError):
        return _OF_ANOTHER_KIND


def _check_place(name: str, path: Path, read: list[Path], written: list[Path]) -> None:
    """Raise an error for a place that cannot be written, even by force."""
    if path.is_dir():
        raise GscanError(f"{name} is a folder; give the name of a file to write")
    if _is_among(path, written):
        raise GscanError(f"{name} is written twice by this command; choose another name")
    if is_run_file(path) or _is_among(path, read):
        owner = "belongs to a run" if is_run_file(path) else "is also read by this command"
        raise GscanError(f"{name} {owner}, so not even --force replaces it; choose another name")
    nearest = next(place for place in (path, *path.parents) if place.exists())
    is_below_a_file = nearest != path and not nearest.is_dir()
    if is_below_a_file or not os.access(nearest, os.W_OK):
        raise GscanError(f"cannot write {name}; choose a place in a writable folder")


def _check_suffix(name: str, output: Output, given: Path) -> None:
    if not output.suffixes:
        if output.is_json:
            check_ending(given, ".json")
    elif given.suffix.lower() not in output.suffixes:
        raise GscanError(f"cannot write {name}: {unknown('ending', given.suffix, output.suffixes)}")


def check_outputs(
    outputs: Iterable[Output], inputs: Iterable[PathLike] = (), force: bool = False
) -> None:
    """Refuse, before the work starts, a destination that cannot be written or holds other work.

    Args:
        outputs: the files that a command will write.
        inputs: the files that it reads.
        force: replace an output even if it was edited or holds other work.
    """
    wanted = [(output, output.path.expanduser()) for output in outputs if output.path is not None]
    warn_if_ignored("no file is written", {"--force": force and not wanted})
    read = [Path(each).expanduser().resolve() for each in inputs]
    written: list[Path] = []
    for output, given in wanted:
        is_device_or_pipe = given.exists() and not (given.is_file() or given.is_dir())
        if is_device_or_pipe:
            continue
        path = given.resolve()
        name = f"{given} (a link to {path})" if given.is_symlink() else str(given)
        _check_place(name, path, read, written)
        if not force and (reason := _why_it_must_stay(output, path)):
            raise GscanError(
                f"{name} exists, and {reason}. Choose another name, or add --force to replace it"
            )
        _check_suffix(name, output, given)
        written.append(path)
