"""docs/pipeline.md."""

import statistics
from dataclasses import replace

from doc_tables.sources import (
    LETTERS,
    RUIS_AND_LAKE,
    group,
    groups,
    with_method,
)
from gscan_agents.experiments.groups import spread
from gscan_agents.experiments.report.tables import score_table
from gscan_env import NoteSection
from gscan_env.language.adverbs.programs import ADVERB_TYPES
from gscan_env.support.tables import TextTable as Table

G_AND_H = ("cautiously", "pull_spinning")
EACH_SEED = ("G (each seed)", "H (each seed)")
ORIGINAL, OURS = "pipeline-original", "pipeline"
PAPER = "Adam, 200,000 steps of 200; official data"
# What Ruis and Lake's text says of each bar of their figure 3.
IN_THE_PAPER = {
    ("extra adverbs", "0"): "G above the baseline; H near it",
    ("extra adverbs", "10"): "G rises slowly",
    ("extra adverbs", "50"): "G rises slowly",
    ("extra adverbs", "100"): "G rises slowly; H dips",
    ("extra adverbs", "150"): "as above",
    ("k", "1"): "G lowest",
    ("k", "5"): "as above",
    ("k", "10"): "G higher",
    ("k", "50"): "G little higher than at 10",
    ("kinds of extra adverbs", "all"): "as above",
    ("kinds of extra adverbs", "none"): "G above the baseline; H near it",
    ("kinds of extra adverbs", "no cautious"): "G a little above none; H above all",
    ("kinds of extra adverbs", "only cautious"): "G depends on this type",
    ("kinds of extra adverbs", "one given program"): "most of the gain on G",
}


def augmented(folder):
    """The runs with extra adverbs, with one note on the overlap in place of each seed's own."""
    runs = group(folder, f"{folder}-augmented")
    # The same seeds draw the same adverbs, and for our design `with-overlap` has measured them.
    measured = group(OURS, "with-overlap") if folder == OURS else runs
    g, h = (max(r["splits"][s]["overlap"]["percent"] for r in measured.results) for s in G_AND_H)
    text = f"as it is, a single extra adverb answers up to {g:.0f}% of G, or {h:.0f}% of H."
    note = NoteSection("Overlap", text)

    def renoted(result):
        others = [each for each in result.sections if each.title != note.title]
        return result.changed(sections=[*others, note])

    return replace(runs, results=[renoted(result) for result in runs.results])


def _scores(folder, published, method):
    others = [group(folder, label) for label in ("baseline", "baseline-augmented", folder)]
    present = [runs for runs in (*others, augmented(folder)) if runs.results]
    methods = {
        "published": PAPER,
        "baseline": "cpu recipe",
        "": method,
    }
    return with_method(score_table("", present, False, published), methods)


def original():
    return _scores(ORIGINAL, RUIS_AND_LAKE, "their design, cpu recipe")


def pipeline():
    return _scores(OURS, [], "our design, cpu recipe")


def pipeline_modules():
    rows, splits = [], [split for split, letter in LETTERS.items() if letter != "I"]
    for folder in (ORIGINAL, OURS):
        results = group(folder, f"{folder}-augmented").results
        for name in results[0]["splits"]["random"]["modules"]:
            scores = (
                [result["splits"][split]["modules"][name]["exact_match"] for result in results]
                for split in splits
            )
            means = [f"{statistics.mean(each):.2f}" for each in scores]
            rows.append([name, *means, "their design" if folder == ORIGINAL else "our design"])
    header = ["on true inputs", *(LETTERS[split] for split in splits), "method"]
    return Table("", header, rows, ["The paper's text gives no score for a module by itself."])


def _kind_of_adverbs(settings):
    missing = [name for name in ADVERB_TYPES if name not in settings["keep_types"]]
    if settings["program"]:
        return "one given program"
    if settings.get("drop_alike"):
        return "all, less those that overlap"
    if settings["drop_within"] is not None:
        return f"all, less within {settings['drop_within']} edits"
    if missing:
        return f"no {missing[0]}" if len(missing) == 1 else f"only {settings['keep_types']}"
    return "all" if settings["adverbs"] else "none"


def _arms(folder):
    """Each of the paper's experiments, with the runs at each of its values."""
    found = {"extra adverbs": {}, "kinds of extra adverbs": {}, "k": {}}
    for runs in groups(folder):
        if runs.first.training.kind != "seq2seq":
            settings, k = runs.first.training.settings, runs.first.data["k"]
            count, kind = settings["adverbs"], _kind_of_adverbs(settings)
            if k == 5 and kind in ("all", "none"):
                found["extra adverbs"].setdefault(count, runs)
            if count == 150 and kind == "all":
                found["k"].setdefault(k, runs)
            if k == 5 and count in (0, 150):
                found["kinds of extra adverbs"].setdefault(kind, runs)
    return {name: sorted(arms.items()) for name, arms in found.items() if len(arms) > 1}


def _each_seed(runs):
    scores = (runs.scores(split) for split in G_AND_H)
    return [f"{spread(each, 1)} ({', '.join(f'{x:.1f}' for x in each)})" for each in scores]


def _experiments(folder, method):
    rows = [
        [name, str(at), *_each_seed(runs), IN_THE_PAPER.get((name, str(at)), "not run"), method]
        for name, arms in _arms(folder).items()
        for at, runs in arms
    ]
    return Table("", ["experiment", "value", *EACH_SEED, "published", "method"], rows)


def original_experiments():
    return _experiments(ORIGINAL, "their design")


def augmentation():
    return _experiments(OURS, "our design")


def overlap():
    rows = []
    for name, runs, method in (
        ("all 150", group(ORIGINAL, f"{ORIGINAL}-augmented"), "their design and sampler"),
        ("all 150", group(OURS, "with-overlap"), "our design and sampler"),
        ("less those that overlap", group(OURS, "without-overlap"), "our design and sampler"),
    ):
        shares = [
            ", ".join(f"{r['splits'][split]['overlap']['percent']:.0f}" for r in runs.results)
            for split in G_AND_H
        ]
        rows.append([name, *_each_seed(runs), *shares, method])
    return Table("", ["extra adverbs", *EACH_SEED, "overlap with G", "with H", "method"], rows)
