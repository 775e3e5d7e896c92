"""Smooth shapes and text, drawn with pygame. A canvas needs no display.

Drawing is slow, so callers draw each piece once and keep it.
"""

import math
import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
import pygame

from gscan_env.rendering.palette import INK, PAPER

Color = str
"""A colour as CSS writes it, such as "#1d2433"."""
Points = Sequence[tuple[float, float]]
"""The corners of a polygon, each as (x, y)."""

_SUPERSAMPLING = 2
"""Everything is drawn this many times larger and then scaled down, which smooths its edges."""


class Area(NamedTuple):
    """A rectangle, in pixels."""

    left: float
    top: float
    width: float
    height: float


def blend(color: Color, other: Color, share: float) -> Color:
    """Return `color` with a share of `other` mixed in. The share is clipped to 0 to 1."""
    mixed = pygame.Color(color).lerp(other, min(max(float(share), 0.0), 1.0))
    return f"#{mixed.r:02x}{mixed.g:02x}{mixed.b:02x}"


def text_width(text: str, size: int) -> float:
    """Return the width in pixels of a line of text."""
    width, _ = _font(size).size(text)
    return width / _SUPERSAMPLING


def _font(size: int) -> pygame.font.Font:
    # A font does not survive `pygame.quit()`, which any other code may call, so none is kept.
    pygame.font.init()
    return pygame.font.Font(None, size * _SUPERSAMPLING)


def _enlarged(area: Area) -> pygame.Rect:
    return pygame.Rect([round(value * _SUPERSAMPLING) for value in area])


class Canvas:
    """A picture to draw on. All coordinates are in pixels of the finished picture."""

    def __init__(self, width: int, height: int, color: Color = PAPER) -> None:
        size = width * _SUPERSAMPLING, height * _SUPERSAMPLING
        self._surface = pygame.Surface(size, depth=32)
        self._surface.fill(color)

    def rectangle(self, color: Color, area: Area, radius: float = 0, line: float = 0) -> None:
        """Fill a rectangle whose corners have this radius, or with `line` draw only its outline."""
        line_width = round(line * _SUPERSAMPLING)
        corner_radius = round(radius * _SUPERSAMPLING)
        pygame.draw.rect(self._surface, color, _enlarged(area), line_width, corner_radius)

    def ellipse(self, color: Color, area: Area, line: float = 0) -> None:
        """Fill the ellipse inside `area`, or with `line` draw only its outline."""
        pygame.draw.ellipse(self._surface, color, _enlarged(area), round(line * _SUPERSAMPLING))

    def polygon(self, color: Color, points: Points, x: float, y: float, scale: float) -> None:
        """Fill a polygon, after multiplying its points by `scale` and moving them by (x, y)."""
        corners = [
            (int((x + right * scale) * _SUPERSAMPLING), int((y + down * scale) * _SUPERSAMPLING))
            for right, down in points
        ]
        # pygame and pygame-ce round a polygon's edges differently, and either can overwrite the
        # other. Filling it row by row here makes the `pixels` observation the same with both.
        for row, first, last in _rows_of_polygon(corners):
            pygame.draw.rect(self._surface, color, (first, row, last - first + 1, 1))

    def text(self, text: str, x: float, y: float, size: int, color: Color = INK) -> None:
        """Write a line of text with its top left corner at (x, y)."""
        letters = _font(size).render(text, True, color)
        self._surface.blit(letters, (x * _SUPERSAMPLING, y * _SUPERSAMPLING))

    def restore(self, original: "Canvas", area: Area) -> None:
        """Replace an area with the same area of another canvas."""
        region = _enlarged(area)
        self._surface.blit(original._surface, region, region)

    def pixels(self, area: Area | None = None) -> np.ndarray:
        """Return the finished picture, or one area of it, as `[height, width, 3]` bytes."""
        large = self._surface if area is None else self._surface.subsurface(_enlarged(area))
        width = large.get_width() // _SUPERSAMPLING
        height = large.get_height() // _SUPERSAMPLING
        small = pygame.transform.smoothscale(large, (width, height))
        data = bytearray(pygame.image.tobytes(small, "RGB"))
        return np.frombuffer(data, np.uint8).reshape(height, width, 3)


def _rows_of_polygon(corners: list[tuple[int, int]]) -> list[tuple[int, int, int]]:
    """Return the horizontal runs that fill a polygon, each as (y, first x, last x)."""
    top = min(y for _, y in corners)
    bottom = max(y for _, y in corners)
    crossings: dict[int, list[int]] = {y: [] for y in range(top, bottom + 1)}

    for start, end in zip([corners[-1], *corners], corners, strict=False):
        (upper_x, upper_y), (lower_x, lower_y) = sorted((start, end), key=lambda point: point[1])
        if upper_y == lower_y:
            continue
        # An edge leaves its lowest row to the edge that follows it, if there is one.
        last_y = lower_y if lower_y == bottom else lower_y - 1
        for y in range(upper_y, last_y + 1):
            shift = (y - upper_y) * (lower_x - upper_x) / (lower_y - upper_y)
            # A row's crossings are rounded down and up in turn, as in pygame-ce.
            rounded = math.floor if len(crossings[y]) % 2 == 0 else math.ceil
            crossings[y].append(upper_x + rounded(shift))

    runs = []
    for y, xs in crossings.items():
        xs.sort()
        runs += [(y, first, last) for first, last in zip(xs[::2], xs[1::2], strict=True)]
    return runs
