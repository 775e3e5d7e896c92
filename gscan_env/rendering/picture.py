"""Draws a frame, by pasting together pieces that are each drawn once."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise

import numpy as np

from gscan_env.core.world import (
    ACTION_NAMES,
    COLORS,
    COLUMN_STEP,
    ROW_STEP,
    THING_TYPES,
    Object,
    Pose,
    objects_in,
)
from gscan_env.rendering.board import Board
from gscan_env.rendering.canvas import Area, Canvas, Points, blend, text_width
from gscan_env.rendering.frame import Frame, Outcome
from gscan_env.rendering.palette import ATTENTION, FAINT, FLOOR, GRID_LINE, INK, PAPER, TRAIL, WRONG
from gscan_env.rendering.pixels.boxes import draw_box

WIDTH = 528
_MARGIN, _BOARD_TOP, _BOARD = 24, 72, 480
_CHIP, _CHIPS_A_ROW, _CHIP_ROWS = 20, 24, 5
_CHIPS_TOP = _BOARD_TOP + _BOARD + 34
HEIGHT = _CHIPS_TOP + _CHIP * _CHIP_ROWS + 34
_LINE = 16
_SHADES = 24
"""Attention is shown in this many steps."""
_VERDICTS = {Outcome.EXACT: "#1c8253", Outcome.GOAL: "#b26a00"}
_DIRECTIONS = {
    step: i for i, step in enumerate(zip(ROW_STEP.tolist(), COLUMN_STEP.tolist(), strict=True))
}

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


def _paste(picture: np.ndarray, piece: np.ndarray, x: int, y: int) -> None:
    picture[y : y + piece.shape[0], x : x + piece.shape[1]] = piece


def _shade(weight: float) -> int:
    return round(_SHADES * float(np.nan_to_num(weight)) ** 0.5)


@lru_cache(maxsize=4096)
def _text(text: str, size: int, color: str = INK, shade: int = 0) -> np.ndarray:
    width = min(int(text_width(text, size)) + 1, WIDTH - _MARGIN)
    canvas = Canvas(width, size * 3 // 4 + 1, blend(PAPER, ATTENTION, shade / _SHADES))
    canvas.text(text, 0, 0, size, color)
    return canvas.pixels()


@cache
def _chip(action: int, fill: str, ink: str) -> np.ndarray:
    canvas = Canvas(_CHIP - 2, _CHIP - 2)
    canvas.rectangle(fill, Area(0, 0, _CHIP - 2, _CHIP - 2), 3)
    for points in _ICONS[action]:
        canvas.polygon(ink, points, _CHIP / 2 - 1, _CHIP / 2 - 1, 5.5)
    return canvas.pixels()


@lru_cache(maxsize=4096)
def _cell(
    side: int,
    code: int = 0,
    heading: int | None = None,
    exits: frozenset[int] = frozenset(),
    starts_here: bool = False,
    shade: int = 0,
) -> np.ndarray:
    board = Board(1, side, floor=blend(FLOOR, ATTENTION, 0.8 * shade / _SHADES))
    width, middle = max(side * 0.06, 1.5), side / 2
    for direction in sorted(exits):
        x, y = board.center(int(ROW_STEP[direction]), int(COLUMN_STEP[direction]))
        corner = min(x, middle) - width / 2, min(y, middle) - width / 2
        area = Area(*corner, abs(x - middle) + width, abs(y - middle) + width)
        board.canvas.rectangle(TRAIL, area, width / 2)
    if starts_here:
        board.canvas.ellipse(TRAIL, board.area(0, 0, 0.2))
    if code:
        item = Object(*THING_TYPES[code - 1], 0, 0)
        board.draw_object(item, 0.78)
        board.canvas.text(str(item.size), 0.045 * side, 0.045 * side, side // 5)
    if heading is not None:
        board.draw_agent(Pose(0, 0, heading), on_object=code != 0)
    return board.canvas.pixels()


def _board_place(grid_size: int) -> tuple[int, int, int]:
    """The side of a cell, and the board's left and top edge."""
    side = _BOARD // grid_size
    spare = (_BOARD - side * grid_size) // 2
    return side, _MARGIN + spare, _BOARD_TOP + spare


@lru_cache(maxsize=16)
def _background(grid_size: int, height: int) -> np.ndarray:
    """The empty board and the legend."""
    picture = np.full((height, WIDTH, 3), 255, np.uint8)
    side, left, top = _board_place(grid_size)
    edge = side * grid_size + 2
    _paste(picture, Canvas(edge, edge, GRID_LINE).pixels(), left - 1, top - 1)
    _paste(picture, np.tile(_cell(side), (grid_size, grid_size, 1)), left, top)
    x, y = _MARGIN, HEIGHT - 30
    for action, name in enumerate(ACTION_NAMES):
        _paste(picture, _chip(action, PAPER, FAINT), x, y)
        _paste(picture, label := _text(name, 17, FAINT), x + _CHIP, y + 4)
        x += _CHIP + label.shape[1] + 11
    return picture


def _board(picture: np.ndarray, frame: Frame) -> None:
    cells, trail, weights = frame.cells, frame.trail, frame.grid_attention
    side, left, top = _board_place(len(cells))
    exits = defaultdict(set)
    for before, after in pairwise(trail):
        step = after.row - before.row, after.column - before.column
        if step in _DIRECTIONS:
            exits[before[:2]].add(_DIRECTIONS[step])
            exits[after[:2]].add(_DIRECTIONS[step] ^ 2)
    filled = np.argwhere(cells if weights is None else np.ones_like(cells)).tolist()
    for row, column in {*map(tuple, filled), *(pose[:2] for pose in trail)}:
        piece = _cell(
            side,
            int(cells[row, column]),
            trail[-1].heading if (row, column) == trail[-1][:2] else None,
            frozenset(exits.get((row, column), ())),
            (row, column) == trail[0][:2],
            0 if weights is None else _shade(weights[row, column]),
        )
        _paste(picture, piece, left + column * side, top + row * side)
    for box in objects_in(frame.boxes):
        corner = top + box.row * side, left + box.column * side
        draw_box(picture, *corner, box.size, COLORS.index(box.color), side, max(side // 24, 1))


def _command_lines(words: Sequence[str]) -> tuple[int, list[list[int]]]:
    """The largest letters with which the words fit above the board, and each line's words."""
    for size, most_lines in ((28, 1), (24, 1), (20, 2), (15, 3), (9, 5)):
        lines: list[list[int]] = [[]]
        x = 0
        for i, word in enumerate(words):
            width = _text(word + " ", size).shape[1]
            if x + width > _BOARD and lines[-1]:
                lines.append([])
                x = 0
            lines[-1].append(i)
            x += width
        if len(lines) <= most_lines:
            break
    return size, lines[:most_lines]


def _command(picture: np.ndarray, frame: Frame) -> None:
    words, weights = frame.example.command, frame.word_attention
    size, lines = _command_lines(words)
    pitch = size * 3 // 4 + 1
    for number, line in enumerate(lines):
        x, y = _MARGIN, 50 - pitch * len(lines) // 2 + number * pitch
        for i in line:
            piece = _text(words[i] + " ", size, INK, 0 if weights is None else _shade(weights[i]))
            _paste(picture, piece, x, y)
            x += piece.shape[1]


def _actions(picture: np.ndarray, frame: Frame) -> None:
    count, mistake = len(frame.actions), frame.first_mistake
    counted = "1 action" if count == 1 else f"{count} actions"
    _paste(picture, _text(counted, 20, FAINT), _MARGIN, _CHIPS_TOP - 22)
    if frame.outcome:
        verdict = _text(frame.outcome.value, 24, _VERDICTS.get(frame.outcome, WRONG))
        _paste(picture, verdict, WIDTH - _MARGIN - verdict.shape[1], _CHIPS_TOP - 24)
    first = max(count - _CHIPS_A_ROW * _CHIP_ROWS, 0)
    for i in range(first, count):
        row, column = divmod(i - first, _CHIPS_A_ROW)
        fill = INK if i == count - 1 else "#e7eaf1"
        fill = WRONG if i == mistake else ATTENTION if i in frame.marked else fill
        chip = _chip(frame.actions[i], fill, PAPER if fill in (WRONG, INK) else INK)
        _paste(picture, chip, _MARGIN + column * _CHIP, _CHIPS_TOP + row * _CHIP)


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
    height = HEIGHT + (_LINE * len(notes) + 8 if notes else 0)
    picture = _background(frame.example.grid_size, height).copy()
    if frame.title:
        _paste(picture, _text(frame.title, 20, FAINT), _MARGIN, 12)
    _command(picture, frame)
    _board(picture, frame)
    _actions(picture, frame)
    for i, line in enumerate(notes):
        _paste(picture, _text(line, 17), _MARGIN, HEIGHT + i * _LINE)
    return picture


def draw_scene(frame: Frame) -> np.ndarray:
    """The command and the board alone."""
    return draw(frame)[: _BOARD_TOP + _BOARD + 8]


def side_by_side(pictures: Sequence[np.ndarray]) -> np.ndarray:
    height = max(len(picture) for picture in pictures)
    pads = [((0, height - len(picture)), (0, 0), (0, 0)) for picture in pictures]
    return np.hstack(
        [np.pad(p, pad, constant_values=255) for p, pad in zip(pictures, pads, strict=True)]
    )
