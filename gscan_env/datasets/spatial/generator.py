"""Generates the spatial-relation splits from a seed, by the recipe of Qiu et al.

Every command is paired with every object that its head can refer to, and every such pair gets
`resampling` attempts at a scene. An attempt that fails is left out.
"""

import itertools
from typing import NamedTuple

import numpy as np

from gscan_env.core.scenes import Scenes
from gscan_env.data.benchmark import Request, benchmark_named
from gscan_env.data.dataset import Dataset
from gscan_env.data.holdouts import TEST_PERCENT, make_splits
from gscan_env.data.selection import Examples
from gscan_env.data.storage import Table, check_size
from gscan_env.datasets.gscan.distractors import CONTRASTS, KIND_COUNT
from gscan_env.datasets.gscan.generator import possible_targets
from gscan_env.datasets.gscan.grammar import PHRASES
from gscan_env.datasets.gscan.layouts import (
    LAYOUT_LENGTH,
    directions_and_distances,
    draw_layouts,
    flat_cells,
    layouts_with_offsets,
    poses_facing_east,
)
from gscan_env.datasets.spatial.grammar import GRAMMAR, NEXT_TO, NO_CELL, RELATIONS, STEPS, encode
from gscan_env.datasets.spatial.scenes import GRID_SIZE, GROUP_SIZE, SceneSpecs, draw_scenes
from gscan_env.language.command_list import CommandList, distinct_commands
from gscan_env.language.commands import Clause, Command
from gscan_env.language.vocabulary import VERBS
from gscan_env.utils.progress import progress_bar
from gscan_env.utils.rng import Stream

_SCENES_PER_BATCH = 50_000


class _Drafts(NamedTuple):
    """Examples that have no scenes yet. `layouts` is `[example, 4]`, and the rest `[example]`."""

    command_ids: np.ndarray
    target_codes: np.ndarray
    reference_codes: np.ndarray
    """A code of 0 leaves the reference to chance."""
    layouts: np.ndarray


def _adjectives(commands: list[Command]) -> tuple[np.ndarray, np.ndarray]:
    """Return whether each phrase has a colour, and its size word's contrast: `[command, 2]`."""
    names_color = []
    contrasts = []
    for command in commands:
        reference = command.clauses[0].reference
        names_color += [command.color != "", reference.color != ""]
        contrasts += [CONTRASTS[command.size], CONTRASTS[reference.size]]
    return np.array(names_color, bool).reshape(-1, 2), np.array(contrasts, np.int64).reshape(-1, 2)


def _draw(commands: CommandList, drafts: _Drafts, states: np.ndarray) -> tuple[Scenes, np.ndarray]:
    """Return a scene for each draft, and whether its draw succeeded."""
    used, command_ids = distinct_commands(commands.outlines, drafts.command_ids)
    names_color, contrasts = _adjectives(used)

    agents, targets = drafts.layouts[:, :2], drafts.layouts[:, 2:]
    specs = SceneSpecs(
        command_ids=command_ids,
        target_codes=drafts.target_codes.astype(np.int64),
        reference_codes=drafts.reference_codes.astype(np.int64),
        agents=flat_cells(agents, GRID_SIZE),
        targets=flat_cells(targets, GRID_SIZE),
    )
    groups = np.zeros((KIND_COUNT, GROUP_SIZE), np.int64)
    grids = np.zeros((len(command_ids), GRID_SIZE**2), np.uint8)
    references = np.zeros(len(command_ids), np.int16)
    draw_scenes(specs, encode(used), names_color, contrasts, states, groups, grids, references)

    cells = grids.reshape(-1, GRID_SIZE, GRID_SIZE)
    scenes = Scenes.plain(drafts.command_ids.copy(), cells, poses_facing_east(agents), targets)
    return scenes._replace(references=references.reshape(-1, 1)), references != NO_CELL


def _all_commands() -> list[Command]:
    """Return every command whose two phrases differ. Those with the same head stand together."""
    commands = []
    for head, verb, relation, reference in itertools.product(PHRASES, VERBS, RELATIONS, PHRASES):
        if reference != head:
            commands.append(Command(verb, *head, "", (Clause(relation, reference),)))
    return commands


def _choose_layouts(codes: np.ndarray, relations: np.ndarray, request: Request) -> np.ndarray:
    """Choose layouts, `[pair, resampling, 4]`, for pairs of a target's code and a relation.

    As in gSCAN, each object has one layout for each direction and distance, which all commands
    share. A pair takes some of those in which the reference is on the grid.
    """
    stream = Stream(request.seed, "spatial", "layouts")
    layouts_by_object = draw_layouts(directions_and_distances(GRID_SIZE, 1), GRID_SIZE, stream)

    chosen = np.zeros((len(codes), request.resampling, LAYOUT_LENGTH), np.int16)
    for code, layouts in enumerate(layouts_by_object, start=1):
        with_code = np.flatnonzero(codes == code)
        for relation in range(len(RELATIONS)):
            usable = layouts
            if relation != NEXT_TO:
                references = layouts[:, 2:] + STEPS[relation]
                usable = layouts[((references >= 0) & (references < GRID_SIZE)).all(axis=1)]

            # Sorting random keys gives each pair its own order of the usable layouts. It takes the
            # first few, and starts again if `resampling` asks for more than there are.
            pairs = with_code[relations[with_code] == relation]
            keys = stream.permutation(len(pairs) * len(usable)).reshape(len(pairs), len(usable))
            positions = np.arange(request.resampling) % len(usable)
            chosen[pairs] = usable[keys.argsort(axis=1)[:, positions]]
    return chosen


def _all_drafts(commands: list[Command], request: Request) -> _Drafts:
    """Return `resampling` drafts for each possible target and each command with its head."""
    heads, codes = possible_targets(PHRASES)
    commands_per_head = len(commands) // len(PHRASES)
    repeats = request.resampling
    check_size(len(heads) * commands_per_head * repeats, GRID_SIZE, f"resampling {repeats}")

    command_ids = (heads[:, None] * commands_per_head + np.arange(commands_per_head)).reshape(-1)
    codes = codes.repeat(commands_per_head)
    relations = np.array([RELATIONS.index(command.clauses[0].relation) for command in commands])
    layouts = _choose_layouts(codes, relations[command_ids], request).reshape(-1, LAYOUT_LENGTH)

    any_reference = np.zeros(len(layouts), np.int64)
    return _Drafts(command_ids.repeat(repeats), codes.repeat(repeats), any_reference, layouts)


def generate(request: Request) -> Dataset:
    """Generate the dataset that the options of `load` ask for."""
    parsed = _all_commands()
    drafts = _all_drafts(parsed, request)
    count = len(drafts.command_ids)
    states = Stream(request.seed, "spatial").next_numbers(count)

    with progress_bar("generating the spatial set", count) as advance:
        commands = CommandList.spelling(GRAMMAR, request.language, parsed)
        batches = []
        for start in range(0, count, _SCENES_PER_BATCH):
            rows = slice(start, start + _SCENES_PER_BATCH)
            batch = _Drafts(*(array[rows] for array in drafts))
            scenes, succeeded = _draw(commands, batch, states[rows])
            batches.append(scenes.take(succeeded))
            advance(scenes.size)
        table = Table.build(benchmark_named("spatial"), commands, Scenes.concatenate(batches))

    examples = Examples(table, np.arange(len(table)))
    return make_splits(examples, request.held_out, request.seed, TEST_PERCENT)


def redraw(like: Examples, states: np.ndarray) -> tuple[Scenes, np.ndarray]:
    """Draw new scenes with the same commands, named objects and offsets, for `Benchmark.redraw`.

    Returns:
        The scenes, and whether each draw succeeded.
    """
    layouts = layouts_with_offsets(like.offsets, GRID_SIZE, states)
    drafts = _Drafts(like.command_ids, like.target_codes, like.reference_codes[:, 0], layouts)
    return _draw(like.commands, drafts, states)
