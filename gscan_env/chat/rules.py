"""The rules of the world, in the words of the prompt.

Kept replies are found by their prompt, so any change to these texts makes earlier ones useless.
"""

from gscan_env.core.actions import ACTION_NAMES
from gscan_env.core.search import preferred_directions
from gscan_env.core.world import HEADINGS, OFFICIAL, Verb, World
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
_WALLS = (
    "- Neither the agent nor an object can enter a wall, so a push or a pull ends there too. If a "
    "wall is in the way of the walk described above, take a shortest route around the walls. Where "
    "shortest routes part, go in the first of these directions that one of them takes: "
    "{directions}."
)
_ADVERBS_AND_WALLS = (
    "- If the rewritten route enters no wall, take it. Otherwise rewrite a shortest route. Leave "
    "out any side step that would enter a wall, and if a zigzag would, do not zigzag at all."
)
_ADVERB_PROGRAMS = (
    "- An adverb rewrites the plan by its rule. East, South, West and North are steps, before the "
    "turn that they need. Move is any of those, push or pull; move is walk, push or pull."
)

_PICTURE = (
    "- In a picture north is up, and the agent is the black dart, which points where it faces."
)
MANY_TURNS_RULE = (
    "- You may give only the next few actions, and will then see the scene again. End with the "
    'action "done".'
)


def world_rules(language: Language, benchmark: str, world: World) -> list[str]:
    """Return the lines that say what the actions do and what a command asks for."""
    # A re-wired world may take the axes in the other order, and turn round the other way.
    first, second = "east or west", "north or south"
    if language.vertical_first:
        first, second = second, first
    half_turn = "right" if language.half_turns_right else "left"

    lines = [_WORLD.format(first=first, second=second, half_turn=half_turn)]
    if benchmark in _RELATIONS:
        lines.append(_RELATIONS[benchmark])
    lines += [_verb_rule(verb) for verb in world.verbs if verb not in OFFICIAL.verbs]
    if world.has_walls:
        directions = [HEADINGS[each] for each in preferred_directions(language.vertical_first)]
        lines.append(_WALLS.format(directions=", ".join(directions)))
    return lines


def _verb_rule(verb: Verb) -> str:
    """Explain an own verb. Like "push", it has its English name even in a re-wired world."""
    rule = f'- The verb "{verb.name}" means {ACTION_NAMES[verb.action]}'
    if verb.cells is None:
        return f"{rule}."
    cells = "1 cell" if verb.cells == 1 else f"{verb.cells} cells"
    return f"{rule}, but stop once the object has moved {cells}."


def picture_rule(world: World) -> str:
    """Return the line that says how to read a picture."""
    sentences = [_PICTURE]
    if world.has_walls:
        sentences.append("A wall is a cell that is all dark grey.")
    if world.palette != OFFICIAL.palette:
        # A user may give any word any shade, so a model cannot know them.
        shades = ", ".join(f"{name} {shade}" for name, shade in world.palette)
        sentences.append(f"The colours are {shades}.")
    return " ".join(sentences)


def adverb_rules(language: Language, world: World) -> list[str]:
    """Return the lines that give each adverb's program."""
    lines = [_ADVERB_PROGRAMS]
    for english_name, program in language.adverbs.items():
        if program:
            (word,) = language.from_english([english_name])
            lines.append(f'  "{word}": {program}')
    if world.has_walls:
        lines.append(_ADVERBS_AND_WALLS)
    return lines
