"""Locks that keep two processes from writing or moving the same run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from gscan_env.utils.errors import GscanError

LOCK_FILE = ".lock"
"""Whoever writes to a run folder or moves it holds the lock of this name inside it."""


@contextmanager
def locked(lock_file: Path, guarded: object, wait: float = 0) -> Iterator[None]:
    """Hold a lock, or raise an error that names what it guards.

    The operating system lets go of a lock when its process ends, however it ends.

    Args:
        wait: how many seconds to wait for another holder.
    """
    lock_file.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(lock_file).acquire(timeout=wait)
    except Timeout:
        raise GscanError(
            f"another process is working on {guarded}. Wait for it, or stop it. If you are sure "
            f"that there is none, remove {lock_file}"
        ) from None
    with lock:
        yield
