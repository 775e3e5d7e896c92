"""What `render()` does in each render mode."""

import warnings
from typing import TYPE_CHECKING, Any

from gscan_env.rendering.frame import Frame
from gscan_env.rendering.text import describe
from gscan_env.utils.errors import GscanError, unknown

if TYPE_CHECKING:
    from gscan_env.rendering.window import Window

RENDER_MODES = ("human", "rgb_array", "ansi")
RENDER_FPS = 6
"""The actions a second at which windows and GIFs run by default."""

_NO_DISPLAY = (
    'there is no display, so render_mode="human" shows nothing. Use render_mode="rgb_array" to '
    "get pictures, which gymnasium.wrappers.RecordVideo can save"
)


class Screen:
    """Shows an environment's frames in one render mode. It imports pygame only to draw."""

    def __init__(self, mode: str | None) -> None:
        if mode is not None and mode not in RENDER_MODES:
            raise GscanError(unknown("render_mode", mode, RENDER_MODES))
        self._mode = mode
        self._window: Window | None = None
        self._lacks_display = False

    def __reduce__(self) -> tuple[Any, ...]:
        # A window cannot be copied, so the copy of an environment starts without one.
        return Screen, (self._mode,)

    @property
    def is_watched(self) -> bool:
        """Whether each step should be shown: the mode is "human", and somebody may be looking."""
        if self._mode != "human" or self._lacks_display:
            return False
        return self._window is None or not self._window.closed

    def show(self, frame: Frame, fps: float = RENDER_FPS) -> Any:
        """Return a frame as text or a picture, or show it in the window for 1 / `fps` seconds."""
        if self._mode == "ansi":
            return describe(frame)

        from gscan_env.rendering.picture import draw

        if self._mode == "rgb_array":
            return draw(frame)

        if self.is_watched and self._window is None:
            self._open_window()
        if self.is_watched and self._window is not None:
            self._window.show(draw(frame))
            self._window.keys(wait=1 / fps)
        return None

    def _open_window(self) -> None:
        from gscan_env.rendering.window import Window, has_display

        if has_display():
            self._window = Window("gSCAN")
        else:
            self._lacks_display = True
            warnings.warn(_NO_DISPLAY, stacklevel=1)

    def close(self) -> None:
        """Close the window, if there is one. The next frame opens another."""
        if self._window is not None:
            self._window.close()
            self._window = None
