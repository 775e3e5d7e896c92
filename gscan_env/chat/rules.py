"""The rules of the world, in the words of the prompt.

Kept replies are found by their prompt, so any change to these texts makes earlier ones useless.
"""

from gscan_env.language.commands import Language

_WORLD = """You steer an agent on a grid. Answer a command with all the actions that carry it out.
- "turn left" and "turn right" make a quarter turn. "walk" goes one cell ahead, and may step onto \
an object. "stay" does nothing.
- "push" moves the agent and the object under it one cell ahead, and "pull" one cell back, if that \
cell is free. A large or huge object takes two of them for each cell.
- Walk to the object that the command names: {first} first, and then {second}. To face the other \
way, turn {half_turn} twice. If the command says so, then push or pull it, without turning, until \
it meets another object or the edge.
- The sizes are tiny, little, large and huge. "small" and "big" compare objects of one kind."""

_RELATIONS = {
    "spatial": '- "north of" and the like mean the adjacent cell on that side, and "next to" any '
    "of the eight.",
    "reascan": "- A box covers a square of 1 to 4 cells a side, by its size, from the cell that is "
    'given to the south and east. It blocks nothing. After "that is", a clause is about the object '
    'just named; after "and", about the first one.',
}
_ADVERB_PROGRAMS = (
    "- An adverb rewrites the plan by its rule. East, South, West and North are steps, before the "
    "turn that they need. Move is any of those, push or pull; move is walk, push or pull."
)

PICTURE_RULE = (
    "- In a picture north is up, and the agent is the black dart, which points where it faces."
)
MANY_TURNS_RULE = (
    "- You may give only the next few actions, and will then see the scene again. End with the "
    'action "done".'
)


def world_rules(language: Language, benchmark: str) -> list[str]:
    """Return the lines that say what the actions do and what a command asks for."""
    # A re-wired world may take the axes in the other order, and turn round the other way.
    first, second = "east or west", "north or south"
    if language.vertical_first:
        first, second = second, first
    half_turn = "right" if language.half_turns_right else "left"

    lines = [_WORLD.format(first=first, second=second, half_turn=half_turn)]
    if benchmark in _RELATIONS:
        lines.append(_RELATIONS[benchmark])
    return lines


def adverb_rules(language: Language) -> list[str]:
    """Return the lines that give each adverb's program."""
    lines = [_ADVERB_PROGRAMS]
    for english_name, program in language.adverbs.items():
        if program:
            (word,) = language.from_english([english_name])
            lines.append(f'  "{word}": {program}')
    return lines
