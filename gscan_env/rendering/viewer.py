"""Watching rollouts side by side, saving them as a GIF, and playing by keyboard."""

import io
import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from gscan_env.core.world import Action
from gscan_env.rendering.frame import Frame
from gscan_env.rendering.picture import draw, side_by_side
from gscan_env.rendering.screen import RENDER_FPS
from gscan_env.rendering.window import CLOSED, Window
from gscan_env.utils.files import PathLike, write_sealed

Panels = Sequence[Sequence[Frame]]
"""Episodes to show next to each other."""

WATCH_KEYS = "space pause, right and left step, r replay, n next, p previous, q quit"
PLAY_KEYS = (
    "left and right turn, up walk, p push, down pull, space stay, enter done, "
    "e expert's move, r retry, n next, q quit"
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
_QUIT = ("q", "escape", CLOSED)
_LAST_FRAME_MILLISECONDS = 2000


def _moment(panels: Panels, step: int, keys: str = "") -> np.ndarray:
    frames = [panel[min(step, len(panel) - 1)] for panel in panels]
    if keys:
        frames[-1] = replace(frames[-1], notes={**frames[-1].notes, "keys": keys})
    return side_by_side([draw(frame) for frame in frames])


def save_gif(episodes: Iterable[Panels], path: PathLike, fps: float = RENDER_FPS) -> None:
    """One episode after another, pausing on each verdict."""
    images, durations = [], []
    for panels in episodes:
        length = max(map(len, panels))
        # One palette an episode keeps colours steady, and lets unchanged pixels be left out.
        sample = np.vstack([_moment(panels, step) for step in (0, length // 2, length)])
        palette = Image.fromarray(sample).quantize(255, Image.Quantize.MEDIANCUT)
        for step in range(length):
            image = Image.fromarray(_moment(panels, step))
            images.append(image.quantize(palette=palette, dither=Image.Dither.NONE))
        durations += [round(1000 / fps)] * (length - 1) + [_LAST_FRAME_MILLISECONDS]
    film = io.BytesIO()
    images[0].save(film, "GIF", save_all=True, append_images=images[1:], duration=durations, loop=0)
    write_sealed(path, [film.getvalue()], "*")


def watch(episode: Callable[[int], Panels], fps: float = RENDER_FPS) -> None:
    """Show `episode(0)`; the keys n and p ask for its neighbours."""
    number, step, paused, panels = 0, 0, False, episode(0)
    with closing(Window("gscan watch")) as window:
        while True:
            window.show(_moment(panels, step, WATCH_KEYS))
            resting = paused or step == max(map(len, panels)) - 1
            for key in window.keys(math.inf if resting else 1 / fps) or ["tick"]:
                if key in _QUIT:
                    return
                if key in ("n", "p"):
                    number += 1 if key == "n" else -1
                    panels = episode(number)
                paused = not paused if key == "space" else paused or key in ("left", "right")
                step += {"tick": 1, "right": 1, "left": -1}.get(key, 0)
                if key in ("n", "p", "r"):
                    step, paused = 0, False
                step = min(max(step, 0), max(map(len, panels)) - 1)


def play(env: Any, index: int, on_end: Callable[[Frame], None]) -> None:
    """One key press, one step of the unwrapped environment `env`."""
    env.reset(options={"index": index})
    with closing(Window("gscan play")) as window:
        while True:
            frame = replace(env.frame(), title=f"{env.examples.name} {index}")
            window.show(_moment([[frame]], 0, PLAY_KEYS))
            for key in window.keys(math.inf):
                if key in _QUIT:
                    return
                if key in ("n", "r"):
                    index = (index + (key == "n")) % len(env.examples)
                    env.reset(options={"index": index})
                elif env.frame().outcome is None and key in (*_ACTION_KEYS, "e"):
                    env.step(env.expert_action() if key == "e" else _ACTION_KEYS[key])
                    if env.frame().outcome is not None:
                        on_end(env.frame())
