"""What each command of a dataset asks for, in the forms that the rewards and the expert read."""

from weakref import WeakKeyDictionary

import numpy as np

from gscan_env.core.meaning import MEANING, manner_of
from gscan_env.core.plan import Style
from gscan_env.data.demonstrations import verb_meanings
from gscan_env.data.selection import Examples
from gscan_env.language.command_list import CommandList
from gscan_env.utils.errors import GscanError, brief

_MEANINGS: WeakKeyDictionary[CommandList, np.ndarray] = WeakKeyDictionary()


def meanings_of(commands: CommandList) -> np.ndarray:
    """Return a record of the type `MEANING` for each command. They are worked out only once."""
    meanings = _MEANINGS.get(commands)
    if meanings is None:
        adverbs, adverb_of = commands.part("adverb")
        manners = [manner_of(commands.language.program(adverb)) for adverb in adverbs.tolist()]
        meanings = _MEANINGS[commands] = np.array(manners, MEANING)[adverb_of]
        meanings["action"], meanings["most_cells"] = verb_meanings(commands)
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
