"""The official files, and exact match as published on them. None of it was measured here."""

from collections.abc import Sequence

from gscan_env.data.benchmark import OfficialFile
from gscan_env.datasets.gscan.splits import SPLITS

OFFICIAL_URL = "https://raw.githubusercontent.com/LauraRuis/groundedSCAN/master/data/"
OFFICIAL_FILES = {
    "compositional": OfficialFile(
        OFFICIAL_URL,
        "compositional_splits.zip",
        "92228fef0551c5ac1de349c34a91ab714a159bd3f07979bd9704e1a89c7431f9",
    ),
    "length": OfficialFile(
        OFFICIAL_URL,
        "target_length_split.zip",
        "6c506c9174c29d82aa4907f26d342c49cfce9fe6b970242bebcde8d540a9797c",
    ),
}


def scores_by_split(splits: Sequence[str], rows: dict[str, str]) -> dict[str, dict[str, str]]:
    """Read a table of published scores, whose cells are separated by "|".

    Scores stay texts, so that they keep the digits of their source. A missing one is empty.
    """
    table = {}
    for model, row in rows.items():
        cells = [cell.strip() for cell in row.split("|")]
        table[model] = dict(zip(splits, cells, strict=True))
    return table


_QUOTED = "k = 5 (Ruis and Lake 2022, as quoted)"

BASELINE = "baseline (Ruis et al. 2020)"

# The columns are the splits A to I.
PUBLISHED = scores_by_split(
    [split.name for split in SPLITS if split.letter],
    {
        BASELINE: (
            "97.69 ± 0.22 | 54.96 ± 39.39 | 23.51 ± 21.82 | 0 | 35.02 ± 2.35 | 92.52 ± 6.75 | "
            "0 | 22.70 ± 4.59 | 2.10"
        ),
        "Mod-5 (Locatelli 2020)": (
            "94.6 ± 0.49 | 51.64 ± 20.12 | 26.31 ± 15.22 | 0 | 31.33 ± 3.54 | 86.59 ± 4.16 | "
            "0 | 23.1 ± 2.34 |"
        ),
        "Mod-10 (Locatelli 2020)": (
            "92.31 ± 0.98 | 52.16 ± 23.12 | 29.73 ± 14.25 | 0 | 39.38 ± 1.54 | 89.12 ± 5.42 | "
            "0 | 23.13 ± 3.92 |"
        ),
        "best of each split on the authors' leaderboard, to 2021": (
            "99.95 | 99.90 | 99.25 | 5.73 | 99.02 | 99.98 | 11.94 | 33.6 | 2.10"
        ),
        "transformer (Qiu et al. 2021)": "99.95 | 99.90 | 99.25 | 0 | 99.02 | 99.98 | 0 | 22.16 |",
        "language model and hand-written rules, on 1,000 examples a split (Yang et al. 2023)": (
            "98.3 | 100 | 100 | 100 | 100 | 100 | 100 | 98.7 |"
        ),
        f"baseline, {_QUOTED}": "97.15 | | | | | | 1.12 | 19.04 |",
        f"baseline with augmentation, {_QUOTED}": "| | | | | | 76.26 | 25.27 |",
        f"pipeline, {_QUOTED}": "| | | | | | 11.40 | 25.87 |",
        f"pipeline with augmentation, {_QUOTED}": (
            "96.34 | 59.66 | 32.09 | 0 | 49.34 | 94.16 | 80.04 ± 6.06 | 76.84 ± 26.94 |"
        ),
    },
)
