"""Writes the messages that a language model is sent."""

import base64
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from PIL import Image

from gscan_env.chat.rules import MANY_TURNS_RULE, adverb_rules, picture_rule, world_rules
from gscan_env.data.formats.sources import open_text
from gscan_env.data.selection import Examples
from gscan_env.data.support import Support
from gscan_env.fast.episodes import first_observation
from gscan_env.language.commands import Language
from gscan_env.observations.forms import observer
from gscan_env.observations.observer import row_of
from gscan_env.task import Task
from gscan_env.utils.errors import GscanError, unknown, warn_if_ignored
from gscan_env.utils.rng import Stream, hash64

Message = dict[str, Any]
"""One message of OpenAI's chat API, with a `role` and a `content`."""

TEMPLATE = """{rules}

{shots}{observation}
Reply with the actions in order, separated by commas, on a last line that starts with "Actions:"."""
"""The default template of a conversation's first message."""

USUAL_SHOTS = 8
"""The default number of solved examples in scoring. Exported prompts have none by default."""

_FIELD = re.compile(r"\{(rules|shots|observation)\}")
# While a prompt is put together as text, each picture stands in it as a data URL between two of
# these characters. `_user_message` cuts the text there.
_PICTURE_MARK = "\0"
# Each pixel is enlarged to a square of this side, since the objects are only a few pixels wide.
_PICTURE_ZOOM = 4
# So many more solved examples are drawn for a question than are shown, to replace any that would
# give its answer away.
_SPARE_EXAMPLES = 8


class Prompt:
    """Turns a `text` or `pixels` observation into a message for a language model.

    Args:
        task: the sizes and the words of the data.
        train: the split that gives the rules of the world, and the solved examples.
        shots: the number of solved examples to show. They are the same for every question.
        support: in place of the shots, show this many that share the question's rarest words.
        seed: draws the solved examples.
        explain_adverbs: whether the rules include each adverb's program.
        template: a text, or the path of its file, with the field {observation}. It may also have
            the fields {rules} and {shots}.
        turns: with "one", the model gives all its actions at once. With "many", it is told that
            it may give a few, and will then see the scene again.

    Example:
        >>> env = GscanEnv("train", observation="text")
        >>> prompt = Prompt(env.task, env.examples, shots=2)
        >>> observation, info = env.reset(seed=0)
        >>> prompt.first(observation)["content"].count("Command:")
        3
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
        available = 0 if train is None else len(train)
        if not 0 <= (support or shots) <= available:
            raise GscanError(f"shots come from train, so give 0 to {available:,} of them")

        self.task = task
        self.turns = turns
        self._support_size = support
        self._explain_adverbs = explain_adverbs
        self._language = Language() if train is None else train.language

        self._template = _read_template(template)
        if "{shots}" not in self._template:
            warn_if_ignored("the template has no {shots}", {"shots": shots, "support": support})
        if "{rules}" not in self._template:
            in_rules = {"explain_adverbs": explain_adverbs, "the rule for turns": turns == "many"}
            warn_if_ignored("the template has no {rules}", in_rules)

        self.shots: Examples | None = None
        """The solved examples that every question is shown, if there are any."""
        self.support: Support | None = None
        """What draws the solved examples for each question, in place of `shots`."""
        if train and support:
            self.support = Support(train, min(support + _SPARE_EXAMPLES, available), seed)
        elif train and shots:
            self.shots = train[Stream(seed, "shots").permutation(available)[:shots]]
        self._solved_shots: dict[str, dict[str, str]] = {}  # by the form of the observation

    def first(self, observation: Any, near_copy_key: int | None = None) -> Message:
        """Return the message that opens a conversation: the template, filled in.

        A caller that knows the example gives its entry of `Examples.near_copy_keys`. The support
        then leaves out the example's near-copies, which an observation alone does not reveal.
        """
        form = "text" if isinstance(observation, str) else "pixels"
        return _user_message(self.filled(self._question(observation), form, near_copy_key))

    def next(self, observation: Any) -> Message:
        """Return the message for a later turn, which only shows the scene as it now stands."""
        scene = self._question(observation).splitlines()[-1]
        return _user_message(scene)

    def answer(self, actions: Sequence[Any]) -> str:
        """Return the reply that gives these actions, in the form that the prompt asks for."""
        names = [action.text for action in actions]
        if self.turns == "many":
            names.append("done")
        return "Actions: " + ", ".join(names)

    def rules(self, pixels: bool = False) -> str:
        """Return the text of the field {rules}. With `pixels`, it explains the pictures too."""
        world = self.task.world
        lines = world_rules(self._language, self.task.benchmark, world)
        if pixels:
            lines.append(picture_rule(world))
        if self.turns == "many":
            lines.append(MANY_TURNS_RULE)
        if self._explain_adverbs:
            lines += adverb_rules(self._language, world)
        return "\n".join(lines)

    def filled(self, question: str, form: str, near_copy_key: int | None = None) -> str:
        """Return the template with a question in it. `form` is "text" or "pixels"."""
        solved = self._solved_examples_for(question, form, near_copy_key)
        fields = {
            "rules": self.rules(pixels=form == "pixels"),
            "shots": "".join(f"{asked}\n{answer}\n\n" for asked, answer in solved.items()),
            "observation": question,
        }
        # Unlike str.format, this leaves other braces alone, such as those of a JSON example.
        return _FIELD.sub(lambda field: fields[field[1]], self._template)

    def _question(self, observation: Any) -> str:
        """Return the command and the scene as text. The scene is the last line."""
        if _is_egocentric(observation):
            raise GscanError(
                "a language model's rules and solved examples describe the grid from above, so it "
                "cannot take view='egocentric'. Leave the view out"
            )
        if isinstance(observation, str):
            # The last two lines of a text observation are for an agent that takes single steps.
            return observation.rsplit("\n", 2)[0]
        if not (isinstance(observation, dict) and "image" in observation):
            raise GscanError("a language model takes the observation text or pixels")

        command = " ".join(self.task.vocabulary.decode(observation["command"]))
        return f"Command: {command}.\nWorld: {_picture_as_text(observation['image'])}"

    def _solved_examples_for(
        self, question: str, form: str, near_copy_key: int | None
    ) -> dict[str, str]:
        """Return the solved examples to show before a question, as answers by their questions."""
        if self.shots:
            if form not in self._solved_shots:
                self._solved_shots[form] = self._solve(self.shots, form)
            return self._solved_shots[form]

        # A result records the prompt with a placeholder for the question, which has no command.
        command = re.match(r"Command: (.*)\.", question)
        if not (self.support and command):
            return {}

        drawn = self.support.like(command[1], hash64(question))
        if near_copy_key is not None:
            drawn = drawn[np.flatnonzero(drawn.near_copy_keys() != near_copy_key)]
        # One spare example is solved too, in case the question itself is among them.
        solved = self._solve(drawn[: self._support_size + 1], form)
        solved.pop(question, None)
        return dict(list(solved.items())[: self._support_size])

    def _solve(self, examples: Examples, form: str) -> dict[str, str]:
        """Return each example's answer, by its question."""
        observations = observer(form, self.task)(first_observation(examples))
        solved = {}
        for i, example in enumerate(examples):
            question = self._question(row_of(observations, i))
            solved[question] = self.answer(example.actions or ())
        return solved


def prompt_for(examples: Examples, **options: Any) -> Prompt:
    """Return a `Prompt` for some examples, with solved examples from their dataset's train split.

    Args:
        examples: a split, or a part of one.
        options: the arguments of `Prompt` from `shots` on.

    Returns:
        The prompt.

    Example:
        >>> prompt = prompt_for(load()["A"], shots=4)
        >>> prompt.shots
        <4 examples of train>
    """
    train = examples.dataset.get("train") if examples.dataset else None
    if train is None:
        # Even an empty selection knows the language, and so the rules of the world.
        train = examples[:0]
    return Prompt(Task.of(examples), train, **options)


def text_of(messages: Sequence[Mapping[str, Any]]) -> str:
    """Return the text of some messages, without their pictures.

    Args:
        messages: each has a `content`, which is a text or a list of parts.

    Returns:
        The messages' texts, with a space between them.

    Example:
        >>> text_of([{"content": "Go."}, {"content": [{"type": "text", "text": "Where?"}]}])
        'Go. Where?'
    """
    texts = []
    for message in messages:
        content = message.get("content") or ""
        if not isinstance(content, str):
            content = "".join(
                part["text"] for part in content if part.get("type", "text") == "text"
            )
        texts.append(content)
    return " ".join(texts)


def _is_egocentric(observation: Any) -> bool:
    """Whether an observation is in the egocentric view. A policy is told this in no other way."""
    if isinstance(observation, str):
        return "\nView: " in observation  # the world view has "Grid: " here
    return isinstance(observation, dict) and "heading" in observation


def _read_template(template: str) -> str:
    """Return a template's text. A value without any field is taken for the path of a file."""
    if not _FIELD.search(template):
        with open_text(Path(template).expanduser()) as file:
            template = "\n".join(file.read().splitlines())
    if "{observation}" not in template:
        raise GscanError("a template needs the field {observation}; it may have {rules}, {shots}")
    return template


def _picture_as_text(image: np.ndarray) -> str:
    """Return a `[height, width, 3]` image as a PNG data URL between two marks."""
    enlarged = image.repeat(_PICTURE_ZOOM, axis=0).repeat(_PICTURE_ZOOM, axis=1)
    png = io.BytesIO()
    Image.fromarray(enlarged).save(png, "PNG")
    url = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
    return _PICTURE_MARK + url + _PICTURE_MARK


def _user_message(text: str) -> Message:
    """Return a message with this text, in which each marked picture is a part of its own."""
    if _PICTURE_MARK not in text:
        return {"role": "user", "content": text}

    parts: list[dict[str, Any]] = []
    for i, piece in enumerate(text.split(_PICTURE_MARK)):
        is_picture = i % 2 == 1  # texts and pictures alternate
        if is_picture:
            parts.append({"type": "image_url", "image_url": {"url": piece}})
        elif piece:
            parts.append({"type": "text", "text": piece})
    return {"role": "user", "content": parts}
