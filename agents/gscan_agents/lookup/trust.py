"""What this user has trained from, which is noted outside every run folder.

A run folder names its code, and may come from a stranger, so opening one imports nothing else. The
copies are here too, since a run folder gets shared and a file of code may hold a secret.
"""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path

import platformdirs

from gscan_agents.lookup.own_code import Code, Source, import_source, loaded
from gscan_env.records.differences import digest_of
from gscan_env.utils.files import atomic_write
from gscan_env.utils.rng import hash64


def _state() -> Path:
    chosen = os.environ.get("GSCAN_STATE_DIR")
    return Path(chosen).expanduser() if chosen else platformdirs.user_state_path("gscan-env")


def _note(source: Source) -> tuple[Path, bytes]:
    key = source.file, source.module
    return _state() / "trained-from" / f"{hash64(*key):016x}", repr(key).encode()


def _copies(digests: Mapping[str, str] | None) -> Path:
    return _state() / "code" / digest_of(digests)


def remember(code: Code) -> None:
    """Note that the user trains from this code, and keep a copy of it as it is."""
    files = (
        zip(code.digests, sorted(code.files), strict=True) if code.files and code.is_current else []
    )
    try:
        copies = [(_copies(code.digests) / name, file.read_bytes()) for name, file in files]
        for path, content in (_note(code.source), *copies):
            with atomic_write(path) as file:
                file.write(content)
    except OSError as error:
        warnings.warn(
            f"cannot note that you trained from {code.source.title} ({error}), so opening the run "
            "will take --code. Set GSCAN_STATE_DIR to a writable folder",
            stacklevel=2,
        )


def reopen(source: Source) -> Code | None:
    """The code as it is now, or None if this user has not trained from it."""
    path, content = _note(source)
    trusted = path.is_file() and path.read_bytes() == content and Path(source.file).is_file()
    return import_source(source) if trusted else loaded(source)


def way_back(digests: Mapping[str, str] | None) -> str:
    """A sentence on where the code of a run still is, if it is."""
    folder = _copies(digests)
    return f" The code as it was is kept in {folder}, and works in its place." * folder.is_dir()
