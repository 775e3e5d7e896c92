"""The recipe of Qiu et al.: a reference beside the target, and copies of the target without one."""

import itertools
from typing import Any

import numpy as np

from gscan_env.core.world import COLORS, OBJECT_TYPES, SHAPES, SIZE_OF, SIZES, Scenes
from gscan_env.data.benchmark import Request, benchmark_named
from gscan_env.data.dataset import Dataset
from gscan_env.data.holdouts import TEST_PERCENT, dealt
from gscan_env.data.selection import Examples
from gscan_env.data.storage import Table, check_size
from gscan_env.datasets.gscan.generator import SIZE_SIGNS, denotations, rival_size
from gscan_env.datasets.gscan.grammar import PHRASES
from gscan_env.datasets.gscan.layouts import draw_layouts, facing_east, offset_plan, shifted
from gscan_env.datasets.spatial.grammar import (
    GRAMMAR,
    NEXT_TO,
    RELATIONS,
    STEPS,
    encode,
    neighbour,
)
from gscan_env.language.command_list import CommandList
from gscan_env.language.commands import Clause, Command
from gscan_env.language.vocabulary import VERBS
from gscan_env.utils.jit import compilable, compiled
from gscan_env.utils.progress import progress_bar
from gscan_env.utils.rng import Stream, below, upcoming

_SIZE = 6
_N_CODES, _N_SIZES, _N_COLORS, _N_SHAPES = len(OBJECT_TYPES), len(SIZES), len(COLORS), len(SHAPES)
_N_PAIRS = _N_SHAPES * _N_COLORS
_TRIES = 4
_AT_ONCE = 50_000


@compilable
def _free_cell(world: np.ndarray, agent: int, rng: np.ndarray) -> int:
    while True:
        cell = below(rng, 0, len(world))
        if not world[cell] and cell != agent:
            return cell


@compilable
def _free_neighbour(world: np.ndarray, agent: int, place: int, but: int, rng: np.ndarray) -> int:
    """On any side `but` one, which may be NEXT_TO for none; -1 if there is none."""
    chosen, seen = -1, 0
    for side in range(len(STEPS)):
        cell = neighbour(_SIZE, place, side)
        if side != but and cell >= 0 and cell != agent and not world[cell]:
            seen += 1
            chosen = cell if below(rng, 0, seen) == 0 else chosen
    return chosen


@compilable
def _stands_by(place: int, relation: int, reference: int) -> bool:
    found = False
    for side in range(len(STEPS)):
        named = (relation == side) | (relation == NEXT_TO)
        found |= named & (neighbour(_SIZE, place, side) == reference)
    return found


@compilable
def _reference(code: int, head: Any, other: Any, sign: int, rng: np.ndarray) -> int:
    """An object that the second phrase can mean and the first does not, or 0."""
    chosen = seen = 0
    for each in range(1, _N_CODES + 1):
        if other[each] and head[each] < head[code] and 1 <= SIZE_OF[each] + sign <= _N_SIZES:
            seen += 1
            chosen = each if below(rng, 0, seen) == 0 else chosen
    return chosen


@compilable
def _contrast(code: int, sign: int, rng: np.ndarray) -> int:
    return code - SIZE_OF[code] + rival_size(SIZE_OF[code], sign, rng) if sign else 0


@compiled
def _distractors(code: int, wording: Any, scores: Any, limit: int, rng: Any) -> np.ndarray:
    """gSCAN's distractors for a phrase, in groups of two codes, or of one and a 0.

    Those that the other phrase `scores` at `limit` or above are left out.
    """
    names_color, sign = wording[0], wording[1]
    own, groups = (code - 1) // _N_SIZES, np.zeros((_N_PAIRS, 2), np.int64)
    for pair in range(_N_PAIRS):
        same_shape = pair // _N_COLORS == own // _N_COLORS
        bare = not (names_color or sign)
        if pair == own or (bare and (same_shape or pair % _N_COLORS)):
            continue
        for j in range(1 if names_color and not sign else 2):
            rival = same_shape and not names_color
            size = rival_size(SIZE_OF[code], sign, rng) if rival else 1 + below(rng, 0, _N_SIZES)
            drawn = (pair + (below(rng, 0, _N_COLORS) if bare else 0)) * _N_SIZES + size
            groups[pair, j] = drawn * (scores[drawn] < limit)
    return groups[groups[:, 0] + groups[:, 1] > 0]


@compiled
def _add_copies(world: Any, places: Any, relation: int, phrases: Any, words: Any, rng: Any) -> bool:
    """One or two copies of the target, each with a neighbour on a random side, or with none."""
    agent, target, beside = places
    (head, other), code, twin = phrases, int(world[target]), int(world[beside])
    contrast = _contrast(twin, words[1], rng)
    bystanders = _distractors(twin, words, head, head[code], rng).reshape(-1)
    if head[contrast] >= head[code] or not len(bystanders):
        return False

    copies, tries = np.zeros(1 + below(rng, 0, 2), np.int64), 0
    for i in range(len(copies)):
        while True:
            copies[i] = _free_cell(world, agent, rng)
            if relation == NEXT_TO and _stands_by(copies[i], relation, beside):
                continue
            if other[code] < other[twin] or not _stands_by(copies[i], relation, target):
                break
            if (tries := tries + 1) == _TRIES:
                return False
        world[copies[i]] = code

    for i in range(len(copies)):
        company = below(rng, 0, 2 if relation == NEXT_TO else 3)
        partner = contrast * (i == 0)
        is_twin = partner == 0 and company == 2
        while partner == 0 and company == 1:
            partner = bystanders[below(rng, 0, len(bystanders))]
        cell = _free_neighbour(world, agent, copies[i], relation if is_twin else NEXT_TO, rng)
        if cell >= 0:
            world[cell] = twin if is_twin else partner
    return True


@compiled
def _add_gscans(world: Any, places: Any, other: Any, words: Any, rng: Any) -> None:
    """Half of gSCAN's groups for the first phrase, less the objects that the second would pick."""
    agent, code, limit = places[0], int(world[places[1]]), other[world[places[2]]]
    contrast, groups = _contrast(code, words[1], rng), _distractors(code, words, other, limit, rng)
    world[_free_cell(world, agent, rng)] = contrast * (other[contrast] < limit)
    for i in range(min(max(len(groups) // 2, 1), len(groups))):
        pick = i + below(rng, 0, len(groups) - i)
        for j in range(2):
            world[_free_cell(world, agent, rng)] = groups[pick, j]
            groups[pick, j] = groups[i, j]


@compiled
def _draw(orders: Any, encoded: Any, wordings: Any, states: Any) -> tuple[np.ndarray, np.ndarray]:
    """Flat grids, and each reference's place, which is -1 where the draw has failed.

    An order is a command, the target's code, the reference's or 0, the agent's and target's places.
    """
    heads, others, relations = encoded
    worlds, references = np.zeros((len(orders), _SIZE**2), np.uint8), np.full(len(orders), -1)
    for i in range(len(orders)):
        (command, code, twin, agent, target), world, rng = orders[i], worlds[i], states[i : i + 1]
        phrases, relation = (heads[command], others[command]), relations[command]
        world[target], words = code, wordings[command]
        twin = twin or _reference(code, *phrases, words[1, 1], rng)
        if relation == NEXT_TO:
            beside = _free_neighbour(world, agent, target, NEXT_TO, rng)
        else:
            beside = neighbour(_SIZE, target, relation)
        if twin and beside >= 0:
            world[beside], places = twin, (agent, target, beside)
            if _add_copies(world, places, relation, phrases, words[1], rng):
                _add_gscans(world, places, phrases[1], words[0], rng)
                references[i] = beside
    return worlds, references


def _scenes(
    commands: CommandList, ids: np.ndarray, codes: np.ndarray, layouts: np.ndarray, states: Any
) -> tuple[Scenes, np.ndarray]:
    """`codes` has each target's, and its reference's or 0. Also says which draws succeeded."""
    used, which = np.unique(ids, return_inverse=True)
    outlines = [commands.outlines[i] for i in used.tolist()]
    wordings = [[(bool(p.color), SIZE_SIGNS[p.size]) for p in c.phrases] for c in outlines]
    orders = np.c_[which, codes, layouts.reshape(-1, 2, 2) @ [_SIZE, 1]].astype(np.int64)
    worlds, references = _draw(orders, encode(outlines), np.array(wordings, np.int64), states)
    cells = worlds.reshape(-1, _SIZE, _SIZE)
    scenes = Scenes.plain(ids.copy(), cells, facing_east(layouts), layouts[:, 2:])
    return scenes._replace(references=references[:, None].astype(np.int16)), references >= 0


def redraw(like: Examples, states: np.ndarray) -> tuple[Scenes, np.ndarray]:
    """The same commands, target and reference objects and offsets, in new surroundings."""
    codes = np.c_[like.target_codes, like.reference_codes[:, 0]]
    layouts = shifted(like.offsets, _SIZE, states)
    return _scenes(like.commands, like.command_ids, codes, layouts, states)


def _layouts(codes: np.ndarray, relations: np.ndarray, request: Request) -> np.ndarray:
    """`[row, resampling, 4]`. As in gSCAN, all commands share each object's 56 layouts."""
    stream = Stream(request.seed, "spatial", "layouts")
    layouts = draw_layouts(offset_plan(_SIZE, 1), _SIZE, stream)
    chosen = np.zeros((len(codes), request.resampling, 4), np.int16)
    for code, relation in np.ndindex(_N_CODES, len(RELATIONS)):
        beside = layouts[code, :, 2:] + (0 if relation == NEXT_TO else STEPS[relation])
        fitting = layouts[code, ((beside >= 0) & (beside < _SIZE)).all(1)]
        rows = np.flatnonzero((codes == code + 1) & (relations == relation))
        orders = stream.permutation(len(rows) * len(fitting)).reshape(len(rows), -1).argsort(1)
        chosen[rows] = fitting[orders[:, np.arange(request.resampling) % len(fitting)]]
    return chosen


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
    ids = (heads[:, None] * len(rests) + np.arange(len(rests))).reshape(-1)
    codes, relations = codes.repeat(len(rests)), [RELATIONS.index(rest[1]) for rest in rests]
    layouts = _layouts(codes, np.tile(relations, len(heads)), request).reshape(-1, 4)
    ids, codes = (each.repeat(request.resampling, 0) for each in (ids, np.c_[codes, 0 * codes]))
    states, parts = upcoming(Stream(request.seed, "spatial").state, count)[0], []
    with progress_bar("generating the spatial set", count) as advance:
        commands = CommandList.spelling(GRAMMAR, request.language, outlines)
        for first in range(0, count, _AT_ONCE):
            part = slice(first, first + _AT_ONCE)
            scenes, drawn = _scenes(commands, ids[part], codes[part], layouts[part], states[part])
            parts.append(scenes.take(drawn))
            advance(scenes.size)
        table = Table.build(benchmark_named("spatial"), commands, Scenes.concatenate(parts))
    examples = Examples(table, np.arange(len(table)))
    return dealt(examples, request.held_out, request.seed, TEST_PERCENT)
