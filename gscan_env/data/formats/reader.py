"""Reads a data set of any size in one pass: one `dataset.txt`, or several sibling files."""

from pathlib import Path
from typing import Any

import numpy as np

from gscan_env.data.benchmark import ORDINARY_SPLITS, benchmarks
from gscan_env.data.builder import TableBuilder
from gscan_env.data.dataset import Dataset
from gscan_env.data.formats.jsonstream import JsonStream
from gscan_env.data.formats.lexicon import Glosses, language_of, stated_hold_outs
from gscan_env.data.formats.records import DENSE, parse_record
from gscan_env.data.formats.sources import files_in, open_text
from gscan_env.data.holdouts import meeting
from gscan_env.data.selection import Examples
from gscan_env.support.errors import GscanError, brief


class _Reader:
    def __init__(self) -> None:
        self._builder = TableBuilder()
        self._glosses = Glosses()
        self._header: dict[str, Any] = {}
        self._spans: dict[str, range] = {}

    def read(self, stream: JsonStream, names: dict[str, str] | None) -> None:
        """`names` gives the split for each key that is wanted; without it, a key is its split."""
        stream.begin("{", "a dataset.txt")
        has_splits = False
        for key in stream.keys():  # noqa: SIM118 (not a dictionary)
            if key in ("situation", "test", *ORDINARY_SPLITS) and stream.peek() == "[":
                raise GscanError(DENSE)
            if key == "examples":
                has_splits = self._read_splits(stream, names)
            else:
                self._header[key] = stream.value()
        if not has_splits:
            raise GscanError("this is not a dataset.txt: it has no splits under the key 'examples'")
        stream.finish()

    def _read_splits(self, stream: JsonStream, names: dict[str, str] | None) -> bool:
        if stream.peek() not in ("{", ""):
            raise GscanError("'examples' must map split names to lists of examples")
        key = None
        for key in stream.keys():  # noqa: SIM118
            if stream.peek() not in ("[", ""):
                raise GscanError(f"the split {brief(key)} must be a list of examples")
            name = key if names is None else names.get(key)
            if name in self._spans:
                raise GscanError(f"the split {brief(key)} is there twice; merge or rename them")
            first = len(self._builder)
            for index, _ in enumerate(stream.items()):
                try:
                    record = stream.value()
                    if name is not None:
                        self._add(record, index)
                except GscanError as error:
                    raise GscanError(f"example {index} of {brief(key)}: {error}") from None
            if name is not None:
                self._spans[name] = range(first, len(self._builder))
        return key is not None

    def _add(self, record: Any, index: int) -> None:
        scene = parse_record(record, self._header.get("grid_size"))
        self._glosses.add(scene.command, record.get("meaning"))
        self._builder.add(scene)
        if index == 0:
            self._builder.keys.update(record)

    def _locate(self, row: int) -> str:
        key = next(key for key, span in self._spans.items() if row in span)
        return f"example {row - self._spans[key].start} of {brief(key)}"

    def finish(self) -> Dataset:
        self._builder.keys.update(self._header)
        table = self._builder.finish(language_of(self._header, self._glosses), self._locate)
        held_out, rows = stated_hold_outs(self._header), {}
        for key, span in self._spans.items():
            name = table.benchmark.split_name(key)
            if name in rows:
                raise GscanError(f"the split {brief(key)} is there twice; merge or rename them")
            rows[name] = np.arange(span.start, span.stop)
        meeting(Examples(table, np.arange(1)), held_out or {})  # refuses a word that it lacks
        return Dataset(table, rows, held_out=held_out)


def members_of(path: Path) -> dict[str, dict[str, str]]:
    """The files in a zip or a folder that a benchmark takes for one data set, if there are any."""
    names = files_in(path)
    for benchmark in benchmarks().values():
        if members := benchmark.dialect.find_members(names):
            return members
    return {}


def read_dataset(path: Path) -> Dataset:
    reader, members = _Reader(), members_of(path)
    for member, names in members.items():
        with open_text(path, member) as file:
            reader.read(JsonStream(file), names)
    if not members:
        with open_text(path) as file:
            reader.read(JsonStream(file), None)
    try:
        return reader.finish()
    except GscanError as error:
        raise GscanError(f"{path}: {error}") from None
