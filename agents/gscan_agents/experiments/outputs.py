"""The one rule for writing: an output replaces only an earlier output of its kind.

Kinds are told by content, with links followed. `--force` lifts the rule, except for what the
command reads and for the files of a run.
"""

import os
import warnings
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from gscan_agents.training.run_folder import is_run_file
from gscan_env import GscanError
from gscan_env.data.formats.jsonstream import JsonStream
from gscan_env.figures.style import FIGURE_SUFFIXES, MAKER
from gscan_env.support.errors import unknown
from gscan_env.support.files import PathLike, parse_json

_LARGEST_READ = 2**27
"""No result, report or figure is larger, and a data set may be too large to read whole."""


class Output(NamedTuple):
    """A file that a command will write, and how to know an earlier one of its kind."""

    path: Path | None
    kind: str
    is_earlier: Callable[[Path], bool] = lambda path: False
    suffixes: Collection[str] | None = None


def small_content(path: Path) -> bytes:
    return path.read_bytes() if path.stat().st_size <= _LARGEST_READ else b""


def json_output(path: Path | None, format: str) -> Output:
    """A JSON document whose entry `format` has this value."""

    def is_earlier(file: Path) -> bool:
        document = file.stat().st_size <= _LARGEST_READ and parse_json(file)
        return isinstance(document, dict) and document.get("format") == format

    return Output(path, format.removeprefix("gscan-env "), is_earlier)


def _is_predictions(path: Path) -> bool:
    with path.open(encoding="utf-8-sig") as file:
        stream = JsonStream(file)
        for _ in stream.items():
            record = stream.value()
            return isinstance(record, dict) and {"split", "stopped", "situation"} <= record.keys()
    return False


def predictions_output(path: Path | None) -> Output:
    return Output(path, "predict.json of gscan evaluate", _is_predictions)


def _is_film(path: Path) -> bool:
    from gscan_env.display import picture, viewer

    with Image.open(path, formats=["GIF"]) as film:
        # Release 0.1 left no mark, but its films had one size: two pictures side by side.
        unmarked = film.size == (2 * picture.WIDTH, picture.HEIGHT) and "comment" not in film.info
        return unmarked or film.info.get("comment") == viewer.FILM_MARK


def _is_picture(path: Path) -> bool:
    content = small_content(path)
    marks = {
        b"\x89PNG": f"Software\0{MAKER}",
        b"%PDF": f"/Creator ({MAKER})",
        b"<?xm": f"<dc:title>{MAKER}</dc:title>",
    }
    if content[:4] not in marks:
        return _is_film(path)
    # Editors keep the metadata of what they open. They sign an SVG, and replace a PDF's producer.
    edited = b"inkscape" in content or (content[:4] == b"%PDF" and b"Matplotlib" not in content)
    return marks[content[:4]].encode() in content and not edited


def picture_output(path: Path | None, film: bool = False) -> Output:
    suffixes = (".gif", *FIGURE_SUFFIXES) if film else FIGURE_SUFFIXES
    return Output(path, "picture of gscan", _is_picture, suffixes)


def _same(one: Path, other: Path) -> bool:
    return one == other or (one.exists() and other.exists() and one.samefile(other))


def _may_replace(output: Output, path: Path) -> bool:
    if not path.is_file() or not path.stat().st_size:
        return True
    try:
        return output.is_earlier(path)
    except (GscanError, OSError, ValueError, Image.DecompressionBombError):
        return False


def check_outputs(
    outputs: Iterable[Output], inputs: Iterable[PathLike] = (), force: bool = False
) -> None:
    """Refuse, before the work starts, a destination that can't be written or holds other work."""
    wanted = [(output, output.path.expanduser()) for output in outputs if output.path is not None]
    if force and not wanted:
        warnings.warn("--force has no effect: no file is written", stacklevel=2)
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
        if not (force or _may_replace(output, path)):
            what = f", and is not an earlier {output.kind}" if output.kind else ""
            raise GscanError(
                f"{name} exists{what}. Choose another name, or add --force to replace it"
            )
        if output.suffixes and given.suffix.lower() not in output.suffixes:
            raise GscanError(
                f"cannot write {name}: {unknown('ending', given.suffix, output.suffixes)}"
            )
        written.append(path)
