"""The process of one local job: `python -m gscan_agents.experiments.sweeps.worker JOB_AS_JSON`.

Its standard input is a pipe from the sweep, which never writes to it. The operating system closes
the pipe when the sweep ends, even if it was killed, and the job then ends too.
"""

import json
import os
import signal
import sys
import threading


def _end_when_closed(pipe: int) -> None:
    os.read(pipe, 1)
    # Every file of a run is written atomically, so nothing needs to be tidied up.
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)  # with any processes that the job has started
    os._exit(1)


def _watch_the_sweep() -> None:
    # The job itself gets an empty input, so that a stray `input()` fails and does not hang.
    pipe = os.dup(sys.stdin.fileno())
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    threading.Thread(target=_end_when_closed, args=[pipe], daemon=True).start()


def main() -> None:
    """Run the job that the first argument describes."""
    _watch_the_sweep()  # before the imports, which take seconds
    from gscan_agents.experiments.sweeps.job import Job
    from gscan_agents.lookup.own_code import error_text
    from gscan_env import GscanError

    try:
        Job(**json.loads(sys.argv[1]))()
    except (GscanError, OSError) as error:
        sys.exit(error_text(error).removeprefix("error: "))


if __name__ == "__main__":
    main()
