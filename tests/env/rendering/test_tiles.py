import hashlib

import numpy as np
import pytest
from PIL import Image

from gscan_env import GscanError
from gscan_env.core.grids import encode_grids
from gscan_env.core.official import FIRST_BOX
from gscan_env.core.world import EAST, NORTH, Pose, World
from gscan_env.rendering import board
from gscan_env.rendering.pixels import contents, overhead
from gscan_env.rendering.tiles import paint, paint_egocentric


def random_worlds(grid_size, count, with_boxes=False):
    """Return cells, poses and boxes, from nearly empty boards to full ones."""
    rng = np.random.RandomState(grid_size)  # NumPy promises never to change its numbers.
    shape = count, grid_size, grid_size
    cells = rng.randint(1, FIRST_BOX, shape) * (rng.rand(*shape) < rng.rand(count, 1, 1))
    poses = np.c_[rng.randint(0, grid_size, (count, 2)), rng.randint(0, 4, count)]
    if not with_boxes:
        return cells, poses, None

    boxes = np.zeros(shape, int)
    for layer in boxes:
        for size in rng.randint(1, 5, 3):
            row, column = rng.randint(0, grid_size - size + 1, 2)
            layer[row, column] = FIRST_BOX + 4 * rng.randint(4) + size - 1
    return cells, poses, boxes


def drawn_whole(cells, pose, size):
    """Return the picture as it is defined: the whole board, drawn large and shrunk by Pillow."""
    whole = board.Board(len(cells), max(size, 32 * len(cells)))
    for item in World(has_boxes=True).objects_in(cells):
        whole.draw_object(item)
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
def test_pasted_sprites_equal_the_whole_drawing(grid_size, size):
    cells, poses, _ = random_worlds(grid_size, 30)
    painted = paint(encode_grids(cells, poses), size)
    for picture, world, pose in zip(painted, cells, poses.tolist(), strict=True):
        assert np.array_equal(picture, drawn_whole(world, pose, size))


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
    pictures = paint(encode_grids(*random_worlds(6, 30, with_boxes)), size)
    assert hashlib.sha256(pictures.tobytes()).hexdigest()[:12] == digest


def test_sprites_that_were_dropped_to_save_memory_are_drawn_again(monkeypatch):
    monkeypatch.setattr(overhead, "_MOST_SPRITE_BYTES", 0)
    grids = encode_grids(*random_worlds(4, 6))
    painter = overhead.OverheadPainter(4, 60)
    one_by_one = np.concatenate([painter.paint(grid[None]) for grid in grids])
    assert np.array_equal(one_by_one, overhead.OverheadPainter(4, 60).paint(grids))


def test_a_pygame_that_draws_differently_is_refused(monkeypatch):
    monkeypatch.setitem(board.SHAPE_DRAWINGS, "circle", board.SHAPE_DRAWINGS["square"])
    contents.check_pygame.cache_clear()
    with pytest.raises(GscanError, match="pip uninstall pygame pygame-ce"):
        paint(encode_grids(*random_worlds(3, 1)), 41)


def test_every_object_looks_different_in_both_views_and_under_the_agent():
    for place in ((0, 0), (1, 1)):
        from_above, own_view = set(), set()
        for code in range(FIRST_BOX):
            cells = np.zeros((3, 3), int)
            cells[place] = code
            from_above.add(paint(encode_grids(cells[None], np.array([[1, 1, EAST]])), 48).tobytes())
            own_view.add(paint_egocentric(egocentric(cells), [EAST], 48).tobytes())
        assert len(from_above) == len(own_view) == FIRST_BOX


def test_the_view_of_an_agent_in_the_middle_that_faces_north_is_the_board():
    cells, _, boxes = random_worlds(5, 10, with_boxes=True)
    cells[:, 2, 2] = 0  # On an object, the agent's tip reaches into the next cell of a board.
    boards = paint(encode_grids(cells, np.tile([2, 2, NORTH], (10, 1)), boxes), 80)
    grids = np.concatenate([egocentric(*layers) for layers in zip(cells, boxes, strict=True)])
    assert np.array_equal(paint_egocentric(grids, np.full(10, NORTH), 80), boards)


@pytest.mark.parametrize("heading", range(4))
def test_a_box_turns_with_the_view_and_is_cut_off_at_its_edge(heading):
    empty, boxes = np.zeros((2, 5, 5), int)
    boxes[3, 1] = FIRST_BOX + 2  # Three cells wide, so its south side is out of view.
    quarter_turns = (heading - NORTH) % 4

    def frame_pixels(layer, heading):
        with_box = paint_egocentric(egocentric(empty, layer), [heading], 80)[0]
        return (with_box != paint_egocentric(egocentric(empty), [heading], 80)[0]).any(axis=2)

    turned = frame_pixels(np.rot90(boxes, quarter_turns), heading)
    assert turned.any()
    assert np.array_equal(turned, np.rot90(frame_pixels(boxes, NORTH), quarter_turns))


def test_walls_are_dark_and_spare_pixels_are_a_black_border():
    grid = egocentric(np.zeros((3, 3), int), walls=np.diag([1, 0, 0]))
    (picture,) = paint_egocentric(grid, [EAST], 32)
    assert np.array_equal(picture[1:31, 1:31], paint_egocentric(grid, [EAST], 30)[0])
    assert not picture[[0, 31]].any()
    assert picture[6, 6].max() < 128 < picture[26, 26].min()
    with pytest.raises(GscanError, match="smaller view_size"):
        paint_egocentric(grid, [EAST], 2)
