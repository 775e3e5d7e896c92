"""What a language model is told."""

import base64
import io
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
from PIL import Image

from gscan_env.data.formats.sources import open_text
from gscan_env.data.selection import Examples
from gscan_env.data.support import Support
from gscan_env.fast.episodes import first_observation
from gscan_env.language.commands import Language
from gscan_env.observations.forms import observer, row_of
from gscan_env.task import Task
from gscan_env.utils.errors import GscanError, unknown, warn_of_idle
from gscan_env.utils.rng import Stream, hash64

Message = dict[str, Any]
TEMPLATE = """{rules}

{shots}{observation}
Reply with the actions in order, separated by commas, on a last line that starts with "Actions:"."""
USUAL_SHOTS = 8
"""In scoring. Exported examples have none."""
_FIELD = re.compile(r"\{(rules|shots|observation)\}")
_PICTURE = re.compile("\0(.*?)\0")
"""How a picture stands in a text, until the text is cut into a message's parts."""
_ZOOM = 4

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
_TURNS = (
    "- You may give only the next few actions, and will then see the scene again. End with the "
    'action "done".'
)
_PIXELS = (
    "- In a picture north is up, and the agent is the black dart, which points where it faces."
)


def _read_template(given: str) -> str:
    """From the text itself, or from its file."""
    if not _FIELD.search(given):
        with open_text(Path(given).expanduser()) as file:
            given = "\n".join(file.read().splitlines())
    if "{observation}" not in given:
        raise GscanError("a template needs the field {observation}; it may have {rules}, {shots}")
    return given


def _picture(image: np.ndarray) -> str:
    Image.fromarray(image.repeat(_ZOOM, 0).repeat(_ZOOM, 1)).save(png := io.BytesIO(), "PNG")
    return f"\0data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}\0"


def _message(text: str) -> Message:
    parts = [
        {"type": "image_url", "image_url": {"url": part}}
        if i % 2
        else {"type": "text", "text": part}
        for i, part in enumerate(_PICTURE.split(text))
        if part
    ]
    return {"role": "user", "content": parts if parts[1:] else text}


class Prompt:
    """Turns one `text` or `pixels` observation into a user's message.

    Args:
        train: gives the rules of its world, and the solved examples.
        shots: how many solved examples are shown, the same for every question; `seed` draws them.
        support: in place of the shots, this many that share the question's rarest words.
        explain_adverbs: add each adverb's program to the rules.
        template: a text, or its file, with the fields {rules}, {shots} and {observation}.
        turns: with "many", the model is told that it will see the scene again.
    """

    def __init__(
        self,
        task: Task,
        train: Examples | None,
        shots: int = 0,
        support: int = 0,
        seed: int = 0,
        explain_adverbs: bool = False,
        template: str = TEMPLATE,
        turns: Literal["one", "many"] = "one",
    ) -> None:
        if turns not in ("one", "many"):
            raise GscanError(unknown("value of turns", turns, ("one", "many")))
        if not 0 <= (support or shots) <= len(train or ()):
            raise GscanError(f"shots come from train, so give 0 to {len(train or ()):,} of them")
        self.task, self.turns, self._explains = task, turns, explain_adverbs
        self._language = Language() if train is None else train.table.language
        self._template = _read_template(template)
        for field, given in (
            ("shots", support or shots),
            ("rules", explain_adverbs or turns == "many"),
        ):
            idle = given and f"{{{field}}}" not in self._template
            warn_of_idle(f"the template has no {{{field}}}", {f"what goes into the {field}": idle})
        self.support = Support(train, support + 1, seed) if train and support else None
        picked = Stream(seed, "shots").permutation(len(train or ()))[: 0 if support else shots]
        self.shots = train[picked] if train and len(picked) else None
        self._fixed = cache(lambda form: self._solved(self.shots, form) if self.shots else {})

    def rules(self, pixels: bool = False) -> str:
        """How the world works."""
        language, axes = self._language, ["east or west", "north or south"]
        first, second = reversed(axes) if language.vertical_first else axes
        half_turn = "right" if language.half_turns_right else "left"
        lines = [_WORLD.format(first=first, second=second, half_turn=half_turn)]
        lines += [_RELATIONS.get(self.task.benchmark, ""), _PIXELS * pixels]
        lines += [_TURNS * (self.turns == "many"), _PROGRAMS * self._explains]
        for name, program in language.adverbs.items() if self._explains else ():
            lines.append(f'  "{language.from_english([name])[0]}": {program}' if program else "")
        return "\n".join(filter(None, lines))

    def _question(self, observation: Any) -> str:
        if isinstance(observation, str):  # its last two lines ask for one action at a time
            return observation.rsplit("\n", 2)[0]
        if not (isinstance(observation, dict) and "image" in observation):
            raise GscanError("a language model takes the observation text or pixels")
        command = " ".join(self.task.vocabulary.decode(observation["command"]))
        return f"Command: {command}.\nWorld: {_picture(observation['image'])}"

    def answer(self, actions: Sequence[Any]) -> str:
        """The reply that is right for a demonstration."""
        return "Actions: " + ", ".join(
            [*(a.text for a in actions), *["done"] * (self.turns == "many")]
        )

    def _solved(self, examples: Examples, form: str) -> dict[str, str]:
        seen = observer(form, self.task)(first_observation(examples))
        questions = (self._question(row_of(seen, i)) for i in range(len(examples)))
        return {q: self.answer(e.actions or ()) for q, e in zip(questions, examples, strict=True)}

    def filled(self, question: str, form: str) -> str:
        """The template, filled in. Other braces stay as they are, as in an example of JSON."""
        solved = self._fixed(form)
        if (support := self.support) and (said := re.match(r"Command: (.*)\.", question)):
            drawn = self._solved(support.like(said[1], hash64(question)), form)
            solved = dict(
                [each for each in drawn.items() if each[0] != question][: support.count - 1]
            )
        shots = "".join(f"{asked}\n{answer}\n\n" for asked, answer in solved.items())
        fields = {"rules": self.rules(form == "pixels"), "shots": shots, "observation": question}
        return _FIELD.sub(lambda match: fields[match[1]], self._template)

    def first(self, observation: Any) -> Message:
        """The message that opens a conversation."""
        form = "text" if isinstance(observation, str) else "pixels"
        return _message(self.filled(self._question(observation), form))

    def next(self, observation: Any) -> Message:
        """The scene again, after some actions."""
        return _message(self._question(observation).rpartition("\n")[2])
