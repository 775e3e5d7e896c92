"""Works out what a user's examples leave unsaid: their benchmark, targets and actions."""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from gscan_env.core.scenes import Scenes
from gscan_env.data import demonstrations
from gscan_env.data.benchmark import Benchmark, benchmark_named, benchmarks
from gscan_env.data.ragged import Ragged
from gscan_env.data.routes import walled_off
from gscan_env.language.command_list import CommandList
from gscan_env.language.commands import Language, Words
from gscan_env.utils.errors import GscanError

MOST_REFERENCES = 3
"""The most objects that a command's clauses refer to, in any benchmark."""
NO_REFERENCE = -1

Locate = Callable[[int], str]
"""Names a row for an error message, as in "example 3 of train"."""

_COMMANDS_TO_PARSE = 200
"""A sample of this size is enough to tell one grammar from another."""


def recognize_benchmark(
    commands: Sequence[Words], language: Language, keys: Collection[str]
) -> Benchmark:
    """Return the benchmark of some examples that do not name theirs.

    The benchmark decides what an agent observes, so gSCAN gives way only to clear evidence: a key
    that only another benchmark's files have, a box, or a clause such as "next to a circle". Other
    wording, such as "the" in place of "a", is no evidence.

    Args:
        commands: the distinct commands.
        language: what their words mean.
        keys: the JSON keys of the file, and "box" if any scene has one.
    """
    for benchmark in benchmarks().values():
        if benchmark.dialect.marks.intersection(keys):
            return benchmark

    sample = commands[:: len(commands) // _COMMANDS_TO_PARSE + 1]
    default = benchmark_named()
    best, most_understood = default, 0
    for benchmark in benchmarks().values():
        grammar = benchmark.grammar
        parsed = CommandList(grammar, language, [grammar.tokenize(words) for words in sample])
        has_clauses = any(command.clauses for command in parsed.outlines)
        understood = int(parsed.understood.sum())
        if (benchmark is default or has_clauses) and understood > most_understood:
            best, most_understood = benchmark, understood
    return best


def _advice(words: Words, commands: CommandList) -> str:
    """Say what to do about a command that is outside the grammar."""
    with_a = tuple("a" if word == "the" else word for word in words)
    if CommandList(commands.grammar, commands.language, [with_a]).understood[0]:
        return (
            f"Write {' '.join(with_a)!r}. Only ReaSCAN's commands have 'the'; for those, use "
            "Dataset.from_examples(..., benchmark='reascan')"
        )
    return (
        "The oracle cannot answer this command. Correct it, define its words with the options "
        "verbs and adverbs, or give the example its target and actions"
    )


def _check_grammar(commands: CommandList, scenes: Scenes, rows: np.ndarray, locate: Locate) -> None:
    """Refuse the first of these rows whose command the oracle cannot answer."""
    understood = commands.understood[scenes.command_ids[rows]]
    for row in rows[~understood]:
        words = commands[scenes.command_ids[row]]
        try:
            commands.grammar.parse(words, commands.language)
        except GscanError as error:
            raise GscanError(f"{locate(row)}: {error}. {_advice(words, commands)}") from None


def _find_targets(
    commands: CommandList, scenes: Scenes, rows: np.ndarray, locate: Locate
) -> np.ndarray:
    """Return `[row, 2]`, the cell of the one object that fits each of these rows' commands."""
    targets, fitting = commands.grammar.resolve(commands.outlines, scenes.take(rows))
    if (fitting == 1).all():
        return targets

    first = np.flatnonzero(fitting != 1)[0]
    row = rows[first]
    text = " ".join(commands[scenes.command_ids[row]])
    if fitting[first] == 0:
        raise GscanError(f"{locate(row)}: {text!r} fits no object. Change the scene or the command")
    raise GscanError(
        f"{locate(row)}: {text!r} is ambiguous: {fitting[first]} objects fit. "
        "Change the scene or the command, or give the target"
    )


def fill_in_answers(
    commands: CommandList,
    scenes: Scenes,
    actions: Ragged,
    without_target: Sequence[int],
    without_actions: Sequence[int],
    locate: Locate,
) -> tuple[Scenes, Ragged]:
    """Return the scenes and the actions, with the missing ones supplied by the oracle.

    Args:
        commands: the distinct commands, which `scenes` names by number.
        scenes: one row for each example.
        actions: one sequence for each example.
        without_target: the rows whose target is a placeholder.
        without_actions: the rows whose actions are a placeholder.
        locate: names a row that the oracle cannot answer.
    """
    target_rows = np.asarray(without_target, np.int64)
    action_rows = np.asarray(without_actions, np.int64)
    if len(target_rows) or len(action_rows):
        _check_grammar(commands, scenes, np.union1d(target_rows, action_rows), locate)

    if len(target_rows):
        targets = scenes.targets.copy()
        targets[target_rows] = _find_targets(commands, scenes, target_rows, locate)
        scenes = scenes._replace(targets=targets)

    if commands.world.has_walls:
        for row in np.flatnonzero(walled_off(scenes)).tolist():
            raise GscanError(f"{locate(row)}: walls cut the agent off from the target. Remove one")

    # Which objects a command's clauses refer to depends on its target.
    scenes = scenes._replace(references=commands.grammar.bind(commands.outlines, scenes))

    if len(action_rows):
        answers = demonstrations.demonstrate(commands, scenes.take(action_rows))
        actions = actions.replace(action_rows, answers)
    return scenes, actions
