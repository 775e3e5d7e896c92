"""What Slurm says of some jobs, from `squeue` and, where the cluster has it, `sacct`."""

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
_LINE = re.compile(r"^\s*(\d+)(?:_(\d+|\[[\d,%:-]+\]))?[|\s]+([A-Z_]+)", re.MULTILINE)


def _ids(array: str, tasks: str) -> Iterator[str]:
    """Waiting tasks of an array share a line, as in 12_[0-3,7%2]."""
    if not tasks:
        yield array
    for first, last in re.findall(r"(\d+)(?:-(\d+))?", tasks.partition("%")[0]):
        yield from (f"{array}_{task}" for task in range(int(first), int(last or first) + 1))


def _ask(*command: str) -> dict[str, str] | None:
    """None if there is no answer, which says nothing about the jobs."""
    try:
        done = subprocess.run(
            command, capture_output=True, encoding="utf-8", timeout=120, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    if done.returncode:
        # squeue fails when it is asked about one job, and has forgotten it.
        return {} if "Invalid job id" in done.stderr else None
    lines = _LINE.findall(done.stdout)
    return {each: state for array, tasks, state in lines for each in _ids(array, tasks)}


def states(ids: Collection[str]) -> dict[str, str]:
    """GONE for a job that has left the queue without a record; UNKNOWN while Slurm is silent."""
    if not ids:
        return {}
    arrays = ",".join(sorted({each.partition("_")[0] for each in ids}))
    queue = _ask("squeue", "-h", "-r", "-t", "all", "-o", "%i|%T", "-j", arrays)
    found = dict(queue or {})
    if not found.keys() >= set(ids):
        found = (
            _ask("sacct", "-n", "-X", "--parsable2", "-o", "JobID,State", "-j", arrays) or {}
        ) | found
    return {each: found.get(each, UNKNOWN if queue is None else "GONE") for each in ids}
