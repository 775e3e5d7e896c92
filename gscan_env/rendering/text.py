"""The `ansi` picture. It uses no escape codes, so it reads the same in a log or a notebook."""

from gscan_env.core.world import ACTION_NAMES, OBJECT_TYPES, objects_in
from gscan_env.rendering.frame import Frame

_ARROWS = ">v<^"
_SHAPE_MARKS = {"square": "#", "cylinder": "|", "circle": "o"}
_LEGEND = "agent > v < ^   square #  cylinder |  circle o   colour y g r b   size 1-4"


def _cell_text(code: int) -> str:
    if not code:
        return " . "
    shape, color, size = OBJECT_TYPES[code - 1]
    return f"{color[0]}{_SHAPE_MARKS[shape]}{size}"


def describe(frame: Frame) -> str:
    agent = frame.trail[-1]
    lines = [frame.example.mission]
    for r, codes in enumerate(frame.cells):
        marks = [_ARROWS[agent.heading] if (r, c) == agent[:2] else " " for c in range(len(codes))]
        lines.append(" ".join(m + _cell_text(code) for m, code in zip(marks, codes, strict=True)))
    lines += [
        f"{box.color} box over rows {box.row + 1}-{box.row + box.size}, "
        f"columns {box.column + 1}-{box.column + box.size}"
        for box in objects_in(frame.boxes)
    ]
    lines += [_LEGEND, "actions: " + (", ".join(ACTION_NAMES[a] for a in frame.actions) or "none")]
    if frame.outcome:
        lines.append(frame.outcome.value)
    return "\n".join(lines) + "\n"
