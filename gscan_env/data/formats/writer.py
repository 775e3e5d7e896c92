"""Writes a data set with everything that its benchmark's own files have."""

import gzip
import json
import zipfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import IO

from gscan_env.data.dataset import Dataset
from gscan_env.data.formats.lexicon import rules_entry
from gscan_env.data.formats.records import actions_text, situation_json
from gscan_env.data.storage import Table
from gscan_env.language.captions import caption, caption_level
from gscan_env.utils.files import PathLike, atomic_write, check_ending
from gscan_env.utils.progress import progress_bar


def _command_json(table: Table, i: int) -> tuple[str, str]:
    """The entries that stand before and after an example's situation and actions."""
    words = table.commands[i]
    said = {"command": ",".join(words), "meaning": ",".join(table.language.to_english(words))}
    before, after = table.benchmark.dialect.entries(table.commands, i)
    return json.dumps(said | before)[1:-1], json.dumps(after)[1:-1]


def _text(
    dataset: Dataset, keys: Mapping[str, str], captions: str | None, advance: Callable[[int], None]
) -> Iterator[str]:
    """One file, with the split that `keys` names under each key."""
    table = dataset.table
    header, footer = table.benchmark.dialect.header(table)
    commands: dict[int, tuple[str, str]] = {}
    yield json.dumps(header | rules_entry(dataset))[:-1] + ', "examples": {'
    for s, (key, name) in enumerate(keys.items()):
        yield f"{',' if s else ''}\n{json.dumps(key)}: ["
        for i, row in enumerate(dataset.rows.get(name, ())):
            fact = table.facts[row]
            if (number := int(fact["command"])) not in commands:
                commands[number] = _command_json(table, number)
            before, after = commands[number]
            if captions:
                text = caption(table.cells[row], fact["agent"], captions, table.boxes[row])
                after += f', "caption": {json.dumps(text)}'
            yield (
                f'{"," if i else ""}\n{{{before}, "situation": {situation_json(table, row)}, '
                f'"target_commands": "{actions_text(table.actions[row])}", {after}}}'
            )
            if i % 1000 == 999:
                advance(1000)
        yield "]"
    yield "},\n" + json.dumps(footer)[1:] + "\n"


def write_dataset(
    dataset: Dataset, path: PathLike, *, captions: str | None = None, progress: bool = False
) -> None:
    """Save a data set in its authors' format, for their code or for `load`.

    Args:
        path: it is compressed if it ends in .gz or .zip.
        captions: a level at which each example gets a `caption` entry.
    """
    check_ending(path, ".txt", ".json", ".gz", ".zip")
    suffix, benchmark = Path(path).suffix.lower(), dataset.benchmark
    captions = captions and caption_level(captions)
    names = dict.fromkeys([*(split.name for split in benchmark.splits), *dataset])
    whole = {benchmark.split(name).official_key: name for name in names}
    total = sum(map(len, dataset.values()))
    with atomic_write(path) as file, progress_bar("writing", total, progress) as advance:

        def write(target: IO[bytes] | gzip.GzipFile, keys: Mapping[str, str]) -> None:
            for piece in _text(dataset, keys, captions, advance):
                target.write(piece.encode())

        # Neither archive records a time, so the same data gives the same bytes.
        if suffix == ".gz":
            with gzip.GzipFile("", "wb", 3, file, mtime=0) as packed:
                write(packed, whole)
        elif suffix == ".zip":
            members = benchmark.dialect.members(dataset.test_splits) or {"dataset.txt": whole}
            with zipfile.ZipFile(file, "w") as archive:
                for name, keys in members.items():
                    info = zipfile.ZipInfo(name)
                    info.compress_type = zipfile.ZIP_DEFLATED
                    with archive.open(info, "w", force_zip64=True) as member:
                        write(member, keys)
        else:
            write(file, whole)
