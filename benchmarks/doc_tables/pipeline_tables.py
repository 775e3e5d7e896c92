"""The tables in docs/results/pipeline.md."""

import statistics
from dataclasses import replace

from doc_tables.sources import LETTERS, RUIS_AND_LAKE, SPLITS_A_TO_H, group, groups
from gscan_agents.experiments.groups import spread
from gscan_agents.experiments.report.tables import score_table
from gscan_env import NoteSection
from gscan_env.utils.tables import TextTable

SPLIT_G, SPLIT_H = "cautiously", "pull_spinning"
ORIGINAL, OURS = "pipeline-original", "pipeline"
"""The folders with the results of the published design, and of our easier one."""
_BUDGETS = {"cpu": "default", "long": "longer"}


def _largest_overlap(runs, split):
    """Return the most of a split, in percent, that any one extra adverb answers as it is."""
    return max(result.splits[split]["overlap"]["percent"] for result in runs.results)


def _augmented_runs(folder):
    """Return the runs with extra adverbs, with one note on overlap in place of each seed's own."""
    runs = group(folder, f"{folder}-augmented")
    # For our design, the overlap was measured in other runs. The same seeds draw the same adverbs.
    measured = group(OURS, "with-overlap") if folder == OURS else runs
    g, h = _largest_overlap(measured, SPLIT_G), _largest_overlap(measured, SPLIT_H)
    text = f"as it is, a single extra adverb answers up to {g:.0f}% of G, or {h:.0f}% of H."
    note = NoteSection("Overlap", text)

    results = []
    for result in runs.results:
        other_sections = [section for section in result.sections if section.title != note.title]
        results.append(result.changed(sections=[*other_sections, note]))
    return replace(runs, results=results)


def _scores_on_g_and_h(runs):
    return [spread(runs.scores(split), 1) for split in (SPLIT_G, SPLIT_H)]


def _module_score(result, split, module):
    return result.splits[split]["modules"][module]["exact_match"]


def original():
    """Set our runs of the published design beside the paper's table."""
    runs_by_name = {
        "baseline": group(ORIGINAL, "baseline"),
        "baseline with extra adverbs": group(ORIGINAL, "baseline-augmented"),
        "wider baseline with extra adverbs": group(ORIGINAL, "baseline-wide"),
        "pipeline": group(ORIGINAL, ORIGINAL),
        "pipeline with extra adverbs": _augmented_runs(ORIGINAL),
        "pipeline with extra adverbs, trained longer": group(ORIGINAL, "long"),
    }
    rows = [replace(runs, label=name) for name, runs in runs_by_name.items()]
    return score_table("", rows, each_seed=False, published=RUIS_AND_LAKE)


def pipeline():
    """Show our own design, without and with extra adverbs."""
    rows = [
        replace(group(OURS, OURS), label="our pipeline"),
        replace(_augmented_runs(OURS), label="our pipeline with extra adverbs"),
    ]
    return score_table("", rows, each_seed=False, published=[])


def pipeline_modules():
    """Show each module's score when it is given the true outputs of those before it."""
    results = group(ORIGINAL, f"{ORIGINAL}-augmented").results
    rows = []
    for module in results[0].splits["random"]["modules"]:
        means = [
            statistics.mean(_module_score(result, split, module) for result in results)
            for split in SPLITS_A_TO_H
        ]
        rows.append([module, *(f"{mean:.2f}" for mean in means)])
    return TextTable("", ["on true inputs", *(LETTERS[split] for split in SPLITS_A_TO_H)], rows)


def pipeline_fresh():
    """Show the transformation module on sampled adverbs, which its design did not know."""
    rows = []
    for runs in groups("pipeline-fresh"):
        result = runs.first
        scores = {split: _module_score(result, split, "transformation") for split in result.splits}
        on_pulls = scores.pop("pulls")
        name = runs.label.replace("-", " ")
        rows.append([name, f"{statistics.mean(scores.values()):.1f}", f"{on_pulls:.1f}"])
    header = ["transformation", "like G, for 4 new adverbs", "like H, for 12 new adverbs"]
    return TextTable("", header, rows)


def original_experiments():
    """Show the paper's three experiments on the number and kind of adverbs, and on k."""
    # For each experiment, the label of the runs at each value.
    experiments = {
        "extra adverbs": {n: f"extra adverbs={n}" for n in (0, 10, 50, 100)} | {150: "long"},
        "kinds of extra adverbs": {
            "all but the cautious type": "no-cautious-type",
            "only the mirror image": "mirror-image",
            "only the cautious type": "only-cautious-type",
        },
        "k": {k: f"shots k={k}" for k in (1, 10, 50)} | {5: f"{ORIGINAL}-augmented"},
    }
    rows = []
    for name, labels in experiments.items():
        for value, label in sorted(labels.items()):
            runs = group(ORIGINAL, label)
            budget = _BUDGETS[runs.first.training.recipe]
            rows.append([name, str(value), *_scores_on_g_and_h(runs), budget, len(runs.results)])
    return TextTable("", ["experiment", "value", "G", "H", "training", "number of seeds"], rows)


def pipeline_samplers():
    """Show how the way of sampling the extra adverbs changes the scores on G and H."""
    labels = {
        "theirs": "long",
        "ours": "uniform-sampler",
        "ours, without those that overlap": "uniform-unlike",
    }
    rows = []
    for sampler, label in labels.items():
        runs = group(ORIGINAL, label)
        each_seed = ", ".join(f"{score:.1f}" for score in runs.scores(SPLIT_H))
        overlap = f"{_largest_overlap(runs, SPLIT_H):.0f}%"
        rows.append([sampler, *_scores_on_g_and_h(runs), each_seed, overlap])
    return TextTable("", ["sampler", "G", "H", "H by seed", "overlap with H"], rows)
