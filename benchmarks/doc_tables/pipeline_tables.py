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
from gscan_env.language.adverbs.programs import ADVERB_TYPES
from gscan_env.support.tables import TextTable as Table

G_AND_H = ("cautiously", "pull_spinning")
ORIGINAL, OURS = "pipeline-original", "pipeline"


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


def _kind_of_adverbs(settings):
    missing = [name for name in ADVERB_TYPES if name not in settings["keep_types"]]
    if settings["program"]:
        return "one given program"
    if missing:
        return f"no {missing[0]}" if len(missing) == 1 else f"only {settings['keep_types']}"
    return "all" if settings["adverbs"] else "none"


def _arms():
    """Each of the paper's experiments, with the runs at each value: by `long`, or else by `cpu`."""
    found = {"extra adverbs": {}, "kinds of extra adverbs": {}, "k": {}}
    for runs in sorted(groups(ORIGINAL), key=lambda runs: runs.first.training.recipe == "long"):
        training = runs.first.training
        if training.kind == "seq2seq":
            continue
        count, kind = training.settings["adverbs"], _kind_of_adverbs(training.settings)
        if kind not in ("all", "none"):
            found["kinds of extra adverbs"][kind] = runs
        elif count == 150 and training.recipe == "cpu":
            found["k"][runs.first.data["k"]] = runs
        else:
            found["extra adverbs"][count] = runs
    return found


def original_experiments():
    rows = []
    for name, arms in _arms().items():
        for at, runs in sorted(arms.items()):
            scores = (spread(runs.scores(split), 1) for split in G_AND_H)
            rows.append([name, str(at), *scores, runs.first.training.recipe, len(runs.results)])
    return Table("", ["experiment", "value", "G", "H", "recipe", "number of seeds"], rows)
