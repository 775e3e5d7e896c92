"""Scores the models for relational commands on examples that no generated split has."""

import argparse
import itertools
from pathlib import Path

import gscan_env
from gscan_agents import load_agent
from gscan_env.datasets.reascan.commands import clauses_for, drawn_commands
from gscan_env.datasets.reascan.examples import examples_for
from gscan_env.utils.rng import Stream
from relations import SAMPLES

RESULTS = Path(__file__).parent / "results/composer-checks"
DEPTH = 3
DRAWS_PER_COMMAND = 4
"""Commands that repeat a phrase are dropped, so more are drawn than are needed."""


def nested_three_deep(count):
    """Return examples whose commands have three clauses, each about the object before it.

    The relations alternate between "same row" and "same column".
    """
    stream = Stream(0, "three deep")
    commands = []
    for command in itertools.islice(drawn_commands(1, stream), DRAWS_PER_COMMAND * count):
        relations = stream.shuffled(["same row", "same column"])
        clauses, phrase = [], command.head
        for depth in range(DEPTH):
            options = [
                each for each in clauses_for(phrase) if each.relation == relations[depth % 2]
            ]
            clause = options[stream.below(len(options))]._replace(parent=depth)
            clauses.append(clause)
            phrase = clause.reference
        commands.append(command._replace(clauses=tuple(clauses)))

    without_repeats = [each for each in commands if len(set(each.phrases)) == DEPTH + 1]
    return examples_for(without_repeats[:count])


def checks(folder):
    """Yield each check's benchmark, name, dataset and splits. None stands for all test splits."""
    yield "reascan", "official", gscan_env.load(folder / SAMPLES["official"]), None
    later = gscan_env.load(folder / SAMPLES["later"])
    yield "reascan", "later", later, ["p1", "p2", "p3", "C1", "C2"]
    deep = gscan_env.Dataset.from_examples({"deep": nested_three_deep(1000)})
    yield "reascan", "deep", deep, None
    yield "spatial", "spatial", gscan_env.load(folder / SAMPLES["spatial"]), None


def main():
    """Score each seed of the composer, and the shipped transformer, on every check."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the authors' samples, as for relations.py")
    parser.add_argument("runs", type=Path, help="the runs of demos/sweeps/composer-relations.toml")
    arguments = parser.parse_args()

    for benchmark, name, data, splits in checks(arguments.folder):
        composers = sorted(arguments.runs.glob(f"composer-{benchmark}-seed*"))
        for agent in (*composers, f"transformer-{benchmark}"):
            agent_name = Path(agent).name
            label = agent_name.partition("-seed")[0]
            policy = load_agent(agent, data)
            result = gscan_env.evaluate(policy, data, splits, label=label, quick=True)

            # The result is committed, so it must not name a folder of this machine.
            result.data["dataset"] = Path(result.data["dataset"]).name
            result.command = "python benchmarks/composer_checks.py FOLDER RUNS"
            result.save(RESULTS / f"{name}-{agent_name}.json")


if __name__ == "__main__":
    main()
