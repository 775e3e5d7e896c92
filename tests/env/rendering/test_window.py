import os
import signal
import subprocess
import sys
import warnings

import gymnasium as gym
import numpy as np
import pytest

from gscan_env import Example
from gscan_env.rendering import window as window_module
from gscan_env.rendering.canvas import pygame
from gscan_env.rendering.frame import Frame
from gscan_env.rendering.screen import Screen
from gscan_env.rendering.window import Window

SCENE = Example("walk to a circle", (0, 0), [("circle", "red", 1, 0, 1)], grid_size=3)


@pytest.fixture
def window(monkeypatch):
    monkeypatch.setattr(pygame.display, "get_desktop_sizes", lambda: [(1366, 768)])
    pygame.display.quit()
    window = Window("test")
    yield window
    window.close()


def black(width, height):
    return np.zeros((height, width, 3), np.uint8)


def test_it_reports_keys_and_survives_closing(window):
    window.show(black(10, 10))
    pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_SPACE))
    assert window.keys(1) == ["space"]
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    assert window.keys(1) == ["closed"]
    window.show(black(10, 10))
    assert not pygame.display.get_init()


@pytest.mark.parametrize(
    "size, opened", [((400, 300), (400, 300)), ((528, 800), (446, 676)), ((1584, 736), (1202, 559))]
)
def test_it_opens_no_larger_than_the_screen(window, size, opened):
    window.show(black(*size))
    assert pygame.display.get_window_size() == opened
    assert pygame.display.get_surface().get_flags() & pygame.RESIZABLE


def test_a_picture_keeps_its_proportions_when_the_window_is_resized(window):
    window.show(black(100, 100))
    surface = pygame.display.set_mode((400, 200), pygame.RESIZABLE)
    pygame.event.post(pygame.event.Event(pygame.WINDOWSIZECHANGED))
    window.keys(0)
    dark_columns, dark_rows = np.nonzero(pygame.surfarray.array_red(surface) == 0)
    assert (dark_columns.min(), dark_columns.max(), dark_rows.max()) == (100, 299, 199)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to ignore")
def test_sigterm_ends_a_program_with_a_window():
    program = (
        "import os, signal, numpy; from gscan_env.rendering.window import Window\n"
        "Window('test').show(numpy.zeros((9, 9, 3), 'u1')); os.kill(os.getpid(), signal.SIGTERM)"
    )
    variables = {k: v for k, v in os.environ.items() if k != "SDL_NO_SIGNAL_HANDLERS"}
    ended = subprocess.run([sys.executable, "-c", program], env=variables, check=False)
    assert ended.returncode == -signal.SIGTERM


def test_without_a_display_human_mode_warns_once_and_never_waits(monkeypatch):
    monkeypatch.setattr(Window, "keys", lambda *_, **__: pytest.fail("it waited"))
    env = gym.make("gSCAN-v0", dataset=[SCENE], render_mode="human")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        env.reset()
        env.step(0)
        env.render()
    assert len([each for each in caught if "rgb_array" in str(each.message)]) == 1


def test_with_a_display_human_mode_shows_frames_until_the_window_is_closed(monkeypatch):
    monkeypatch.setattr(window_module, "has_display", lambda: True)
    screen = Screen("human")
    screen.show(Frame(SCENE), fps=1000)
    assert pygame.display.get_caption()[0] == "gSCAN"
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    screen.show(Frame(SCENE), fps=1000)
    assert not screen.is_watched
