"""The recipe of Qiu et al.: a reference beside the target, and copies of the target without one."""

import itertools
from typing import Any

import numpy as np

from gscan_env.benchmarks.gscan.generator import (
    SIZE_SIGNS,
    add_distractors,
    denotations,
    place_anywhere,
    rival_size,
)
from gscan_env.benchmarks.gscan.grammar import PHRASES
from gscan_env.benchmarks.gscan.layouts import offset_plan
from gscan_env.benchmarks.spatial.grammar import (
    GRAMMAR,
    NEXT_TO,
    RELATIONS,
    STEPS,
    best_scores,
    encode,
    neighbour,
    reference_of,
)
from gscan_env.data.benchmark import Request, benchmark_named
from gscan_env.data.dataset import Dataset
from gscan_env.data.holdouts import TEST_PERCENT, dealt
from gscan_env.data.selection import Examples
from gscan_env.data.storage import Table, check_size
from gscan_env.language.command_list import CommandList
from gscan_env.language.commands import Clause, Command
from gscan_env.language.vocabulary import VERBS
from gscan_env.support.jit import compiled, inlined
from gscan_env.support.progress import progress_bar
from gscan_env.support.rng import Stream, below, upcoming
from gscan_env.world.state import COLORS, OBJECT_TYPES, SHAPES, SIZE_OF, SIZES, Scenes

_SIZE = 6
_PLAN = np.array(offset_plan(_SIZE, 1))
_N_CODES, _N_SIZES, _N_COLORS, _N_SHAPES = len(OBJECT_TYPES), len(SIZES), len(COLORS), len(SHAPES)
_TRIES = 100
_AT_ONCE = 50_000

ORDER = np.dtype([(name, "i8") for name in ("command", "code", "reference", "down", "right")])
"""What one scene must have. A reference of 0, and an offset of 0 and 0, are left to chance."""


@inlined
def _offset(rng: np.ndarray) -> tuple[int, int]:
    entry = _PLAN[below(rng, 0, len(_PLAN))]
    down, right, distance = entry[0], entry[1], entry[2]
    vertical = distance * abs(down)
    if down and right:
        least = max(1, distance - _SIZE + 1)
        vertical = least + below(rng, 0, min(_SIZE - 1, distance - 1) - least + 1)
    return down * vertical, right * (distance - vertical)


@inlined
def _side(relation: int, rng: np.ndarray) -> int:
    return below(rng, 0, len(STEPS)) if relation == NEXT_TO else relation


@inlined
def _layout(order: Any, relation: int, rng: np.ndarray) -> tuple[int, int, int]:
    """The places of the agent, the target and the reference. The last is -1 if none was found."""
    for _ in range(_TRIES):
        down, right = (order.down, order.right) if order.down or order.right else _offset(rng)
        row = max(down, 0) + below(rng, 0, _SIZE - abs(down))
        column = max(right, 0) + below(rng, 0, _SIZE - abs(right))
        target = row * _SIZE + column
        beside = neighbour(_SIZE, target, _side(relation, rng))
        if beside >= 0:
            break
    return target - down * _SIZE - right, target, beside


@inlined
def _reference(code: int, head: Any, other: Any, sign: int, rng: np.ndarray) -> int:
    """An object that the second phrase can mean and the first does not, or 0."""
    chosen = seen = 0
    for each in range(1, _N_CODES + 1):
        if other[each] and head[each] < head[code] and 1 <= SIZE_OF[each] + sign <= _N_SIZES:
            seen += 1
            chosen = each if below(rng, 0, seen) == 0 else chosen
    return chosen


@inlined
def _bystander(head: np.ndarray, other: np.ndarray, rng: np.ndarray) -> int:
    while True:
        code = 1 + below(rng, 0, _N_CODES)
        if not head[code] and not other[code]:
            return code


@inlined
def _add_copy(world: Any, places: Any, relation: int, side: int, partner: int, rng: Any) -> None:
    """A copy of the target, with the object `partner`, if that is not 0, on one side."""
    agent, target, reference = places
    for _ in range(_TRIES):
        cell = below(rng, 0, len(world))
        apart = max(abs(cell // _SIZE - reference // _SIZE), abs(cell % _SIZE - reference % _SIZE))
        if world[cell] or cell == agent or (relation == NEXT_TO and apart <= 1):
            continue
        beside = neighbour(_SIZE, cell, side)
        if not partner or (beside >= 0 and beside != agent and not world[beside]):
            world[cell] = world[target]
            if partner:
                world[beside] = partner
            return


@inlined
def _add_copies(world: Any, places: Any, relation: int, phrases: Any, sign: int, rng: Any) -> None:
    twin = int(world[places[2]])
    for copy in range(1 + below(rng, 0, 2)):
        side, partner = _side(relation, rng), 0
        company = below(rng, 0, 2 if relation == NEXT_TO else 3)
        if sign and copy == 0:
            partner = twin - SIZE_OF[twin] + rival_size(SIZE_OF[twin], sign, rng)
        elif company == 1:
            partner = _bystander(phrases[0], phrases[1], rng)
        elif company == 2:
            side, partner = (side + 1 + below(rng, 0, len(STEPS) - 1)) % len(STEPS), twin
        _add_copy(world, places, relation, side, partner, rng)


@compiled
def _add_gscans(world: Any, agent: int, code: int, wording: Any, other: Any, rng: Any) -> None:
    """gSCAN's distractors for the first phrase, less those that fit the second."""
    before, room = world.copy(), len(world) - int(np.count_nonzero(world)) - 1
    names_color, sign = wording[0], wording[1]
    if names_color or sign:
        others = np.arange(_N_SHAPES * _N_COLORS - 1)
        add_distractors(world, agent, room, code, names_color > 0, sign, others, rng)
    else:
        shape = ((code - 1) // (_N_COLORS * _N_SIZES) + 1 + below(rng, 0, 2)) % _N_SHAPES
        for _ in range(2):
            pair = shape * _N_COLORS + below(rng, 0, _N_COLORS)
            room = place_anywhere(world, agent, room, pair, 1 + below(rng, 0, _N_SIZES), rng)
    for cell in range(len(world)):
        if not before[cell] and other[world[cell]]:
            world[cell] = 0


@compiled
def _draw(orders: Any, encoded: Any, wordings: Any, states: Any) -> tuple[np.ndarray, np.ndarray]:
    """Flat grids, and the places of `_layout`, in which a reference at -1 marks a failure."""
    heads, others, relations = encoded
    worlds = np.zeros((len(orders), _SIZE**2), np.uint8)
    layouts = np.zeros((len(orders), 3), np.int64)
    for i in range(len(orders)):
        order, world, rng = orders[i], worlds[i], states[i : i + 1]
        phrases, relation = (heads[order.command], others[order.command]), relations[order.command]
        wording = wordings[order.command]
        places = agent, target, beside = _layout(order, relation, rng)
        twin = order.reference or _reference(order.code, *phrases, wording[2], rng)
        world[target] = order.code
        if twin and beside >= 0:
            world[beside] = twin
            _add_copies(world, places, relation, phrases, wording[2], rng)
            _add_gscans(world, agent, order.code, wording, phrases[1], rng)
        best = best_scores(world, *phrases)
        fits = reference_of(world, _SIZE, target, relation, phrases, best, beside) == beside
        layouts[i, 0], layouts[i, 1], layouts[i, 2] = agent, target, beside if fits else -1
    return worlds, layouts


def _scenes(commands: CommandList, orders: np.ndarray, states: Any) -> tuple[Scenes, np.ndarray]:
    ids, orders = orders["command"], orders.copy()
    used, orders["command"] = np.unique(ids, return_inverse=True)
    outlines = [commands.outlines[i] for i in used.tolist()]
    wordings = [
        (bool(c.color), SIZE_SIGNS[c.size], SIZE_SIGNS[c.clauses[0].reference.size])
        for c in outlines
    ]
    worlds, layouts = _draw(orders, encode(outlines), np.array(wordings, np.int64), states)
    agents, targets = (np.stack(np.divmod(layouts[:, i], _SIZE), axis=1) for i in (0, 1))
    poses = np.pad(agents, ((0, 0), (0, 1)))
    scenes = Scenes.plain(ids.copy(), worlds.reshape(-1, _SIZE, _SIZE), poses, targets)
    return scenes._replace(references=layouts[:, 2:].astype(np.int16)), layouts[:, 2] >= 0


def redraw(like: Examples, states: np.ndarray) -> tuple[Scenes, np.ndarray]:
    """The same commands, target and reference objects and offsets, in new surroundings."""
    orders = np.zeros(len(like), ORDER)
    orders["command"], orders["code"] = like.command_ids, like.target_codes
    orders["reference"] = like.reference_codes[:, 0]
    orders["down"], orders["right"] = like.offsets.T
    return _scenes(like.commands, orders, states)


def generate(request: Request) -> Dataset:
    rests = list(itertools.product(VERBS, RELATIONS, range(len(PHRASES) - 1)))
    outlines = [
        Command(verb, *head, "", (Clause(relation, PHRASES[other + (other >= h)]),))
        for h, head in enumerate(PHRASES)
        for verb, relation, other in rests
    ]
    heads, codes = denotations(PHRASES).T
    count = len(heads) * len(rests) * request.resampling
    check_size(count, _SIZE, f"resampling {request.resampling}")
    orders = np.zeros(count, ORDER)
    ids = heads[:, None] * len(rests) + np.arange(len(rests))
    orders["command"] = ids.repeat(request.resampling)
    orders["code"] = codes.repeat(len(rests) * request.resampling)
    states, parts = upcoming(Stream(request.seed, "spatial").state, count)[0], []
    with progress_bar("generating the spatial set", count) as advance:
        commands = CommandList.spelling(GRAMMAR, request.language, outlines)
        for first in range(0, count, _AT_ONCE):
            part = slice(first, first + _AT_ONCE)
            scenes, drawn = _scenes(commands, orders[part], states[part])
            parts.append(scenes.take(drawn))
            advance(scenes.size)
        table = Table.build(benchmark_named("spatial"), commands, Scenes.concatenate(parts))
    examples = Examples(table, np.arange(len(table)))
    return dealt(examples, request.held_out, request.seed, TEST_PERCENT)
