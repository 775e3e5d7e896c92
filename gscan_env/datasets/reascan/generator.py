"""ReaSCAN's recipe: which commands get scenes, and how the examples are dealt."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gscan_env.core.world import Scenes
from gscan_env.data.benchmark import TRAIN, Request, benchmark_named
from gscan_env.data.dataset import Dataset
from gscan_env.data.holdouts import deal, divide, meeting
from gscan_env.data.selection import Examples
from gscan_env.data.storage import Table
from gscan_env.datasets.reascan.commands import drawn_commands, simple_commands
from gscan_env.datasets.reascan.grammar import GRAMMAR
from gscan_env.datasets.reascan.meaning import MOST_PHRASES, encode
from gscan_env.datasets.reascan.scenes import ITS_COLOR, ITS_SIZE, ORDER, SIZE, draw
from gscan_env.datasets.reascan.splits import HELD_OUT
from gscan_env.language.command_list import CommandList
from gscan_env.language.commands import Command, Language, Phrase
from gscan_env.utils.progress import progress_bar
from gscan_env.utils.rng import Stream, upcoming

_POOLED = {1: 2025, 2: 3375}
"""By their number of clauses, how many commands get scenes besides those of P1."""
_NEW = {"B1": 3700, "C1": 3700, "C2": 2950}
"""How many commands of their own these splits have, with three scenes each, before some go."""
_B2, _B2_COMMANDS = {"same size", "inside of"}, 37
_USUAL_SCENES, _NEW_SCENES = 180, 3
_TEST_PERCENT, _DEV_PERCENT = 1, 5.25
_PATIENCE, _C1_PATIENCE = 500, 7
"""C1's is not recorded. The official one has few hard commands, and this gives their shares."""
_AT_ONCE = 100


class _Drawn(NamedTuple):
    """Scenes, each with the position of its command among `commands`."""

    commands: list[Command]
    which: np.ndarray
    scenes: np.ndarray


def _orders(commands: Sequence[Command]) -> np.ndarray:
    """In the official data, a relation distractor has the sizes of what it copies.

    That all but rules out "same size" beside another clause, so B2 must have been drawn as the
    authors' later code does it, with new sizes. That code has nested commands so too.
    """
    orders = np.ones(len(commands), ORDER)
    orders["command"], orders["code"], orders["patience"] = np.arange(len(commands)), 0, _PATIENCE
    orders["copies"] = [c.pattern != "nested" and _relations(c) != _B2 for c in commands]
    return orders


def _relations(command: Command) -> frozenset[str]:
    return frozenset(clause.relation for clause in command.clauses)


def _draw(
    commands: Iterable[Command],
    wanted: int,
    each: int,
    stream: Stream,
    advance: Callable[..., None],
) -> _Drawn:
    """`each` scenes for the first `wanted` commands that get any."""
    kept: list[Command] = []
    waiting, which, parts = iter(commands), [], []
    while batch := list(itertools.islice(waiting, min(_AT_ONCE, wanted - len(kept)))):
        orders = _orders(batch)
        orders["scenes"] = each
        orders["patience"][[command.pattern == "P4" for command in batch]] = _C1_PATIENCE
        states = upcoming(Stream(stream.below(2**31)).state, len(batch))[0]
        drawn = draw(orders, encode(batch), states).reshape(len(batch), each)
        for command, scenes in zip(batch, drawn, strict=True):
            if scenes["drawn"][0]:
                parts.append(scenes[scenes["drawn"]])
                which.append(np.full(len(parts[-1]), len(kept)))
                kept.append(command)
                advance(each)
    return _Drawn(kept, np.concatenate(which), np.concatenate(parts))


def _with_articles(command: Command, definite: int) -> Command:
    clauses = enumerate(command.clauses, start=1)
    articled = (c._replace(article="the" if definite >> p & 1 else "a") for p, c in clauses)
    return command._replace(clauses=tuple(articled))


def _as_scenes(drawn: np.ndarray, command_ids: np.ndarray) -> Scenes:
    cells, boxes = (np.array(a) for a in drawn["codes"].reshape(-1, 2, SIZE, SIZE).swapaxes(0, 1))
    poses = np.stack([*np.divmod(drawn["agent"], SIZE), np.zeros(len(drawn), np.int16)], axis=1)
    targets = np.stack(np.divmod(drawn["places"][:, 0], SIZE), axis=1)
    return Scenes(command_ids, cells, poses, targets, boxes, np.array(drawn["places"][:, 1:]))


def _table(parts: Sequence[_Drawn], language: Language) -> Table:
    """A reference's article depends on the scene, so one command has several wordings."""
    outlines: list[Command] = []
    scenes = []
    for commands, which, drawn in parts:
        keys, ids = np.unique(which << MOST_PHRASES | drawn["definite"], return_inverse=True)
        scenes.append(_as_scenes(drawn, len(outlines) + ids))
        outlines += [_with_articles(commands[key >> MOST_PHRASES], key) for key in keys.tolist()]
    worded = CommandList.spelling(GRAMMAR, language, outlines)
    return Table.build(benchmark_named("reascan"), worded, Scenes.concatenate(scenes))


def _changed(parts: Sequence[_Drawn], words: set[str]) -> tuple[np.ndarray, np.ndarray]:
    """Whether a phrase says `words`, and which word the attribute distractor changed in it."""
    said, changed = [], []
    for commands, which, drawn in parts:
        padded = [(*c.phrases, *[Phrase()] * MOST_PHRASES)[:MOST_PHRASES] for c in commands]
        says = np.array([[words <= set(phrase) for phrase in each] for each in padded])
        said.append(says[which].any(1))
        changed.append(says[which, drawn["changed_phrase"]] * drawn["changed_word"])
    return np.concatenate(said), np.concatenate(changed)


def _telling(parts: Sequence[_Drawn]) -> dict[str, np.ndarray]:
    """The test sets A1 to A3 keep the scenes in which the hidden word decides."""
    red_said, red_changed = _changed(parts, {"red", "square"})
    return {
        "A1": _changed(parts, {"yellow", "square"})[1] == ITS_COLOR,
        "A2": ~red_said | (red_changed == ITS_COLOR),
        "A3": _changed(parts, {"small", "cylinder"})[1] == ITS_SIZE,
    }


def _new_commands(train: Examples, stream: Stream) -> dict[str, Iterator[Command]]:
    """For the splits that have commands of their own. C1 is not cleared of the other hold-outs."""
    known = [train.commands.outlines[i] for i in np.unique(train.command_ids).tolist()]
    known = list(dict.fromkeys(_with_articles(command, 0) for command in known))
    phrases = {phrase for command in known for phrase in command.phrases}
    sets = {frozenset(command.phrases) for command in known}

    pairs = set(map(_relations, known))
    familiar = (c for c in drawn_commands(2, stream) if phrases.issuperset(c.phrases))
    straight = [c for c in known if _relations(c) == {"same row", "same column"}]
    nested = [c._replace(clauses=(c.clauses[0], c.clauses[1]._replace(parent=1))) for c in straight]
    return {
        "B1": (c for c in familiar if frozenset(c.phrases) not in sets and _relations(c) in pairs),
        "C1": drawn_commands(3, stream),
        "C2": itertools.cycle(stream.shuffled(nested)),
    }


def _is_cut(command: Command) -> bool:
    """What the official train lacks besides its hold-outs, since older code held these out too."""
    if not command.clauses or command.clauses[0].relation != "inside of":
        return False
    return command.clauses[0].reference.color == "yellow" or "same shape" in _relations(command)


def generate(request: Request) -> Dataset:
    each, stream = request.resampling, Stream(request.seed, "reascan")
    simple = simple_commands()
    with progress_bar(
        "generating ReaSCAN", each * (len(simple) + sum(_POOLED.values()))
    ) as advance:
        parts = [_draw(simple, len(simple), each, stream, advance)]
        for clauses, wanted in _POOLED.items():
            parts.append(_draw(drawn_commands(clauses, stream), wanted, each, stream, advance))
        pool = _table(parts, request.language)
    rows, ordinary = deal(Examples(pool, np.arange(len(pool))), request.held_out)
    if official := request.held_out == pool.benchmark.conditions(HELD_OUT):
        cut = np.array([_is_cut(command) for command in pool.commands.outlines])
        ordinary = ordinary[~cut[pool.facts["command"][ordinary]]]
    rows |= divide(pool, ordinary, request.seed, _TEST_PERCENT, _DEV_PERCENT)
    if not official:
        return Dataset(pool, rows, held_out=request.held_out)

    rows |= {name: rows[name][kept[rows[name]]] for name, kept in _telling(parts).items()}
    rows["B2"] = rows["B2"][: _B2_COMMANDS * each]
    for name, commands in _new_commands(Examples(pool, rows[TRAIN]), stream).items():
        wanted = max(_NEW[name] * min(each, _USUAL_SCENES) // _USUAL_SCENES, 1)
        first = sum(len(part.which) for part in parts)
        parts.append(_draw(commands, wanted, _NEW_SCENES, stream, lambda _: None))
        rows[name] = first + np.arange(len(parts[-1].which))
    del pool
    table = _table(parts, request.language)
    for name in ("B1", "C2"):  # they test one thing alone
        others = {key: condition for key, condition in request.held_out.items() if key != name}
        rows[name] = rows[name][meeting(Examples(table, rows[name]), others).sum(0) == 0]
    return Dataset(table, rows, held_out=request.held_out)


def examples_for(commands: Sequence[Command], each: int = 1, seed: int = 0) -> Examples:
    """New scenes for any commands, by the same recipe. A command that gets none is left out."""
    drawn = _draw(commands, len(commands), each, Stream(seed, "own commands"), lambda _: None)
    return Examples(_table([drawn], Language()), np.arange(len(drawn.which)))


def redraw(like: Examples, states: np.ndarray) -> tuple[Scenes, np.ndarray]:
    """The same wordings, target objects and offsets, in new scenes."""
    used, which = np.unique(like.command_ids, return_inverse=True)
    commands = [like.commands.outlines[i] for i in used.tolist()]
    orders = _orders(commands)[which]
    orders["code"], (orders["down"], orders["right"]) = like.target_codes, like.offsets.T
    articles = [
        sum(2 << n for n, clause in enumerate(command.clauses) if clause.article == "the")
        for command in commands
    ]
    orders["definite"] = np.array(articles)[orders["command"]]
    drawn = draw(orders, encode(commands), states)
    return _as_scenes(drawn, like.command_ids), drawn["drawn"]
