"""Keeps a dataset from memory in a run folder, as its difference from one that `load` gives.

Think of the loaded examples in a row, followed by the examples that only the kept dataset has.
Those are written to `EXAMPLES_FILE`, and `PLACES_FILE` lists the place of each kept example.
"""

import json
import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gscan_env import Dataset, GscanError, load, write_dataset
from gscan_env.data.dataset import Sample
from gscan_env.loading.spec import DataSpec
from gscan_env.utils.files import atomic_write, check_format

PLACES_FILE = "data.npz"
EXAMPLES_FILE = "examples.txt.gz"
_FORMAT = "gscan-env kept data"
_VERSION = 1


def load_if_possible(source: dict[str, object]) -> Dataset | None:
    """Return what `load` gives for a dataset's `source` today, or None if it fails."""
    try:
        return DataSpec.of(source).load(quiet=True)
    except GscanError:
        return None


def _all_rows(dataset: Dataset) -> np.ndarray:
    return np.concatenate(list(dataset.rows.values()))


def keep(dataset: Dataset, folder: Path) -> None:
    """Write the files from which `KeptData` puts a dataset together again."""
    base = load_if_possible(dataset.source)
    known = base.table.digests[_all_rows(base)] if base else np.zeros(0, np.uint64)
    rows = _all_rows(dataset)
    digests = dataset.table.digests[rows]

    is_new = ~np.isin(digests, known)
    places = np.empty(len(rows), np.int64)
    places[is_new] = len(known) + np.arange(is_new.sum())
    order = np.argsort(known, kind="stable")
    places[~is_new] = order[np.searchsorted(known, digests[~is_new], sorter=order)]
    if is_new.any():
        write_dataset(Dataset(dataset.table, {"train": rows[is_new]}), folder / EXAMPLES_FILE)

    about = {
        "format": _FORMAT,
        "version": _VERSION,
        "source": dataset.source,
        "held_out": dataset.held_out,
        "original": dataset.original,
        "sampled": dataset.sampled,
        "loads": base is not None,
        "sizes": {name: len(examples) for name, examples in dataset.items()},
    }
    with atomic_write(folder / PLACES_FILE) as file:
        # Most places follow one another, so the steps between them compress to almost nothing.
        np.savez_compressed(file, about=json.dumps(about), steps=np.diff(places, prepend=0))


class KeptData(NamedTuple):
    """The dataset that a run folder keeps. It stands in for a `DataSpec`."""

    folder: Path
    fingerprint: str

    @property
    def files(self) -> list[Path]:
        """The files that it is read from."""
        return [self.folder / PLACES_FILE, self.folder / EXAMPLES_FILE]

    def load(self) -> Dataset:
        """Return the dataset, or raise an error if it is not the one that was kept."""
        try:
            dataset = self._put_together()
        except (OSError, LookupError, ValueError, zipfile.BadZipFile):
            dataset = None
        if dataset is None or dataset.fingerprint != self.fingerprint:
            raise GscanError(
                f"the data of {self.folder} cannot be rebuilt: its {PLACES_FILE} or "
                f"{EXAMPLES_FILE}, or the file that the data was derived from, has changed or "
                "gone. Restore it, or name other data"
            )
        return dataset

    def _put_together(self) -> Dataset:
        places_file, examples_file = self.files
        with np.load(places_file) as kept:
            about, places = json.loads(str(kept["about"])), kept["steps"].cumsum()
        check_format(about, _FORMAT, _VERSION, places_file)

        parts = []
        if about["loads"]:
            parts.append(DataSpec.of(about["source"]).load(quiet=True))
        if examples_file.exists():
            parts.append(load(examples_file))
        table, rows = parts[0].table, _all_rows(parts[0])
        for part in parts[1:]:
            rows = np.concatenate([rows, len(table) + _all_rows(part)])
            table = table.joined(part.table)

        sizes = about["sizes"]
        splits = np.split(rows[places], np.cumsum(list(sizes.values()))[:-1])
        return Dataset(
            table,
            dict(zip(sizes, splits, strict=True)),
            about["source"],
            about["held_out"],
            about["original"],
            sampled=Sample(*about["sampled"]) if about.get("sampled") else None,
        )
