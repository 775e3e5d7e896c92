"""The time and the memory that generating, reading and replaying a dataset take."""

import json
import os
import string
from functools import partial
from pathlib import Path

import numpy as np

import gscan_env
from speed_jobs.timing import (
    REPEATS,
    Cost,
    cartpole_rate,
    in_new_process,
    median_seconds,
    with_empty_cache,
)

_MOST_VERBS = {
    f"push-{letter}": {"action": "push", "cells": 1 + number % 4}
    for number, letter in enumerate(string.ascii_lowercase[:16])
}
_LARGEST = {"colors": 16, "shapes": 8, "verbs": _MOST_VERBS}
OWN_WORLDS = {
    "largest": _LARGEST,
    "4 walls": _LARGEST | {"walls": 4},
    "12 walls": _LARGEST | {"walls": 12},
}
"""The world with the most colours, shapes and verbs, without walls and with up to the most."""

_TINY = {"grid_size": 3, "resampling": 1}


def _cost_of_generating(options):
    """Generate a gSCAN dataset. A tiny one of the same kind comes first, and does the compiling."""
    tiny = options | _TINY | {"walls": min(options.get("walls", 0), 1)}
    return in_new_process(
        partial(with_empty_cache, partial(gscan_env.load, **options)),
        warm_up=partial(with_empty_cache, partial(gscan_env.load, **tiny)),
    )


def median_costs(datasets):
    """Return the cost of generating with each set of options, by its name. They take turns."""
    rounds = [[_cost_of_generating(each) for each in datasets.values()] for _ in range(REPEATS)]
    medians = np.median(rounds, axis=0).tolist()  # [dataset, 2]
    return {name: Cost(*median) for name, median in zip(datasets, medians, strict=True)}


def _beside_cartpole(cost):
    return {
        "seconds": cost.seconds,
        "cartpole_steps": round(cost.seconds * cartpole_rate()),
        "peak_mb": round(cost.peak_mb),
    }


def generate():
    """Generate the compositional set."""
    return _beside_cartpole(median_costs({"official": {}})["official"])


def own_worlds():
    """Generate the compositional set in the largest worlds, beside the official one."""
    costs = median_costs({"official": {}} | OWN_WORLDS)
    official = costs.pop("official")
    return {
        name: {
            "seconds": cost.seconds,
            "peak_mb": round(cost.peak_mb),
            "time_ratio": round(cost.seconds / official.seconds, 1),
            "memory_ratio": round(cost.peak_mb / official.peak_mb, 1),
        }
        for name, cost in costs.items()
    }


def relations():
    """Generate the spatial set and ReaSCAN."""
    result = {}
    for name in ("spatial", "reascan"):
        gscan_env.load(name, resampling=1)  # This fills Numba's cache.
        cost = in_new_process(partial(gscan_env.load, name), partial(gscan_env.load, **_TINY))
        result[name] = _beside_cartpole(cost)
    return result


def _json_load(path):
    with path.open() as file:
        json.load(file)


def read():
    """Read a whole dataset.txt, beside a tenth of it, and beside `json.load` on that tenth."""
    data, folder = gscan_env.load(), Path(os.environ["GSCAN_CACHE_DIR"])
    whole, tenth = folder / "whole.txt", folder / "tenth.txt"
    gscan_env.write_dataset(data, whole)
    every_tenth = {name: rows[::10] for name, rows in data.rows.items()}
    gscan_env.write_dataset(gscan_env.Dataset(data.table, every_tenth), tenth)

    def cost_of(reader, path):
        return in_new_process(partial(reader, path), warm_up=partial(gscan_env.load, **_TINY))

    cost = cost_of(gscan_env.load, whole)
    per_byte = cost.seconds / whole.stat().st_size
    per_byte_of_tenth = cost_of(gscan_env.load, tenth).seconds / tenth.stat().st_size
    # json.load holds all that it reads in memory, so it gets only the tenth.
    per_byte_of_json = cost_of(_json_load, tenth).seconds / tenth.stat().st_size
    return {
        "file_mb": round(whole.stat().st_size / 1e6),
        "seconds": cost.seconds,
        "peak_mb": cost.peak_mb,
        "per_byte_over_json_load": round(per_byte / per_byte_of_json, 2),
        "per_byte_over_a_tenth": round(per_byte / per_byte_of_tenth, 2),
        "reopen_seconds": cost_of(gscan_env.load, whole).seconds,
    }


def oracle():
    """Score the oracle on all of A to H, which times the evaluator with a free policy."""
    data = gscan_env.load()
    seconds = median_seconds(lambda: gscan_env.evaluate(gscan_env.Oracle(), data), 3)
    return {"seconds": round(seconds, 2), "cartpole_steps": round(seconds * cartpole_rate())}
