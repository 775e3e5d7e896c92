"""Reads a data set of any size in one pass: one `dataset.txt`, or several sibling files."""

from pathlib import Path
from typing import Any

import numpy as np

from gscan_env.data.benchmark import ORDINARY_SPLITS, Benchmark, benchmarks
from gscan_env.data.builder import SceneBuilder
from gscan_env.data.dataset import Dataset
from gscan_env.data.formats.jsonstream import JsonStream
from gscan_env.data.formats.lexicon import Glosses, language_of, stated_hold_outs
from gscan_env.data.formats.records import DENSE, parse_record
from gscan_env.data.formats.sources import files_in, open_text
from gscan_env.data.holdouts import meeting
from gscan_env.data.selection import Examples
from gscan_env.data.storage import Table
from gscan_env.utils.errors import GscanError, brief, within


class _Reader:
    def __init__(self) -> None:
        self._builder = SceneBuilder()
        self._glosses = Glosses()
        self._header: dict[str, Any] = {}
        self._spans: dict[str, range] = {}

    def read(self, stream: JsonStream, names: dict[str, str]) -> None:
        """`names` gives the split that a key means, where that is not the key itself."""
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

    def _read_splits(self, stream: JsonStream, names: dict[str, str]) -> bool:
        if stream.peek() not in ("{", ""):
            raise GscanError("'examples' must map split names to lists of examples")
        keys = set()
        for key in stream.keys():  # noqa: SIM118
            if stream.peek() not in ("[", ""):
                raise GscanError(f"the split {brief(key)} must be a list of examples")
            name, first = names.get(key, key), len(self._builder)
            for index, _ in enumerate(stream.items()):
                try:
                    self._add(stream.value(), index)
                except GscanError as error:
                    raise GscanError(f"example {index} of {brief(key)}: {error}") from None
            span = range(first, len(self._builder))
            if key in keys or (span and self._spans.get(name)):
                raise GscanError(f"the split {brief(key)} is there twice; merge or rename them")
            keys.add(key)
            self._spans[name] = self._spans.get(name) or span
        return bool(keys)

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
        table = Table.build(
            *self._builder.finish(language_of(self._header, self._glosses), self._locate)
        )
        held_out, rows = stated_hold_outs(self._header), {}
        for key, span in self._spans.items():
            name = table.benchmark.split_name(key)
            if name in rows:
                raise GscanError(f"the split {brief(key)} is there twice; merge or rename them")
            rows[name] = np.arange(span.start, span.stop)
        meeting(Examples(table, np.arange(1)), held_out or {})  # refuses a word that it lacks
        return Dataset(table, rows, held_out=held_out)


def _members(names: list[str]) -> dict[str, dict[str, str]]:
    found = (benchmark.dialect.find_members(names) for benchmark in benchmarks().values())
    return next(filter(None, found), {})


def members_of(path: Path) -> dict[str, dict[str, str]]:
    """The files in a zip or a folder that a benchmark takes for one data set, if there are any."""
    return _members(files_in(path))


def _with_folder(path: Path) -> str:
    """A lone file's folder may say what it holds."""
    return f"{path.parent.name}/{path.name}"


def cautions_about(path: Path, benchmark: Benchmark) -> list[str]:
    return benchmark.dialect.cautions(files_in(path) or [_with_folder(path)])


def read_dataset(path: Path) -> Dataset:
    reader, lone = _Reader(), _with_folder(path)
    for member, names in (members_of(path) or {"": _members([lone]).get(lone, {})}).items():
        with open_text(path, member) as file:
            reader.read(JsonStream(file), names)
    with within(path):
        return reader.finish()
