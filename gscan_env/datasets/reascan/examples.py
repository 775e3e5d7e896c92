"""Turns ReaSCAN's commands into examples, each with a scene, its articles and its answer."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gscan_env.core.scenes import Scenes
from gscan_env.data.benchmark import benchmark_named
from gscan_env.data.selection import Examples
from gscan_env.data.storage import Table
from gscan_env.datasets.gscan.layouts import poses_facing_east, rows_and_columns
from gscan_env.datasets.reascan.grammar import GRAMMAR
from gscan_env.datasets.reascan.meaning import MOST_PHRASES, encode
from gscan_env.datasets.reascan.placement import CELL_COUNT, GRID_SIZE
from gscan_env.datasets.reascan.scenes import SCENE_SPEC, draw_scenes
from gscan_env.language.command_list import CommandList, distinct_commands
from gscan_env.language.commands import Command, Language
from gscan_env.utils.rng import Stream

_MAX_ATTEMPTS = 500
_MAX_ATTEMPTS_FOR_C1 = 7
"""The authors did not record this number. With it, C1 has their shares of each kind of command."""
_B2_RELATIONS = {"same size", "inside of"}
_COMMANDS_PER_BATCH = 100
"""Each batch has a random stream of its own, so every seed's data depends on this number."""


class Drawn(NamedTuple):
    """Commands with their scenes."""

    commands: list[Command]
    command_ids: np.ndarray
    """`[scene]`: the position of each scene's command."""
    scenes: np.ndarray
    """`SCENE` records."""


def relations_of(command: Command) -> frozenset[str]:
    """Return the relations in a command's clauses."""
    return frozenset(clause.relation for clause in command.clauses)


def _copies_sizes(command: Command) -> bool:
    """Say whether a command's relation distractors have the sizes of the things that it names.

    In the official data they do, which all but rules out "same size" beside another clause. Split
    B2 must therefore have been drawn with new sizes, as by the authors' later code, and that code
    treats nested commands in the same way.
    """
    return command.pattern != "nested" and relations_of(command) != _B2_RELATIONS


def _specs_for(commands: Sequence[Command], scene_count: int) -> np.ndarray:
    """Return a `SCENE_SPEC` for each command."""
    specs = np.zeros(len(commands), SCENE_SPEC)
    specs["command_id"] = np.arange(len(commands))
    specs["scene_count"] = scene_count
    specs["max_attempts"] = _MAX_ATTEMPTS
    specs["copy_sizes"] = [_copies_sizes(command) for command in commands]
    return specs


def draw_for_commands(
    candidates: Iterable[Command],
    wanted: int,
    scene_count: int,
    stream: Stream,
    advance: Callable[..., None] | None = None,
) -> Drawn:
    """Draw scenes for one command after another, until `wanted` commands have some.

    Args:
        candidates: the commands. One for which no scene can be found is skipped.
        wanted: how many commands to keep.
        scene_count: how many scenes to draw for each. One that is given up early has fewer.
        stream: the source of randomness.
        advance: advances a progress bar by a number of scenes.
    """
    candidates = iter(candidates)
    kept: list[Command] = []
    kept_scenes = []
    while batch := list(itertools.islice(candidates, min(_COMMANDS_PER_BATCH, wanted - len(kept)))):
        specs = _specs_for(batch, scene_count)
        is_c1 = [command.pattern == "P4" for command in batch]
        specs["max_attempts"][is_c1] = _MAX_ATTEMPTS_FOR_C1
        states = Stream(stream.below(2**31)).next_numbers(len(batch))
        scenes_by_command = draw_scenes(specs, encode(batch), states).reshape(-1, scene_count)

        for command, scenes in zip(batch, scenes_by_command, strict=True):
            if scenes["succeeded"][0]:
                kept.append(command)
                kept_scenes.append(scenes[scenes["succeeded"]])
                if advance is not None:
                    advance(scene_count)

    command_ids = np.arange(len(kept)).repeat([len(scenes) for scenes in kept_scenes])
    return Drawn(kept, command_ids, np.concatenate(kept_scenes))


def with_articles(command: Command, definite: int) -> Command:
    """Return the command with "the" for each reference whose bit is set, and "a" for the others."""
    clauses = []
    for p, clause in enumerate(command.clauses, start=1):
        clauses.append(clause._replace(article="the" if definite & (1 << p) else "a"))
    return command._replace(clauses=tuple(clauses))


def _definite_bits(command: Command) -> int:
    """Undo `with_articles`."""
    clauses = enumerate(command.clauses, start=1)
    return sum(1 << p for p, clause in clauses if clause.article == "the")


def _as_scenes(records: np.ndarray, command_ids: np.ndarray) -> Scenes:
    """Convert `SCENE` records. The arrays are copied, so that each is contiguous."""
    grid_shape = (len(records), GRID_SIZE, GRID_SIZE)
    return Scenes(
        command_ids=command_ids,
        cells=np.array(records["codes"][:, :CELL_COUNT]).reshape(grid_shape),
        poses=poses_facing_east(rows_and_columns(records["agent"], GRID_SIZE)),
        targets=rows_and_columns(records["places"][:, 0], GRID_SIZE),
        boxes=np.array(records["codes"][:, CELL_COUNT:]).reshape(grid_shape),
        references=np.array(records["places"][:, 1:]),
    )


def table_of(parts: Sequence[Drawn], language: Language) -> Table:
    """Return the examples of all parts, in order, with the oracle's answers."""
    wordings: list[Command] = []
    scenes = []
    for part in parts:
        # A reference's article depends on the scene, so a command can have several wordings.
        keys = part.command_ids * 2**MOST_PHRASES + part.scenes["definite"]
        distinct_keys, wording_ids = np.unique(keys, return_inverse=True)
        scenes.append(_as_scenes(part.scenes, len(wordings) + wording_ids))
        for key in distinct_keys.tolist():
            command_id, definite = divmod(key, 2**MOST_PHRASES)
            wordings.append(with_articles(part.commands[command_id], definite))

    commands = CommandList.spelling(GRAMMAR, language, wordings)
    return Table.build(benchmark_named("reascan"), commands, Scenes.concatenate(scenes))


def examples_for(commands: Sequence[Command], each: int = 1, seed: int = 0) -> Examples:
    """Draw `each` scenes for any commands. A command for which none can be found is left out."""
    drawn = draw_for_commands(commands, len(commands), each, Stream(seed, "own commands"))
    return Examples(table_of([drawn], Language()), np.arange(len(drawn.scenes)))


def redraw(like: Examples, states: np.ndarray) -> tuple[Scenes, np.ndarray]:
    """Draw new scenes with the same wordings, target objects and offsets, for `Benchmark.redraw`.

    Returns:
        The scenes, and whether each draw succeeded.
    """
    commands, command_ids = distinct_commands(like.commands.outlines, like.command_ids)
    specs = _specs_for(commands, scene_count=1)
    specs["definite"] = [_definite_bits(command) for command in commands]

    specs = specs[command_ids]
    specs["target_code"] = like.target_codes
    specs["target_offset"] = like.offsets
    records = draw_scenes(specs, encode(commands), states)
    return _as_scenes(records, like.command_ids), records["succeeded"]
