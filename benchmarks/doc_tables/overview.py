"""The README and docs/results.md."""

import statistics

from doc_tables.pipeline_tables import ORIGINAL
from doc_tables.sources import (
    AUGMENTED,
    BASELINE,
    LETTERS,
    PUBLISHED,
    group,
)
from gscan_agents import open_run
from gscan_agents.lookup.kinds import find_kind
from gscan_agents.lookup.registry import shipped_models
from gscan_env.utils.tables import TextTable as Table


def headline():
    runs = [group("thesis", "seq2seq-long"), group(ORIGINAL, "long"), group("composer", "composer")]
    on_length_set = [
        group("thesis", "length seq2seq"),
        runs[1],
        group("composer", "composer-length"),
    ]
    rows = []
    for split, letter in LETTERS.items():
        scores = [each.scores(split) for each in (on_length_set if letter == "I" else runs)]
        ours = [f"{statistics.mean(each):.1f}" if each else "" for each in scores]
        theirs = [PUBLISHED[name][split].split(" ±")[0] for name in (BASELINE, AUGMENTED)]
        rows.append([f"{letter} {split}", theirs[0], ours[0], theirs[1], *ours[1:]])
    times = [each.budget.split(", ")[-1] for each in runs]
    rows.append(["training, one core", "", times[0], "", f"{times[1]} for one module", times[2]])
    header = ["baseline, published", "our run", "pipeline, published", "our run", "composer"]
    return Table("", ["exact match, %", *header], rows)


def _recipe_of(run):
    """The named recipe that makes a shipped model, given its seed and its data."""
    kind = find_kind(run.kind)
    given = {key: value for key, value in run.settings.items() if key in ("seed", "reuse")}
    made = kind.agent.config.of(run.settings)
    return next(r for r in ("cpu", *kind.agent.recipes) if kind.config(r, given) == made)


def shipped():
    rows = []
    for name in shipped_models():
        run = open_run(name)
        cells = [name, run.kind, _recipe_of(run), run.data["dataset"], run.data["k"]]
        cells += [run.settings["seed"], f"{run.progress.best_dev:.2f}"]
        rows.append([*map(str, cells), f"{run.parameters:,}" if run.parameters else "rules"])
    return Table("", ["name", "kind", "recipe", "data set", "k", "seed", "dev", "parameters"], rows)
