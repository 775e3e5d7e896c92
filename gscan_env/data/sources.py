"""Finding a user's file and opening it as text: plain, gzip or zip, in any Unicode encoding."""

import gzip
import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

from gscan_env.errors import GscanError
from gscan_env.files import PathLike

_FILE_NAMES = ("dataset.txt", "dataset.txt.gz", "dataset.txt.zip", "dataset.zip")


def find_dataset(path: PathLike) -> Path:
    """The file that `path` names, or the one data set in that folder or just below it."""
    path = Path(path).expanduser()
    if path.is_file():
        return path.resolve()
    if not path.is_dir():
        raise GscanError(
            f"{path} does not exist. A data set is 'compositional', 'length', or the path of a "
            "dataset.txt, its .gz or .zip, or its folder"
        )
    for pattern in (*_FILE_NAMES, *(f"*/{name}" for name in _FILE_NAMES)):
        found = sorted(file for file in path.glob(pattern) if file.is_file())
        if len(found) > 1:
            raise GscanError(f"{path} holds several data sets; choose one, such as {found[0]}")
        if found:
            return found[0].resolve()
    raise GscanError(f"{path} holds no dataset.txt; give the path of the file itself")


def _member(archive: zipfile.ZipFile) -> str:
    def is_content(name: PurePosixPath) -> bool:
        return "__MACOSX" not in name.parts and not name.name.startswith(".")

    names = [n for n in archive.namelist() if not n.endswith("/") and is_content(PurePosixPath(n))]
    named = [name for name in names if PurePosixPath(name).name in _FILE_NAMES[:2]] or names
    if len(named) != 1:
        listed = ", ".join(named[:5]) or "no files"
        raise GscanError(f"the zip should hold one dataset.txt, and it holds {listed}")
    return named[0]


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """Open by content, not by name. Errors raised while it is open get the path in front."""
    try:
        with ExitStack() as stack:
            file: Any = stack.enter_context(path.open("rb"))
            if file.peek(2)[:2] == b"PK":
                archive = stack.enter_context(zipfile.ZipFile(file))
                try:
                    file = stack.enter_context(archive.open(_member(archive)))
                except RuntimeError as error:  # a password, or an unknown compression method
                    raise GscanError(f"cannot unpack it ({error}); unzip it first") from None
            if file.peek(2)[:2] == b"\x1f\x8b":
                file = stack.enter_context(gzip.GzipFile(fileobj=file))
            encoding = json.detect_encoding(file.peek(4)[:4])
            yield stack.enter_context(io.TextIOWrapper(file, encoding, newline=""))
    except GscanError as error:
        raise GscanError(f"{path}: {error}") from None
    except UnicodeError:
        raise GscanError(f"{path}: this is not JSON text in UTF-8, UTF-16 or UTF-32") from None
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise GscanError(
            f"{path}: the archive is truncated or damaged ({error}). Download or pack it again"
        ) from None
    except OSError as error:
        raise GscanError(f"{path}: cannot read it ({error.strerror or error})") from None
