"""Draws one scene for a spatial command, by the recipe of Qiu et al.

1. The reference is put beside the target.
2. One or two copies of the target are added without such a reference, so that the relation matters.
3. gSCAN's distractors for the head phrase are added.

Grids are flat, and an object code of 0 means no object.
"""

from typing import NamedTuple

import numpy as np

from gscan_env.core.official import OBJECT_TYPES
from gscan_env.core.world import SIZE_OF
from gscan_env.datasets.gscan.distractors import (
    COLOR_COUNT,
    KIND_COUNT,
    SIZE_COUNT,
    contrasting_size,
    random_free_cell,
)
from gscan_env.datasets.spatial.grammar import (
    NEXT_TO,
    NO_CELL,
    SIDE_COUNT,
    EncodedCommands,
    allows_side,
    neighbour,
)
from gscan_env.utils.jit import compilable, kernel
from gscan_env.utils.rng import below

GRID_SIZE = 6
GROUP_SIZE = 2
"""gSCAN adds distractors in groups of up to this many objects."""

_OBJECT_COUNT = len(OBJECT_TYPES)
_MOST_COPIES = 2
_MOST_REJECTED_CELLS = 4
_NO_SIDE = -1

# What stands beside a copy of the target.
_NO_NEIGHBOUR, _DISTRACTOR, _MISPLACED_REFERENCE = range(3)


class SceneSpecs(NamedTuple):
    """What is fixed about the scenes to draw. Every array is `[scene]`."""

    command_ids: np.ndarray
    target_codes: np.ndarray
    reference_codes: np.ndarray
    """A code of 0 leaves the reference to chance."""
    agents: np.ndarray
    targets: np.ndarray


class _Phrase(NamedTuple):
    scores: np.ndarray
    """`[object code]`: its `match_scores`."""
    names_color: bool
    contrast: int
    """The value of its size word in gSCAN's `CONTRASTS`."""


class _Scene(NamedTuple):
    """A grid that has its target and its reference, with their cells and the agent's."""

    grid: np.ndarray
    agent: int
    target: int
    reference: int
    rng: np.ndarray


@compilable
def _random_free_neighbour(
    grid: np.ndarray, agent: int, cell: int, excluded_side: int, rng: np.ndarray
) -> int:
    """Draw a free cell on any side of `cell` but one. Return `NO_CELL` if there is none."""
    chosen = NO_CELL
    candidates = 0
    for side in range(SIDE_COUNT):
        beside = neighbour(GRID_SIZE, cell, side)
        if side != excluded_side and beside != NO_CELL and beside != agent and grid[beside] == 0:
            # Reservoir sampling: taking the nth candidate with probability 1/n is a uniform draw.
            candidates += 1
            if below(rng, 0, candidates) == 0:
                chosen = beside
    return chosen


@compilable
def _is_related(cell: int, relation: int, reference: int) -> bool:
    for side in range(SIDE_COUNT):
        if allows_side(relation, side) and neighbour(GRID_SIZE, cell, side) == reference:
            return True
    return False


@kernel
def _draw_reference(target_code: int, head: _Phrase, other: _Phrase, rng: np.ndarray) -> int:
    """Draw an object that the other phrase can mean and the head does not, if there is one."""
    chosen = 0
    candidates = 0
    for code in range(1, _OBJECT_COUNT + 1):
        if other.scores[code] == 0 or head.scores[code] >= head.scores[target_code]:
            continue
        if 1 <= SIZE_OF[code] + other.contrast <= SIZE_COUNT:
            candidates += 1
            if below(rng, 0, candidates) == 0:
                chosen = code
    return chosen


@compilable
def _draw_size_contrast(code: int, phrase: _Phrase, rng: np.ndarray) -> int:
    """Draw the same kind of object in a size that makes the size word true, if there is one."""
    if phrase.contrast == 0:
        return 0
    return code - SIZE_OF[code] + contrasting_size(SIZE_OF[code], phrase.contrast, rng)


@kernel
def _draw_groups(
    groups: np.ndarray,
    code: int,
    phrase: _Phrase,
    protected_code: int,
    protected_phrase: _Phrase,
    rng: np.ndarray,
) -> int:
    """Draw gSCAN's groups of distractors for one of the two named objects.

    Args:
        groups: `[KIND_COUNT, GROUP_SIZE]`, whose first rows receive the codes.
        code: the object that the distractors are for.
        phrase: the phrase that describes it.
        protected_code: the other named object. Whatever its phrase could mean instead is left out.
        protected_phrase: that phrase.
        rng: the random state.

    Returns:
        How many groups have any object.
    """
    own_kind = (code - 1) // SIZE_COUNT
    shape_alone = phrase.contrast == 0 and not phrase.names_color
    objects_per_group = 1 if phrase.names_color and phrase.contrast == 0 else GROUP_SIZE

    count = 0
    for kind in range(KIND_COUNT):
        same_shape = kind // COLOR_COUNT == own_kind // COLOR_COUNT
        if kind == own_kind:
            continue
        # A shape alone gets one group for each other shape, in colours that are drawn below.
        if shape_alone and (same_shape or kind % COLOR_COUNT != 0):
            continue

        groups[count, 0] = groups[count, 1] = 0
        for member in range(objects_per_group):
            if same_shape and not phrase.names_color:
                size = contrasting_size(SIZE_OF[code], phrase.contrast, rng)
            else:
                size = 1 + below(rng, 0, SIZE_COUNT)
            its_kind = kind + below(rng, 0, COLOR_COUNT) if shape_alone else kind
            distractor = its_kind * SIZE_COUNT + size
            if protected_phrase.scores[distractor] < protected_phrase.scores[protected_code]:
                groups[count, member] = distractor
        if groups[count, 0] != 0 or groups[count, 1] != 0:
            count += 1
    return count


@kernel
def _add_neighbour(
    scene: _Scene, copy: int, relation: int, required_code: int, groups: np.ndarray
) -> None:
    """Put `required_code` beside a copy of the target, or without one, leave that to chance."""
    # Under "next to", no side is the wrong one for an object like the reference.
    last_choice = _DISTRACTOR if relation == NEXT_TO else _MISPLACED_REFERENCE
    choice = below(scene.rng, 0, last_choice + 1)

    code = required_code
    excluded_side = _NO_SIDE
    if code == 0 and choice == _MISPLACED_REFERENCE:
        code = int(scene.grid[scene.reference])
        excluded_side = relation
    elif choice == _DISTRACTOR:
        while code == 0:
            drawn = below(scene.rng, 0, len(groups) * GROUP_SIZE)
            code = groups[drawn // GROUP_SIZE, drawn % GROUP_SIZE]

    cell = _random_free_neighbour(scene.grid, scene.agent, copy, excluded_side, scene.rng)
    if cell != NO_CELL:
        scene.grid[cell] = code


@kernel
def _add_copies(
    scene: _Scene, head: _Phrase, relation: int, other: _Phrase, groups: np.ndarray
) -> bool:
    """Add one or two copies of the target, and their neighbours. Return whether that succeeded."""
    grid, rng = scene.grid, scene.rng
    target_code = int(grid[scene.target])
    reference_code = int(grid[scene.reference])

    # The copies' neighbours come from the distractors for the reference.
    size_contrast = _draw_size_contrast(reference_code, other, rng)
    group_count = _draw_groups(groups, reference_code, other, target_code, head, rng)
    if head.scores[size_contrast] >= head.scores[target_code] or group_count == 0:
        return False

    target_fits_other_phrase = other.scores[target_code] >= other.scores[reference_code]
    copy_count = 1 + below(rng, 0, _MOST_COPIES)
    first_copy = last_copy = NO_CELL
    placed = rejected = 0
    while placed < copy_count:
        cell = random_free_cell(grid, scene.agent, rng)
        if relation == NEXT_TO and _is_related(cell, relation, scene.reference):
            continue
        if target_fits_other_phrase and _is_related(cell, relation, scene.target):
            # The target itself could serve as this copy's reference.
            rejected += 1
            if rejected == _MOST_REJECTED_CELLS:
                return False
            continue
        grid[cell] = target_code
        if placed == 0:
            first_copy = cell
        last_copy = cell
        placed += 1

    _add_neighbour(scene, first_copy, relation, size_contrast, groups[:group_count])
    if last_copy != first_copy:
        _add_neighbour(scene, last_copy, relation, 0, groups[:group_count])
    return True


@kernel
def _add_head_distractors(scene: _Scene, head: _Phrase, other: _Phrase, groups: np.ndarray) -> None:
    """Add the target's size contrast, and a random half of gSCAN's groups for the head phrase."""
    grid, rng = scene.grid, scene.rng
    target_code = int(grid[scene.target])
    reference_code = int(grid[scene.reference])
    size_contrast = _draw_size_contrast(target_code, head, rng)
    group_count = _draw_groups(groups, target_code, head, reference_code, other, rng)

    # A cell is drawn even where there is no object for it. Every seed's data depends on that.
    cell = random_free_cell(grid, scene.agent, rng)
    if other.scores[size_contrast] < other.scores[reference_code]:
        grid[cell] = size_contrast

    wanted = 1 if group_count == 1 else group_count // 2
    for used in range(wanted):
        # Draw without replacement: the first unused group takes the place of the drawn one.
        drawn = used + below(rng, 0, group_count - used)
        for member in range(GROUP_SIZE):
            grid[random_free_cell(grid, scene.agent, rng)] = groups[drawn, member]
            groups[drawn, member] = groups[used, member]


@kernel
def draw_scenes(
    specs: SceneSpecs,
    commands: EncodedCommands,
    names_color: np.ndarray,
    contrasts: np.ndarray,
    states: np.ndarray,
    groups: np.ndarray,
    grids: np.ndarray,
    references: np.ndarray,
) -> None:
    """Draw a scene for each spec, from its own random state.

    Args:
        specs: the scenes to draw.
        commands: the commands that the specs name.
        names_color: `[command, phrase]`, whether the phrase has a colour word.
        contrasts: `[command, phrase]`, the value of its size word in gSCAN's `CONTRASTS`.
        states: `[scene]`.
        groups: scratch space, `[KIND_COUNT, GROUP_SIZE]`.
        grids: `[scene, cell]`, which start empty and receive the objects.
        references: `[scene]`, which receives the reference's cell, or `NO_CELL` if the draw fails.
    """
    for i in range(len(grids)):
        grid, rng = grids[i], states[i : i + 1]
        agent, target, command = specs.agents[i], specs.targets[i], specs.command_ids[i]
        relation = commands.relations[command]
        head = _Phrase(
            commands.head_scores[command], names_color[command, 0], contrasts[command, 0]
        )
        other = _Phrase(
            commands.reference_scores[command], names_color[command, 1], contrasts[command, 1]
        )
        grid[target] = specs.target_codes[i]
        references[i] = NO_CELL

        reference_code = specs.reference_codes[i]
        if reference_code == 0:
            reference_code = _draw_reference(specs.target_codes[i], head, other, rng)
        if relation == NEXT_TO:
            reference = _random_free_neighbour(grid, agent, target, _NO_SIDE, rng)
        else:
            reference = neighbour(GRID_SIZE, target, relation)
        if reference_code == 0 or reference == NO_CELL:
            continue
        grid[reference] = reference_code

        scene = _Scene(grid, agent, target, reference, rng)
        if _add_copies(scene, head, relation, other, groups):
            _add_head_distractors(scene, head, other, groups)
            references[i] = reference
