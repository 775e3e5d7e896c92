"""The tables that give an overview: of the splits, the main scores and the shipped models."""

import statistics

from doc_tables.pipeline_tables import ORIGINAL
from doc_tables.sources import AUGMENTED, BASELINE, LETTERS, PUBLISHED, group
from gscan_agents import open_run
from gscan_agents.lookup.kinds import DEFAULT_RECIPE, find_kind
from gscan_agents.lookup.registry import shipped_models
from gscan_env.data.benchmark import benchmark_named
from gscan_env.datasets.gscan.splits import HELD_OUT_IN_WORDS
from gscan_env.utils.tables import TextTable


def _published_mean(row, split):
    return PUBLISHED[row][split].partition(" ±")[0]


def _our_mean(split, *candidates):
    """Return the mean score of the first group that has this split, or else nothing."""
    for runs in candidates:
        if runs.scores(split):
            return f"{statistics.mean(runs.scores(split)):.1f}"
    return ""


def _training_time(runs):
    """Return the last part of a budget such as "38,000 steps, 48.4 min"."""
    return runs.budget.split(", ")[-1]


def splits():
    """List the test splits, with their other names."""
    keys = {split.name: split.official_key for split in benchmark_named().splits}
    rows = [[letter, name, keys[name], HELD_OUT_IN_WORDS[name]] for name, letter in LETTERS.items()]
    return TextTable("", ["letter", "name", "official key", "held out"], rows)


def headline():
    """Set the general agent and the composer beside the published baseline."""
    # Split I has its own training set, and so its own runs.
    agents = {
        "attention, from demonstrations": [
            group("attention", "demonstrations"),
            group("attention", "demonstrations, length set"),
        ],
        "attention, from reward": [group("attention", "exact reward")],
        "composer": [group("composer", "composer"), group("composer", "composer-length")],
    }
    rows = []
    for split, letter in LETTERS.items():
        ours = [_our_mean(split, *runs) for runs in agents.values()]
        rows.append([letter, HELD_OUT_IN_WORDS[split], _published_mean(BASELINE, split), *ours])
    times = [_training_time(runs[0]) for runs in agents.values()]
    rows.append(["", "training time on one core", "", *times])
    return TextTable("", ["split", "held out", "baseline, published", *agents], rows)


def reproductions():
    """Set our runs of two papers beside their published scores."""
    baseline, pipeline = group("thesis", "seq2seq-long"), group(ORIGINAL, "long")
    baseline_on_i = group("thesis", "length seq2seq")

    rows = []
    for split, letter in LETTERS.items():
        of_baseline = _published_mean(BASELINE, split), _our_mean(split, baseline, baseline_on_i)
        of_pipeline = _published_mean(AUGMENTED, split), _our_mean(split, pipeline)
        rows.append([f"{letter} {split}", *of_baseline, *of_pipeline])
    pipeline_time = f"{_training_time(pipeline)} for one module"
    rows.append(["training time on one core", "", _training_time(baseline), "", pipeline_time])
    header = ["baseline, published", "our run", "pipeline, published, as quoted", "our run"]
    return TextTable("", ["split", *header], rows)


def _recipe_of(run):
    """Return the name of the recipe that gives a shipped model's settings."""
    kind = find_kind(run.kind)
    chosen_by_hand = {key: value for key, value in run.settings.items() if key in ("seed", "reuse")}
    config = kind.agent.config.of(run.settings)
    recipes = (DEFAULT_RECIPE, *kind.agent.recipes)
    return next(recipe for recipe in recipes if kind.config(recipe, chosen_by_hand) == config)


def shipped():
    """List the shipped models, with what it takes to train each again."""
    rows = []
    for name in shipped_models():
        run = open_run(name)
        training = [run.kind, _recipe_of(run), run.data["dataset"], run.data["k"]]
        size = run.parameters or "rules"
        rows.append([name, *training, run.settings["seed"], f"{run.progress.best_dev:.2f}", size])
    header = ["name", "kind", "recipe", "dataset", "k", "seed", "dev", "parameters"]
    return TextTable("", header, rows)
