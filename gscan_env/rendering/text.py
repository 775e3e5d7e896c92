"""The `ansi` picture. It uses no escape codes, so it reads the same in a log or a notebook."""

from gscan_env.core.actions import ACTION_NAMES
from gscan_env.core.world import SIZES, Object, World
from gscan_env.rendering.frame import Frame
from gscan_env.rendering.palette import color_letters, is_own_color

SHAPE_MARKS = {
    "square": "#",
    "cylinder": "|",
    "circle": "o",
    "triangle": "A",
    "diamond": "$",
    "star": "*",
    "cross": "x",
    "ring": "@",
}
"""The character that stands for each shape."""
_ARROWS = ">v<^"
"""The character that stands for the agent, for each heading."""
_EMPTY_CELL = " . "
_WALL_CELL = "==="


def describe(frame: Frame) -> str:
    """Return a frame as text: the command, the board, a key, the actions and any outcome."""
    lines = [frame.example.mission, *_board_lines(frame)]
    lines += [_box_line(box) for box in frame.example.world.objects_in(frame.boxes)]
    lines += _key_lines(frame.example.world)

    actions = ", ".join(ACTION_NAMES[action] for action in frame.actions)
    lines.append(f"actions: {actions or 'none'}")
    if frame.outcome is not None:
        lines.append(frame.outcome.value)
    return "\n".join(lines) + "\n"


def _board_lines(frame: Frame) -> list[str]:
    """Return a line for each row. A cell such as ">ro1" has the agent on a red circle of size 1."""
    world = frame.example.world
    letters = color_letters(world)
    objects = {
        (item.row, item.column): f"{letters[item.color]}{SHAPE_MARKS[item.shape]}{item.size}"
        for item in world.objects_in(frame.cells)
    }
    objects |= dict.fromkeys(frame.example.walls, _WALL_CELL)
    agents = {(frame.pose.row, frame.pose.column): _ARROWS[frame.pose.heading]}

    lines = []
    for row in range(frame.example.grid_size):
        places = [(row, column) for column in range(frame.example.grid_size)]
        cells = [agents.get(place, " ") + objects.get(place, _EMPTY_CELL) for place in places]
        lines.append(" ".join(cells))
    return lines


def _box_line(box: Object) -> str:
    rows = f"{box.row + 1}-{box.row + box.size}"
    columns = f"{box.column + 1}-{box.column + box.size}"
    return f"{box.color} box over rows {rows}, columns {columns}"


def _key_lines(world: World) -> list[str]:
    """Return what the marks mean, and on a second line the letters of any own colours."""
    letters = color_letters(world)
    parts = [
        f"agent {' '.join(_ARROWS)}",
        "  ".join(f"{shape} {SHAPE_MARKS[shape]}" for shape in world.shapes),
        f"colour {' '.join(letters.values())}",
        f"size {min(SIZES)}-{max(SIZES)}",
    ]
    if world.has_walls:
        parts.append(f"wall {_WALL_CELL}")

    lines = ["   ".join(parts)]
    own_colors = [f"{color} {letters[color]}" for color in world.colors if is_own_color(color)]
    if own_colors:
        lines.append("  ".join(own_colors))
    return lines
