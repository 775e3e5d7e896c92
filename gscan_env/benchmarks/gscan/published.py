"""The official files, and exact match as published on them. None of it was measured here."""

from gscan_env.benchmarks.gscan.splits import SPLITS
from gscan_env.data.benchmark import OfficialFile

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

_ROWS = {
    "baseline (Ruis et al. 2020)": (
        "97.69 ± 0.22", "54.96 ± 39.39", "23.51 ± 21.82", "0", "35.02 ± 2.35", "92.52 ± 6.75",
        "0", "22.70 ± 4.59", "2.10",
    ),
    "Mod-5 (Locatelli 2020)": (
        "94.6 ± 0.49", "51.64 ± 20.12", "26.31 ± 15.22", "0", "31.33 ± 3.54", "86.59 ± 4.16",
        "0", "23.1 ± 2.34", "",
    ),
    "Mod-10 (Locatelli 2020)": (
        "92.31 ± 0.98", "52.16 ± 23.12", "29.73 ± 14.25", "0", "39.38 ± 1.54", "89.12 ± 5.42",
        "0", "23.13 ± 3.92", "",
    ),
    "best of each split on the authors' leaderboard, to 2021": (
        "99.95", "99.90", "99.25", "5.73", "99.02", "99.98", "11.94", "33.6", "2.10",
    ),
    "transformer (Qiu et al. 2021)": (
        "99.95", "99.90", "99.25", "", "99.02", "99.98", "", "", "",
    ),
    "pipeline with augmentation, k = 5 (Ruis and Lake 2022)": (
        "", "", "", "", "", "", "about 80", "74 to 78", "",
    ),
}  # fmt: skip
_TESTS = [split.name for split in SPLITS if split.letter]
PUBLISHED = {name: dict(zip(_TESTS, row, strict=True)) for name, row in _ROWS.items()}
