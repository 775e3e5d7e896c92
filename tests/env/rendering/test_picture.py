from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from PIL import ImageColor

from gscan_env import Example
from gscan_env.core.actions import DONE, STAY, TURN_RIGHT, WALK
from gscan_env.core.official import COLORS, SHAPES
from gscan_env.core.world import COLUMN_STEP, ROW_STEP
from gscan_env.figures.board import SHAPE_PATCHES
from gscan_env.rendering import palette
from gscan_env.rendering.board import SHAPE_DRAWINGS
from gscan_env.rendering.canvas import pygame
from gscan_env.rendering.frame import Frame, Outcome
from gscan_env.rendering.parts.view import VIEW_SIDE
from gscan_env.rendering.picture import BOARD_TOP, HEIGHT, WIDTH, draw, picture_height
from gscan_env.rendering.text import SHAPE_MARKS
from gscan_env.wrappers import PixelObservation

CIRCLE = ("circle", "red", 1, 0, 1)
SCENE = Example("walk to a circle", (0, 0), [CIRCLE], 3, actions=["walk"])


def has_color(picture, color):
    return (picture == ImageColor.getrgb(color)).all(axis=2)


def test_ansi():
    env = gym.make("gSCAN-v0", dataset=[SCENE], render_mode="ansi")
    env.reset()
    assert env.render().splitlines()[:2] == ["walk to a circle", "> .   ro1   . "]
    env.step(WALK)
    env.step(DONE)
    assert env.render().splitlines()[1] == "  .  >ro1   . "
    assert env.render().endswith("actions: walk, done\nExact match\n")


def test_every_colour_and_shape_has_a_look_of_its_own_in_every_renderer():
    for table in (palette.OBJECT_COLORS, palette.COLOR_LETTERS):
        assert len({table[color] for color in COLORS}) == len(COLORS)
    for table in (SHAPE_DRAWINGS, SHAPE_MARKS, SHAPE_PATCHES):
        assert len({table[shape] for shape in SHAPES}) == len(SHAPES)


def test_pictures_keep_their_size_and_survive_pygame_quit():
    first = draw(Frame(SCENE))
    pygame.quit()
    last = draw(Frame(SCENE, (0,) * 300, Outcome.TIMED_OUT, title="a long title " * 500))
    assert first.shape == last.shape == (HEIGHT, WIDTH, 3)
    assert not np.array_equal(first, last)
    assert HEIGHT % 16 == WIDTH % 16 == 0  # A video encoder would otherwise rescale them.


def test_notes_make_a_picture_higher():
    frame = Frame(SCENE, notes={"empty": "", "long": "word " * 60, "unbroken": "x" * 5000})
    assert draw(frame).shape == (picture_height(frame), WIDTH, 3)
    assert picture_height(frame) > HEIGHT + 60


@pytest.mark.parametrize("heading", range(4))
def test_the_heading_shows_on_the_largest_object(heading):
    scene = Example("walk to a square", (2, 2, heading), [("square", "blue", 4, 2, 2)])
    inside_its_frame = draw(Frame(scene))[BOARD_TOP:, 24:][164:236, 164:236]
    arrowhead = np.argwhere(has_color(inside_its_frame, palette.INK)) - 35.5
    assert len(arrowhead) > 250
    forward = np.array([ROW_STEP[heading], COLUMN_STEP[heading]])
    assert (arrowhead @ forward).mean() > 15


@pytest.mark.parametrize(
    "color, changes",
    [
        (palette.ATTENTION, {"grid_attention": np.eye(3)}),
        (palette.ATTENTION, {"word_attention": np.ones(4)}),
        (palette.MARKED, {"marked": [0]}),
        (palette.WRONG, {"mistake": 0}),
    ],
)
def test_a_highlight_is_in_the_key_when_it_is_used(color, changes):
    plain = Frame(SCENE, (STAY, WALK))
    key = slice(HEIGHT - 30, HEIGHT)
    assert not has_color(draw(plain)[key], color).any()
    assert has_color(draw(replace(plain, **changes))[key], color).any()


@pytest.mark.parametrize("reward, mistake", [("exact", 0), ("goal", None), ("command", None)])
def test_another_route_is_a_mistake_only_where_the_reward_says_so(reward, mistake):
    outcome = Outcome.of(False, goal_reached=True, stopped=True, obeyed=True, reward=reward)
    frame = Frame(SCENE, (STAY, WALK, DONE), outcome, reward=reward)
    assert frame.first_mistake == mistake
    assert frame.succeeded == (reward != "exact")


@pytest.mark.parametrize("view_size, hides_cells", [(3, True), (11, False)])
def test_the_view_beside_the_board_is_the_agents_observation(view_size, hides_cells):
    options = {"view": "egocentric", "view_size": view_size, "render_mode": "rgb_array"}
    env = PixelObservation(gym.make("gSCAN-v0", dataset=[SCENE], **options), size=VIEW_SIDE)
    env.reset()
    observation, *_ = env.step(TURN_RIGHT)
    picture = env.render()

    assert np.array_equal(picture[BOARD_TOP:, WIDTH:][:VIEW_SIDE, :VIEW_SIDE], observation["image"])
    assert picture.shape[1] % 16 == 0
    far_corner = picture[BOARD_TOP + 400 :, 400:][:20, :20]
    assert has_color(far_corner, palette.OUT_OF_VIEW).all() == hides_cells
