"""What a language model is told, and how its reply is read."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from gscan_env import Examples, GscanError, Task
from gscan_env.toolkit import ACTION_NAMES, Language, first_observation, observer, open_text

TEMPLATE = """{rules}

{shots}{observation}
Reply with the actions in order, separated by commas, on a last line that starts with "Actions:"."""
_FIELD = re.compile(r"\{(rules|shots|observation)\}")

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
_PROGRAMS = (
    "- An adverb rewrites the plan by its rule. East, South, West and North are steps, before the "
    "turn that they need. Move is any of those, push or pull; move is walk, push or pull."
)


def rules_text(task: Task, train: Examples | None, explain_adverbs: bool) -> str:
    language = Language() if train is None else train.table.language
    axes = ["east or west", "north or south"]
    first, second = reversed(axes) if language.vertical_first else axes
    half_turn = "right" if language.half_turns_right else "left"
    lines = [_WORLD.format(first=first, second=second, half_turn=half_turn)]
    if task.benchmark in _RELATIONS:
        lines.append(_RELATIONS[task.benchmark])
    if explain_adverbs:
        lines.append(_PROGRAMS)
        for name, program in language.adverbs.items():
            if program is not None:
                lines.append(f'  "{language.from_english([name])[0]}": {program}')
    return "\n".join(lines)


def questions(observations: Sequence[str]) -> list[str]:
    """Text observations without their last two lines, which ask for one action at a time."""
    return [text.rsplit("\n", 2)[0] for text in observations]


def questions_of(examples: Examples, task: Task) -> list[str]:
    return questions(observer("text", task)(first_observation(examples)))


def shots_text(shots: Examples, task: Task) -> str:
    answers = (", ".join(action.text for action in shot.actions or ()) for shot in shots)
    pairs = zip(questions_of(shots, task), answers, strict=True)
    return "".join(f"{question}\nActions: {answer}\n\n" for question, answer in pairs)


def read_template(given: str) -> str:
    """From the text itself, or from its file."""
    if not _FIELD.search(given):
        with open_text(Path(given).expanduser()) as file:
            given = "\n".join(file.read().splitlines())
    if "{observation}" not in given:
        raise GscanError(
            "a template needs the field {observation}, and may have {rules} and {shots}"
        )
    return given


def filled(template: str, fields: Mapping[str, str]) -> str:
    """Other braces stay as they are, as in an example of JSON."""
    return _FIELD.sub(lambda match: fields[match[1]], template)


_MARKER = re.compile(r"actions[\s*_`\"']*:", re.IGNORECASE)
_DECORATION = re.compile(r"^\s*(?:```\w*\s*$|\d+[.)]\s)", re.MULTILINE)
_ACTION = re.compile(rf"({'|'.join(ACTION_NAMES)}) ")


def _listed(text: str) -> list[str] | None:
    words = "".join(f"{word} " for word in re.findall(r"[^\W_]+", text.lower()))
    return None if _ACTION.sub("", words) else _ACTION.findall(words)


def read_reply(reply: str) -> list[str] | None:
    """The actions after the last "Actions:", or else on the last line; None if there are none.

    A paragraph of other words may follow them.
    """
    *before, answer = _MARKER.split(reply)
    answer = _DECORATION.sub("", answer).strip()
    actions: list[str] = []
    for part in re.split(r"\n\s*\n", answer) if before else answer.splitlines()[-1:]:
        if (listed := _listed(part)) is None:
            break
        actions += listed
    return actions or None
