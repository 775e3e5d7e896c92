"""What a command asks for, in words, for a person who plays."""

from collections.abc import Iterable
from itertools import groupby

from gscan_env.core.actions import ACTION_NAMES, PUSH, WALK
from gscan_env.core.adverb_rules import Rule
from gscan_env.core.adverbs import Program
from gscan_env.core.search import preferred_directions
from gscan_env.core.world import HEADINGS, Verb
from gscan_env.data.selection import Examples
from gscan_env.language.commands import Language

_SIZES = {
    "small": "The smallest of the objects that fit the other words.",
    "big": "The biggest of the objects that fit the other words.",
}
_SYMBOLS = {
    "Move": "walk, push or pull",
    "move": "walk, push or pull",
    "Horizontal": "step east or west",
    "Vertical": "step north or south",
    "East": "step east",
    "South": "step south",
    "West": "step west",
    "North": "step north",
}
"""The symbols of an adverb's program in words, where they are not the names of actions."""
_ROUTE_TYPES = ("zigzag", "detour")
"""The types of adverb that change the route. The others add gestures to each move."""


def instructions(one: Examples, exact: bool) -> dict[str, str]:
    """Return what each word of one example's command asks for, under the word, and the route.

    `exact` says that only the demonstration's own actions count, and no other route.
    """
    (command_id,) = one.command_ids
    if not one.commands.understood[command_id]:
        return {"Command": "It is not in the benchmark's language, so only its answer defines it."}

    command, language = one.commands.outlines[command_id], one.commands.language
    program = language.program(command.adverb)
    verb = one.world.verbs_by_name[command.verb]
    meanings = {command.verb: _verb(verb)}
    if command.size:
        meanings[command.size] = _SIZES[command.size]
    if command.adverb:
        meanings[command.adverb] = _adverb(program)

    # A dataset can have its own spelling for a word.
    lines = {f'"{language.from_english([word])[0]}"': text for word, text in meanings.items()}
    if exact or program.type in _ROUTE_TYPES:
        lines["Route"] = _route(verb, language, program, exact)
    else:
        lines["Route"] = "Any route counts, but extra actions lower the reward."
    if one[0].walls:
        lines["Walls"] = _walls(language, program, exact)
    lines["To finish"] = 'Press enter, for "done".'
    return lines


def counted(names: Iterable[str]) -> str:
    """Return a list of actions in words, such as "turn left, walk 3 times"."""
    parts = []
    for name, run in groupby(names):
        count = len(list(run))
        if count == 1:
            parts.append(name)
        elif count == 2:
            parts.append(f"{name} twice")
        else:
            parts.append(f"{name} {count} times")
    return ", ".join(parts)


def _verb(verb: Verb) -> str:
    if verb.action == WALK:
        return "Walk onto the object."

    action = ACTION_NAMES[verb.action]
    direction, plural = ("forwards", "pushes") if verb.action == PUSH else ("backwards", "pulls")
    if verb.cells is None:
        distance = "until something blocks it"
    elif verb.cells == 1:
        distance = "by 1 cell, unless something blocks it"
    else:
        distance = f"by {verb.cells} cells, or until something blocks it"
    return (
        f"Walk onto the object, and {action} it {direction} {distance}. An object of size 3 or 4 "
        f"takes two {plural} for each cell."
    )


def _walls(language: Language, program: Program, exact: bool) -> str:
    """Say what walls do to a route. The rules are those of `core/search.py`."""
    sentences = ["They block you, and objects too."]
    if exact or program.type in _ROUTE_TYPES:
        preferred = preferred_directions(language.vertical_first)
        order = ", ".join(HEADINGS[direction] for direction in preferred)
        sentences.append(
            f"If one is in that route's way, take a shortest route. Where there are several, "
            f"choose each step in the order {order}."
        )
    if program.type == "zigzag":
        sentences.append("If zigzagging along it would hit a wall, do not zigzag at all.")
    elif program.type == "detour":
        sentences.append("Leave out a side step that would hit a wall.")
    return " ".join(sentences)


def _route(verb: Verb, language: Language, program: Program, exact: bool) -> str:
    first, second = "east or west", "north or south"
    if language.vertical_first:
        first, second = second, first

    if program.type == "zigzag":
        sentences = [f"Start by going {first}."]
    else:
        sentences = [f"Go {first} first, and then {second}."]
    if exact:
        side = "right" if language.half_turns_right else "left"
        sentences.append(f"To face the other way, turn {side} twice.")
        if verb.action != WALK:
            action = ACTION_NAMES[verb.action]
            sentences.append(f"To {action}, keep facing the way in which you arrived.")
    return " ".join(sentences)


def _adverb(program: Program) -> str:
    rules = program.shortest_rules()
    if not rules:
        return "It changes nothing."
    if program.type == "zigzag":
        return " ".join(_zigzag(rule) for rule in rules)
    if program.type == "detour":
        return " ".join(_detour(rule) for rule in rules)
    return " ".join(_gestures(rule, before_turning=program.type == "spinning") for rule in rules)


def _in_words(symbol: str) -> str:
    return _SYMBOLS.get(symbol, symbol.replace("_", " "))


def _zigzag(rule: Rule) -> str:
    first, second = (_in_words(symbol) for symbol in rule.left)
    return f"Alternate a {first} with a {second}, until you are in line with the object."


def _detour(rule: Rule) -> str:
    steps = ", ".join(symbol.lower() for symbol in rule.right)
    return f"In place of each {_in_words(rule.left[0])}, go {steps}, if there is room."


def _gestures(rule: Rule, before_turning: bool) -> str:
    """Describe a rule that puts turns and stays around a move."""
    (move,) = rule.left
    place = rule.right.index(move)
    before = counted(_in_words(symbol) for symbol in rule.right[:place])
    after = counted(_in_words(symbol) for symbol in rule.right[place + 1 :])

    sentences = []
    if before and before_turning:
        sentences.append(f"Before each {_in_words(move)}: {before}. Only then face the way to go.")
    elif before:
        sentences.append(f"Before each {_in_words(move)}, face the way to go. Then {before}.")
    if after:
        sentences.append(f"After each {_in_words(move)}: {after}.")
    return " ".join(sentences)
