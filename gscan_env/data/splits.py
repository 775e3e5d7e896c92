"""The names of the splits, and the conditions that hold examples out of training."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gscan_env.language.commands import Command
from gscan_env.world.state import COLOR_OF, COLORS, SHAPE_OF, SHAPES, SIZE_OF

LONGEST_IN_LENGTH_TRAINING = 15


class Split(NamedTuple):
    name: str
    letter: str
    official_key: str


SPLITS = (
    Split("train", "", "train"),
    Split("dev", "", "dev"),
    Split("random", "A", "test"),
    Split("yellow_squares", "B", "visual_easier"),
    Split("red_squares", "C", "visual"),
    Split("novel_direction", "D", "situational_1"),
    Split("relativity", "E", "situational_2"),
    Split("class_inference", "F", "contextual"),
    Split("cautiously", "G", "adverb_1"),
    Split("pull_spinning", "H", "adverb_2"),
    Split("length", "I", "target_lengths"),
)
_NAMES = {alias.lower(): split.name for split in SPLITS for alias in split if alias}
LETTERS = {split.name: split.letter for split in SPLITS if split.letter}
OFFICIAL_KEYS = {split.name: split.official_key for split in SPLITS}


def split_name(alias: str) -> str:
    """Our name for a split given by name, letter or official key. Other names stay as they are."""
    return _NAMES.get(str(alias).lower(), alias)


def split_order(name: str) -> tuple[int, str]:
    names = list(OFFICIAL_KEYS)
    return names.index(name) if name in names else len(names), name


def held_out_conditions(
    commands: Sequence[Command],
    which: np.ndarray,
    target_codes: np.ndarray,
    offsets: np.ndarray,
) -> dict[str, np.ndarray]:
    """Which examples meet the condition of each of the splits B to H.

    `offsets` leads from the agent to the target, in rows and columns.
    """

    def says(part: str, word: str) -> np.ndarray:
        return np.array([getattr(command, part) == word for command in commands], bool)[which]

    square = SHAPE_OF[target_codes] == SHAPES.index("square")
    circle = SHAPE_OF[target_codes] == SHAPES.index("circle")
    yellow = COLOR_OF[target_codes] == COLORS.index("yellow")
    red = COLOR_OF[target_codes] == COLORS.index("red")
    size = SIZE_OF[target_codes]
    return {
        "yellow_squares": yellow & square & says("color", "yellow"),
        "red_squares": red & square,
        "novel_direction": (offsets[:, 0] > 0) & (offsets[:, 1] < 0),
        "relativity": circle & (size == 2) & says("size", "small"),
        "class_inference": square & (size == 3) & says("verb", "push"),
        "cautiously": says("adverb", "cautiously"),
        "pull_spinning": says("verb", "pull") & says("adverb", "while spinning"),
    }
