"""Draws a frame with pygame. It needs no display."""

import os
from collections.abc import Sequence
from functools import cache

import numpy as np

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
import pygame

from gscan_env.display.frame import Frame, Outcome
from gscan_env.world.state import ACTION_NAMES, COLUMN_STEP, ROW_STEP, Object, Pose, objects_in

WIDTH = 528
_SCALE = 2
"""Everything is drawn this much larger and scaled down, for smooth edges."""
_MARGIN, _BOARD_TOP, _BOARD = 24, 72, 480
_CHIP, _CHIPS_A_ROW, _CHIP_ROWS = 20, 24, 5
_CHIPS_TOP = _BOARD_TOP + _BOARD + 34
_HEIGHT = _CHIPS_TOP + _CHIP * _CHIP_ROWS + 34
_LINE = 16

_INK, _FAINT, _RULE, _FLOOR, _PAPER = "#1d2433", "#6b7385", "#d5d9e2", "#f6f7fa", "#ffffff"
_TRAIL, _ATTENTION, _WRONG = "#7a5cc7", "#ff9d2e", "#c9302c"
_PAINTS = {"yellow": "#f2c72e", "green": "#2fa872", "red": "#dc4437", "blue": "#3178d6"}
_WIDTHS = {1: 0.3, 2: 0.46, 3: 0.63, 4: 0.8}
_VERDICTS = {Outcome.EXACT: "#1c8253", Outcome.GOAL: "#b26a00"}

Points = Sequence[tuple[float, float]]
# Each action's icon, as polygons in a square from -1 to 1.
_BENT_ARROW = [
    (1, -0.3), (0.1, -1), (0.1, -0.55), (-0.8, -0.55), (-0.8, 1),
    (-0.3, 1), (-0.3, -0.05), (0.1, -0.05), (0.1, 0.4),
]  # fmt: skip
_ICONS: tuple[Sequence[Points], ...] = (
    [[(-x, y) for x, y in _BENT_ARROW]],
    [_BENT_ARROW],
    [[(0, -1), (0.8, 0), (0.25, 0), (0.25, 1), (-0.25, 1), (-0.25, 0), (-0.8, 0)]],
    [[(-0.9, -1), (0.9, -1), (0.9, -0.5), (-0.9, -0.5)], [(0, -0.4), (0.8, 1), (-0.8, 1)]],
    [[(-0.9, -1), (0.9, -1), (0.9, -0.5), (-0.9, -0.5)], [(0, 1), (0.8, -0.3), (-0.8, -0.3)]],
    [[(x, -0.8), (x + 0.45, -0.8), (x + 0.45, 0.8), (x, 0.8)] for x in (-0.7, 0.25)],
    [[(-0.7, -0.7), (0.7, -0.7), (0.7, 0.7), (-0.7, 0.7)]],
)  # fmt: skip


@cache
def _font(size: int) -> pygame.font.Font:
    return pygame.font.Font(None, size * _SCALE)


def _blend(color: str, other: str, share: float) -> pygame.Color:
    return pygame.Color(color).lerp(other, min(max(float(share), 0.0), 1.0))


class _Canvas:
    """Takes coordinates of the finished picture."""

    def __init__(self, width: int, height: int) -> None:
        # Fonts do not survive a pygame.quit, which any other code in the process may call.
        pygame.font.init()
        _font.cache_clear()
        self.surface = pygame.Surface((width * _SCALE, height * _SCALE), depth=32)
        self.surface.fill(_PAPER)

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

    def text(self, text: str, x: float, y: float, size: int, color: str = _INK) -> float:
        """Returns where the text ends."""
        self.surface.blit(_font(size).render(text, True, color), (x * _SCALE, y * _SCALE))
        return x + self.measure(text, size)

    def pixels(self) -> np.ndarray:
        small = pygame.transform.smoothscale_by(self.surface, 1 / _SCALE)
        data = bytearray(pygame.image.tobytes(small, "RGB"))
        return np.frombuffer(data, np.uint8).reshape(small.get_height(), small.get_width(), 3)


class _Board:
    def __init__(self, canvas: _Canvas, size: int, corner: tuple[int, int], side: int) -> None:
        self.canvas, self.size, self.side, self.cell = canvas, size, side, side / size
        self.left, self.top = corner

    def center(self, row: int, column: int) -> tuple[float, float]:
        return self.left + (column + 0.5) * self.cell, self.top + (row + 0.5) * self.cell

    def square(self, row: int, column: int, share: float) -> tuple[float, float, float, float]:
        (x, y), side = self.center(row, column), self.cell * share
        return x - side / 2, y - side / 2, side, side

    def floor(self, attention: np.ndarray | None) -> None:
        self.canvas.box(_RULE, (self.left - 1, self.top - 1, self.side + 2, self.side + 2))
        for row, column in np.ndindex(self.size, self.size):
            weight = 0 if attention is None else attention[row, column] ** 0.5
            color = _blend(_FLOOR, _ATTENTION, 0.8 * weight)
            self.canvas.box(color, self.square(row, column, 1 - 1.5 / self.cell))

    def thing(self, thing: Object) -> None:
        canvas, paint = self.canvas, _PAINTS[thing.color]
        x, y, side, _ = box = self.square(thing.row, thing.column, _WIDTHS[thing.size])
        edge = _blend(paint, _INK, 0.45)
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
            canvas.ellipse(_blend(paint, _PAPER, 0.45), (x, y, width, lid))
            canvas.ellipse(edge, (x, y, width, lid), line=1.5)

    def size_label(self, thing: Object) -> None:
        if self.cell >= 40:
            x, y, _, _ = self.square(thing.row, thing.column, 0.9)
            self.canvas.text(str(thing.size), x, y, 15 if self.cell >= 60 else 12, _FAINT)

    def trail(self, poses: Sequence[Pose]) -> None:
        width = max(self.cell * 0.06, 1.5)
        points = [self.center(pose.row, pose.column) for pose in poses]
        for (x1, y1), (x2, y2) in zip(points, points[1:] or points, strict=False):
            corner = min(x1, x2) - width / 2, min(y1, y2) - width / 2
            self.canvas.box(
                _TRAIL, (*corner, abs(x2 - x1) + width, abs(y2 - y1) + width), width / 2
            )
        self.canvas.ellipse(_TRAIL, self.square(poses[0].row, poses[0].column, 0.2))

    def agent(self, pose: Pose, on_object: bool) -> None:
        """On an object it shrinks to the edge that it faces, so that even size 1 stays in view."""
        down, right = int(ROW_STEP[pose.heading]), int(COLUMN_STEP[pose.heading])
        x, y = self.center(pose.row, pose.column)
        size, shift = (0.18, 0.27) if on_object else (0.3, 0.0)
        x, y = x + right * shift * self.cell, y + down * shift * self.cell
        dart = [(1, 0), (-0.75, 0.85), (-0.35, 0), (-0.75, -0.85)]
        points = [(a * right - b * down, a * down + b * right) for a, b in dart]
        self.canvas.box(_INK, self.square(pose.row, pose.column, 1), self.cell / 12, line=2)
        self.canvas.polygon(_PAPER, points, x, y, size * self.cell * 1.35)
        self.canvas.polygon(_INK, points, x, y, size * self.cell)


def _command(canvas: _Canvas, frame: Frame) -> None:
    size = 28
    while size > 9 and canvas.measure(frame.example.mission, size) > _BOARD - 8:
        size -= 1
    x = float(_MARGIN)
    for i, word in enumerate(frame.example.command):
        if frame.word_attention is not None:
            color = _blend(_PAPER, _ATTENTION, frame.word_attention[i] ** 0.5)
            canvas.box(color, (x - 2, 35, canvas.measure(word, size) + 4, 27), 4)
        x = canvas.text(word + " ", x, 39, size)


def _chip(canvas: _Canvas, action: int, x: float, y: float, fill: str, ink: str) -> None:
    canvas.box(fill, (x, y, _CHIP - 2, _CHIP - 2), 3)
    for points in _ICONS[action]:
        canvas.polygon(ink, points, x + _CHIP / 2 - 1, y + _CHIP / 2 - 1, 5.5)


def _actions(canvas: _Canvas, frame: Frame) -> None:
    count, mistake = len(frame.actions), frame.first_mistake
    canvas.text(f"{count} action{'s' * (count != 1)}", _MARGIN, _CHIPS_TOP - 22, 20, _FAINT)
    if frame.outcome:
        x = WIDTH - _MARGIN - canvas.measure(frame.outcome.value, 24)
        canvas.text(
            frame.outcome.value, x, _CHIPS_TOP - 24, 24, _VERDICTS.get(frame.outcome, _WRONG)
        )
    first = max(count - _CHIPS_A_ROW * _CHIP_ROWS, 0)
    for i in range(first, count):
        row, column = divmod(i - first, _CHIPS_A_ROW)
        fill = _WRONG if i == mistake else _INK if i == count - 1 else "#e7eaf1"
        ink = _PAPER if i in (mistake, count - 1) else _INK
        _chip(
            canvas, frame.actions[i], _MARGIN + column * _CHIP, _CHIPS_TOP + row * _CHIP, fill, ink
        )
    x, y = float(_MARGIN), _HEIGHT - 30
    for action, name in enumerate(ACTION_NAMES):
        _chip(canvas, action, x, y, _PAPER, _FAINT)
        x = canvas.text(name, x + _CHIP, y + 4, 17, _FAINT) + 12


def _wrapped(notes: Sequence[str]) -> list[str]:
    lines = []
    for note in notes:
        lines.append("")
        for word in note.split():
            if len(lines[-1]) + len(word) > 78:
                lines.append("   ")
            lines[-1] += word + " "
    return lines


def draw(frame: Frame) -> np.ndarray:
    """`[height, width, 3]` bytes. The size is the same for every frame with the same notes."""
    notes = _wrapped([f"{label}: {text}" for label, text in frame.notes.items()])
    canvas = _Canvas(WIDTH, _HEIGHT + _LINE * len(notes) + 8 * bool(notes))
    canvas.text(frame.title, _MARGIN, 14, 20, _FAINT)
    _command(canvas, frame)
    board = _Board(canvas, frame.example.grid_size, (_MARGIN, _BOARD_TOP), _BOARD)
    agent = frame.trail[-1]
    board.floor(frame.grid_attention)
    board.trail(frame.trail)
    for thing in objects_in(frame.cells):
        board.thing(thing)
        board.size_label(thing)
    board.agent(agent, bool(frame.cells[agent.row, agent.column]))
    _actions(canvas, frame)
    for i, line in enumerate(notes):
        canvas.text(line, _MARGIN, _HEIGHT + i * _LINE, 17)
    return canvas.pixels()


def draw_world(cells: np.ndarray, pose: Sequence[int], size: int) -> np.ndarray:
    """The board alone, `size` pixels square or more, with nothing that the grid tensor lacks."""
    side = max(size, 32 * len(cells))
    canvas, agent = _Canvas(side, side), Pose(*pose)
    board = _Board(canvas, len(cells), (0, 0), side)
    board.floor(None)
    for thing in objects_in(cells):
        board.thing(thing)
    board.agent(agent, bool(cells[agent.row, agent.column]))
    return canvas.pixels()


def side_by_side(pictures: Sequence[np.ndarray]) -> np.ndarray:
    height = max(len(picture) for picture in pictures)
    pads = [((0, height - len(picture)), (0, 0), (0, 0)) for picture in pictures]
    return np.hstack(
        [np.pad(p, pad, constant_values=255) for p, pad in zip(pictures, pads, strict=True)]
    )
