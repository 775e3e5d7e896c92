"""A window that shows pictures and reports keys."""

import os
import sys
import time

import numpy as np

from gscan_env.rendering.canvas import pygame
from gscan_env.rendering.palette import PAPER

# SDL, the library under pygame, would turn SIGTERM into a request to close the window. The
# program would then carry on, and a scheduler could not end it.
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")

CLOSED = "closed"
"""Reported as a key when the user has closed the window."""
QUIT_KEYS = ("q", "escape", CLOSED)

_DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "SDL_VIDEODRIVER")
_INVISIBLE_DRIVERS = ("dummy", "offscreen", "evdev")
_SCREEN_SHARE = 0.88
"""A new window takes at most this share of the screen. Title and task bars need the rest."""
_POLL_SECONDS = 0.01


def has_display() -> bool:
    """Return whether a window that is opened now could be seen."""
    was_started = pygame.display.get_init()
    has_hint = any(os.environ.get(name) for name in _DISPLAY_VARIABLES)
    if sys.platform == "linux" and not was_started and not has_hint:
        return False  # If we tried, the Wayland library would print an error of its own.
    try:
        pygame.display.init()
        return pygame.display.get_driver() not in _INVISIBLE_DRIVERS
    except pygame.error:
        return False
    finally:
        if not was_started:
            pygame.display.quit()


def _scaled(size: tuple[int, int], room: tuple[float, float]) -> tuple[int, int]:
    """Return the largest width and height in the proportions of `size` that fit into `room`."""
    (width, height), (room_width, room_height) = size, room
    scale = min(room_width / width, room_height / height)
    return max(round(width * scale), 1), max(round(height * scale), 1)


class Window:
    """A resizable window, which opens with the first picture and scales each picture to fit.

    Once the user has closed it, it shows nothing more, and the program carries on.
    """

    def __init__(self, title: str) -> None:
        self.closed = False
        self._title = title
        self._picture: pygame.Surface | None = None

    def show(self, picture: np.ndarray) -> None:
        """Show `[height, width, 3]` bytes."""
        if self.closed:
            return
        height, width, _ = picture.shape
        self._picture = pygame.image.frombuffer(picture.tobytes(), (width, height), "RGB")

        # pygame has one window, which another environment may have opened or closed.
        pygame.display.init()
        if pygame.display.get_surface() is None:
            self._open(width, height)
        self._repaint()

    def _open(self, width: int, height: int) -> None:
        screen_width, screen_height = pygame.display.get_desktop_sizes()[0]
        room = min(width, _SCREEN_SHARE * screen_width), min(height, _SCREEN_SHARE * screen_height)
        pygame.display.set_caption(self._title)
        pygame.display.set_mode(_scaled((width, height), room), pygame.RESIZABLE)

    def _repaint(self) -> None:
        surface = pygame.display.get_surface()
        if surface is None or self._picture is None:
            return
        size = _scaled(self._picture.get_size(), surface.get_size())
        scaled = pygame.transform.smoothscale(self._picture, size)
        surface.fill(PAPER)
        surface.blit(scaled, scaled.get_rect(midtop=surface.get_rect().midtop))
        pygame.display.flip()

    def keys(self, wait: float) -> list[str]:
        """Return the names of the keys pressed, as soon as there are any, or after `wait` seconds.

        The window responds to being moved, resized and closed only during this call.
        """
        deadline = time.monotonic() + wait
        while not self.closed:
            events = pygame.event.get()
            types = {event.type for event in events}
            if pygame.QUIT in types:
                self.close()
                break
            if types & {pygame.WINDOWEXPOSED, pygame.WINDOWSIZECHANGED}:
                self._repaint()

            names = [pygame.key.name(event.key) for event in events if event.type == pygame.KEYDOWN]
            if names or time.monotonic() >= deadline:
                return names
            time.sleep(_POLL_SECONDS)
        return [CLOSED]

    def close(self) -> None:
        """Close the window for good."""
        self.closed = True
        pygame.display.quit()
