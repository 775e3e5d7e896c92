"""docs/thesis.md."""

import numpy as np

from doc_tables.sources import (
    BASELINE,
    MOD_5,
    MOD_10,
    group,
    scores_of,
)
from gscan_agents.experiments.groups import (
    spread,
)
from gscan_agents.experiments.report.tables import score_table
from gscan_env import CAPTION_LEVELS, TableSection
from gscan_env.utils.tables import TextTable as Table

THESIS_MODELS = ("seq2seq", "modular-gru-5", "modular-gru-10")
CAPTION_RUNS = (
    "seq2seq-blind",
    *(f"blind captions={level}" for level in CAPTION_LEVELS),
    "seq2seq-long",
)
# Locatelli (2020), sections 5.5 and 7.3.
THESIS_CORNERS = {"hesitantly": "bottom right"}
# Its tables 7.1 and 7.2.
THESIS_BY_LENGTH = {
    "baseline": ("94.98 ± 0.12", "19.32 ± 0.02", "1.71 ± 0.38", "at most 1"),
    "Mod-5": ("90.59 ± 0.73", "20.42 ± 0.95", "at most 1", "0"),
    "Mod-10": ("91.85 ± 1.17", "24.53 ± 0.45", "at most 1", "0"),
}
MEASURES = (
    "experts never picked",
    '"red small" picks the union',
    "bits between word and experts",
    "shuffled",
)
THESIS_UNUSED = {"Mod-5": "2 of 5", "Mod-10": "4 of 10"}


def thesis():
    own = [group("thesis", label) for label in ("seq2seq-long", *THESIS_MODELS)]
    return score_table("", own, False, published=[BASELINE, MOD_5, MOD_10])


def _bands(result):
    """The length set as the thesis divides it."""
    totals = np.zeros((4, 2))
    for split in ("random", "length"):
        for length, part in result.splits[split]["breakdowns"]["length"].items():
            band = min(max(int(length) - 15, 0), 3)
            totals[band] += part["examples"] * np.array([part["exact_match"], 1])
    return totals[:, 0] / totals[:, 1]


def lengths():
    rows = []
    for each in (group("thesis", f"length {label}") for label in THESIS_MODELS):
        columns = np.transpose([_bands(result) for result in each.results]).tolist()
        rows.append([each.label, *map(spread, columns), each.budget])
    rows += [[f"published: {name}", *cells, ""] for name, cells in THESIS_BY_LENGTH.items()]
    return Table("", ["agent", "up to 15", "16", "17", "18 or more", "budget"], rows)


def routing():
    rows = []
    for label in THESIS_MODELS[1:]:
        sections = (each for result in group("thesis", label).results for each in result.sections)
        tables = [each for each in sections if isinstance(each, TableSection)]
        columns = zip(tables[0].header, *(table.rows[0] for table in tables), strict=True)
        rows.append([label, *(", ".join(map(str, c[1:])) for c in columns if c[0] in MEASURES)])
    rows += [[f"published: {name}", idle, "no", "", ""] for name, idle in THESIS_UNUSED.items()]
    return Table("", ["each seed of", *MEASURES], rows)


def captions():
    return scores_of("thesis", CAPTION_RUNS[:-1])


def corners():
    rows = []
    for adverb, ending in (
        group("thesis", "seq2seq-blind").first["splits"]["red_squares"]["endings"].items()
    ):
        cells = ending["cells"]
        shares = [
            100 * cells[r][c] / sum(map(sum, cells))
            for r, c in ((0, 0), (0, -1), (-1, 0), (-1, -1))
        ]
        ours = [f"{share:.1f}" for share in (*shares, ending["into_wall"])]
        rows.append([adverb, *ours, THESIS_CORNERS.get(adverb, "top right")])
    header = ["ends top left", "top right", "bottom left", "bottom right", "walks into a wall"]
    return Table("", ["adverb", *header, "published corner"], rows)
