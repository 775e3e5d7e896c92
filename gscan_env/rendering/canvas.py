"""Smooth shapes and text, drawn with pygame. It needs no display, and is slow: callers cache."""

import os
from collections.abc import Sequence
from functools import cache

import numpy as np

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
import pygame

from gscan_env.core.world import COLUMN_STEP, ROW_STEP, Object, Pose
from gscan_env.rendering.palette import (
    ATTENTION,
    FLOOR,
    INK,
    PAINTS,
    PAPER,
    RULE,
    TRAIL,
    WIDTHS,
)

_SCALE = 2
"""Everything is drawn this much larger and scaled down, for smooth edges."""
Points = Sequence[tuple[float, float]]


@cache
def _font(size: int) -> pygame.font.Font:
    return pygame.font.Font(None, size * _SCALE)


def blend(color: str, other: str, share: float) -> pygame.Color:
    return pygame.Color(color).lerp(other, min(max(float(share), 0.0), 1.0))


class Canvas:
    """Takes coordinates of the finished picture."""

    def __init__(self, width: int, height: int, color: str | pygame.Color = PAPER) -> None:
        # Fonts do not survive a pygame.quit, which any other code in the process may call.
        pygame.font.init()
        _font.cache_clear()
        self.surface = pygame.Surface((width * _SCALE, height * _SCALE), depth=32)
        self.surface.fill(color)

    @staticmethod
    def _rect(box: Sequence[float]) -> pygame.Rect:
        return pygame.Rect([round(value * _SCALE) for value in box])

    def box(
        self, color: str | pygame.Color, box: Sequence[float], radius: float = 0, line: float = 0
    ) -> None:
        sizes = round(line * _SCALE), round(radius * _SCALE)
        pygame.draw.rect(self.surface, color, self._rect(box), *sizes)

    def ellipse(self, color: str | pygame.Color, box: Sequence[float], line: float = 0) -> None:
        pygame.draw.ellipse(self.surface, color, self._rect(box), round(line * _SCALE))

    def polygon(self, color: str, points: Points, x: float, y: float, size: float) -> None:
        placed = [((x + px * size) * _SCALE, (y + py * size) * _SCALE) for px, py in points]
        pygame.draw.polygon(self.surface, color, placed)

    @staticmethod
    def measure(text: str, size: int) -> float:
        return _font(size).size(text)[0] / _SCALE

    def text(self, text: str, x: float, y: float, size: int, color: str = INK) -> float:
        """Returns where the text ends."""
        self.surface.blit(_font(size).render(text, True, color), (x * _SCALE, y * _SCALE))
        return x + self.measure(text, size)

    def pixels(self) -> np.ndarray:
        small = pygame.transform.smoothscale_by(self.surface, 1 / _SCALE)
        data = bytearray(pygame.image.tobytes(small, "RGB"))
        return np.frombuffer(data, np.uint8).reshape(small.get_height(), small.get_width(), 3)


class Board:
    def __init__(self, canvas: Canvas, size: int, corner: tuple[int, int], side: int) -> None:
        self.canvas, self.size, self.side, self.cell = canvas, size, side, side / size
        self.left, self.top = corner

    def center(self, row: int, column: int) -> tuple[float, float]:
        return self.left + (column + 0.5) * self.cell, self.top + (row + 0.5) * self.cell

    def square(self, row: int, column: int, share: float) -> tuple[float, float, float, float]:
        (x, y), side = self.center(row, column), self.cell * share
        return x - side / 2, y - side / 2, side, side

    def floor(self, attention: float = 0.0) -> None:
        self.canvas.box(RULE, (self.left - 1, self.top - 1, self.side + 2, self.side + 2))
        for row, column in np.ndindex(self.size, self.size):
            color = blend(FLOOR, ATTENTION, 0.8 * attention)
            self.canvas.box(color, self.square(row, column, 1 - 1.5 / self.cell))

    def thing(self, thing: Object, scale: float = 1.0) -> None:
        canvas, paint = self.canvas, PAINTS[thing.color]
        x, y, side, _ = box = self.square(thing.row, thing.column, scale * WIDTHS[thing.size])
        edge = blend(paint, INK, 0.45)
        if thing.shape == "square":
            canvas.box(paint, box, 1)
            canvas.box(edge, box, 1, line=1.5)
        elif thing.shape == "circle":
            canvas.ellipse(paint, box)
            canvas.ellipse(edge, box, line=1.5)
        else:
            x, width, lid = x + 0.17 * side, 0.66 * side, 0.3 * side
            for color, inset in ((edge, 0.0), (pygame.Color(paint), 1.5)):
                canvas.ellipse(color, (x + inset, y + side - lid, width - 2 * inset, lid - inset))
                canvas.box(color, (x + inset, y + lid / 2, width - 2 * inset, side - lid))
            canvas.ellipse(blend(paint, PAPER, 0.45), (x, y, width, lid))
            canvas.ellipse(edge, (x, y, width, lid), line=1.5)

    def size_label(self, thing: Object) -> None:
        if self.cell >= 40:
            x, y, _, _ = self.square(thing.row, thing.column, 0.91)
            self.canvas.text(str(thing.size), x, y, 16 if self.cell >= 60 else 11, INK)

    def trail(self, exits: Sequence[int], starts_here: bool) -> None:
        """In the first cell: a line from its middle to the edge in each direction of `exits`."""
        width, (x, y) = max(self.cell * 0.06, 1.5), self.center(0, 0)
        for direction in exits:
            far_x, far_y = self.center(int(ROW_STEP[direction]), int(COLUMN_STEP[direction]))
            corner = min(x, far_x) - width / 2, min(y, far_y) - width / 2
            sides = abs(far_x - x) + width, abs(far_y - y) + width
            self.canvas.box(TRAIL, (*corner, *sides), width / 2)
        if starts_here:
            self.canvas.ellipse(TRAIL, self.square(0, 0, 0.2))

    def agent(self, pose: Pose, size: float, shift: float) -> None:
        """A frame round its cell, and a dart that is shifted toward the edge that it faces."""
        down, right = int(ROW_STEP[pose.heading]), int(COLUMN_STEP[pose.heading])
        x, y = self.center(pose.row, pose.column)
        x, y = x + right * shift * self.cell, y + down * shift * self.cell
        dart = [(1, 0), (-0.75, 0.85), (-0.35, 0), (-0.75, -0.85)]
        points = [(a * right - b * down, a * down + b * right) for a, b in dart]
        self.canvas.box(INK, self.square(pose.row, pose.column, 1), self.cell / 12, line=2)
        self.canvas.polygon(PAPER, points, x, y, size * self.cell * 1.35)
        self.canvas.polygon(INK, points, x, y, size * self.cell)
