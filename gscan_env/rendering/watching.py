"""Watching episodes side by side, in a window or in a GIF."""

import io
import math
from collections.abc import Callable, Sequence
from contextlib import closing

import numpy as np
from PIL import Image

from gscan_env.rendering.frame import Frame
from gscan_env.rendering.palette import FAINT, shades_of
from gscan_env.rendering.parts.layout import MARGIN, padded, paste, side_by_side, width_of
from gscan_env.rendering.parts.lettering import SMALL, line
from gscan_env.rendering.picture import draw, picture_height
from gscan_env.rendering.screen import RENDER_FPS
from gscan_env.rendering.window import QUIT_KEYS, Window
from gscan_env.utils.files import PathLike, write_with_checksum

Panels = Sequence[Sequence[Frame]]
"""The frames of each agent on one example, `[agent][step]`."""

WATCH_KEYS = "[space] pause, [left] [right] step, [r] replay, [n] next, [p] previous, [q] quit"
_KEYS_HEIGHT = 20
_LAST_FRAME_MILLISECONDS = 2000
_GIF_COLORS = 255
"""A GIF has 256 colours, and one of them must stand for a pixel that has not changed."""


def _length(panels: Panels) -> int:
    return max(len(frames) for frames in panels)


def _height(panels: Panels) -> int:
    """Return a height that holds every frame. Notes can take more lines at some steps."""
    return max(picture_height(frame) for frames in panels for frame in frames)


def _picture_at(panels: Panels, step: int, height: int) -> np.ndarray:
    """Return all agents at one step. An agent that has finished keeps its last frame."""
    row = side_by_side([draw(frames[min(step, len(frames) - 1)]) for frames in panels])
    return padded(row, width_of(row), height)


def _gif_palette(panels: Panels, height: int) -> Image.Image:
    """Return an image whose palette suits an episode, and has the objects' shades exactly.

    A small object has too few pixels to earn its shade a place, and would get a similar one.
    """
    shades = shades_of(panels[0][0].example.world)
    length = _length(panels)
    sample = np.vstack([_picture_at(panels, step, height) for step in (0, length // 2, length)])
    image = Image.fromarray(sample).quantize(_GIF_COLORS - len(shades), Image.Quantize.MEDIANCUT)
    image.putpalette([*(image.getpalette() or ()), *shades.reshape(-1).tolist()])
    return image


def save_gif(episodes: Sequence[Panels], path: PathLike, fps: float = RENDER_FPS) -> None:
    """Write a GIF of one episode after another, which pauses at the end of each."""
    height = max(_height(panels) for panels in episodes)
    images, durations = [], []
    for panels in episodes:
        length = _length(panels)
        # One palette an episode keeps colours steady, and lets unchanged pixels be left out.
        palette = _gif_palette(panels, height)
        for step in range(length):
            image = Image.fromarray(_picture_at(panels, step, height))
            images.append(image.quantize(palette=palette, dither=Image.Dither.NONE))
        durations += [round(1000 / fps)] * (length - 1) + [_LAST_FRAME_MILLISECONDS]

    gif = io.BytesIO()
    images[0].save(gif, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0)
    write_with_checksum(path, [gif.getvalue()], "*")


class _Playback:
    """Which episode the window shows, and which step of it."""

    def __init__(self, episode: Callable[[int], Panels]) -> None:
        self._episode = episode
        self._load(0)

    def _load(self, number: int) -> None:
        self._number = number
        self._panels = self._episode(number)
        self._height = _height(self._panels)
        self._rewind()

    def _rewind(self) -> None:
        self._step = 0
        self._paused = False

    @property
    def is_running(self) -> bool:
        return not self._paused and self._step < _length(self._panels) - 1

    def advance(self, steps: int) -> None:
        self._step = min(max(self._step + steps, 0), _length(self._panels) - 1)

    def press(self, key: str) -> None:
        if key == "space":
            self._paused = not self._paused
        elif key == "right":
            self._paused = True
            self.advance(1)
        elif key == "left":
            self._paused = True
            self.advance(-1)
        elif key == "r":
            self._rewind()
        elif key == "n":
            self._load(self._number + 1)
        elif key == "p":
            self._load(self._number - 1)

    def picture(self) -> np.ndarray:
        picture = _picture_at(self._panels, self._step, self._height + _KEYS_HEIGHT)
        paste(picture, line(f"Keys: {WATCH_KEYS}", SMALL, FAINT), MARGIN, self._height)
        return picture


def watch(episode: Callable[[int], Panels], fps: float = RENDER_FPS) -> None:
    """Show `episode(0)` in a window, and other episodes when asked, until the user quits."""
    playback = _Playback(episode)
    with closing(Window("gscan watch")) as window:
        while True:
            window.show(playback.picture())
            keys = window.keys(wait=1 / fps if playback.is_running else math.inf)
            if not keys:
                playback.advance(1)
            for key in keys:
                if key in QUIT_KEYS:
                    return
                playback.press(key)
