"""Finds a user's file, and opens it as text: plain, gzip or zip, in any Unicode encoding."""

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
# The first two bytes of each kind of archive.
_ZIP_SIGNATURE = b"PK"
_GZIP_SIGNATURE = b"\x1f\x8b"
_NAMES_LISTED = 5


def dataset_in(folder: Path) -> Path:
    """Return the file of the one dataset in a folder, or in a folder directly inside it."""
    for pattern in (*_FILE_NAMES, *(f"*/{name}" for name in _FILE_NAMES)):
        found = sorted(file for file in folder.glob(pattern) if file.is_file())
        if len(found) > 1:
            raise GscanError(f"{folder} holds several datasets; choose one, such as {found[0]}")
        if found:
            return found[0].resolve()
    raise GscanError(f"{folder} holds no dataset.txt; give the path of the file itself")


def _contents(archive: zipfile.ZipFile) -> list[str]:
    """Return the files in a zip, without the hidden ones that macOS adds."""
    names = []
    for name in archive.namelist():
        path = PurePosixPath(name)
        is_hidden = "__MACOSX" in path.parts or path.name.startswith(".")
        if not is_hidden and not name.endswith("/"):
            names.append(name)
    return names


def files_in(path: Path) -> list[str]:
    """Return the data files in a zip, or one or two folders below a folder, as relative paths."""
    if path.is_dir():
        found: list[Path] = []
        for name in _TEXT_NAMES:
            found += [*path.glob(f"*/{name}"), *path.glob(f"*/*/{name}")]
        return sorted(file.relative_to(path).as_posix() for file in found)
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return [name for name in _contents(archive) if PurePosixPath(name).name in _TEXT_NAMES]
    return []


def _only_member(archive: zipfile.ZipFile) -> str:
    """Return the one file in a zip that has a dataset's name, or else its only file."""
    names = _contents(archive)
    named = [name for name in names if PurePosixPath(name).name in _TEXT_NAMES] or names
    if len(named) != 1:
        listed = ", ".join(named[:_NAMES_LISTED]) or "no files"
        raise GscanError(f"the zip should hold one dataset.txt, and it holds {listed}")
    return named[0]


def _open_bytes(source: Path, member: str, stack: ExitStack) -> Any:
    """Open a file, and unpack it if its first bytes say so. `stack` closes all that is opened."""
    path = source / member if source.is_dir() else source
    file: Any = stack.enter_context(path.open("rb"))
    if file.peek(2).startswith(_ZIP_SIGNATURE):
        archive = stack.enter_context(zipfile.ZipFile(file))
        try:
            file = stack.enter_context(archive.open(member or _only_member(archive)))
        except RuntimeError as error:  # It has a password, or an unknown compression method.
            raise GscanError(f"cannot unpack it ({error}); unzip it first") from None
    if file.peek(2).startswith(_GZIP_SIGNATURE):
        file = stack.enter_context(gzip.GzipFile(fileobj=file))
    return file


@contextmanager
def open_text(path: Path, member: str = "") -> Iterator[IO[str]]:
    """Open a text file that may be compressed, in UTF-8, UTF-16 or UTF-32.

    Its content decides how it is read, whatever its name. Any `GscanError` that is raised while
    it is open gets the path in front of its message.

    Args:
        path: a file, a zip or a folder.
        member: the file to open within a zip or a folder. A zip of one file needs none.
    """
    source = path
    path = source / member
    try:
        with within(path), ExitStack() as stack:
            file = _open_bytes(source, member, stack)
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
