"""How long a new process takes to do its first useful thing."""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np

from speed_jobs.timing import REPEATS

_FIRST_STEP = "import gymnasium; env = gymnasium.make({!r}); env.reset(); env.step(0)"


def _seconds(arguments, cache):
    variables = os.environ | {"NUMBA_CACHE_DIR": cache, "GSCAN_CACHE_DIR": cache}
    # An installed package has its bytecode. Without that, the yardstick would seem much slower.
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], env=variables, check=True, capture_output=True)
    return time.perf_counter() - start


def first_use():
    """Time the first step with empty caches and with full ones, and `gscan --help`."""
    ours = ["-c", _FIRST_STEP.format("gscan_env:gSCAN-v0")]
    cartpole = ["-c", _FIRST_STEP.format("CartPole-v1")]
    show_help = ["-m", "gscan_agents", "--help"]

    rounds = []
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory() as cache:
            rounds.append([_seconds(each, cache) for each in (ours, ours, show_help, cartpole)])

    first, again, for_help, yardstick = np.median(rounds, axis=0).tolist()
    return {
        "seconds": round(first, 2),
        "again": round(again, 2),
        "help": round(for_help, 2),
        "cartpole": round(yardstick, 2),
        "ratio": round(first / yardstick, 1),
        "again_ratio": round(again / yardstick, 1),
        "help_ratio": round(for_help / yardstick, 1),
    }
