"""The per-user cache, which keeps one memory-mapped file for each dataset.

A file is disposable: whatever is wrong with it, it is built again. It is never overwritten, because
Windows can neither replace nor delete a file that some process has mapped. Each new file has a new
name, which starts with the hash of its key, and an outdated one is deleted when that is possible.
"""

import gc
import json
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import platformdirs

from gscan_env.data.dataset import Dataset
from gscan_env.loading.cache_file import map_cache_file, write_cache_file
from gscan_env.utils.rng import hash64

VERSION = 6
"""Raise this when the layout changes, or what the reader or generator makes of the same input."""


def cache_folder() -> Path:
    """Return the folder that `GSCAN_CACHE_DIR` names, or else one in the user's cache folder."""
    chosen = os.environ.get("GSCAN_CACHE_DIR")
    if chosen:
        return Path(chosen).expanduser()
    return platformdirs.user_cache_path("gscan-env")


def file_stamp(path: Path) -> list[int]:
    """Return numbers that change when a file does, even if its size and date are put back."""
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


@lru_cache(maxsize=8)
def _map_once(path: Path, stamp: str, _file_stamp: tuple[int, ...]) -> Dataset | None:
    """Map and verify a file. The last argument makes that happen again if the file has changed."""
    return map_cache_file(path, stamp)


def _find(folder: Path, prefix: str, stamp: str) -> Dataset | None:
    """Return the dataset of a usable file with this prefix, and try to delete the unusable ones."""
    paths: list[Path] = []
    with suppress(OSError):
        paths = sorted(folder.glob(f"{prefix}*.gscan"))

    found = None
    for path in paths:
        with suppress(OSError):
            dataset = _map_once(path, stamp, tuple(file_stamp(path)))
            if dataset is None:
                path.unlink()
            else:
                found = dataset
    return found


@contextmanager
def _locked_if_possible(path: Path) -> Iterator[None]:
    """Hold a lock file. It only saves work, so a file system without locks is no error."""
    from filelock import FileLock  # It is slow to import, and finding a file needs no lock.

    with ExitStack() as stack:
        with suppress(OSError, NotImplementedError):
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(path))
        yield


@contextmanager
def _garbage_collector_paused() -> Iterator[None]:
    """Starting Numba makes many objects that stay, which the collector would scan repeatedly."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def cached(key: Any, build: Callable[[], Dataset], state: Any = None) -> tuple[Dataset, bool]:
    """Return the dataset that is stored under a key, and build it first if necessary.

    Args:
        key: plain data that names the dataset.
        build: makes the dataset, if its file is missing, damaged or outdated.
        state: plain data about the dataset's source. A file for another state is outdated.

    Returns:
        The dataset, and whether it maps a file. It does not if the cache cannot be written.
    """
    folder = cache_folder()
    prefix = f"{hash64(VERSION, json.dumps(key)):016x}"
    stamp = json.dumps([VERSION, key, state])

    stored = _find(folder, prefix, stamp)
    if stored is not None:
        return stored, True

    with _locked_if_possible(folder / f"{prefix}.lock"):
        # Another process may have built it while this one waited for the lock.
        stored = _find(folder, prefix, stamp)
        if stored is not None:
            return stored, True

        with _garbage_collector_paused():
            built = build()
        try:
            write_cache_file(folder / f"{prefix}-{os.urandom(4).hex()}.gscan", built, stamp)
        except (OSError, ValueError) as error:
            warnings.warn(
                f"cannot write the cache in {folder} ({error}), so the data stays in memory. "
                "Set GSCAN_CACHE_DIR to a writable folder",
                stacklevel=2,
            )
        stored = _find(folder, prefix, stamp)

    if stored is None:
        return built, False
    stored.table.commands.reuse_parsing_of(built.table.commands)
    return stored, True
