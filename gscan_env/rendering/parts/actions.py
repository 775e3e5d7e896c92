"""Actions as small icons, and the key to them."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from gscan_env.core.actions import Action
from gscan_env.rendering.canvas import Area, Canvas, Points
from gscan_env.rendering.palette import FAINT, ICON_BACKGROUND, INK, MARKED, PAPER
from gscan_env.rendering.parts.layout import padded, paste, side_by_side, width_of
from gscan_env.rendering.parts.lettering import SMALL, line

ICON_SPACING = 20
"""The distance in pixels from one icon to the next."""
_ICON_SIDE = 18
_CORNER_RADIUS = 3
_SYMBOL_RADIUS = 5.5
_LIGHT_BACKGROUNDS = (ICON_BACKGROUND, MARKED, PAPER)
_KEY_GAP = 11
_LABEL_TOP = 4


def _rectangle(left: float, top: float, right: float, bottom: float) -> Points:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


_ARROW_TO_THE_RIGHT = [
    (1, -0.3), (0.1, -1), (0.1, -0.55), (-0.8, -0.55), (-0.8, 1),
    (-0.3, 1), (-0.3, -0.05), (0.1, -0.05), (0.1, 0.4),
]  # fmt: skip
_ARROW_UP = [(0, -1), (0.8, 0), (0.25, 0), (0.25, 1), (-0.25, 1), (-0.25, 0), (-0.8, 0)]
_BAR = _rectangle(-0.9, -1, 0.9, -0.5)
_SYMBOLS: dict[int, Sequence[Points]] = {
    Action.TURN_LEFT: [[(-x, y) for x, y in _ARROW_TO_THE_RIGHT]],
    Action.TURN_RIGHT: [_ARROW_TO_THE_RIGHT],
    Action.WALK: [_ARROW_UP],
    Action.PUSH: [_BAR, [(0, -0.4), (0.8, 1), (-0.8, 1)]],
    Action.PULL: [_BAR, [(0, 1), (0.8, -0.3), (-0.8, -0.3)]],
    Action.STAY: [_rectangle(-0.7, -0.8, -0.25, 0.8), _rectangle(0.25, -0.8, 0.7, 0.8)],
    Action.DONE: [_rectangle(-0.7, -0.7, 0.7, 0.7)],
}
"""Each action's symbol, as polygons in a square from -1 to 1."""


@cache
def icon(action: int | None, background: str = ICON_BACKGROUND) -> np.ndarray:
    """Return an action's symbol on a coloured square, or for None the square alone."""
    canvas = Canvas(_ICON_SIDE, _ICON_SIDE)
    canvas.rectangle(background, Area(0, 0, _ICON_SIDE, _ICON_SIDE), _CORNER_RADIUS)
    if action is not None:
        color = INK if background in _LIGHT_BACKGROUNDS else PAPER
        for polygon in _SYMBOLS[action]:
            canvas.polygon(color, polygon, _ICON_SIDE / 2, _ICON_SIDE / 2, _SYMBOL_RADIUS)
    return canvas.pixels()


def draw_icons(area: np.ndarray, icons: Sequence[np.ndarray]) -> None:
    """Fill an area of a picture with icons, row by row. If they do not fit, the last ones stay."""
    per_row = width_of(area) // ICON_SPACING
    room = per_row * (len(area) // ICON_SPACING)
    for place, each in enumerate(icons[-room:]):
        row, column = divmod(place, per_row)
        paste(area, each, column * ICON_SPACING, row * ICON_SPACING)


def key_line(entries: Sequence[tuple[np.ndarray, str]]) -> np.ndarray:
    """Return a row of icons, each followed by what it means."""
    pieces = []
    for picture, meaning in entries:
        label = line(meaning, SMALL, FAINT)
        entry = padded(picture, ICON_SPACING + width_of(label), _ICON_SIDE)
        paste(entry, label, ICON_SPACING, _LABEL_TOP)
        pieces.append(entry)
    return side_by_side(pieces, _KEY_GAP)
