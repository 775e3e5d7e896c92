"""gSCAN's recipe: the compositional set and the length set, from a seed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gscan_env.core.world import COLORS, SHAPES, SIZE_OF, SIZES, Scenes
from gscan_env.data.benchmark import Request, benchmark_named
from gscan_env.data.dataset import Dataset
from gscan_env.data.holdouts import dealt, decided_by_draft, meeting
from gscan_env.data.selection import Examples
from gscan_env.data.storage import Table, check_size
from gscan_env.datasets.gscan.grammar import GRAMMAR, all_commands, preferences
from gscan_env.datasets.gscan.layouts import draw_layouts, facing_east, offset_plan, shifted
from gscan_env.language.command_list import CommandList
from gscan_env.language.commands import Phrase
from gscan_env.utils.jit import compilable, kernel
from gscan_env.utils.rng import Stream, below

SIZE_SIGNS = {"": 0, "small": 1, "big": -1}
"""The direction in which rivals' sizes differ from the target's."""
_N_SIZES, _N_COLORS, _N_PAIRS = len(SIZES), len(COLORS), len(SHAPES) * len(COLORS)
_OTHER_PAIRS = 5


class _Drafts(NamedTuple):
    """Examples that have no distractors and no answers yet."""

    commands: CommandList
    command_ids: np.ndarray
    target_codes: np.ndarray
    offsets: np.ndarray


def denotations(phrases: Sequence[Phrase]) -> np.ndarray:
    """Every (phrase, object code) where the phrase can mean that object."""
    pairs = []
    for i, (phrase, scores) in enumerate(zip(phrases, preferences(phrases), strict=True)):
        codes = np.flatnonzero(scores)
        rival_sizes = SIZE_OF[codes] + SIZE_SIGNS[phrase.size]
        pairs += [(i, code) for code in codes[np.isin(rival_sizes, SIZES)]]
    return np.array(pairs)


@compilable
def place_anywhere(
    cells: np.ndarray, agent: int, room: int, pair: int, size: int, rng: np.ndarray
) -> int:
    """Put an object on a random free cell, if the grid has one, and return how many are left."""
    while room > 0:
        cell = below(rng, 0, len(cells))
        if cells[cell] == 0 and cell != agent:
            cells[cell] = pair * _N_SIZES + size
            return room - 1
    return 0


@compilable
def rival_size(size: int, sign: int, rng: np.ndarray) -> int:
    return size + sign * (1 + below(rng, 0, _N_SIZES - size if sign > 0 else size - 1))


@compilable
def add_distractors(
    world: np.ndarray,
    agent: int,
    room: int,
    code: int,
    names_color: bool,
    sign: int,
    others: np.ndarray,
    rng: np.ndarray,
) -> None:
    """Furnish a flat grid with `room` free cells. A pair is a shape and a colour.

    `others` is any order of the numbers below 11, which it shuffles further.
    """
    own, size = (code - 1) // _N_SIZES, SIZE_OF[code]
    if not sign and not names_color:
        pair = own - own % _N_COLORS + _N_COLORS + below(rng, 0, _N_PAIRS - _N_COLORS)
        place_anywhere(world, agent, room, pair % _N_PAIRS, 1 + below(rng, 0, _N_SIZES), rng)
        return
    if sign:
        room = place_anywhere(world, agent, room, own, rival_size(size, sign, rng), rng)
    for j in range(_OTHER_PAIRS):
        pick = j + below(rng, 0, len(others) - j)
        others[j], others[pick] = others[pick], others[j]
        pair = (own + 1 + others[j]) % _N_PAIRS
        rival = not names_color and pair // _N_COLORS == own // _N_COLORS
        for _ in range(2 if sign else 1):
            drawn = rival_size(size, sign, rng) if rival else 1 + below(rng, 0, _N_SIZES)
            room = place_anywhere(world, agent, room, pair, drawn, rng)


@kernel
def _furnish(
    cells: np.ndarray,
    agents: np.ndarray,
    codes: np.ndarray,
    names_color: np.ndarray,
    signs: np.ndarray,
    states: np.ndarray,
    others: np.ndarray,
) -> None:
    """With one random state the grids share it; with one each, none depends on another."""
    separate, room = len(states) == len(cells), cells.shape[1] - 2
    for i in range(len(cells)):
        if separate:
            for j in range(len(others)):
                others[j] = j
        rng = states[i if separate else 0 :]
        add_distractors(cells[i], agents[i], room, codes[i], names_color[i], signs[i], others, rng)


def _scenes(
    commands: CommandList,
    which: np.ndarray,
    codes: np.ndarray,
    layouts: np.ndarray,
    grid_size: int,
    states: np.ndarray,
) -> Scenes:
    targets = layouts[:, 2:]
    cells = np.zeros((len(which), grid_size, grid_size), np.uint8)
    cells[np.arange(len(which)), *targets.T] = codes
    _furnish(
        cells.reshape(len(cells), grid_size**2),
        layouts[:, 0] * grid_size + layouts[:, 1],
        codes.astype(np.int64),
        np.array([bool(command.color) for command in commands.outlines])[which],
        np.array([SIZE_SIGNS[command.size] for command in commands.outlines])[which],
        states,
        np.arange(_N_PAIRS - 1),
    )
    return Scenes.plain(which, cells, facing_east(layouts), targets)


def redraw(like: Examples, states: np.ndarray) -> tuple[Scenes, np.ndarray]:
    """The same commands, target objects and offsets, elsewhere and among new distractors."""
    size = like.table.grid_size
    layouts = shifted(like.offsets, size, states)
    scenes = _scenes(like.commands, like.command_ids, like.target_codes, layouts, size, states)
    return scenes, np.ones(len(like), bool)


def generate(name: str, adverbs: Sequence[str], test_percent: int, request: Request) -> Dataset:
    seed, grid_size = request.seed, request.grid_size
    plan = offset_plan(grid_size, request.resampling)
    commands = CommandList.spelling(GRAMMAR, request.language, list(all_commands(adverbs)))
    pairs = denotations([command.head for command in commands.outlines])
    cause = f"grid_size {grid_size} with resampling {request.resampling}"
    check_size(len(pairs) * len(plan), grid_size, cause)

    layouts = draw_layouts(plan, grid_size, Stream(seed, name, "layouts"))
    layouts = layouts[pairs[:, 1] - 1].reshape(-1, 4)
    which, codes = np.repeat(pairs, len(plan), axis=0).T
    # What would be dropped for meeting several conditions is never furnished.
    drafts = _Drafts(commands, which, codes, layouts[:, 2:] - layouts[:, :2])
    kept = meeting(drafts, decided_by_draft(request.held_out)).sum(0) <= 1
    which, codes, layouts = which[kept], codes[kept], layouts[kept]
    del drafts

    state = Stream(seed, name, "distractors").state
    scenes = _scenes(commands, which, codes, layouts, grid_size, state)
    table = Table.build(benchmark_named(), commands, scenes)
    return dealt(Examples(table, np.arange(len(table))), request.held_out, seed, test_percent)
