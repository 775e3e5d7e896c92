"""This checkout's speed as a multiple of an earlier revision's, with the two taking turns.

Usage: python benchmarks/against.py REVISION [JOB ...] [--json FILE]
Each side runs its own benchmarks/speed.py, in this Python. Run it on an idle machine.
"""

import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import gscan_env
from gscan_env.evaluation.results import hardware
from gscan_env.support.files import write_json

ROOT = Path(__file__).resolve().parent.parent
RATES = {
    "single": lambda job: job["steps_a_second"],
    "batched": lambda job: job["steps_a_second"]["1024"]["grid_6"],
    "generate": lambda job: 1 / job["seconds"],
    "read": lambda job: 1 / job["seconds"],
    "oracle": lambda job: 1 / job["seconds"],
    "training": lambda job: job["cpu"]["fused"],
    "render": lambda job: job,
}
RENDER = """
import time, gymnasium, numpy
env = gymnasium.make("gscan_env:gSCAN-v0", render_mode="rgb_array")
env.reset(seed=0)
env.render()
actions, start = numpy.random.default_rng(0).integers(7, size=500), time.perf_counter()
for action in actions:
    if any(env.step(action)[2:4]):
        env.reset()
    env.render()
print("render", len(actions) / (time.perf_counter() - start))
"""


def rate(tree, job):
    paths = os.pathsep.join(map(str, (tree, tree / "agents")))
    arguments = ["-c", RENDER] if job == "render" else ["benchmarks/speed.py", job]
    with tempfile.TemporaryDirectory() as cache:
        variables = os.environ | {"PYTHONPATH": paths, "GSCAN_CACHE_DIR": cache}
        output = subprocess.check_output([sys.executable, *arguments], cwd=tree, env=variables)
    return RATES[job](json.loads(output.splitlines()[-1].partition(b" ")[2]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("revision")
    parser.add_argument("jobs", nargs="*", help=", ".join(RATES))
    parser.add_argument("--json")
    given = parser.parse_args()
    if strange := set(given.jobs) - set(RATES):
        parser.error(f"unknown jobs {sorted(strange)}; choose from {', '.join(RATES)}")
    results = {}
    with tempfile.TemporaryDirectory() as scratch:
        archive, earlier = Path(scratch, "earlier.zip"), Path(scratch, "earlier")
        subprocess.run(["git", "archive", "-o", archive, given.revision], cwd=ROOT, check=True)
        shutil.unpack_archive(archive, earlier)
        for job in given.jobs or RATES:
            pairs = [
                (rate(ROOT, job), rate(earlier, job)) for _ in range(1 if job == "read" else 3)
            ]
            ratios = [round(ours / theirs, 2) for ours, theirs in pairs]
            results[job] = {"ratio": statistics.median(ratios), "rounds": ratios}
            print(job, json.dumps(results[job]), flush=True)
    if given.json:
        about = {"command": shlex.join(["python", *sys.argv]), "seed": 0, "hardware": hardware()}
        about |= {"fingerprint": gscan_env.load().fingerprint, "budget": "one thread"}
        write_json(
            given.json, {"format": "gscan-env speed", "version": 1, **about, "jobs": results}
        )
