"""The colours and proportions that all pictures and figures share."""

import string
from functools import lru_cache

import numpy as np

from gscan_env.core.world import OFFICIAL, World

INK = "#1d2433"
"""Text, outlines and the agent."""
FAINT = "#6b7385"
"""Text of less importance."""
PAPER = "#ffffff"
FLOOR = "#f6f7fa"
GRID_LINE = "#d5d9e2"
OUT_OF_VIEW = "#cfd3dd"
"""The floor where the agent cannot see it."""
WALL = "#5b6478"
WALL_OUT_OF_VIEW = "#7f8798"
TRAIL = "#7a5cc7"
ATTENTION = "#ff9d2e"
MARKED = "#9fd0ff"
"""The actions that a model highlights."""
ICON_BACKGROUND = "#e7eaf1"
RIGHT = "#1c8253"
PARTLY_RIGHT = "#b26a00"
WRONG = "#c9302c"

OBJECT_WIDTHS = {1: 0.3, 2: 0.46, 3: 0.63, 4: 0.8}
"""The share of its cell that an object of each size spans."""


def shade_of(color: str, world: World) -> str:
    """Return the shade in which a colour word is drawn, as "#rrggbb"."""
    return world.palette[world.colors.index(color)].shade


@lru_cache(maxsize=8)
def shades_of(world: World) -> np.ndarray:
    """Return the red, green and blue of each of a world's colours, `[colour, 3]`."""
    return np.array([list(bytes.fromhex(color.shade[1:])) for color in world.palette], np.uint8)


def is_own_color(color: str) -> bool:
    """Return whether a colour is none of gSCAN's. A reader may not know it, so pictures name it."""
    return color not in OFFICIAL.colors


@lru_cache(maxsize=16)
def color_letters(world: World) -> dict[str, str]:
    """Return the letter that stands for each colour in text, and in figures that are printed grey.

    It is the first letter of the colour's name that no earlier colour has taken, or else the first
    free one of the alphabet.
    """
    letters: dict[str, str] = {}
    for color in world.colors:
        free = [each for each in string.ascii_lowercase if each not in letters.values()]
        letters[color] = next((each for each in color if each in free), free[0])
    return letters
