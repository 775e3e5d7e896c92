"""The picture of one frame, as `render()`, the windows and GIFs show it.

From top to bottom it has a title, the command, the board, the actions so far, a key, and any notes.
If the agent has an egocentric view, that stands to the right.
"""

from functools import lru_cache

import numpy as np

from gscan_env.core.actions import Action
from gscan_env.rendering import palette
from gscan_env.rendering.canvas import Canvas
from gscan_env.rendering.frame import Frame, Outcome
from gscan_env.rendering.parts.actions import ICON_SPACING, draw_icons, icon, key_line
from gscan_env.rendering.parts.cells import draw_board, empty_board
from gscan_env.rendering.parts.command import draw_command
from gscan_env.rendering.parts.layout import MARGIN, blank, padded, paste, stacked, width_of
from gscan_env.rendering.parts.lettering import LARGE, NORMAL, SMALL, line, paragraph
from gscan_env.rendering.parts.view import VIEW_SIDE, draw_view

# The layout, in pixels. Video encoders want the width and the height to be multiples of 16.
_BOARD_SIDE = 480
_TITLE_TOP = 12
_COMMAND_TOP = 29
BOARD_TOP = 72
_BOARD_BOTTOM = BOARD_TOP + _BOARD_SIDE
_SCENE_BOTTOM = _BOARD_BOTTOM + 8
_STATUS_TOP = _BOARD_BOTTOM + 11
_ACTIONS_TOP = _STATUS_TOP + 23
_ACTION_KEY_TOP = _ACTIONS_TOP + 5 * ICON_SPACING + 2
_COLOR_KEY_TOP = _ACTION_KEY_TOP + ICON_SPACING + 2
WIDTH = MARGIN + _BOARD_SIDE + MARGIN
HEIGHT = 736
_CONTENT_COLUMNS = slice(MARGIN, MARGIN + _BOARD_SIDE)


def draw(frame: Frame) -> np.ndarray:
    """Return the picture of a frame, as `[height, width, 3]` bytes.

    Its size depends only on the frame's notes, and on whether it has an egocentric view.
    """
    picture = _background(frame.example.grid_size).copy()
    content = picture[:, _CONTENT_COLUMNS]
    paste(content, line(frame.title, NORMAL, palette.FAINT), 0, _TITLE_TOP)
    draw_command(content[_COMMAND_TOP : BOARD_TOP - 1], frame)
    draw_board(_board_area(picture, frame.example.grid_size), frame)
    _draw_status(content, frame)
    draw_icons(content[_ACTIONS_TOP:_ACTION_KEY_TOP], _action_icons(frame))
    paste(content, _color_key(_highlights(frame)), 0, _COLOR_KEY_TOP)

    if frame.notes:
        picture = stacked([picture, _notes(frame)])
    if frame.view_size is not None:
        picture = padded(picture, WIDTH + VIEW_SIDE + MARGIN, len(picture))
        paste(picture, draw_view(frame, frame.view_size), WIDTH, BOARD_TOP)
    return picture


def picture_height(frame: Frame) -> int:
    """Return the height in pixels of the picture of a frame."""
    return HEIGHT + len(_notes(frame)) if frame.notes else HEIGHT


def draw_scene(frame: Frame) -> np.ndarray:
    """Return a picture of the command and the board alone."""
    return draw(frame)[:_SCENE_BOTTOM, :WIDTH]


def _board_area(picture: np.ndarray, grid_size: int, border: int = 0) -> np.ndarray:
    """Return the part of a picture that the board covers. Every cell has whole pixels."""
    spare = _BOARD_SIDE % grid_size
    left, top = MARGIN + spare // 2 - border, BOARD_TOP + spare // 2 - border
    side = _BOARD_SIDE - spare + 2 * border
    return picture[top : top + side, left : left + side]


@lru_cache(maxsize=16)
def _background(grid_size: int) -> np.ndarray:
    """Return what all frames have in common: the empty board and the key to the actions."""
    picture = blank(WIDTH, HEIGHT)
    _board_area(picture, grid_size, border=1)[...] = Canvas(1, 1, palette.GRID_LINE).pixels()
    _board_area(picture, grid_size)[...] = empty_board(grid_size, _BOARD_SIDE // grid_size)

    entries = [(icon(action), action.text) for action in Action]
    paste(picture, key_line(entries), MARGIN, _ACTION_KEY_TOP)
    return picture


def _draw_status(content: np.ndarray, frame: Frame) -> None:
    """Write the number of actions on the left, and the outcome on the right."""
    count = len(frame.actions)
    counted = "1 action" if count == 1 else f"{count} actions"
    paste(content, line(counted, NORMAL, palette.FAINT), 0, _STATUS_TOP + 2)
    if frame.outcome is None:
        return

    if frame.succeeded:
        color = palette.RIGHT
    elif frame.outcome in (Outcome.OBEYED, Outcome.GOAL):
        color = palette.PARTLY_RIGHT
    else:
        color = palette.WRONG
    verdict = line(frame.outcome.value, LARGE, color)
    paste(content, verdict, width_of(content) - width_of(verdict), _STATUS_TOP)


def _action_icons(frame: Frame) -> list[np.ndarray]:
    mistake = frame.first_mistake
    icons = []
    for position, action in enumerate(frame.actions):
        if position == mistake:
            icons.append(icon(action, palette.WRONG))
        elif position in frame.marked:
            icons.append(icon(action, palette.MARKED))
        elif position == len(frame.actions) - 1:
            icons.append(icon(action, palette.INK))
        else:
            icons.append(icon(action))
    return icons


def _highlights(frame: Frame) -> tuple[tuple[str, str], ...]:
    """Return each colour that has a meaning in this frame, with that meaning."""
    highlights = [(palette.TRAIL, "path"), (palette.INK, "last action")]
    if frame.example.walls:
        highlights.append((palette.WALL, "wall"))
    if frame.grid_attention is not None or frame.word_attention is not None:
        highlights.append((palette.ATTENTION, "attention"))
    if frame.marked:
        highlights.append((palette.MARKED, "marked"))
    if frame.first_mistake is not None:
        highlights.append((palette.WRONG, "first mistake"))
    return tuple(highlights)


@lru_cache(maxsize=16)
def _color_key(highlights: tuple[tuple[str, str], ...]) -> np.ndarray:
    return key_line([(icon(None, color), meaning) for color, meaning in highlights])


def _notes(frame: Frame) -> np.ndarray:
    texts = [f"{label}: {text}" for label, text in frame.notes.items()]
    column = stacked([paragraph(text, SMALL, _BOARD_SIDE) for text in texts])
    notes = blank(WIDTH, len(column) + MARGIN // 3)
    paste(notes, column, MARGIN, 0)
    return notes
