from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from PIL import ImageColor

from gscan_env import Example
from gscan_env.core.actions import DONE, STAY, TURN_RIGHT, WALK
from gscan_env.core.world import COLUMN_STEP, ROW_STEP
from gscan_env.data.worlds import SHAPES, make_world
from gscan_env.figures.board import SHAPE_PATCHES
from gscan_env.rendering import palette
from gscan_env.rendering.board import SHAPE_DRAWINGS
from gscan_env.rendering.canvas import Canvas, pygame
from gscan_env.rendering.frame import Frame, Outcome
from gscan_env.rendering.parts.view import VIEW_SIDE
from gscan_env.rendering.picture import BOARD_TOP, HEIGHT, WIDTH, draw, picture_height
from gscan_env.rendering.text import SHAPE_MARKS, describe
from gscan_env.wrappers import PixelObservation

CIRCLE = ("circle", "red", 1, 0, 1)
SCENE = Example("walk to a circle", (0, 0), [CIRCLE], 3, actions=["walk"])
OWN_SCENE = Example(
    "walk to a purple star", (0, 0), [("star", "purple", 4, 0, 1)], 3, walls=[(1, 1)]
)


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


def test_ansi_shows_an_own_world_with_a_key_to_it():
    lines = describe(Frame(OWN_SCENE)).splitlines()
    assert lines[1:3] == ["> .   p*4   . ", "  .   ===   . "]
    assert "star *" in lines[4]
    assert lines[4].endswith("wall ===")
    assert lines[5] == "purple p"


def test_a_picture_shows_walls_and_own_colours(monkeypatch):
    written, text = [], Canvas.text
    monkeypatch.setattr(Canvas, "text", lambda *given: written.append(given[1]) or text(*given))
    scene = replace(OWN_SCENE, command="walk to a star", grid_size=5)
    picture = draw(Frame(scene))
    cells = picture[BOARD_TOP:, 24:][:480, :480].reshape(5, 96, 5, 96, 3)
    assert np.argwhere(has_color(cells[:, 48, :, 48], palette.WALL)).tolist() == [[1, 1]]
    assert np.argwhere(has_color(cells[:, 48, :, 48], "#8e44c9")).tolist() == [[0, 1]]
    assert has_color(picture[HEIGHT - 30 :], palette.WALL).any()
    assert "purple" in written


def test_a_wall_stays_darker_than_any_floor_under_attention_and_out_of_view():
    scene = replace(OWN_SCENE, objects=[], walls=[(0, 1), (2, 2)])
    for weight in (0, 1):
        frame = Frame(scene, grid_attention=np.full((3, 3), weight), view_size=3)
        brightness = draw(frame)[BOARD_TOP + 20 :: 160, 44::160][:3, :3].mean(axis=2)
        assert np.argwhere(brightness < 150).tolist() == [[0, 1], [2, 2]]


def test_every_colour_and_shape_has_a_look_of_its_own_in_every_renderer():
    unlucky = {"gry": "black", "ry": "white", "青": "#00ffcc"}  # All their letters are taken.
    for world in (make_world(colors=16), make_world(colors=unlucky)):
        letters = list(palette.color_letters(world).values())
        assert len(set(letters)) == len(world.colors)
        assert letters[:4] == ["y", "g", "r", "b"]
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


def test_the_fullest_key_fits_under_the_board():
    frame = Frame(OWN_SCENE, (STAY, WALK), grid_attention=np.eye(3), marked=[1], mistake=0)
    last_columns = draw(frame)[HEIGHT - 30 :, WIDTH - 34 :]
    assert last_columns.min() > 240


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
