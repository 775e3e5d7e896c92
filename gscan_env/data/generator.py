"""The benchmark's recipe: the compositional set and the length set, from a seed."""

import numpy as np

from gscan_env import oracle
from gscan_env.data.dataset import Dataset
from gscan_env.data.examples import Examples
from gscan_env.data.splits import LONGEST_IN_LENGTH_TRAINING, held_out_conditions
from gscan_env.data.table import Table
from gscan_env.errors import GscanError, whole_number
from gscan_env.jit import compiled, inlined
from gscan_env.language.commands import Command, Language, all_commands
from gscan_env.language.reference import preferences
from gscan_env.language.vocabulary import ADVERBS
from gscan_env.rng import Stream, below
from gscan_env.world.state import (
    COLORS,
    COLUMN_STEP,
    KINDS,
    MAX_GRID_SIZE,
    ROW_STEP,
    SHAPES,
    SIZE_OF,
    SIZES,
)

GRID_SIZES = {"compositional": 6, "length": 12}
RESAMPLING = 5
MAX_EXAMPLES = 10_000_000
MAX_CELLS = 2_000_000_000
_TEST_PERCENT = {"compositional": 10, "length": 20}
_SIZE_SIGNS = {"": 0, "small": 1, "big": -1}
"""The direction in which rivals' sizes differ from the target's."""
_N_SIZES, _N_COLORS, _N_PAIRS = len(SIZES), len(COLORS), len(SHAPES) * len(COLORS)
_OTHER_PAIRS = 5


def _offset_plan(grid_size: int, resampling: int) -> list[tuple[int, int, int]]:
    """(row sign, column sign, distance) for every layout."""
    far, plan = grid_size - 1, []
    for down, right in zip(ROW_STEP.tolist(), COLUMN_STEP.tolist(), strict=True):
        for distance in range(1, far + 1):
            plan += [(down, right, distance)] * (1 if distance in (1, far) else resampling)
    for down, right in ((-1, 1), (1, 1), (1, -1), (-1, -1)):
        for distance in range(2, 2 * far + 1):
            plan += [(down, right, distance)] * (1 if distance == 2 * far else resampling)
    return plan


def _draw_layout(
    down: int, right: int, distance: int, grid_size: int, stream: Stream
) -> tuple[int, int, int, int]:
    """The agent's row and column, then the target's."""
    far = grid_size - 1
    vertical = distance * abs(down)
    if down and right:
        vertical = stream.between(max(1, distance - far), min(far, distance - 1))
    down, right = down * vertical, right * (distance - vertical)
    row = stream.between(max(0, -down), min(far, far - down))
    column = stream.between(max(0, -right), min(far, far - right))
    return row, column, row + down, column + right


def _denotations(commands: list[Command]) -> np.ndarray:
    """Every (command, object code) where the command can mean that object."""
    pairs = []
    for i, (command, scores) in enumerate(zip(commands, preferences(commands), strict=True)):
        codes = np.flatnonzero(scores)
        rival_sizes = SIZE_OF[codes] + _SIZE_SIGNS[command.size]
        pairs += [(i, code) for code in codes[np.isin(rival_sizes, SIZES)]]
    return np.array(pairs)


@inlined
def _place(cells: np.ndarray, agent: int, room: int, pair: int, size: int, rng: np.ndarray) -> int:
    """Put an object on a random free cell, if the grid has one, and return how many are left."""
    while room > 0:
        cell = below(rng, 0, len(cells))
        if cells[cell] == 0 and cell != agent:
            cells[cell] = pair * _N_SIZES + size
            return room - 1
    return 0


@inlined
def _rival_size(size: int, sign: int, rng: np.ndarray) -> int:
    return size + sign * (1 + below(rng, 0, _N_SIZES - size if sign > 0 else size - 1))


@compiled
def _furnish(
    cells: np.ndarray,
    agents: np.ndarray,
    codes: np.ndarray,
    names_color: np.ndarray,
    signs: np.ndarray,
    rng: np.ndarray,
) -> None:
    """Add distractors to flat grids that hold their targets. A pair is a shape and a colour."""
    others = np.arange(_N_PAIRS - 1)
    for i in range(len(cells)):
        world, agent, room, sign = cells[i], agents[i], cells.shape[1] - 2, signs[i]
        own, size = (codes[i] - 1) // _N_SIZES, SIZE_OF[codes[i]]
        if not sign and not names_color[i]:
            pair = own - own % _N_COLORS + _N_COLORS + below(rng, 0, _N_PAIRS - _N_COLORS)
            _place(world, agent, room, pair % _N_PAIRS, 1 + below(rng, 0, _N_SIZES), rng)
            continue
        if sign:
            room = _place(world, agent, room, own, _rival_size(size, sign, rng), rng)
        for j in range(_OTHER_PAIRS):
            pick = j + below(rng, 0, len(others) - j)
            others[j], others[pick] = others[pick], others[j]
            pair = (own + 1 + others[j]) % _N_PAIRS
            rival = not names_color[i] and pair // _N_COLORS == own // _N_COLORS
            for _ in range(2 if sign else 1):
                drawn = _rival_size(size, sign, rng) if rival else 1 + below(rng, 0, _N_SIZES)
                room = _place(world, agent, room, pair, drawn, rng)


def _divide(table: Table, rows: np.ndarray, test_percent: int, seed: int) -> dict[str, np.ndarray]:
    rows = rows[Stream(seed, "division").permutation(len(rows))]
    keys = Examples(table, rows).equivalence_keys()
    tests = len(rows) * test_percent // 100
    devs = (len(rows) - tests) // 100
    novel = ~np.isin(keys[:tests], keys[tests:])
    return {
        "train": rows[tests + devs :],
        "dev": rows[tests : tests + devs],
        "random": rows[:tests][novel],
    }


def generate(name: str, seed: int, grid_size: int, resampling: int, language: Language) -> Dataset:
    """The data set `name`, with every `cautiously` example still in split G."""
    grid_size = whole_number("grid_size", grid_size, 3, MAX_GRID_SIZE)
    plan = _offset_plan(grid_size, whole_number("resampling", resampling, 1, 100))
    commands = list(all_commands(ADVERBS if name == "compositional" else ()))
    pairs = _denotations(commands)
    total = len(pairs) * len(plan)
    if total > MAX_EXAMPLES or total * grid_size**2 > MAX_CELLS:
        raise GscanError(
            f"grid_size {grid_size} with resampling {resampling} would make {total:,} examples; "
            f"the limits are {MAX_EXAMPLES:,} examples and {MAX_CELLS:,} cells. Lower one of them"
        )

    stream = Stream(seed, name, "layouts")
    layouts = [[_draw_layout(*offset, grid_size, stream) for offset in plan] for _ in KINDS]
    places = np.array(layouts, np.int16)[pairs[:, 1] - 1].reshape(-1, 4)
    which, codes = np.repeat(pairs, len(plan), axis=0).T
    conditions = {}
    if name == "compositional":
        conditions = held_out_conditions(commands, which, codes, places[:, 2:] - places[:, :2])
        kept = np.sum(list(conditions.values()), axis=0) <= 1
        which, codes, places = which[kept], codes[kept], places[kept]
        conditions = {split: met[kept] for split, met in conditions.items()}

    poses, targets = np.pad(places[:, :2], ((0, 0), (0, 1))), places[:, 2:]
    cells = np.zeros((len(which), grid_size, grid_size), np.uint8)
    cells[np.arange(len(which)), *targets.T] = codes
    _furnish(
        cells.reshape(len(cells), -1),
        places[:, 0] * grid_size + places[:, 1],
        np.ascontiguousarray(codes),
        np.array([bool(command.color) for command in commands])[which],
        np.array([_SIZE_SIGNS[command.size] for command in commands])[which],
        Stream(seed, name, "distractors").state,
    )
    actions = oracle.demonstrate(language, commands, which, cells, poses, targets)
    words = [language.from_english(command.words) for command in commands]
    table = Table.build(language, words, which, cells, poses, targets, actions)

    if name == "length":
        conditions = {"length": actions.lengths > LONGEST_IN_LENGTH_TRAINING}
    rows = {split: np.flatnonzero(met) for split, met in conditions.items()}
    ordinary = np.flatnonzero(~np.any(list(conditions.values()), axis=0))
    return Dataset(table, rows | _divide(table, ordinary, _TEST_PERCENT[name], seed))
