"""Playing by keyboard, beside a column that explains the command and corrects mistakes."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from gscan_env.core.actions import ACTION_NAMES, DONE, Action
from gscan_env.rendering.frame import Frame
from gscan_env.rendering.instructions import counted, instructions
from gscan_env.rendering.palette import FAINT, ICON_BACKGROUND, INK, RIGHT, WRONG
from gscan_env.rendering.parts.actions import ICON_SPACING, draw_icons, icon
from gscan_env.rendering.parts.layout import MARGIN, blank, side_by_side, stacked
from gscan_env.rendering.parts.lettering import NORMAL, paragraph
from gscan_env.rendering.picture import BOARD_TOP, draw
from gscan_env.rendering.titles import example_title
from gscan_env.rendering.window import QUIT_KEYS, Window

PLAY_KEYS = (
    "[left] [right] turn, [up] walk, [p] push, [down] pull, [space] stay, [enter] done, "
    "[e] expert's move, [r] retry, [n] next, [q] quit"
)
_ACTION_KEYS = {
    "left": Action.TURN_LEFT,
    "right": Action.TURN_RIGHT,
    "up": Action.WALK,
    "p": Action.PUSH,
    "down": Action.PULL,
    "space": Action.STAY,
    "return": Action.DONE,
    "enter": Action.DONE,
}
_COLUMN_WIDTH = 22 * ICON_SPACING
_SECTION_GAP = 10
_MOST_LETTERS_OF_AN_ANSWER = 200
"""A longer answer is shown by its icons alone."""


class _Game:
    """One person's episodes on the examples of an environment, in their order."""

    def __init__(self, env: Any, on_end: Callable[[Frame], None]) -> None:
        self._env = env
        self._on_end = on_end
        self._start(0)

    def _start(self, index: int) -> None:
        self._index = index % len(self._env.examples)
        self._env.reset(options={"index": self._index})

        one = self._env.examples[self._index : self._index + 1]
        self._frame = replace(self._env.frame(), title=example_title(one))
        self._instructions = instructions(one, exact=self._frame.needs_demonstration)

    def press(self, key: str) -> None:
        if key == "n":
            self._start(self._index + 1)
        elif key == "r":
            self._start(self._index)
        elif self._frame.outcome is not None:
            return
        elif key == "e":
            self._step(self._env.expert_action())
        elif key in _ACTION_KEYS:
            self._step(_ACTION_KEYS[key])

    def _step(self, action: int) -> None:
        self._env.step(action)
        frame = self._env.frame()

        mistake = self._frame.mistake
        if mistake is None and self._has_failed(frame):
            mistake = len(frame.actions) - 1
        self._frame = replace(frame, title=self._frame.title, mistake=mistake)

        if frame.outcome is not None:
            self._on_end(self._frame)

    def _has_failed(self, frame: Frame) -> bool:
        """Return whether the episode can no longer succeed."""
        if frame.outcome is not None:
            return not frame.succeeded
        if frame.needs_demonstration:
            return frame.first_difference is not None
        return not self._env.recoverable

    def picture(self) -> np.ndarray:
        sections = [blank(_COLUMN_WIDTH + MARGIN, BOARD_TOP - _SECTION_GAP)]
        sections += [_text(f"{label}: {text}") for label, text in self._instructions.items()]
        sections.append(_text(f"Keys: {PLAY_KEYS}", FAINT))
        sections += _feedback(self._frame)
        return side_by_side([draw(self._frame), stacked(sections, _SECTION_GAP)])


def _text(text: str, color: str = INK) -> np.ndarray:
    return paragraph(text, NORMAL, _COLUMN_WIDTH, color)


def _feedback(frame: Frame) -> list[np.ndarray]:
    """Return praise, or the first mistake and the answer, or nothing while all goes well."""
    if frame.succeeded:
        return [_text("Right. Press n for the next command.", RIGHT)]
    if frame.mistake is None:
        return []

    answer = (*(frame.example.actions or ()), DONE)
    wrong_action = f'Action {frame.mistake + 1}, "{ACTION_NAMES[frame.actions[frame.mistake]]}",'
    if frame.needs_demonstration:
        expected = ACTION_NAMES[answer[frame.mistake]]
        verdict = f'{wrong_action} was wrong: the answer has "{expected}" there.'
        heading, highlighted = "The answer", frame.mistake
    else:
        verdict = f"{wrong_action} made it impossible to do as the command asks."
        heading, highlighted = "One answer", None

    words = counted(ACTION_NAMES[action] for action in answer)
    if len(words) > _MOST_LETTERS_OF_AN_ANSWER:
        words = ""
    return [
        _text(f"{verdict} Press r to try again.", WRONG),
        _text(f"{heading}: {words}"),
        _answer_icons(answer, highlighted),
    ]


def _answer_icons(answer: tuple[int, ...], highlighted: int | None) -> np.ndarray:
    icons = [
        icon(action, RIGHT if position == highlighted else ICON_BACKGROUND)
        for position, action in enumerate(answer)
    ]
    rows = math.ceil(len(icons) * ICON_SPACING / _COLUMN_WIDTH)
    area = blank(_COLUMN_WIDTH, rows * ICON_SPACING)
    draw_icons(area, icons)
    return area


def play(env: Any, on_end: Callable[[Frame], None]) -> None:
    """Let the user steer the agent of an unwrapped `GscanEnv`, until the user quits.

    `on_end` is given the last frame of each episode.
    """
    game = _Game(env, on_end)
    with closing(Window("gscan play")) as window:
        while True:
            window.show(game.picture())
            for key in window.keys(wait=math.inf):
                if key in QUIT_KEYS:
                    return
                game.press(key)
