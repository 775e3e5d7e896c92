"""Putting pictures together."""

from collections.abc import Sequence

import numpy as np

MARGIN = 24
"""The blank pixels to the left and to the right of a picture's content."""
_WHITE = 255


def blank(width: int, height: int) -> np.ndarray:
    """Return a white picture."""
    return np.full((height, width, 3), _WHITE, np.uint8)


def width_of(picture: np.ndarray) -> int:
    """Return a picture's width in pixels."""
    return picture.shape[1]


def paste(picture: np.ndarray, piece: np.ndarray, x: int, y: int) -> None:
    """Copy a piece into a picture, with its top left corner at (x, y), as far as it fits."""
    place = picture[y : y + len(piece), x : x + width_of(piece)]
    place[...] = piece[: len(place), : width_of(place)]


def padded(picture: np.ndarray, width: int, height: int) -> np.ndarray:
    """Return a picture of this size, with the given one in its top left corner."""
    larger = blank(width, height)
    paste(larger, picture, 0, 0)
    return larger


def side_by_side(pictures: Sequence[np.ndarray], gap: int = 0) -> np.ndarray:
    """Return pictures in a row, from left to right, with `gap` pixels after each."""
    height = max(len(picture) for picture in pictures)
    return np.hstack([padded(each, width_of(each) + gap, height) for each in pictures])


def stacked(pictures: Sequence[np.ndarray], gap: int = 0) -> np.ndarray:
    """Return pictures in a column, from top to bottom, with `gap` pixels under each."""
    width = max(width_of(picture) for picture in pictures)
    return np.vstack([padded(each, width, len(each) + gap) for each in pictures])
