"""docs/thesis.md."""

from doc_tables.sources import (
    BASELINE,
    MOD_5,
    MOD_10,
    group,
    scores_of,
)
from gscan_agents.experiments.groups import (
    sections_of,
)
from gscan_agents.experiments.report.tables import length_table, score_table
from gscan_agents.experiments.tabular import ReportTable as Table
from gscan_env import CAPTION_LEVELS, TableSection

THESIS_MODELS = ("seq2seq", "modular-gru-5", "modular-gru-10")


def thesis():
    own = [group("thesis", label) for label in (*THESIS_MODELS, "modular-gru-10-balanced")]
    return score_table("", own, published=[BASELINE, MOD_5, MOD_10])


def lengths():
    return length_table([group("thesis", f"length {label}") for label in THESIS_MODELS])


def routing():
    rows = []
    for label in (*THESIS_MODELS[1:], "modular-gru-10-balanced"):
        for result in group("thesis", label).results:
            (table,) = (each for each in sections_of(result) if isinstance(each, TableSection))
            rows.append([label, str(result.training_seed), *map(str, table.rows[0])])
    return Table("", ["agent", "seed", *table.header], rows)


def captions():
    return scores_of(
        "thesis", ["seq2seq-blind", *(f"blind captions={level}" for level in CAPTION_LEVELS)]
    )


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
        rows.append([adverb, *(f"{share:.1f}" for share in (*shares, ending["into_wall"]))])
    return Table(
        "",
        [
            "adverb",
            "ends top left",
            "top right",
            "bottom left",
            "bottom right",
            "walks into a wall",
        ],
        rows,
    )
