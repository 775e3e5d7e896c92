"""Measures speed and memory on one thread, each job beside a yardstick from the same run.

Run it on an idle machine. The job `read` needs 2 GB of disk. The jobs `batched` and `pixels` also
time Minigrid and EnvPool, if they are installed. The jobs are in speed_jobs/.
"""

import argparse
import json
import os
import shlex
import sys
import tempfile

# This must come before NumPy is imported.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import gscan_env
from gscan_env.records.hardware import hardware
from gscan_env.utils.files import write_json
from speed_jobs import datasets, learning, networks, revisions, starting, stepping
from speed_jobs.timing import REPEATS, ROUNDS, SEED

JOBS = {
    "first_use": starting.first_use,
    "single": stepping.single,
    "batched": stepping.batched,
    "libraries": stepping.libraries,
    "egocentric": stepping.egocentric,
    "pixels": stepping.pixels,
    "pixel_sizes": stepping.pixel_sizes,
    "endless": stepping.endless,
    "own_world_steps": stepping.own_worlds,
    "generate": datasets.generate,
    "own_worlds": datasets.own_worlds,
    "relations": datasets.relations,
    "read": datasets.read,
    "oracle": datasets.oracle,
    "training": networks.training,
    "scoring": networks.scoring,
    "learning": learning.learning,
}


def parse_arguments():
    """Return the command line's options."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(JOBS)}. The default is all")
    parser.add_argument("--against", metavar="COMMIT", help="also compare with an earlier commit")
    parser.add_argument("--json", metavar="FILE", help="write the results to this file")
    arguments = parser.parse_args()
    for name in arguments.jobs:
        if name not in JOBS:
            parser.error(f"unknown job {name}; choose from {', '.join(JOBS)}")
    return arguments


def main():
    """Run the jobs, and print each result as it comes."""
    arguments = parse_arguments()
    jobs = {name: JOBS[name] for name in arguments.jobs or JOBS}
    if arguments.against:
        jobs["against"] = lambda: revisions.against(arguments.against)

    results = {}
    with tempfile.TemporaryDirectory() as empty_cache:
        os.environ["GSCAN_CACHE_DIR"] = empty_cache
        for name, job in jobs.items():
            results[name] = job()
            print(name, json.dumps(results[name]), flush=True)
        fingerprint = gscan_env.load().fingerprint

    if arguments.json:
        document = {
            "format": "gscan-env speed",
            "version": 1,
            "command": shlex.join(["python", *sys.argv]),
            "seed": SEED,
            "hardware": hardware(),
            "fingerprint": fingerprint,
            "budget": f"one thread; medians of up to {REPEATS}, or of {ROUNDS} for batches",
            "jobs": results,
        }
        write_json(arguments.json, document)


if __name__ == "__main__":
    main()
