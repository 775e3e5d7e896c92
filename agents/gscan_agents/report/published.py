"""Exact match as published, on the official data. None of it was measured by this project."""

from gscan_env.data.splits import LETTERS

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
    "pipeline with augmentation, k = 5 (Ruis and Lake 2022)": (
        "", "", "", "", "", "", "about 80", "74 to 78", "",
    ),
}  # fmt: skip
PUBLISHED = {
    f"published: {name}": dict(zip(LETTERS, row, strict=True)) for name, row in _ROWS.items()
}
PUBLISHED_BY_LENGTH = {
    "published: baseline": ("94.98 ± 0.12", "19.32 ± 0.02", "1.71 ± 0.38", "at most 1"),
    "published: Mod-5": ("90.59 ± 0.73", "20.42 ± 0.95", "at most 1", "0"),
    "published: Mod-10": ("91.85 ± 1.17", "24.53 ± 0.45", "at most 1", "0"),
}
"""Tables 7.1 and 7.2 of Locatelli (2020): up to 15, 16, 17, and 18 or more actions."""
