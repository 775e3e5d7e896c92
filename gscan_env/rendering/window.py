"""A window that shows pictures and reports keys."""

import os
import sys
import time

import numpy as np

from gscan_env.rendering.canvas import pygame

CLOSED = "closed"
"""Reported as a key when the user closes the window."""
_DISPLAY_HINTS = ("DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "SDL_VIDEODRIVER")


def has_display() -> bool:
    started = pygame.display.get_init()
    if sys.platform == "linux" and not started and not any(map(os.environ.get, _DISPLAY_HINTS)):
        return False  # probing would have the Wayland library print an error of its own
    try:
        pygame.display.init()
        return pygame.display.get_driver() not in ("dummy", "offscreen", "evdev")
    except pygame.error:
        return False
    finally:
        if not started:
            pygame.display.quit()


class Window:
    """Once the user has closed it, it shows nothing more, and the program carries on."""

    def __init__(self, title: str) -> None:
        self._title, self._closed = title, False

    def show(self, picture: np.ndarray) -> None:
        if self._closed:
            return
        size = picture.shape[1], picture.shape[0]
        pygame.display.init()
        screen = pygame.display.get_surface()
        if screen is None or screen.get_size() != size:
            pygame.display.set_caption(self._title)
            screen = pygame.display.set_mode(size)
        screen.blit(pygame.image.frombuffer(picture.tobytes(), size, "RGB"), (0, 0))
        pygame.display.flip()

    def keys(self, wait: float) -> list[str]:
        """The names of the keys pressed, as soon as there are any, or after `wait` seconds."""
        end = time.monotonic() + wait
        while not self._closed:
            events = pygame.event.get()
            if any(event.type == pygame.QUIT for event in events):
                self.close()
                break
            if any(event.type == pygame.WINDOWEXPOSED for event in events):
                pygame.display.flip()
            names = [pygame.key.name(event.key) for event in events if event.type == pygame.KEYDOWN]
            if names or time.monotonic() >= end:
                return names
            time.sleep(0.01)
        return [CLOSED]

    def close(self) -> None:
        self._closed = True
        pygame.display.quit()
