"""Turns frames into what a render mode promises."""

from typing import Any

from gscan_env.rendering.frame import Frame
from gscan_env.rendering.text import describe
from gscan_env.utils.errors import GscanError, unknown

RENDER_MODES = ("human", "rgb_array", "ansi")
RENDER_FPS = 6


class Screen:
    def __init__(self, mode: str | None) -> None:
        if mode is not None and mode not in RENDER_MODES:
            raise GscanError(unknown("render_mode", mode, RENDER_MODES))
        self._mode = mode
        self._window: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts without a window."""
        return Screen, (self._mode,)

    def show(self, frame: Frame) -> Any:
        if self._mode == "ansi":
            return describe(frame)
        from gscan_env.rendering.picture import draw

        if self._mode == "rgb_array":
            return draw(frame)
        from gscan_env.rendering.window import Window

        self._window = self._window or Window("gSCAN")
        self._window.show(draw(frame))
        self._window.keys(wait=1 / RENDER_FPS)
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None
