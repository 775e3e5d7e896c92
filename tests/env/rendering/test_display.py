import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

from gscan_env import Example, GscanEnv
from gscan_env.evaluation.rollout import demonstrations
from gscan_env.rendering import viewer
from gscan_env.rendering.canvas import pygame
from gscan_env.rendering.frame import Frame, Outcome
from gscan_env.rendering.picture import draw
from gscan_env.rendering.window import Window

SCENE = Example("walk to a circle", (0, 0), [("circle", "red", 1, 0, 1)], grid_size=3)


def test_ansi():
    env = gym.make("gSCAN-v0", dataset=[SCENE], render_mode="ansi")
    env.reset()
    assert env.render().splitlines()[:2] == ["walk to a circle", "> .   ro1   . "]
    env.step(2), env.step(6)
    assert env.render().splitlines()[1] == "  .  >ro1   . "
    assert env.render().endswith("actions: walk, done\nExact match\n")


def test_pictures_keep_their_size_and_survive_pygame_quit():
    first = draw(Frame(SCENE))
    pygame.quit()
    last = draw(Frame(SCENE, (0,) * 300, Outcome.TIMED_OUT))
    assert (first.shape, first.dtype) == (last.shape, np.uint8)
    assert not np.array_equal(first, last)


def test_the_window_reports_keys_and_survives_closing():
    window = Window("test")
    window.show(draw(Frame(SCENE)))
    pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_SPACE))
    assert window.keys(1) == ["space"]
    pygame.event.post(pygame.event.Event(pygame.QUIT))
    assert window.keys(1) == ["closed"]
    window.show(draw(Frame(SCENE)))
    assert not pygame.display.get_init()


@pytest.fixture
def press(monkeypatch):
    """Scripts the keyboard, with None for a tick of the clock, and records the frames drawn."""

    def script(*keys):
        drawn, waiting = [], [*keys, "q"]
        monkeypatch.setattr(Window, "keys", lambda *_: [key] if (key := waiting.pop(0)) else [])
        monkeypatch.setattr(
            viewer, "draw", lambda frame: drawn.append(frame) or np.zeros((2, 2, 3), "u1")
        )
        return drawn

    return script


def test_watch_pauses_steps_and_moves_on(press, data):
    rollouts = demonstrations(data["G"][::9999])
    drawn = press(None, None, "space", "left", "right", "right", "n", None, "r")
    viewer.watch(lambda number: [rollouts.frames(number)])
    assert [len(frame.actions) for frame in drawn] == [0, 1, 2, 2, 1, 2, 3, 0, 1, 0]
    assert drawn[-1].example == rollouts.examples[1]


def test_play_takes_one_step_for_each_key(press):
    press("x", "up", "return", "up", "r", "left", "e", "e", "e")
    ended = []
    viewer.play(GscanEnv(dataset=[SCENE]), 0, ended.append)
    assert [(f.actions, f.outcome) for f in ended] == [
        ((2, 6), Outcome.EXACT),
        ((0, 1, 2, 6), Outcome.GOAL),
    ]


def test_watch_saves_a_gif(gscan, tmp_path, data):
    assert "exact match" in gscan("watch", "oracle", "--index", 4, "--save", tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == len(data["A"][4].actions) + 2
