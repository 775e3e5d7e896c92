"""A data set from memory, kept in a run folder as its difference from one that `load` gives."""

import json
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gscan_env import Dataset, GscanError, load, write_dataset
from gscan_env.loading.spec import DataSpec
from gscan_env.utils.files import atomic_write, check_format

PLACES_FILE, EXAMPLES_FILE = "data.npz", "examples.txt.gz"
_FORMAT = {"format": "gscan-env kept data", "version": 1}


def loaded_as(source: dict[str, object]) -> Dataset | None:
    """What a data set's `source` gives today."""
    with suppress(GscanError):
        return DataSpec.of(source).load(quiet=True)
    return None


def _rows(dataset: Dataset) -> np.ndarray:
    return np.concatenate(list(dataset.rows.values()))


def keep(dataset: Dataset, folder: Path) -> None:
    """Each example is a place among those of the loaded data, or after them, among the own ones."""
    base, table, rows = loaded_as(dataset.source), dataset.table, _rows(dataset)
    known = base.table.digests[_rows(base)] if base else np.zeros(0, np.uint64)
    digests, order = table.digests[rows], np.argsort(known, kind="stable")
    own = ~np.isin(digests, known)
    places = len(known) + np.cumsum(own) - 1
    places[~own] = order[np.searchsorted(known, digests[~own], sorter=order)]
    if own.any():
        write_dataset(Dataset(table, {"train": rows[own]}), folder / EXAMPLES_FILE)
    about = {name: getattr(dataset, name) for name in ("source", "held_out", "original")}
    about |= {"loads": base is not None, "sizes": {k: len(v) for k, v in dataset.items()}}
    with atomic_write(folder / PLACES_FILE) as file:
        np.savez_compressed(
            file, about=json.dumps(_FORMAT | about), steps=np.diff(places, prepend=0)
        )


class KeptData(NamedTuple):
    """It stands in for a `DataSpec`."""

    folder: Path
    fingerprint: str

    @property
    def files(self) -> list[Path]:
        return [self.folder / PLACES_FILE, self.folder / EXAMPLES_FILE]

    def load(self) -> Dataset:
        with suppress(OSError, LookupError, ValueError, zipfile.BadZipFile):
            with np.load(self.files[0]) as kept:
                about, places = json.loads(str(kept["about"])), kept["steps"].cumsum()
            check_format(about, str(_FORMAT["format"]), 1, self.files[0])
            parts = [DataSpec.of(about["source"]).load(quiet=True)] if about["loads"] else []
            parts += [load(self.files[1])] if self.files[1].exists() else []
            table, rows = parts[0].table, _rows(parts[0])
            for own in parts[1:]:
                table, rows = table.joined(own.table), np.r_[rows, len(table) + _rows(own)]
            splits = np.split(rows[places], np.cumsum(list(about["sizes"].values()))[:-1])
            by_name = dict(zip(about["sizes"], splits, strict=True))
            dataset = Dataset(table, by_name, about["source"], about["held_out"], about["original"])
            if dataset.fingerprint == self.fingerprint:
                return dataset
        raise GscanError(
            f"the data of {self.folder} cannot be put together again: its {PLACES_FILE} or "
            f"{EXAMPLES_FILE}, or the file that the data was derived from, has changed or gone. "
            "Restore it, or name other data"
        )
