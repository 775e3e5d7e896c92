"""Generates gSCAN's compositional set and its length set from a seed, by the authors' recipe.

Every command is paired with every object that it can refer to, and every such pair gets a scene for
each direction and distance. Distractors are added, the oracle answers, and the hold-outs decide to
which split an example goes.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gscan_env.core.scenes import Scenes
from gscan_env.core.world import OFFICIAL, SIZE_OF, SIZES, WALL, World
from gscan_env.data.benchmark import Request, benchmark_named
from gscan_env.data.conditions import match_each
from gscan_env.data.dataset import Dataset
from gscan_env.data.holdouts import independent_of_distractors, make_splits
from gscan_env.data.selection import Examples
from gscan_env.data.storage import Table, check_size
from gscan_env.datasets.gscan.distractors import CONTRASTS, KIND_COUNT, add_distractors
from gscan_env.datasets.gscan.grammar import GRAMMAR, PHRASES, all_commands, match_scores
from gscan_env.datasets.gscan.layouts import (
    LAYOUT_LENGTH,
    directions_and_distances,
    draw_layouts,
    flat_cells,
    layouts_with_offsets,
    poses_facing_east,
)
from gscan_env.datasets.gscan.own_worlds import add_walls, replace_kinds
from gscan_env.language.command_list import CommandList
from gscan_env.language.commands import Phrase
from gscan_env.language.vocabulary import SIZE_WORDS
from gscan_env.utils.rng import Stream, scale_below


class _Drafts(NamedTuple):
    """Examples that have no distractors and no answers yet. Most conditions can judge them."""

    commands: CommandList
    command_ids: np.ndarray
    target_codes: np.ndarray
    layouts: np.ndarray
    """`[example, 4]`."""

    @property
    def offsets(self) -> np.ndarray:
        return self.layouts[:, 2:] - self.layouts[:, :2]

    def take(self, rows: np.ndarray) -> "_Drafts":
        layouts = self.layouts.take(rows, axis=0)
        return _Drafts(self.commands, self.command_ids[rows], self.target_codes[rows], layouts)


def possible_targets(phrases: Sequence[Phrase]) -> tuple[np.ndarray, np.ndarray]:
    """Return every pair of a phrase and an object that it can refer to.

    Returns:
        The phrase's position and the object's code, each `[pair]`.
    """
    phrase_ids, codes = np.nonzero(match_scores(phrases))
    # An object of the largest size cannot be called small, nor one of the smallest size big.
    contrasts = np.array([CONTRASTS[phrase.size] for phrase in phrases])
    has_contrast = np.isin(SIZE_OF[codes] + contrasts[phrase_ids], SIZES)
    return phrase_ids[has_contrast], codes[has_contrast]


def _has_more_kinds(world: World) -> bool:
    return len(world.object_types) > len(OFFICIAL.object_types)


def _draw_scenes(
    drafts: _Drafts, grid_size: int, wall_counts: np.ndarray, states: np.ndarray
) -> Scenes:
    """Put each draft's target on an empty grid, and add any walls and then the distractors."""
    commands, command_ids, target_codes, layouts = drafts
    world = commands.world
    agents, targets = layouts[:, :2], layouts[:, 2:]
    names_color = np.array([bool(command.color) for command in commands.outlines])
    contrasts = np.array([CONTRASTS[command.size] for command in commands.outlines], np.int8)

    # In a larger world, an object of the first official kind stands in. Its code is its size.
    official_codes = SIZE_OF[target_codes] if _has_more_kinds(world) else target_codes
    cells = np.zeros((len(layouts), grid_size, grid_size), world.code_type)
    grids = cells.reshape(len(cells), grid_size**2)
    grids[np.arange(len(grids)), flat_cells(targets, grid_size)] = official_codes

    if world.has_walls:
        add_walls(cells, layouts.astype(np.int64), wall_counts, states)
    add_distractors(
        grids,
        flat_cells(agents, grid_size),
        official_codes.astype(np.uint8),
        names_color[command_ids],
        contrasts[command_ids],
        grid_size**2 - wall_counts,
        states,
        np.arange(KIND_COUNT - 1),
    )
    if _has_more_kinds(world):
        shapes, colors = world.shape_of[target_codes], world.color_of[target_codes]
        replace_kinds(grids, shapes, colors, len(world.shapes), len(world.colors), states)
    return Scenes.plain(command_ids, cells, poses_facing_east(agents), targets)


def _in_own_world(drafts: _Drafts, commands: CommandList, stream: Stream) -> _Drafts:
    """Give each official draft a random verb, colour and shape, where its world has more of them.

    The number of examples so stays the same. `commands` are all those of the own world.
    """
    world, official = commands.world, drafts.commands
    adverb_count = len(official) // (len(OFFICIAL.verbs) * len(PHRASES))

    def positions(of: World) -> tuple[int, ...]:
        """Return how many values each part of a command takes, in the order of `all_commands`."""
        return len(of.verbs), 1 + len(of.colors), 1 + len(SIZE_WORDS), len(of.shapes), adverb_count

    def redrawn(values: np.ndarray, old: Sequence[Any], new: Sequence[Any]) -> np.ndarray:
        if len(new) == len(old):
            return values.astype(np.int64)
        return scale_below(stream.next_numbers(len(values)), np.array(len(new)))

    verbs, color_words, size_words, shapes, adverbs = np.unravel_index(
        drafts.command_ids, positions(OFFICIAL)
    )
    verbs = redrawn(verbs, OFFICIAL.verbs, world.verbs)
    shapes = redrawn(shapes, OFFICIAL.shapes, world.shapes)
    colors = redrawn(OFFICIAL.color_of[drafts.target_codes], OFFICIAL.colors, world.colors)
    color_words = np.where(color_words == 0, 0, 1 + colors)  # 0 is a phrase without a colour.

    parts = verbs, color_words, size_words, shapes, adverbs
    codes = (shapes * len(world.colors) + colors) * len(SIZES) + SIZE_OF[drafts.target_codes]
    command_ids = np.ravel_multi_index(parts, positions(world))
    return _Drafts(commands, command_ids, codes.astype(world.code_type), drafts.layouts)


def _all_drafts(request: Request, name: str, adverbs: Sequence[str]) -> _Drafts:
    """Return a draft for each command, each of its targets, and each direction and distance."""
    grid_size = request.grid_size
    commands = CommandList.spelling(GRAMMAR, request.language, list(all_commands(adverbs)))
    command_ids, codes = possible_targets([command.head for command in commands.outlines])
    wanted = directions_and_distances(grid_size, request.resampling)
    cause = f"grid_size {grid_size} with resampling {request.resampling}"
    check_size(len(codes) * len(wanted), grid_size, cause)

    # As in the official data, all commands that have the same target share its layouts.
    layouts_by_object = draw_layouts(wanted, grid_size, Stream(request.seed, name, "layouts"))
    return _Drafts(
        commands,
        command_ids.repeat(len(wanted)),
        codes.astype(np.uint8).repeat(len(wanted)),
        layouts_by_object[codes - 1].reshape(-1, LAYOUT_LENGTH),
    )


def generate(request: Request, name: str, adverbs: Sequence[str], test_percent: int) -> Dataset:
    """Generate one of gSCAN's datasets.

    Args:
        request: the options of `load`.
        name: the dataset's name, from which its random streams follow.
        adverbs: the adverbs that its commands have.
        test_percent: the share of the examples that meet no hold-out which goes to split A.
    """
    benchmark = benchmark_named().in_world(request.world)
    drafts = _all_drafts(request, name, adverbs)
    if request.world != OFFICIAL:
        outlines = list(all_commands(adverbs, request.world))
        commands = CommandList.spelling(benchmark.grammar, request.language, outlines)
        drafts = _in_own_world(drafts, commands, Stream(request.seed, name, "own world"))

    # An example that meets several hold-outs belongs to no split, so it needs no scene.
    hold_outs_met = match_each(drafts, independent_of_distractors(request.held_out)).sum(axis=0)
    drafts = drafts.take(np.flatnonzero(hold_outs_met <= 1))

    shared_state = Stream(request.seed, name, "distractors").state
    wall_counts = np.full(len(drafts.layouts), request.walls)
    scenes = _draw_scenes(drafts, request.grid_size, wall_counts, shared_state)
    table = Table.build(benchmark, drafts.commands, scenes)
    examples = Examples(table, np.arange(len(table)))
    return make_splits(examples, request.held_out, request.seed, test_percent)


def redraw(like: Examples, states: np.ndarray) -> tuple[Scenes, np.ndarray]:
    """Draw new scenes with the same commands, target objects and offsets, for `Benchmark.redraw`.

    Returns:
        The scenes, and whether each draw succeeded, which here it always does.
    """
    grid_size = like.table.grid_size
    layouts = layouts_with_offsets(like.offsets, grid_size, states)
    drafts = _Drafts(like.commands, like.command_ids, like.target_codes, layouts)
    wall_counts = np.zeros(len(like), np.int64)
    if like.world.has_walls:
        wall_counts = (like.cells == WALL).sum(axis=(1, 2))
    return _draw_scenes(drafts, grid_size, wall_counts, states), np.ones(len(like), bool)
