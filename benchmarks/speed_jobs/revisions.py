"""Compares the working tree with an earlier commit, to show that a change has cost no speed.

Each side runs this file in a process of its own, so it uses only names that every release has.
"""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np

import gscan_env
from speed_jobs.timing import rates_of, single_rate, stepping_batch, stepping_one, with_empty_cache

ROOT = Path(__file__).resolve().parents[2]
TURNS = 9


def against(commit):
    """Return the working tree's speed over the commit's, for each job. Above 1 is faster."""
    with tempfile.TemporaryDirectory() as folder:
        archive, earlier = Path(folder, "commit.tar"), Path(folder, "commit")
        subprocess.run(["git", "archive", "--output", archive, commit], cwd=ROOT, check=True)
        with tarfile.open(archive) as files:
            files.extractall(earlier, filter="data")

        turns = [(_rates_in(ROOT), _rates_in(earlier)) for _ in range(TURNS)]

    ratios = {}
    for job in turns[0][0]:
        ratios[job] = round(float(np.median([ours[job] / old[job] for ours, old in turns])), 2)
    return {"commit": commit, "ratios": ratios}


def _rates_in(checkout):
    path = os.pathsep.join([str(checkout), str(ROOT / "benchmarks")])
    command = [sys.executable, "-P", "-m", __name__]  # -P keeps the current folder off the path
    output = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": path})
    return json.loads(output)


def _rates():
    rates = {"one environment": single_rate("gSCAN-v0")}
    for count in (16, 1024, 16_384):
        batch = stepping_batch(gym.make_vec("gSCAN-v0", count), min(500, 200_000 // count))
        rates |= rates_of({f"{count:,} environments": batch}, count)

    # The rounds are long, so that most come after the step is compiled and the sprites are drawn.
    with_pixels = stepping_one(gym.make("gSCAN-v0", observation="pixels"), 10_000)
    rates |= rates_of({"pixels, one environment": with_pixels}, 1)

    with_empty_cache(partial(gscan_env.load, grid_size=3, resampling=1))  # This compiles.
    start = time.perf_counter()
    with_empty_cache(gscan_env.load)
    rates["generating"] = 1 / (time.perf_counter() - start)
    return rates


if __name__ == "__main__":
    print(json.dumps(_rates()))
