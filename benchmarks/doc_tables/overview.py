"""The tables in the README and in docs/results.md."""

import statistics

from doc_tables.pipeline_tables import ORIGINAL
from doc_tables.sources import AUGMENTED, BASELINE, LETTERS, PUBLISHED, group
from gscan_agents import open_run
from gscan_agents.lookup.kinds import DEFAULT_RECIPE, find_kind
from gscan_agents.lookup.registry import shipped_models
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


def headline():
    """Set our runs of two papers beside their published scores, and the composer beside both."""
    baseline, pipeline = group("thesis", "seq2seq-long"), group(ORIGINAL, "long")
    composer = group("composer", "composer")
    # Split I has its own training set, and so its own runs.
    baseline_on_i = group("thesis", "length seq2seq")
    composer_on_i = group("composer", "composer-length")

    rows = []
    for split, letter in LETTERS.items():
        rows.append(
            [
                f"{letter} {split}",
                _published_mean(BASELINE, split),
                _our_mean(split, baseline, baseline_on_i),
                _published_mean(AUGMENTED, split),
                _our_mean(split, pipeline),
                _our_mean(split, composer, composer_on_i),
            ]
        )
    rows.append(
        [
            "training, one core",
            "",
            _training_time(baseline),
            "",
            f"{_training_time(pipeline)} for one module",
            _training_time(composer),
        ]
    )
    header = [
        "baseline, published",
        "our run",
        "pipeline, published, as quoted",
        "our run",
        "composer",
    ]
    return TextTable("", ["exact match, %", *header], rows)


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
    header = ["name", "kind", "recipe", "data set", "k", "seed", "dev", "parameters"]
    return TextTable("", header, rows)
