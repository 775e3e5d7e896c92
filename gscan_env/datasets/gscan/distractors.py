"""The objects that gSCAN puts around a target, which depend on the words that describe it.

| the phrase has | distractors |
|---|---|
| a shape alone | one object of another shape |
| a colour | one object each of five other kinds |
| a size word | the target's kind in a contrasting size, and two objects each of five other kinds |

A kind is a shape with a colour. It is numbered `shape * COLOR_COUNT + color`, and the code of an
object is `kind * SIZE_COUNT + size`.
"""

import numpy as np

from gscan_env.core.official import COLORS, SHAPES
from gscan_env.core.world import SIZE_OF, SIZES
from gscan_env.utils.jit import compilable, compilable_view, kernel
from gscan_env.utils.rng import below

SHAPE_COUNT = len(SHAPES)
COLOR_COUNT = len(COLORS)
SIZE_COUNT = len(SIZES)
KIND_COUNT = SHAPE_COUNT * COLOR_COUNT
_OTHER_KINDS_IN_A_SCENE = 5

CONTRASTS = {"small": 1, "big": -1, "": 0}
"""Whether similar objects must be larger (1) or smaller (-1) than the one with this size word."""


@compilable_view
def stream_of(states: np.ndarray, scene: int) -> np.ndarray:
    """Return an array that starts with a scene's random state: its own, or the shared one."""
    return states[min(scene, len(states) - 1) :]


@compilable
def contrasting_size(size: int, contrast: int, rng: np.ndarray) -> int:
    """Draw a size that is larger than `size` if `contrast` is 1, and smaller if it is -1."""
    if contrast > 0:
        return size + 1 + below(rng, 0, SIZE_COUNT - size)
    return size - 1 - below(rng, 0, size - 1)


@compilable
def random_free_cell(grid: np.ndarray, agent: int, rng: np.ndarray) -> int:
    """Draw a cell of a flat grid that has neither an object nor the agent. There must be one."""
    while True:
        cell = below(rng, 0, len(grid))
        if grid[cell] == 0 and cell != agent:
            return cell


@kernel
def add_distractors(
    grids: np.ndarray,
    agents: np.ndarray,
    target_codes: np.ndarray,
    names_color: np.ndarray,
    contrasts: np.ndarray,
    floor_cells: np.ndarray,
    states: np.ndarray,
    other_kinds: np.ndarray,
) -> None:
    """Add the distractors to grids that hold only their targets and any walls.

    Args:
        grids: `[scene, cell]`.
        agents: `[scene]`, each agent's cell.
        target_codes: `[scene]`.
        names_color: `[scene]`, whether the command has a colour word.
        contrasts: `[scene]`, the value in `CONTRASTS` of the command's size word.
        floor_cells: `[scene]`, the number of cells that are not walls.
        states: one random state that all scenes share, or one for each, which makes them
            independent of one another.
        other_kinds: the numbers from 0 to `KIND_COUNT` - 2, which this function shuffles. Number n
            stands for the kind that comes n + 1 after the target's.
    """
    for i in range(len(grids)):
        rng = stream_of(states, i)
        if len(states) == len(grids):
            for n in range(len(other_kinds)):
                other_kinds[n] = n

        target_kind = (target_codes[i] - 1) // SIZE_COUNT
        target_shape = target_kind // COLOR_COUNT
        contrast = contrasts[i]
        shape_alone = contrast == 0 and not names_color[i]
        free_cells = floor_cells[i] - 2  # The agent and the target have one each.

        for group in range(1 if shape_alone else 1 + _OTHER_KINDS_IN_A_SCENE):
            # Choose the kind of this group of distractors, and how many objects it has.
            if shape_alone:
                next_shape = (target_shape + 1) * COLOR_COUNT
                kind = (next_shape + below(rng, 0, KIND_COUNT - COLOR_COUNT)) % KIND_COUNT
                count = 1
            elif group == 0:
                kind = target_kind
                count = 1 if contrast else 0
            else:
                # One step of a Fisher-Yates shuffle draws a kind that the scene does not have yet.
                n = group - 1
                drawn = n + below(rng, 0, len(other_kinds) - n)
                other_kinds[n], other_kinds[drawn] = other_kinds[drawn], other_kinds[n]
                kind = (target_kind + 1 + other_kinds[n]) % KIND_COUNT
                count = 2 if contrast else 1

            # If the phrase's shape and colour fit this kind too, only the size can rule it out.
            fits = kind == target_kind if names_color[i] else kind // COLOR_COUNT == target_shape
            for _ in range(count):
                if fits:
                    size = contrasting_size(SIZE_OF[target_codes[i]], contrast, rng)
                else:
                    size = 1 + below(rng, 0, SIZE_COUNT)
                if free_cells > 0:
                    grids[i, random_free_cell(grids[i], agents[i], rng)] = kind * SIZE_COUNT + size
                    free_cells -= 1
