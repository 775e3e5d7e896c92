"""`load`: from a name or a path to a data set."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from gscan_env.data.cache import cached, file_stamp
from gscan_env.data.dataset import Dataset
from gscan_env.data.examples import Examples
from gscan_env.data.generator import GRID_SIZES, RESAMPLING, generate
from gscan_env.data.reader import read_dataset
from gscan_env.data.sources import find_dataset
from gscan_env.data.splits import split_name
from gscan_env.data.table import Table
from gscan_env.errors import GscanError, brief, whole_number
from gscan_env.files import PathLike
from gscan_env.language.commands import Language


def default_dataset(*splits: str) -> str:
    """The generated set that has these splits."""
    return "length" if "length" in map(split_name, splits) else "compositional"


def _open(recipe: dict[str, Any]) -> Dataset:
    if "file" in recipe:
        path = Path(recipe["file"])
        dataset, mapped = cached(recipe, partial(read_dataset, path), file_stamp(path))
    else:
        dataset, mapped = cached(recipe, partial(generate, **recipe, language=Language()))
    if mapped:
        dataset.table.reopen = partial(_reopen, recipe, dataset.fingerprint)
    return dataset


def _reopen(recipe: dict[str, Any], fingerprint: str) -> Table:
    if "file" in recipe:
        find_dataset(recipe["file"])
    dataset = _open(recipe)
    if dataset.fingerprint != fingerprint:
        raise GscanError(f"{recipe.get('file', recipe)} has changed since this object was pickled")
    return dataset.table


def _reopen_split(_checked: Table, source: dict[str, Any], split: str) -> Examples:
    """Unpickling the table first has proved that the source is as it was."""
    return load(**source)[split]


def load(
    dataset: PathLike = "compositional",
    k: int | None = None,
    seed: int = 0,
    *,
    grid_size: int | None = None,
    resampling: int | None = None,
) -> Dataset:
    """Generate or read a data set. After the first call it opens from the cache.

    Args:
        dataset: "compositional", "length", or the path of a `dataset.txt`, its .gz or .zip, or
            its folder.
        k: the number of `cautiously` examples in train: by default 1, or what the file has.
        seed: fixes the generated examples, and which ones `k` picks.
        grid_size: for generated sets; by default 6, or 12 for the length set.
        resampling: layouts drawn for each direction and distance in generated sets; by default 5.
    """
    seed = whole_number("the data seed", seed, 0)
    options = {"grid_size": grid_size, "resampling": resampling}
    given = {key: whole_number(key, n, 1) for key, n in options.items() if n is not None}
    if not isinstance(dataset, str | os.PathLike):
        raise GscanError(f"a data set is a name or a path, not {brief(dataset)}")
    if isinstance(dataset, str) and dataset in GRID_SIZES:
        name, k = dataset, 1 if k is None else k
        defaults = {"grid_size": GRID_SIZES[name], "resampling": RESAMPLING}
        stored = _open({"name": name, "seed": seed, **defaults, **given})
    elif given:
        raise GscanError(f"{' and '.join(given)} can be set for generated data only, not for a file")
    else:
        name = str(find_dataset(dataset))
        stored = _open({"file": name})
    k = None if k is None else whole_number("k", k, 0)
    loaded = Dataset(stored.table, stored.rows, {"dataset": name, "k": k, "seed": seed, **given})
    loaded = loaded if k is None else loaded.with_k(k, seed)
    if loaded.table.reopen is not None:
        for split, examples in loaded.items():
            examples.reopen = partial(_reopen_split, loaded.table, loaded.source, split)
    return loaded
