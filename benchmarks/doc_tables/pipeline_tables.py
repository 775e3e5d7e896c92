"""docs/pipeline.md."""

import statistics
from dataclasses import replace

from doc_tables.sources import (
    LETTERS,
    RUIS_AND_LAKE,
    group,
    groups,
)
from gscan_agents.experiments.groups import spread
from gscan_agents.experiments.report.tables import score_table
from gscan_env import NoteSection
from gscan_env.utils.tables import TextTable as Table

G_AND_H = ("cautiously", "pull_spinning")
ORIGINAL, OURS = "pipeline-original", "pipeline"


def overlap(runs, split):
    return max(result["splits"][split]["overlap"]["percent"] for result in runs.results)


def augmented(folder):
    """The runs with extra adverbs, with one note on the overlap in place of each seed's own."""
    runs = group(folder, f"{folder}-augmented")
    # The same seeds draw the same adverbs, and for our design `with-overlap` has measured them.
    measured = group(OURS, "with-overlap") if folder == OURS else runs
    g, h = (overlap(measured, split) for split in G_AND_H)
    text = f"as it is, a single extra adverb answers up to {g:.0f}% of G, or {h:.0f}% of H."
    note = NoteSection("Overlap", text)

    def renoted(result):
        others = [each for each in result.sections if each.title != note.title]
        return result.changed(sections=[*others, note])

    return replace(runs, results=[renoted(result) for result in runs.results])


def original():
    labels = "baseline", "baseline-augmented", "baseline-wide", ORIGINAL
    others = [group(ORIGINAL, label) for label in labels]
    ours = [*others, augmented(ORIGINAL), group(ORIGINAL, "long")]
    return score_table("", ours, False, RUIS_AND_LAKE)


def pipeline():
    return score_table("", [group(OURS, OURS), augmented(OURS)], False, [])


def pipeline_modules():
    rows, splits = [], [split for split, letter in LETTERS.items() if letter != "I"]
    results = group(ORIGINAL, f"{ORIGINAL}-augmented").results
    for name in results[0]["splits"]["random"]["modules"]:
        scores = ([r["splits"][s]["modules"][name]["exact_match"] for r in results] for s in splits)
        rows.append([name, *(f"{statistics.mean(each):.2f}" for each in scores)])
    return Table("", ["on true inputs", *(LETTERS[split] for split in splits)], rows)


def pipeline_fresh():
    rows = []
    for runs in groups("pipeline-fresh"):
        splits = runs.first["splits"].items()
        own = {name: s["modules"]["transformation"]["exact_match"] for name, s in splits}
        pulls = own.pop("pulls")
        rows.append([runs.label, f"{statistics.mean(own.values()):.1f}", f"{pulls:.1f}"])
    return Table("", ["transformation", "4 adverbs, 5 shots", "12 adverbs, no pulls"], rows)


def original_experiments():
    arms = {
        "extra adverbs": {n: f"extra adverbs={n}" for n in (0, 10, 50, 100)} | {150: "long"},
        "kinds of extra adverbs": {
            "no cautious": "no-cautious-type",
            "one given program": "mirror-image",
            "only cautious": "only-cautious-type",
        },
        "k": {k: f"shots k={k}" for k in (1, 10, 50)} | {5: f"{ORIGINAL}-augmented"},
    }
    rows = []
    for name, labels in arms.items():
        for at, label in sorted(labels.items()):
            runs = group(ORIGINAL, label)
            scores = (spread(runs.scores(split), 1) for split in G_AND_H)
            rows.append([name, str(at), *scores, runs.first.training.recipe, len(runs.results)])
    return Table("", ["experiment", "value", "G", "H", "recipe", "number of seeds"], rows)


def pipeline_samplers():
    arms = {
        "theirs": "long",
        "ours": "uniform-sampler",
        "ours, without those that overlap": "uniform-unlike",
    }
    rows = []
    for name, label in arms.items():
        runs = group(ORIGINAL, label)
        g, h = (runs.scores(split) for split in G_AND_H)
        seeds = ", ".join(f"{score:.1f}" for score in h)
        shared = overlap(runs, "pull_spinning")
        rows.append([name, spread(g, 1), spread(h, 1), seeds, f"{shared:.0f}%"])
    return Table("", ["sampler", "G", "H", "H by seed", "overlap with H"], rows)
