"""Finding a user's file and opening it as text: plain, gzip or zip, in any Unicode encoding."""

import gzip
import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any

from gscan_env.utils.errors import GscanError, within

_TEXT_NAMES = ("dataset.txt", "dataset.txt.gz", "data-compositional-splits.txt")
_FILE_NAMES = (*_TEXT_NAMES, "dataset.txt.zip", "dataset.zip")


def dataset_in(folder: Path) -> Path:
    """The one data set in a folder, or just below it."""
    for pattern in (*_FILE_NAMES, *(f"*/{name}" for name in _FILE_NAMES)):
        found = sorted(file for file in folder.glob(pattern) if file.is_file())
        if len(found) > 1:
            raise GscanError(f"{folder} holds several data sets; choose one, such as {found[0]}")
        if found:
            return found[0].resolve()
    raise GscanError(f"{folder} holds no dataset.txt; give the path of the file itself")


def _contents(archive: zipfile.ZipFile) -> list[str]:
    def is_content(name: PurePosixPath) -> bool:
        return "__MACOSX" not in name.parts and not name.name.startswith(".")

    return [n for n in archive.namelist() if not n.endswith("/") and is_content(PurePosixPath(n))]


def files_in(path: Path) -> list[str]:
    """The data files in a zip, or in the folders within a folder, by their paths from there."""
    if path.is_dir():
        found = [
            f for name in _TEXT_NAMES for depth in (1, 2) for f in path.glob("*/" * depth + name)
        ]
        return sorted(file.relative_to(path).as_posix() for file in found)
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return [name for name in _contents(archive) if PurePosixPath(name).name in _TEXT_NAMES]
    return []


def _only_member(archive: zipfile.ZipFile) -> str:
    names = _contents(archive)
    named = [name for name in names if PurePosixPath(name).name in _TEXT_NAMES] or names
    if len(named) != 1:
        listed = ", ".join(named[:5]) or "no files"
        raise GscanError(f"the zip should hold one dataset.txt, and it holds {listed}")
    return named[0]


@contextmanager
def open_text(path: Path, member: str = "") -> Iterator[IO[str]]:
    """Open a file, or a `member` of a zip or a folder, by content and not by name.

    Errors raised while it is open get the path in front.
    """
    source, path = path, path / member
    try:
        with within(path), ExitStack() as stack:
            file: Any = stack.enter_context((path if source.is_dir() else source).open("rb"))
            if file.peek(2)[:2] == b"PK":
                archive = stack.enter_context(zipfile.ZipFile(file))
                try:
                    file = stack.enter_context(archive.open(member or _only_member(archive)))
                except RuntimeError as error:  # a password, or an unknown compression method
                    raise GscanError(f"cannot unpack it ({error}); unzip it first") from None
            if file.peek(2)[:2] == b"\x1f\x8b":
                file = stack.enter_context(gzip.GzipFile(fileobj=file))
            encoding = json.detect_encoding(file.peek(4)[:4])
            yield stack.enter_context(io.TextIOWrapper(file, encoding, newline=""))
    except UnicodeError as error:
        raise GscanError(f"{path}: this is not Unicode text ({error}). Save it as UTF-8") from None
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise GscanError(
            f"{path}: the archive is truncated or damaged ({error}). Download or pack it again"
        ) from None
    except OSError as error:
        raise GscanError(f"{path}: cannot read it ({error.strerror or error})") from None
