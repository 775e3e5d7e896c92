"""The agent's egocentric view, as it stands beside the board."""

import numpy as np

from gscan_env.core.observation import draw_egocentric_view, view_of
from gscan_env.core.world import HEADINGS
from gscan_env.rendering.frame import Frame
from gscan_env.rendering.palette import FAINT, OUT_OF_VIEW, WALL
from gscan_env.rendering.parts.actions import icon, key_line
from gscan_env.rendering.parts.layout import stacked
from gscan_env.rendering.parts.lettering import NORMAL, line
from gscan_env.rendering.tiles import paint_egocentric

VIEW_SIDE = 264
"""The view is at most this many pixels wide. That is 24 for each of the usual 11 cells."""
_GAP = 8


def draw_view(frame: Frame, view_size: int) -> np.ndarray:
    """Return the picture that `observation="pixels"` would give the agent, above a key to it."""
    world = frame.example.world
    tables = view_of(world, view_size)
    grid = np.empty_like(tables.background)
    draw_egocentric_view(grid, tables, frame.cells, frame.boxes, frame.pose)

    side = VIEW_SIDE // view_size * view_size
    (view,) = paint_egocentric(grid[None], np.array([frame.pose.heading]), side, world)

    caption = f"The agent's view, facing {HEADINGS[frame.pose.heading]}"
    parts = [view, line(caption, NORMAL, FAINT), key_line([(icon(None, WALL), "wall or edge")])]
    sees_whole_board = view_size // 2 >= frame.example.grid_size - 1
    if not sees_whole_board:
        parts.append(key_line([(icon(None, OUT_OF_VIEW), "out of view, on the board")]))
    return stacked(parts, _GAP)
