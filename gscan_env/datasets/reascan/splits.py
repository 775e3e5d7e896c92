"""The splits, the official file, and exact match as published on it. None was measured here."""

from gscan_env.data.benchmark import Condition, OfficialFile, Split
from gscan_env.datasets.gscan.published import scores_by_split
from gscan_env.datasets.gscan.splits import TRAIN_AND_DEV

_CONDITIONS: dict[str, Condition | None] = {
    "A1": {"mentions": "yellow square"},
    "A2": {"involves": "red square"},
    "A3": {"mentions": "small cylinder"},
    "B1": None,  # It has new sets of phrases, which no condition on one example can state.
    "B2": {"all": [{"relation": "same size"}, {"relation": "inside of"}]},
    "C1": {"pattern": "P4"},
    "C2": {"pattern": "nested"},
}
HELD_OUT = tuple(_CONDITIONS)
SPLITS = (
    *TRAIN_AND_DEV,
    Split("random", "", "test"),
    *(Split(name, name, name, condition) for name, condition in _CONDITIONS.items()),
)

OFFICIAL_FILE = OfficialFile(
    "https://drive.google.com/file/d/1foVr1MPqPqBQgoOqVgVFWUIwXERPMM4I", "ReaSCAN-v1.1.zip"
)

# The scores on the random split are not the paper's. Its authors published them later, for their
# updated test set.
_WU_ET_AL = "(Wu et al. 2021; random from their later correction)"

PUBLISHED = scores_by_split(
    ("random", *HELD_OUT),
    {
        f"baseline LSTM {_WU_ET_AL}": (
            "74.47 | 50.36 | 14.65 | 50.98 | 52.17 | 39.41 | 49.68 | 25.74"
        ),
        f"GCN-LSTM {_WU_ET_AL}": "97.10 | 92.25 | 42.05 | 87.46 | 69.74 | 52.80 | 57.01 | 22.07",
        "transformer (Qiu et al. 2021)": "| 96.7 | 58.9 | 93.3 | 79.8 | 59.3 | 75.9 | 25.5",
        "GroCoT (Sikarwar et al. 2022)": "| 99.6 | 93.1 | 98.9 | 93.9 | 86.0 | 76.3 | 27.3",
        "dependency masks (Kamali and Kordjamshidi 2023)": (
            "| 99.65 | 97.37 | 99.62 | 95.46 | 90.15 | 92.55 | 21.77"
        ),
    },
)
