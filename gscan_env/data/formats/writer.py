"""Writes a dataset with everything that its benchmark's own files have."""

import gzip
import json
import zipfile
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import IO, Any

from gscan_env.data.dataset import Dataset
from gscan_env.data.formats.lexicon import rules_entry
from gscan_env.data.formats.records import actions_text, situation_json
from gscan_env.data.storage import Table
from gscan_env.language.captions import caption, caption_level
from gscan_env.utils.files import PathLike, atomic_write, check_ending
from gscan_env.utils.progress import progress_bar

_EXAMPLES_PER_UPDATE = 1000
_GZIP_LEVEL = 3


def _entries_json(entries: dict[str, Any]) -> str:
    """Return a JSON object without its braces, so that other entries can be joined to it."""
    return json.dumps(entries)[1:-1]


def _command_json(table: Table, command_id: int) -> tuple[str, str]:
    """Return the entries that come before and after an example's scene and actions."""
    words = table.commands[command_id]
    spelled = {"command": ",".join(words), "meaning": ",".join(table.language.to_english(words))}
    before, after = table.benchmark.dialect.entries(table.commands, command_id)
    return _entries_json(spelled | before), _entries_json(after)


class _Writer:
    """Writes a dataset's files piece by piece, so that their text is never in memory at once."""

    def __init__(
        self, dataset: Dataset, captions: str | None, advance: Callable[[int], None]
    ) -> None:
        self._dataset = dataset
        self._captions = captions
        self._advance = advance
        self._command_json = cache(partial(_command_json, dataset.table))

    def write(self, file: IO[bytes] | gzip.GzipFile, splits: Mapping[str, str]) -> None:
        """Write one file. `splits` maps each of its keys to the name of a split."""
        for piece in self._pieces(splits):
            file.write(piece.encode())

    def _pieces(self, splits: Mapping[str, str]) -> Iterator[str]:
        dataset = self._dataset
        header, footer = dataset.benchmark.dialect.header(dataset.table)
        yield "{" + _entries_json(header | rules_entry(dataset)) + ', "examples": {'
        for position, (key, name) in enumerate(splits.items()):
            yield ",\n" if position > 0 else "\n"
            yield f"{json.dumps(key)}: ["
            for index, row in enumerate(dataset.rows.get(name, ())):
                separator = ",\n" if index > 0 else "\n"
                yield separator + self._record(row)
                if (index + 1) % _EXAMPLES_PER_UPDATE == 0:
                    self._advance(_EXAMPLES_PER_UPDATE)
            yield "]"
        yield "},\n" + _entries_json(footer) + "}\n"

    def _record(self, row: int) -> str:
        table = self._dataset.table
        fact = table.facts[row]
        before, after = self._command_json(int(fact["command"]))
        if self._captions:
            text = caption(
                table.world, table.cells[row], fact["agent"], self._captions, table.boxes[row]
            )
            after += f', "caption": {json.dumps(text)}'
        return (
            f'{{{before}, "situation": {situation_json(table, row)}, '
            f'"target_commands": "{actions_text(table.actions[row])}", {after}}}'
        )


def write_dataset(
    dataset: Dataset, path: PathLike, *, captions: str | None = None, progress: bool = False
) -> None:
    """Save a dataset in its authors' format, for their code or for `load`.

    Args:
        dataset: what `load` returned, or your own.
        path: a name that ends in .txt or .json, or in .gz or .zip for a compressed file.
        captions: a level of caption. Each example then gets an entry `caption`.
        progress: show a progress bar.

    Example:
        >>> write_dataset(gscan_env.load().sample(100), "dataset.txt.gz")
    """
    check_ending(path, ".txt", ".json", ".gz", ".zip")
    suffix = Path(path).suffix.lower()
    if captions:
        captions = caption_level(captions)

    # The authors' code expects a key for every official split, even an empty one.
    benchmark = dataset.benchmark
    names = [*(split.name for split in benchmark.splits), *dataset]
    all_splits = {benchmark.split(name).official_key: name for name in names}

    total = sum(len(examples) for examples in dataset.values())
    with atomic_write(path) as file, progress_bar("writing", total, progress) as advance:
        writer = _Writer(dataset, captions, advance)
        # Neither kind of archive records the time, so the same data gives the same bytes.
        if suffix == ".gz":
            with gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0) as packed:
                writer.write(packed, all_splits)
        elif suffix == ".zip":
            members = benchmark.dialect.members(dataset.test_splits) or {"dataset.txt": all_splits}
            with zipfile.ZipFile(file, "w") as archive:
                for name, splits in members.items():
                    info = zipfile.ZipInfo(name)
                    info.compress_type = zipfile.ZIP_DEFLATED
                    with archive.open(info, "w", force_zip64=True) as member:
                        writer.write(member, splits)
        else:
            writer.write(file, all_splits)
