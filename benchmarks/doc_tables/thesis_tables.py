"""The tables on the baseline, and on the thesis of Locatelli (2020)."""

import numpy as np

from doc_tables.sources import BASELINE, MOD_5, MOD_10, group, scores_of
from gscan_agents.experiments.groups import spread
from gscan_env import CAPTION_LEVELS, TableSection
from gscan_env.utils.tables import PUBLISHED, TextTable

MODULAR_MODELS = ("modular-gru-5", "modular-gru-10")
THESIS_MODELS = ("seq2seq", *MODULAR_MODELS)
BLIND_RUNS = ("seq2seq-blind", *(f"blind captions={level}" for level in CAPTION_LEVELS))
CAPTION_RUNS = (*BLIND_RUNS, "seq2seq-long")
ROW_NAMES = {
    "seq2seq": "baseline",
    "seq2seq-long": "baseline, trained longer",
    "modular-gru-5": "modular GRU, 5 experts",
    "modular-gru-10": "modular GRU, 10 experts",
    "seq2seq-blind": "blind, with no caption",
    "blind captions=shapes": "captions of shapes",
    "blind captions=colors": "captions of shapes and colours",
    "blind captions=sizes": "captions of shapes and sizes",
    "blind captions=full": "full captions",
}
"""What the tables call the runs with each label."""
ROUTING_MEASURES = (
    "experts never picked",
    '"red small" picks the union',
    "bits between word and experts",
    "shuffled",
)

LONGEST_IN_TRAINING = 15
LENGTH_BANDS = ("up to 15", "16", "17", "18 or more")
CORNERS = ((0, 0), (0, -1), (-1, 0), (-1, -1))

# From sections 5.5 and 7.3 of the thesis. With any other adverb, its model ends at the top right.
THESIS_CORNERS = {"hesitantly": "bottom right"}
# From its tables 7.1 and 7.2.
THESIS_BY_LENGTH = {
    "baseline": ("94.98 ± 0.12", "19.32 ± 0.02", "1.71 ± 0.38", "at most 1"),
    "Mod-5": ("90.59 ± 0.73", "20.42 ± 0.95", "at most 1", "0"),
    "Mod-10": ("91.85 ± 1.17", "24.53 ± 0.45", "at most 1", "0"),
}
THESIS_UNUSED_EXPERTS = {"Mod-5": "2 of 5", "Mod-10": "4 of 10"}


def _scores_of(labels, published=()):
    return scores_of("thesis", {label: ROW_NAMES[label] for label in labels}, published)


def thesis():
    """Set our runs of the thesis's models beside its scores."""
    return _scores_of(THESIS_MODELS, published=[BASELINE, MOD_5, MOD_10])


def baseline():
    """Set our runs of the baseline beside its published scores."""
    return _scores_of(["seq2seq-long", "seq2seq"], published=[BASELINE])


def _scores_by_band(result):
    """Return `[band]`: the exact match on the length set, divided as the thesis divides it."""
    totals, counts = np.zeros(len(LENGTH_BANDS)), np.zeros(len(LENGTH_BANDS))
    for split in ("random", "length"):
        for length, part in result.splits[split]["breakdowns"]["length"].items():
            band = np.clip(int(length) - LONGEST_IN_TRAINING, 0, len(LENGTH_BANDS) - 1)
            totals[band] += part["examples"] * part["exact_match"]
            counts[band] += part["examples"]
    return totals / counts


def baseline_lengths():
    """Show the baseline's rows of `lengths`."""
    return lengths(["seq2seq"], ["baseline"])


def lengths(models=THESIS_MODELS, published=tuple(THESIS_BY_LENGTH)):
    """Show the scores on the length set, by the length of the demonstration."""
    rows = []
    for model in models:
        runs = group("thesis", f"length {model}")
        scores = np.array([_scores_by_band(result) for result in runs.results])  # [seed, band]
        cells = [spread(band) for band in scores.T.tolist()]
        rows.append([ROW_NAMES[model], *cells, runs.budget])
    rows += [[PUBLISHED + name, *THESIS_BY_LENGTH[name], ""] for name in published]
    return TextTable("", ["agent", *LENGTH_BANDS, "budget"], rows)


def routing():
    """Show how each seed of the modular GRUs uses its experts."""
    rows = []
    for model in MODULAR_MODELS:
        seeds = [
            dict(zip(section.header, section.rows[0], strict=True))
            for result in group("thesis", model).results
            for section in result.sections
            if isinstance(section, TableSection)
        ]
        cells = [", ".join(str(seed[measure]) for seed in seeds) for measure in ROUTING_MEASURES]
        rows.append([ROW_NAMES[model], *cells])
    for name, unused in THESIS_UNUSED_EXPERTS.items():
        rows.append([PUBLISHED + name, unused, "no", "", ""])
    return TextTable("", ["each seed of", *ROUTING_MEASURES], rows)


def captions():
    """Show the blind model, with each level of captions."""
    return _scores_of(BLIND_RUNS)


def corners():
    """Show in which corner the blind model ends up on split C, for each adverb."""
    endings = group("thesis", "seq2seq-blind").first.splits["red_squares"]["endings"]
    rows = []
    for adverb, ending in endings.items():
        counts = np.array(ending["cells"])  # [row, column]
        percentages = [100 * counts[corner] / counts.sum() for corner in CORNERS]
        cells = [f"{percentage:.1f}" for percentage in (*percentages, ending["into_wall"])]
        rows.append([adverb, *cells, THESIS_CORNERS.get(adverb, "top right")])
    header = ["ends top left", "top right", "bottom left", "bottom right", "walks into a wall"]
    return TextTable("", ["adverb", *header, "published corner"], rows)
