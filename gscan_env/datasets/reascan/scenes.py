"""Draws scenes for ReaSCAN's commands, by the authors' recipe.

An attempt places the things that the command names, and then the distractors. It is rejected unless
the command is true of the target and of nothing else.
"""

from typing import Any

import numpy as np

from gscan_env.core.official import COLOR_OF, SHAPE_OF
from gscan_env.core.rules import inside
from gscan_env.core.world import SIZE_OF
from gscan_env.datasets.reascan.distractors import (
    NOTHING_CHANGED,
    add_attribute_distractor,
    add_isomorphism_distractor,
    add_random_distractors,
    add_relation_distractors,
    add_size_contrasts,
)
from gscan_env.datasets.reascan.meaning import (
    BOX_SHAPE,
    MOST_PHRASES,
    NO_PLACE,
    SAME_COLOR,
    SAME_SHAPE,
    can_be_target,
    count_phrases,
    fits_phrase,
    mark_fits,
)
from gscan_env.datasets.reascan.placement import (
    CELL_COUNT,
    GRID_SIZE,
    NO_PHRASE,
    PLACE_COUNT,
    Workspace,
    draw_attributes,
    draw_size_pairs,
    new_workspace,
    place_group,
    place_of,
)
from gscan_env.utils.jit import kernel
from gscan_env.utils.rng import below

SCENE_SPEC = np.dtype(
    [
        ("command_id", "i8"),
        ("scene_count", "i8"),
        ("max_attempts", "i8"),  # After this many rejections in a row, the command is given up.
        ("copy_sizes", "?"),  # Whether relation distractors have the sizes of the named things.
        # A new scene like an old one fixes the rest. A code of 0 leaves all of it to chance.
        ("target_code", "i8"),
        ("target_offset", "i8", 2),  # The rows and columns from the agent to the target.
        ("definite", "i8"),  # As in `SCENE`.
    ],
    align=True,
)
"""Asks for some scenes of one command."""

SCENE = np.dtype(
    [
        ("codes", "u1", PLACE_COUNT),
        ("places", "i2", MOST_PHRASES),  # Those of the target and of the references.
        ("agent", "i2"),
        ("definite", "u1"),  # Bit p says that just one thing fits reference p, so it takes "the".
        ("changed_phrase", "u1"),  # The phrase and the word that the attribute distractor changed.
        ("changed_word", "u1"),
        ("succeeded", "?"),
    ],
    align=True,
)
"""A scene that has been drawn."""


@kernel
def _draw_named_things(work: Workspace, phrases: np.ndarray) -> None:
    """Draw the attributes of the first group, so that "same color" and "same shape" hold."""
    for p in range(count_phrases(phrases)):
        phrase, thing = phrases[p], work.things[p]
        draw_attributes(work, thing, phrase["shape"], phrase["color"], phrase["size_word"])
        work.group[p] = p

        parent = work.things[phrase["parent"]]
        if phrase["relation"] == SAME_COLOR:
            parent["color"] = thing["color"]
        elif phrase["relation"] == SAME_SHAPE:
            parent["shape"] = thing["shape"]


@kernel
def _start_scene(work: Workspace, phrases: np.ndarray, spec: Any) -> int:
    """Clear the workspace and place the first group, until the target is as the spec wants it.

    Returns the agent's cell if the spec fixes its offset, and otherwise `NO_PLACE`.
    """
    target, code = work.things[0], spec["target_code"]
    while True:
        _draw_named_things(work, phrases)
        if code != 0 and (target["shape"] != SHAPE_OF[code] or target["color"] != COLOR_OF[code]):
            continue

        work.placed[0] = 0
        work.codes[:] = 0
        draw_size_pairs(work, phrases)
        place_group(work, phrases, NO_PHRASE)
        if code == 0:
            return NO_PLACE

        agent_row = target["row"] - spec["target_offset"][0]
        agent_column = target["column"] - spec["target_offset"][1]
        if target["size"] == SIZE_OF[code] and inside(GRID_SIZE, agent_row, agent_column):
            return agent_row * GRID_SIZE + agent_column


@kernel
def _add_distractors(work: Workspace, phrases: np.ndarray, copy_sizes: bool, scene: Any) -> None:
    phrase_count = count_phrases(phrases)
    add_relation_distractors(work, phrases, copy_sizes)

    things_so_far = work.placed[0]
    box_count = 0
    for thing in work.things[:things_so_far]:
        if thing["shape"] == BOX_SHAPE:
            box_count += 1

    # The authors skip the attribute distractor in a crowded scene. Where they try it and it fails,
    # they add no size contrasts either.
    scene["changed_phrase"] = 0
    scene["changed_word"] = NOTHING_CHANGED
    is_crowded = phrase_count == MOST_PHRASES or box_count > 1
    if is_crowded or add_attribute_distractor(work, phrases, scene):
        add_size_contrasts(work, phrases, scene, things_so_far)

    reference_count = phrase_count - 1
    if reference_count == 2:
        add_isomorphism_distractor(work, phrases)
    add_random_distractors(work, phrases)


@kernel
def _means_only_the_target(work: Workspace, phrases: np.ndarray, things: np.ndarray) -> bool:
    """Say whether the command picks out the first thing, and each named thing fits its phrase."""
    mark_fits(phrases, things)
    for head in range(len(things)):
        is_target = head == 0
        if can_be_target(phrases, things, head, work.group) != is_target:
            return False
    for p in range(count_phrases(phrases)):  # noqa: SIM110 (Numba cannot compile a generator here)
        if not fits_phrase(things[p], p):
            return False
    return True


@kernel
def _definite_references(phrases: np.ndarray, things: np.ndarray) -> int:
    """Return the field `definite` of a `SCENE`."""
    bits = 0
    for p in range(1, count_phrases(phrases)):
        fitting = 0
        for thing in things:
            if fits_phrase(thing, p):
                fitting += 1
        if fitting == 1:
            bits |= 1 << p
    return bits


@kernel
def _attempt_scene(work: Workspace, phrases: np.ndarray, spec: Any, scene: Any) -> bool:
    """Draw one scene. If it is accepted, write it into the record `scene` and return True."""
    agent = _start_scene(work, phrases, spec)
    _add_distractors(work, phrases, spec["copy_sizes"], scene)
    if agent != NO_PLACE and work.codes[agent] != 0:
        return False

    things = work.things[: work.placed[0]]
    if not _means_only_the_target(work, phrases, things):
        return False
    scene["definite"] = _definite_references(phrases, things)
    if spec["target_code"] != 0 and scene["definite"] != spec["definite"]:
        return False

    while agent == NO_PLACE or work.codes[agent] != 0:
        agent = below(work.rng, 0, CELL_COUNT)
    scene["agent"] = agent
    for p in range(MOST_PHRASES):
        scene["places"][p] = place_of(things[p]) if p < count_phrases(phrases) else NO_PLACE
    for place in range(PLACE_COUNT):
        scene["codes"][place] = work.codes[place]
    return True


@kernel
def _fill(
    scenes: np.ndarray, specs: np.ndarray, commands: np.ndarray, states: np.ndarray, work: Workspace
) -> None:
    start = 0
    for i in range(len(specs)):
        spec = specs[i]
        work.rng[0] = states[i]
        for scene in scenes[start : start + spec["scene_count"]]:
            for _ in range(spec["max_attempts"]):
                if _attempt_scene(work, commands[spec["command_id"]], spec, scene):
                    scene["succeeded"] = True
                    break
            if not scene["succeeded"]:
                break
        states[i] = work.rng[0]
        start += spec["scene_count"]


def draw_scenes(specs: np.ndarray, commands: np.ndarray, states: np.ndarray) -> np.ndarray:
    """Draw the scenes that some specs ask for.

    Args:
        specs: `SCENE_SPEC` records.
        commands: the commands that they name, as `encode` returns them.
        states: `[spec]`, a random state for each, which is advanced.

    Returns:
        The `SCENE` records of each spec in turn. Once a command is given up, the rest of its
        records are marked as not having succeeded.
    """
    scenes = np.zeros(specs["scene_count"].sum(), SCENE)
    _fill(scenes, specs, commands, states, new_workspace())
    return scenes
