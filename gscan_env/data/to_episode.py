"""Turning a stored example into an `Episode`, and its command into what the core reads."""

from weakref import WeakKeyDictionary

import numpy as np

from gscan_env.core.episode import HISTORY, STATE, Episode
from gscan_env.core.meaning import MEANING, manner_of
from gscan_env.core.plan import Style
from gscan_env.core.world import NO_ACTION
from gscan_env.data.demonstrations import verb_actions
from gscan_env.data.selection import Examples
from gscan_env.data.storage import Table
from gscan_env.language.command_list import CommandList
from gscan_env.utils.errors import GscanError, brief

_MEANINGS: WeakKeyDictionary[CommandList, np.ndarray] = WeakKeyDictionary()


def new_episode(table: Table, row: int, tokens: np.ndarray, reward: int, max_steps: int) -> Episode:
    """Return an episode on the example in one row of a table, ready for `core.step.start`.

    `tokens` is `[command, token]`, the ids with which the agent sees each command of the table.
    """
    facts = table.facts[row]
    command, first_action = facts["command"], facts["first_action"]
    first_cells = table.cells[row]
    actions = np.empty(HISTORY + max_steps, np.uint8)
    actions[:HISTORY] = NO_ACTION
    return Episode(
        np.zeros(1, STATE)[0],
        first_cells.copy(),
        actions,
        facts,
        first_cells,
        table.boxes[row],
        table.action_values[first_action : first_action + facts["length"]],
        tokens[command],
        meanings_of(table.commands)[command],
        reward,
        max_steps,
    )


def meanings_of(commands: CommandList) -> np.ndarray:
    """Return a record of the type `MEANING` for each command. They are worked out only once."""
    meanings = _MEANINGS.get(commands)
    if meanings is None:
        adverbs, adverb_of = commands.part("adverb")
        manners = [manner_of(commands.language.program(adverb)) for adverb in adverbs.tolist()]
        meanings = _MEANINGS[commands] = np.array(manners, MEANING)[adverb_of]
        meanings["action"] = verb_actions(commands)
        meanings["understood"] = commands.understood
    return meanings


def style_of(commands: CommandList, command: int) -> Style:
    """Return the way in which the expert carries out the command with this number."""
    language = commands.language
    program = language.program(commands.outlines[command].adverb)
    return Style(program, language.vertical_first, language.half_turn)


def check_understood(examples: Examples) -> None:
    """Refuse the `command` reward for examples of which nobody can tell what obeys them."""
    commands = examples.commands
    if commands.understood.all():
        return
    unknown_ones = examples.command_ids[~commands.understood[examples.command_ids]]
    if len(unknown_ones):
        text = brief(" ".join(commands[unknown_ones[0]]))
        raise GscanError(
            f"reward='command' cannot judge {text}, since its verb or its adverb has no "
            "definition. Define the word when you load the data, or use reward='goal' or 'exact'"
        )
