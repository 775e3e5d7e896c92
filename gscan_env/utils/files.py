"""Atomic writing, outputs that carry their own checksum, and versioned JSON documents."""

import hashlib
import itertools
import json
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from gscan_env.utils.errors import GscanError

PathLike = str | os.PathLike[str]

_KNOWN_FORMATS = """
arrow bz2 csv docx eps gif gz h5 hdf5 htm html jpeg jpg json jsonl md mp4 ndjson npy npz parquet pdf
pickle pkl png pt pth svg tar tex tgz toml tsv xls xlsx xml xz yaml yml zip zst
"""
_WAITS = (0.05, 0.2, 1, 2, 4)
"""The seconds between attempts to replace a file that another program has open."""

_DIGEST_LENGTH = 16
_CHECKSUM_LABEL = b"gscan-env checksum "
_CHECKSUM_AT_END = re.compile(rb"([0-9a-f]{%d})\W{0,8}" % _DIGEST_LENGTH)
"""A checksum, and the few characters that close its comment or its JSON object."""

_LONGEST_JSON_LINE = 120
_DEEPEST_JSON_INDENT = 4


def check_ending(path: PathLike, *endings: str) -> None:
    """Refuse a file name whose ending belongs to another format. An unknown ending is allowed."""
    ending = Path(path).suffix.lower()
    if ending not in endings and ending.removeprefix(".") in _KNOWN_FORMATS.split():
        raise GscanError(f"cannot write {path} as {ending}; end its name in {' or '.join(endings)}")


@contextmanager
def errors_naming(path: PathLike, *, in_place_of: Iterable[Path] = ()) -> Iterator[None]:
    """Make an `OSError` that the block raises name the file which is being written.

    The system names no file when a disk is full. An error that names some other file is left as it
    is, unless that file is one of `in_place_of`.
    """
    try:
        yield
    except OSError as error:
        if error.filename is not None and str(error.filename) not in map(str, in_place_of):
            raise
        if error.errno is None:
            raise OSError(f"cannot write {path}: {error}") from error
        # Given an error number, OSError makes the matching subclass, such as PermissionError.
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error


@contextmanager
def atomic_write(path: PathLike, *, durable: bool = True) -> Iterator[IO[bytes]]:
    """Open a binary file that takes the place of `path` only once it is complete.

    If writing fails, the old file stays, and the error names `path`.

    Args:
        path: the file to write. Missing folders are made.
        durable: wait until the data is on the disk, so that a power cut cannot damage the file.

    Example:
        >>> with atomic_write("notes.txt") as file:
        ...     file.write(b"all or nothing")
    """
    path = Path(path).expanduser()
    if path.is_dir():
        raise GscanError(f"{path} is a folder; give the name of a file to write")

    if path.exists() and not path.is_file():
        # Renaming over a device or a pipe, such as /dev/stdout, would destroy it.
        with errors_naming(path), path.open("wb") as device:
            yield device
        return

    destination = path.resolve()  # Write through a symbolic link, and not over it.
    partial = destination.with_name(f".{destination.name}.{os.urandom(4).hex()}.partial")
    with errors_naming(path, in_place_of=[partial, *partial.parents]):
        destination.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                yield file
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            _replace_with_retries(partial, destination)
        finally:
            with suppress(OSError):
                partial.unlink()


def _replace_with_retries(source: Path, destination: Path) -> None:
    """Rename a file over another. Windows refuses while a viewer or a virus scanner has it open."""
    for seconds in _WAITS:
        with suppress(PermissionError):
            source.replace(destination)
            return
        time.sleep(seconds)
    source.replace(destination)


def write_with_checksum(path: PathLike, parts: Iterable[bytes], footer: str) -> None:
    """Write a file that ends in its own checksum, by which a later edit can be noticed.

    Args:
        path: the file to write.
        parts: its content, in pieces.
        footer: the file's last text, with a `*` where the checksum goes, such as "<!-- * -->".
    """
    before, after = footer.encode().split(b"*")
    digest = hashlib.sha256()
    with atomic_write(path) as file:
        for part in itertools.chain(parts, [before]):
            file.write(part)
            digest.update(part.replace(b"\r", b""))  # Git may change a text's line endings.
        file.write(_CHECKSUM_LABEL + digest.hexdigest()[:_DIGEST_LENGTH].encode() + after)


def has_valid_checksum(path: Path) -> bool:
    """Say whether `write_with_checksum` made this file, and nobody has edited it since."""
    content, _, end = path.read_bytes().replace(b"\r", b"").rpartition(_CHECKSUM_LABEL)
    stated = _CHECKSUM_AT_END.fullmatch(end)
    if stated is None:
        return False
    return hashlib.sha256(content).hexdigest().startswith(stated[1].decode())


def file_digest(path: Path) -> str:
    """Return a short hash of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGEST_LENGTH]


def _json_text(value: Any, depth: int = 0) -> str:
    """Indent the outer levels only, which keeps long tables short and diffs readable."""
    one_line = json.dumps(value, allow_nan=False)
    is_short = len(one_line) <= _LONGEST_JSON_LINE
    if is_short or not isinstance(value, dict) or depth >= _DEEPEST_JSON_INDENT:
        return one_line

    indent = " " * depth
    entries = [
        f"{indent} {json.dumps(str(key))}: {_json_text(item, depth + 1)}"
        for key, item in value.items()
    ]
    return "{\n" + ",\n".join(entries) + "\n" + indent + "}"


def write_json(path: PathLike, document: dict[str, Any]) -> None:
    """Write a JSON object atomically, with its checksum as a last entry."""
    check_ending(path, ".json")
    unclosed = _json_text(document).removesuffix("}").rstrip()
    write_with_checksum(path, [unclosed.encode()], ',\n "checksum": "*"\n}\n')


def check_format(document: Any, name: str, version: int, where: object) -> None:
    """Refuse a document that is not in format `name`, or whose version is later than `version`."""
    if not isinstance(document, dict) or document.get("format") != name:
        raise GscanError(f"{where} is not a {name} file")
    if document.get("version") not in range(1, version + 1):
        raise GscanError(
            f"{where} has format version {document.get('version')!r}, and this release reads up to "
            f"{version}. Upgrade gscan-env"
        )


def parse_json(path: PathLike) -> Any:
    """Return the content of any JSON file."""
    try:
        return json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise GscanError(f"{path} is damaged: it is not valid JSON ({error})") from None


def read_json(path: PathLike, name: str, version: int) -> dict[str, Any]:
    """Read a document of format `name` that `write_json` wrote, without its checksum."""
    document = parse_json(path)
    check_format(document, name, version, path)
    document.pop("checksum", None)
    return document
