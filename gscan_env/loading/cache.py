"""The per-user cache: one memory-mapped file for each data set.

A file is a header length, a checksum, a JSON header and the arrays. It is disposable: whatever is
wrong with it, it is built again.
"""

import json
import mmap
import os
import struct
import warnings
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from filelock import FileLock

from gscan_env.data.benchmark import benchmark_named
from gscan_env.data.dataset import Dataset
from gscan_env.data.storage import ARRAYS, FACTS, Table
from gscan_env.language.command_list import CommandList
from gscan_env.language.commands import Language
from gscan_env.utils.files import atomic_write
from gscan_env.utils.rng import hash64

VERSION = 5
"""Raise this when the layout changes, or what the reader or generator makes of the same input."""
_PREFIX = struct.Struct("<QI4x")
_ALIGNMENT = 64
_TYPES = {"facts": FACTS, "references": "<i2"}
"""The other arrays of a table are bytes."""


def cache_folder() -> Path:
    chosen = os.environ.get("GSCAN_CACHE_DIR")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("gscan-env")


def file_stamp(path: Path) -> list[int]:
    """Changes whenever the file does, even if its size and modification time are put back."""
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


def _store(path: Path, dataset: Dataset, stamp: str) -> None:
    table = dataset.table
    header = {
        "stamp": stamp,
        "language": table.language.to_json(),
        "benchmark": table.benchmark.name,
        "generated": table.generated,
        "held_out": dataset.held_out,
        "commands": list(table.commands),
        "shapes": {name: getattr(table, name).shape for name in ARRAYS},
        "splits": {name: len(examples) for name, examples in dataset.items()},
    }
    text = json.dumps(header).encode()
    arrays = [*(getattr(table, name) for name in ARRAYS), table.digests, *dataset.rows.values()]
    checksum = zlib.crc32(text)
    with atomic_write(path) as file:
        file.write(bytes(_PREFIX.size) + text)
        for array in arrays:
            for part in (bytes(-file.tell() % _ALIGNMENT), array.reshape(-1).view(np.uint8).data):
                file.write(part)
                checksum = zlib.crc32(part, checksum)
        file.seek(0)
        file.write(_PREFIX.pack(len(text), checksum))


@lru_cache(maxsize=8)
def _map(path: Path, stamp: str, _identity: tuple[int, ...]) -> Dataset:
    """`_identity` keeps one mapping and one checksum pass for as long as the file is unchanged."""
    with path.open("rb") as file:
        data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    length, checksum = _PREFIX.unpack_from(data)
    # Compiled code does not check bounds, so nothing unverified may reach it.
    if zlib.crc32(data[_PREFIX.size :]) != checksum:
        raise ValueError("damaged")
    position = _PREFIX.size + length
    header = json.loads(bytes(data[_PREFIX.size : position]))
    if header["stamp"] != stamp:
        raise ValueError("stale")

    def take(dtype: Any, *shape: int) -> np.ndarray:
        nonlocal position
        position += -position % _ALIGNMENT
        array = np.frombuffer(data, dtype, int(np.prod(shape)), position)
        position += array.nbytes
        return array.reshape(shape)

    benchmark = benchmark_named(header["benchmark"])
    language = Language.from_json(header["language"])
    commands = CommandList(benchmark.grammar, language, [tuple(w) for w in header["commands"]])
    arrays: dict[str, Any] = {
        name: take(_TYPES.get(name, "u1"), *header["shapes"][name]) for name in ARRAYS
    }
    table = Table(benchmark, commands, **arrays, generated=header["generated"])
    table.digests = take("<u8", len(table))
    rows = {name: take("<i8", size) for name, size in header["splits"].items()}
    return Dataset(table, rows, held_out=header["held_out"])


def _open(path: Path, stamp: str) -> Dataset | None:
    try:
        return _map(path, stamp, tuple(file_stamp(path)))
    except (OSError, ValueError, struct.error):
        return None


def cached(key: Any, build: Callable[[], Dataset], state: Any = None) -> tuple[Dataset, bool]:
    """The data set stored under `key`, and whether it maps a file.

    It is built first if it is missing, damaged, or was stored for another `state` of its source.
    """
    stamp = json.dumps([VERSION, key, state])
    path = cache_folder() / f"{hash64(VERSION, json.dumps(key)):016x}.gscan"
    if (dataset := _open(path, stamp)) is not None:
        return dataset, True
    with ExitStack() as stack:
        # The lock only saves work: with atomic writes, two builders cannot corrupt the file.
        with suppress(OSError, NotImplementedError):
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(path.with_suffix(".lock")))
        if (dataset := _open(path, stamp)) is not None:
            return dataset, True
        dataset = build()
        try:
            _store(path, dataset, stamp)
        except (OSError, ValueError) as error:
            warnings.warn(
                f"cannot write the cache in {path.parent} ({error}), so the data stays in memory. "
                "Set GSCAN_CACHE_DIR to a writable folder",
                stacklevel=2,
            )
        mapped = _open(path, stamp)
    return (dataset, False) if mapped is None else (mapped, True)
