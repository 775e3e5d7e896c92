import hashlib

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image, ImageColor

from gscan_env import Example, GscanError
from gscan_env.core.grids import encode_grids
from gscan_env.core.observation import draw_egocentric_view, view_of
from gscan_env.core.official import FIRST_BOX
from gscan_env.core.world import EAST, NORTH, OFFICIAL, WALL, Pose, World
from gscan_env.data.worlds import make_world
from gscan_env.rendering import board, palette
from gscan_env.rendering.pixels import contents, overhead
from gscan_env.rendering.pixels.egocentric import EgocentricPainter
from gscan_env.rendering.tiles import paint, paint_egocentric

BOXED = World(has_boxes=True)
LARGEST = make_world(colors=16, shapes=8, walls=True)


def random_worlds(grid_size, count, with_boxes=False, world=OFFICIAL):
    """Return cells, poses and boxes, from nearly empty boards to full ones."""
    rng = np.random.RandomState(grid_size)  # NumPy promises never to change its numbers.
    shape = count, grid_size, grid_size
    cells = rng.randint(1, len(world.object_types) + 1, shape)
    cells *= rng.rand(*shape) < rng.rand(count, 1, 1)
    poses = np.c_[rng.randint(0, grid_size, (count, 2)), rng.randint(0, 4, count)]
    if not with_boxes:
        return cells, poses, None

    boxes = np.zeros(shape, int)
    for layer in boxes:
        for size in rng.randint(1, 5, 3):
            row, column = rng.randint(0, grid_size - size + 1, 2)
            layer[row, column] = FIRST_BOX + 4 * rng.randint(4) + size - 1
    return cells, poses, boxes


def drawn_whole(cells, pose, size, world):
    """Return the picture as it is defined: the whole board, drawn large and shrunk by Pillow."""
    whole = board.Board(len(cells), max(size, 32 * len(cells)))
    for item in world.objects_in(cells):
        whole.draw_object(item, palette.shade_of(item.color, world))
    whole.draw_agent(Pose(*pose), on_object=cells[pose[0], pose[1]] != 0)
    image = Image.fromarray(whole.canvas.pixels())
    return np.array(image.resize((size, size), Image.Resampling.BOX))


def egocentric(cells, boxes=None, walls=None):
    """Return the egocentric grid, as a batch of one, of layers that are already turned."""
    grid = encode_grids(cells[None], np.zeros((1, 3), int), None if boxes is None else boxes[None])
    wall = np.zeros(cells.shape) if walls is None else walls
    return np.dstack([grid[0, ..., :11], grid[0, ..., 16:], wall])[None].astype(np.uint8)


@pytest.mark.parametrize(
    "grid_size, size", [(2, 32), (6, 96), (12, 192), (6, 84), (6, 50), (7, 20), (3, 131)]
)
@pytest.mark.parametrize("world", [OFFICIAL, LARGEST], ids=["official", "largest"])
def test_pasted_sprites_equal_the_whole_drawing(grid_size, size, world):
    cells, poses, _ = random_worlds(grid_size, 30, world=world)
    painted = paint(encode_grids(cells, poses, world=world), size, world)
    for picture, scene, pose in zip(painted, cells, poses.tolist(), strict=True):
        assert np.array_equal(picture, drawn_whole(scene, pose, size, world))


@pytest.mark.parametrize(
    "size, with_boxes, digest",
    [
        (96, False, "4c5b83fbd020"),
        (96, True, "191c04a76aed"),
        (84, False, "d15de0078a50"),
        (84, True, "d339ee4ae4d5"),
        (32, True, "77a85bad9042"),
        (224, True, "dde253dd6be1"),
    ],
)
def test_the_pixels_are_those_of_every_release(size, with_boxes, digest):
    pictures = paint(
        encode_grids(*random_worlds(6, 30, with_boxes)), size, BOXED if with_boxes else OFFICIAL
    )
    assert hashlib.sha256(pictures.tobytes()).hexdigest()[:12] == digest


def test_sprites_that_were_dropped_to_save_memory_are_drawn_again(monkeypatch):
    monkeypatch.setattr(overhead, "MOST_SPRITE_BYTES", 0)
    grids = encode_grids(*random_worlds(4, 6))
    painter = overhead.OverheadPainter(OFFICIAL, 4, 60)
    one_by_one = np.concatenate([painter.paint(grid[None]) for grid in grids])
    assert np.array_equal(one_by_one, overhead.OverheadPainter(OFFICIAL, 4, 60).paint(grids))


def test_tiles_that_were_dropped_to_save_memory_are_drawn_again(monkeypatch):
    cells, _, _ = random_worlds(5, 6)
    grids = np.concatenate([egocentric(scene) for scene in cells])
    together = EgocentricPainter(OFFICIAL, 9).paint(grids)
    monkeypatch.setattr("gscan_env.rendering.pixels.egocentric.MOST_SPRITE_BYTES", 0)
    painter = EgocentricPainter(OFFICIAL, 9)
    assert np.array_equal(np.concatenate([painter.paint(grid[None]) for grid in grids]), together)


def test_a_pygame_that_draws_differently_is_refused(monkeypatch):
    monkeypatch.setitem(board.SHAPE_DRAWINGS, "circle", board.SHAPE_DRAWINGS["square"])
    contents.check_pygame.cache_clear()
    with pytest.raises(GscanError, match="pip uninstall pygame pygame-ce"):
        paint(encode_grids(*random_worlds(3, 1)), 41, OFFICIAL)


def seen(cells, pose, world):
    """Return the egocentric grid, as a batch of one, that shows as many cells as the board has."""
    view = view_of(world, len(cells))
    grid = np.empty_like(view.background)
    draw_egocentric_view(
        grid, view, cells.astype(world.code_type), np.zeros((0, 0), np.uint8), pose
    )
    return grid[None]


@pytest.mark.parametrize("size", [48, 42])  # That is 16 pixels a cell, and size=84's 14.
@pytest.mark.parametrize("place", [(0, 0), (1, 1)], ids=["alone", "under the agent"])
def test_every_object_and_a_wall_look_different_in_both_views(place, size):
    codes = range(WALL + 1) if place == (0, 0) else range(WALL)
    from_above, own_view = set(), set()
    for code in codes:
        cells, pose = np.zeros((3, 3), int), Pose(1, 1, EAST)
        cells[place] = code
        grids = encode_grids(cells[None], np.array([pose]), world=LARGEST)
        from_above.add(paint(grids, size, LARGEST).tobytes())
        own_view.add(paint_egocentric(seen(cells, pose, LARGEST), [EAST], size, LARGEST).tobytes())
    assert len(from_above) == len(own_view) == len(codes)


def test_the_pixels_of_the_largest_world_never_change():
    cells = np.arange(23 * 23).reshape(1, 23, 23).clip(max=WALL)
    picture = paint(encode_grids(cells, np.zeros((1, 3), int), world=LARGEST), 23 * 16, LARGEST)
    assert hashlib.sha256(picture.tobytes()).hexdigest()[:12] == "4fe43d32312e"


def test_an_official_object_looks_the_same_in_an_own_world():
    cells, poses, _ = random_worlds(6, 10)
    own_codes = np.array([0, *(LARGEST.codes[kind] for kind in OFFICIAL.object_types)])
    own = paint(encode_grids(own_codes[cells], poses, world=LARGEST), 96, LARGEST)
    assert np.array_equal(own, paint(encode_grids(cells, poses), 96, OFFICIAL))


def test_walls_and_own_objects_look_the_same_in_both_views():
    cells, _, _ = random_worlds(5, 10, world=LARGEST)
    cells[:, 1, 1:4] = cells[:, 4, 0] = WALL
    cells[:, 2, 2], pose = 0, Pose(2, 2, NORTH)
    boards = paint(encode_grids(cells, np.tile(pose, (10, 1)), world=LARGEST), 80, LARGEST)
    grids = np.concatenate([seen(scene, pose, LARGEST) for scene in cells])
    assert np.array_equal(paint_egocentric(grids, np.full(10, NORTH), 80, LARGEST), boards)


@pytest.mark.parametrize("size", [8, 50, 84, 96, 331])
def test_a_wall_fills_its_cell_and_no_other_at_any_size(size):
    cells = np.zeros((2, 6, 6), int)
    cells[1, 2, 3:] = WALL
    empty, walled = paint(encode_grids(cells, np.zeros((2, 3), int), world=LARGEST), size, LARGEST)
    expected = np.zeros((size, size), bool)
    expected[round(size / 3) : round(size / 2), round(size / 2) :] = True
    assert np.array_equal((walled != empty).any(axis=2), expected)
    assert walled[expected].max() < 160


@pytest.mark.parametrize("view", ["world", "egocentric"])
def test_an_environment_draws_a_users_own_shade(view):
    scene = Example("walk to a dax star", (0, 0), [("star", "dax", 4, 0, 1)], 3, walls=[(1, 1)])
    for shade in ("#336699", "#996633"):
        options = {"dataset": [scene], "colors": {"dax": shade}, "view": view}
        env = gym.make("gSCAN-v0", observation="pixels", **options)
        observation, _ = env.reset()
        for color in (shade, palette.WALL):
            assert (observation["image"] == ImageColor.getrgb(color)).all(axis=2).any()


@pytest.mark.parametrize("world", [OFFICIAL, BOXED, LARGEST], ids=["official", "boxed", "largest"])
def test_a_grid_with_every_channel_set_can_be_painted(world):
    grids = np.ones((1, 3, 3, len(world.channels)), np.int8)
    assert paint(grids, 48, world).shape == (1, 48, 48, 3)
    grids = np.ones((1, 3, 3, len(world.egocentric_channels)), np.int8)
    grids[..., -1] = 0
    assert paint_egocentric(grids, [EAST], 48, world).shape == (1, 48, 48, 3)


def test_the_view_of_an_agent_in_the_middle_that_faces_north_is_the_board():
    cells, _, boxes = random_worlds(5, 10, with_boxes=True)
    cells[:, 2, 2] = 0  # On an object, the agent's tip reaches into the next cell of a board.
    boards = paint(encode_grids(cells, np.tile([2, 2, NORTH], (10, 1)), boxes), 80, BOXED)
    grids = np.concatenate([egocentric(*layers) for layers in zip(cells, boxes, strict=True)])
    assert np.array_equal(paint_egocentric(grids, np.full(10, NORTH), 80, BOXED), boards)


@pytest.mark.parametrize("heading", range(4))
def test_a_box_turns_with_the_view_and_is_cut_off_at_its_edge(heading):
    empty, boxes = np.zeros((2, 5, 5), int)
    boxes[3, 1] = FIRST_BOX + 2  # Three cells wide, so its south side is out of view.
    quarter_turns = (heading - NORTH) % 4

    def frame_pixels(layer, heading):
        with_box = paint_egocentric(egocentric(empty, layer), [heading], 80, BOXED)[0]
        without = paint_egocentric(egocentric(empty), [heading], 80, OFFICIAL)[0]
        return (with_box != without).any(axis=2)

    turned = frame_pixels(np.rot90(boxes, quarter_turns), heading)
    assert turned.any()
    assert np.array_equal(turned, np.rot90(frame_pixels(boxes, NORTH), quarter_turns))


def test_walls_are_dark_and_spare_pixels_are_a_black_border():
    grid = egocentric(np.zeros((3, 3), int), walls=np.diag([1, 0, 0]))
    (picture,) = paint_egocentric(grid, [EAST], 32, OFFICIAL)
    assert np.array_equal(picture[1:31, 1:31], paint_egocentric(grid, [EAST], 30, OFFICIAL)[0])
    assert not picture[[0, 31]].any()
    assert picture[6, 6].max() < 128 < picture[26, 26].min()
    with pytest.raises(GscanError, match="smaller view_size"):
        paint_egocentric(grid, [EAST], 2, OFFICIAL)
