"""Reads a dataset of any size in one pass, from one `dataset.txt` or from several files."""

from pathlib import Path
from typing import Any

import numpy as np

from gscan_env.data.benchmark import ORDINARY_SPLITS, Benchmark, benchmarks
from gscan_env.data.builder import TableBuilder
from gscan_env.data.conditions import match_each
from gscan_env.data.dataset import Dataset
from gscan_env.data.formats.jsonstream import JsonStream
from gscan_env.data.formats.lexicon import Glosses, language_of, stated_benchmark, stated_hold_outs
from gscan_env.data.formats.records import DENSE, parse_record
from gscan_env.data.formats.sources import files_in, open_text
from gscan_env.data.selection import Examples
from gscan_env.utils.errors import GscanError, brief, within

_DENSE_KEYS = ("situation", "test", *ORDINARY_SPLITS)
"""Only the authors' dense form has a list under one of these keys at the top of the file."""


def _split_twice(key: str) -> GscanError:
    return GscanError(f"the split {brief(key)} is there twice; merge or rename them")


class _Reader:
    """Call `read` for each file of a dataset, and then `finish`."""

    def __init__(self) -> None:
        self._builder = TableBuilder()
        self._glosses = Glosses()
        self._header: dict[str, Any] = {}  # Every entry of the files but `examples`.
        self._rows: dict[str, range] = {}

    def read(self, stream: JsonStream, split_names: dict[str, str]) -> None:
        """Read one file. `split_names` gives the split that a key means, if not the key itself."""
        stream.begin("{", "a dataset.txt")
        has_splits = False
        for key in stream.keys():  # noqa: SIM118 (it is not a dictionary)
            if key in _DENSE_KEYS and stream.peek() == "[":
                raise GscanError(DENSE)
            if key == "examples":
                has_splits = self._read_splits(stream, split_names)
            else:
                self._header[key] = stream.value()
        if not has_splits:
            raise GscanError("this is not a dataset.txt: it has no splits under the key 'examples'")
        stream.finish()

    def _read_splits(self, stream: JsonStream, split_names: dict[str, str]) -> bool:
        """Read the entry `examples`, and return whether it had any splits."""
        # At the end of the file `peek` gives "", which the stream goes on to report as truncated.
        if stream.peek() not in ("{", ""):
            raise GscanError("'examples' must map split names to lists of examples")
        keys = set()
        for key in stream.keys():  # noqa: SIM118
            name = split_names.get(key, key)
            rows = self._read_examples(stream, key)
            # Each of ReaSCAN's files lists every key, and leaves those of the other files empty.
            if key in keys or (rows and self._rows.get(name)):
                raise _split_twice(key)
            keys.add(key)
            self._rows[name] = self._rows.get(name) or rows
        return bool(keys)

    def _read_examples(self, stream: JsonStream, key: str) -> range:
        """Read one split's list of records, and return the rows that they were given."""
        if stream.peek() not in ("[", ""):
            raise GscanError(f"the split {brief(key)} must be a list of examples")
        first_row = len(self._builder)
        for index, _ in enumerate(stream.items()):
            try:
                record = stream.value()
                example = parse_record(record, self._header.get("grid_size"))
                self._glosses.add(example.command, record.get("meaning"))
                self._builder.add(example)
            except GscanError as error:
                raise GscanError(f"example {index} of {brief(key)}: {error}") from None
            if index == 0:
                self._builder.keys.update(record)
        return range(first_row, len(self._builder))

    def _locate(self, row: int) -> str:
        key = next(key for key, rows in self._rows.items() if row in rows)
        return f"example {row - self._rows[key].start} of {brief(key)}"

    def finish(self) -> Dataset:
        """Return the dataset of all the files that were read."""
        self._builder.keys.update(self._header)
        language = language_of(self._header, self._glosses)
        table = self._builder.build(language, self._locate, stated_benchmark(self._header))

        splits = {}
        for key, rows in self._rows.items():
            name = table.benchmark.split_name(key)
            if name in splits:
                raise _split_twice(key)
            splits[name] = np.arange(rows.start, rows.stop)

        held_out = stated_hold_outs(self._header)
        if held_out:
            # Trying the conditions on one example refuses any word that this data does not have.
            match_each(Examples(table, np.arange(1)), held_out)
        return Dataset(table, splits, held_out=held_out)


def _members_among(names: list[str]) -> dict[str, dict[str, str]]:
    for benchmark in benchmarks().values():
        members = benchmark.dialect.find_members(names)
        if members:
            return members
    return {}


def members_of(path: Path) -> dict[str, dict[str, str]]:
    """Return the files in a zip or a folder that together make one dataset, if there are any.

    Each maps its keys to the splits that they mean.
    """
    return _members_among(files_in(path))


def _with_folder(path: Path) -> str:
    """Return a file's name with its folder's. In ReaSCAN, the folder says what the file holds."""
    return f"{path.parent.name}/{path.name}"


def cautions_about(path: Path, benchmark: Benchmark) -> list[str]:
    """Return the warnings for someone who loads this file, zip or folder."""
    return benchmark.dialect.cautions(files_in(path) or [_with_folder(path)])


def read_dataset(path: Path) -> Dataset:
    """Read the dataset in a file, a zip or a folder."""
    members = members_of(path)
    if not members:
        # There is a single file, which `open_text` finds under the empty name.
        name = _with_folder(path)
        members = {"": _members_among([name]).get(name, {})}

    reader = _Reader()
    for member, split_names in members.items():
        with open_text(path, member) as file:
            reader.read(JsonStream(file), split_names)
    with within(path):
        return reader.finish()
