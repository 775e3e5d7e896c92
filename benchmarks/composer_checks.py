"""Scores the models for relations on examples that no generated split has.

Usage: python benchmarks/composer_checks.py FOLDER RUNS
FOLDER has the authors' samples, as for relations.py. RUNS has those of composer-relations.toml.
"""

import itertools
import sys
from pathlib import Path

import gscan_env
from gscan_agents import load_agent
from gscan_env.datasets.reascan.commands import clauses_for, drawn_commands
from gscan_env.datasets.reascan.generator import examples_for
from gscan_env.utils.rng import Stream
from relations import SAMPLES

RESULTS = Path(__file__).parent / "results/composer-checks"


def nested_three_deep(count):
    """Each clause is about the object before it: a row, a column and a row, or the other way."""
    stream, commands = Stream(0, "three deep"), []
    for command in itertools.islice(drawn_commands(1, stream), 4 * count):
        relations, clauses, phrase = stream.shuffled(["same row", "same column"]), [], command.head
        for depth in range(3):
            options = [c for c in clauses_for(phrase) if c.relation == relations[depth % 2]]
            clauses.append(options[stream.below(len(options))]._replace(parent=depth))
            phrase = clauses[-1].reference
        commands.append(command._replace(clauses=tuple(clauses)))
    return examples_for([c for c in commands if len(set(c.phrases)) == 4][:count])


def examples(folder):
    official, later, spatial = (
        gscan_env.load(folder / SAMPLES[name]) for name in ("official", "later", "spatial")
    )
    yield "reascan", "official", official, None
    yield "reascan", "later", later, ["p1", "p2", "p3", "C1", "C2"]
    yield (
        "reascan",
        "deep",
        gscan_env.Dataset.from_examples({"deep": nested_three_deep(1000)}),
        None,
    )
    yield "spatial", "spatial", spatial, None


if __name__ == "__main__":
    for benchmark, name, data, splits in examples(Path(sys.argv[1])):
        runs = sorted(Path(sys.argv[2]).glob(f"composer-{benchmark}-seed*"))
        for agent in (*runs, f"transformer-{benchmark}"):
            label = Path(agent).name.partition("-seed")[0]
            result = gscan_env.evaluate(
                load_agent(agent, data), data, splits, label=label, quick=True
            )
            result.data["dataset"] = Path(result.data["dataset"]).name
            result.command = "python benchmarks/composer_checks.py FOLDER RUNS"
            result.save(RESULTS / f"{name}-{Path(agent).name}.json")
