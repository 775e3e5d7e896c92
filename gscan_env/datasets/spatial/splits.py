"""The splits, the official file, and exact match as published on it. None was measured here."""

from gscan_env.data.benchmark import OfficialFile, Split
from gscan_env.datasets.gscan.published import scores_by_split
from gscan_env.datasets.gscan.splits import TRAIN_AND_DEV

_GREEN_AND_BLUE = {"all": [{"involves": "green square"}, {"involves": "blue circle"}]}
SPLITS = (
    *TRAIN_AND_DEV,
    Split("random", "I", "test"),
    # Release 0.1 read the official file as gSCAN's, and fingerprints keep the name that it gave.
    Split("visual", "II", "visual", {"involves": "red square"}, hashed_as="red_squares"),
    Split("relation", "III", "relation", _GREEN_AND_BLUE),
    Split("referent", "IV", "referent", {"target_color": "yellow", "target_shape": "square"}),
    Split("relative_position_1", "V", "relative_position_1", {"relation": "north of"}),
    Split("relative_position_2", "VI", "relative_position_2", {"relation": "south west of"}),
)
HELD_OUT = tuple(split.name for split in SPLITS if split.condition)

OFFICIAL_FILE = OfficialFile(
    "https://storage.googleapis.com/gresearch/gscan/",
    "spatial_relation_splits.zip",
    "08571cb0899bab1a59882ccb657e17629224354f5fe5c7df0f4acc5507f2c6be",
)

PUBLISHED = scores_by_split(
    ("random", *HELD_OUT),
    {
        "baseline LSTM (Qiu et al. 2021)": "86.5 | 40.1 | 86.1 | 5.5 | 81.4 | 81.8",
        "transformer (Qiu et al. 2021)": "94.7 | 64.4 | 94.9 | 49.6 | 59.3 | 49.5",
        "GroCoT (Sikarwar et al. 2022)": "99.9 | 98.6 | 99.9 | 99.7 | 99.5 | 96.5",
        "dependency masks (Kamali and Kordjamshidi 2023)": (
            "99.91 | 99.93 | 99.41 | 99.96 | 99.03 | 97.38"
        ),
    },
)
