"""Atomic writing, outputs that carry their own checksum, and versioned JSON documents."""

import hashlib
import itertools
import json
import os
import re
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from gscan_env.utils.errors import GscanError

PathLike = str | os.PathLike[str]
_FORMATS = """arrow bz2 csv docx eps gif gz h5 hdf5 htm html jpeg jpg json jsonl md mp4 ndjson npy
npz parquet pdf pickle pkl png pt pth svg tar tex tgz toml tsv xls xlsx xml xz yaml yml zip zst"""
_WAITS = (0.05, 0.2, 1, 2, 4)
_MARK = b"gscan-env checksum "
_SEAL = re.compile(rb"([0-9a-f]{16})\W{0,8}")


def check_ending(path: PathLike, *endings: str) -> None:
    """Refuse a name that promises another format. An ending that promises none is free."""
    ending = Path(path).suffix.lower()
    if ending not in endings and ending[1:] in _FORMATS.split():
        raise GscanError(f"cannot write {path} as {ending}; end its name in {' or '.join(endings)}")


@contextmanager
def atomic_write(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a binary file that takes the place of `path` only once it is complete."""
    path = Path(path).expanduser()
    if path.is_dir():
        raise GscanError(f"{path} is a folder; give the name of a file to write")
    if path.exists() and not path.is_file():
        # Renaming over a device or a pipe, such as /dev/stdout, would destroy it.
        with path.open("wb") as device:
            yield device
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        for wait in _WAITS:  # Windows refuses while a viewer or a virus scanner has it open
            with suppress(PermissionError):
                partial.replace(path)
                return
            time.sleep(wait)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_sealed(path: PathLike, parts: Iterable[bytes], seal: str) -> None:
    """Write a file that ends in its own checksum, which stands at the `*` of `seal`."""
    opening, closing = seal.encode().split(b"*")
    digest = hashlib.sha256()
    with atomic_write(path) as file:
        for part in itertools.chain(parts, [opening]):
            file.write(part)
            digest.update(part.replace(b"\r", b""))  # git may change a text's line endings
        file.write(_MARK + digest.hexdigest()[:16].encode() + closing)


def is_sealed(path: Path) -> bool:
    """Whether `write_sealed` made this file, and nobody has edited it."""
    content, _, end = path.read_bytes().replace(b"\r", b"").rpartition(_MARK)
    found = _SEAL.fullmatch(end)
    return found is not None and hashlib.sha256(content).hexdigest().startswith(found[1].decode())


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _layout(value: Any, depth: int) -> str:
    """Indent the outer levels only, which keeps long tables short and diffs readable."""
    flat = json.dumps(value, allow_nan=False)
    if len(flat) <= 120 or not isinstance(value, dict) or depth >= 4:
        return flat
    pad = " " * (depth + 1)
    items = (f"{pad}{json.dumps(str(k))}: {_layout(v, depth + 1)}" for k, v in value.items())
    return "{\n" + ",\n".join(items) + "\n" + " " * depth + "}"


def write_json(path: PathLike, document: dict[str, Any]) -> None:
    check_ending(path, ".json")
    write_sealed(path, [_layout(document, 0)[:-1].rstrip().encode()], ',\n "checksum": "*"\n}\n')


def check_format(document: Any, name: str, version: int, where: object) -> None:
    """Refuse a document that is not in format `name`, or that a later release wrote."""
    if not isinstance(document, dict) or document.get("format") != name:
        raise GscanError(f"{where} is not a {name} file")
    if document.get("version") not in range(1, version + 1):
        raise GscanError(
            f"{where} has format version {document.get('version')!r}, and this release reads up to "
            f"{version}. Upgrade gscan-env"
        )


def parse_json(path: PathLike) -> Any:
    try:
        return json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise GscanError(f"{path} is damaged: it is not valid JSON ({error})") from None


def read_json(path: PathLike, name: str, version: int) -> dict[str, Any]:
    check_format(document := parse_json(path), name, version, path)
    return {key: value for key, value in document.items() if key != "checksum"}
