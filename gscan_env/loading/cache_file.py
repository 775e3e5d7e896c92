"""The layout of a cache file, whose arrays are used in place through a memory mapping.

In order, a file has the length of its header, a checksum of all that follows, the header in JSON,
the table's arrays, the hash of each example, and the rows of each split.
"""

import json
import math
import mmap
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from gscan_env.data.benchmark import benchmark_named
from gscan_env.data.dataset import Dataset
from gscan_env.data.storage import ARRAYS, FACTS, Table
from gscan_env.data.worlds import make_world, options_of
from gscan_env.language.command_list import CommandList
from gscan_env.language.commands import Language
from gscan_env.utils.files import atomic_write

_PREFIX = struct.Struct("<QI4x")
"""The header's length and the checksum."""
_ALIGNMENT = 64
"""Every array starts at a multiple of this many bytes."""


def _padding_at(position: int) -> int:
    return -position % _ALIGNMENT


def write_cache_file(path: Path, dataset: Dataset, stamp: str) -> None:
    """Store a dataset. `stamp` says what it was made from, and is compared when it is opened."""
    table = dataset.table
    header = {
        "stamp": stamp,
        "language": table.language.to_json(),
        "benchmark": table.benchmark.name,
        "world": table.benchmark.own_world and options_of(table.world),
        "generated": table.generated,
        "held_out": dataset.held_out,
        "commands": list(table.commands),
        "shapes": {name: getattr(table, name).shape for name in ARRAYS},
        "splits": {name: len(examples) for name, examples in dataset.items()},
    }
    header_bytes = json.dumps(header).encode()
    arrays = [getattr(table, name) for name in ARRAYS]
    arrays += [table.digests, *dataset.rows.values()]

    # There is no need to wait for the disk: the checksum exposes whatever a power cut leaves.
    with atomic_write(path, durable=False) as file:
        file.write(bytes(_PREFIX.size))
        file.write(header_bytes)
        checksum = zlib.crc32(header_bytes)
        for array in arrays:
            padding = bytes(_padding_at(file.tell()))
            for part in (padding, array.reshape(-1).view(np.uint8).data):
                file.write(part)
                checksum = zlib.crc32(part, checksum)

        file.seek(0)
        file.write(_PREFIX.pack(len(header_bytes), checksum))


def _verified_header(data: mmap.mmap, stamp: str) -> tuple[dict[str, Any], int] | None:
    """Return the header and the position after it, or None if the file is damaged or outdated."""
    header_length, checksum = _PREFIX.unpack_from(data)
    # Compiled code does not check bounds, so no unverified byte may reach it.
    with memoryview(data) as view:
        if zlib.crc32(view[_PREFIX.size :]) != checksum:
            return None

    end = _PREFIX.size + header_length
    try:
        header = json.loads(data[_PREFIX.size : end])
    except ValueError:  # The checksum does not cover the header's length.
        return None
    if header["stamp"] != stamp:
        return None
    return header, end


def map_cache_file(path: Path, stamp: str) -> Dataset | None:
    """Return the dataset in a file, or None if the file is damaged or has another stamp."""
    if path.stat().st_size <= _PREFIX.size:
        return None
    with path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    verified = _verified_header(data, stamp)
    if verified is None:
        data.close()  # Windows does not delete a file that is mapped.
        return None
    header, position = verified

    def next_array(dtype: Any, *shape: int) -> np.ndarray:
        nonlocal position
        position += _padding_at(position)
        array = np.frombuffer(data, dtype, math.prod(shape), position)
        position += array.nbytes
        return array.reshape(shape)

    benchmark = benchmark_named(header["benchmark"])
    if header["world"] is not None:
        benchmark = benchmark.in_world(make_world(**header["world"]))
    language = Language.from_json(header["language"])
    commands = CommandList(benchmark.grammar, language, list(map(tuple, header["commands"])))

    arrays: dict[str, Any] = {}
    types = {"facts": FACTS, "cells": benchmark.world.code_type, "references": "<i2"}
    for name in ARRAYS:
        arrays[name] = next_array(types.get(name, "u1"), *header["shapes"][name])
    table = Table(benchmark, commands, **arrays, generated=header["generated"])
    table.digests = next_array("<u8", len(table))
    rows = {name: next_array("<i8", size) for name, size in header["splits"].items()}
    return Dataset(table, rows, held_out=header["held_out"])
