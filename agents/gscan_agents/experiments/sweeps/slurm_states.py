"""Asks Slurm for the states of jobs, with `squeue` and, where the cluster has it, `sacct`."""

import re
import subprocess
from collections.abc import Collection, Iterator

ENDED = frozenset(
    [
        "BOOT_FAIL",
        "CANCELLED",
        "COMPLETED",
        "DEADLINE",
        "FAILED",
        "NODE_FAIL",
        "OUT_OF_MEMORY",
        "PREEMPTED",
        "REVOKED",
        "TIMEOUT",
        "GONE",
    ]
)
"""Every other state, SUSPENDED and REQUEUED among them, is that of a job that may go on."""
UNKNOWN = "UNKNOWN"
_TIMEOUT_SECONDS = 120
_LINE = re.compile(r"^\s*(\d+)(?:_(\d+|\[[\d,%:-]+\]))?[|\s]+([A-Z_]+)", re.MULTILINE)
"""A job's array, its task or tasks, and its state, as in "12_3|RUNNING" or "12_[0-3]|PENDING"."""


def _ids(array: str, tasks: str) -> Iterator[str]:
    """Yield the ids in one line. The waiting tasks of an array share one, as in 12_[0-3,7%2]."""
    if not tasks:
        yield array
    ranges = tasks.partition("%")[0]  # after the % stands how many may run at once
    for first, last in re.findall(r"(\d+)(?:-(\d+))?", ranges):
        for task in range(int(first), int(last or first) + 1):
            yield f"{array}_{task}"


def _ask(*command: str) -> dict[str, str] | None:
    """Return the states that a command lists, or None if it gives no answer."""
    try:
        done = subprocess.run(
            command, capture_output=True, encoding="utf-8", timeout=_TIMEOUT_SECONDS, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    if done.returncode:
        # squeue fails when it is asked about one job, and has forgotten it.
        return {} if "Invalid job id" in done.stderr else None
    lines = _LINE.findall(done.stdout)
    return {each: state for array, tasks, state in lines for each in _ids(array, tasks)}


def states(ids: Collection[str]) -> dict[str, str]:
    """Return the state of each job.

    It is GONE for one that has left the queue without a record, and UNKNOWN while Slurm is silent.
    """
    if not ids:
        return {}
    arrays = ",".join(sorted({each.partition("_")[0] for each in ids}))
    queue = _ask("squeue", "-h", "-r", "-t", "all", "-o", "%i|%T", "-j", arrays)
    found = dict(queue or {})
    if any(each not in found for each in ids):
        history = _ask("sacct", "-n", "-X", "--parsable2", "-o", "JobID,State", "-j", arrays)
        found = (history or {}) | found
    missing = UNKNOWN if queue is None else "GONE"
    return {each: found.get(each, missing) for each in ids}
