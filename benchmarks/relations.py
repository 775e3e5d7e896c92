"""Statistics of the generated ReaSCAN and spatial sets, to set beside those of the authors' data.

Usage: python benchmarks/relations.py
"""

from pathlib import Path

import numpy as np

import gscan_env
from gscan_env.evaluation.results import hardware
from gscan_env.support.files import write_json


def percent(mask):
    return round(100 * float(mask.mean()), 2)


def fitting(examples, clauses=slice(None)):
    """How many objects fit each command, with some of its clauses."""
    commands = examples.commands
    cut = [each._replace(clauses=each.clauses[clauses]) for each in commands.outlines]
    return commands.grammar.resolve(cut, examples.scenes).matches


def objects(examples):
    scenes = examples.scenes
    return np.count_nonzero(scenes.cells, (1, 2)) + np.count_nonzero(scenes.boxes, (1, 2))


def spatial(data, everything):
    counts, places = objects(everything), everything.poses[:, :2] @ [data.grid_size, 1]
    return {
        "objects in a scene": f"{counts.min()} to {counts.max()}",
        "a copy of the target also fits, %": percent(fitting(everything) > 1),
        "the agent starts on the reference, %": percent(
            everything.scenes.references[:, 0] == places
        ),
    }


def reascan(data, everything):
    apart = np.concatenate([data.rows[name] for name in ("B1", "C1", "C2")])
    pool = gscan_env.Examples(data.table, np.setdiff1d(np.arange(len(data.table)), apart))
    two = data["random"].filter(pattern="P3")
    counts, needed = objects(two), (fitting(two, slice(1)) > 1) & (fitting(two, slice(1, 2)) > 1)
    return {
        **{f"{p} examples": int(pool.matches({"pattern": p}).sum()) for p in ("P1", "P2", "P3")},
        "examples with exactly one target, %": percent(fitting(everything) == 1),
        "P3: objects in a scene": f"{counts.min()} to {counts.max()}",
        "P3: mean objects": round(float(counts.mean()), 2),
        "P3: mean objects that fit the head phrase": round(float(fitting(two, slice(0)).mean()), 2),
        "P3: scenes with a box, %": percent(two.scenes.boxes.any((1, 2))),
        "P3: ambiguous without either clause, %": percent(needed),
    }


if __name__ == "__main__":
    found = {}
    for describe in (spatial, reascan):
        data = gscan_env.load(describe.__name__)
        everything = gscan_env.Examples(
            data.table, np.unique(np.concatenate([*data.rows.values()]))
        )
        figures = {name: len(split) for name, split in data.items()} | describe(data, everything)
        found[describe.__name__] = {"fingerprint": data.fingerprint, "figures": figures}
    about = {"command": "python benchmarks/relations.py", "seed": 0, "hardware": hardware()}
    document = {"format": "gscan-env relations", "version": 1, **about, "benchmarks": found}
    write_json(Path(__file__).parent / "results/relations.json", document)
