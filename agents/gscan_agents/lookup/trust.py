"""Remembers which code this user has trained from, and keeps a copy of it.

A run folder names its code, and may come from a stranger. So opening a run imports the code only
if it is noted here, outside every run folder. The copies are here too, since a run folder gets
shared and a file of code may hold a secret.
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


def _state_folder() -> Path:
    chosen = os.environ.get("GSCAN_STATE_DIR")
    return Path(chosen).expanduser() if chosen else platformdirs.user_state_path("gscan-env")


def _note_of(source: Source) -> tuple[Path, bytes]:
    """Return the path and the content of the file that marks some code as trusted."""
    key = source.file, source.module
    return _state_folder() / "trained-from" / f"{hash64(*key):016x}", repr(key).encode()


def _folder_of_copies(digests: Mapping[str, str] | None) -> Path:
    return _state_folder() / "code" / digest_of(digests)


def remember(code: Code) -> None:
    """Note that the user trains from this code, and keep a copy of it as it is."""
    try:
        contents = dict([_note_of(code.source)])
        if code.is_current:
            for name, file in code.files.items():
                contents[_folder_of_copies(code.digests) / name] = file.read_bytes()
        for path, content in contents.items():
            with atomic_write(path) as copy:
                copy.write(content)
    except OSError as error:
        warnings.warn(
            f"cannot note that you trained from {code.source.title} ({error}), so opening the run "
            "will need --code. Set GSCAN_STATE_DIR to a writable folder",
            stacklevel=2,
        )


def reopen(source: Source) -> Code | None:
    """Return a run's code as it is now, or None if this user has not trained from it."""
    if code := loaded(source):
        return code
    path, content = _note_of(source)
    is_trusted = path.is_file() and path.read_bytes() == content
    if is_trusted and Path(source.file).is_file():
        return import_source(source)
    return None


def where_it_is_kept(digests: Mapping[str, str] | None) -> str:
    """Return a sentence, to end a message, on where the copy of some code is. It may be empty."""
    folder = _folder_of_copies(digests)
    if not folder.is_dir():
        return ""
    return f" A copy of the earlier code is in {folder}, and you can use that."
