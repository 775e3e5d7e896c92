"""Data, a reward and an environment for fine-tuning, in the forms that TRL takes."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from gscan_env.chat.prompt import Prompt
from gscan_env.chat.replies import Reply, read_reply
from gscan_env.core.world import action_of, tokens_of
from gscan_env.data.selection import Examples
from gscan_env.env import GscanEnv
from gscan_env.fast.episodes import first_observation
from gscan_env.observations.forms import observer
from gscan_env.task import Task
from gscan_env.utils.errors import GscanError
from gscan_env.utils.files import PathLike, atomic_write, check_ending

_AT_ONCE = 1024


def prompt_for(examples: Examples, **options: Any) -> Prompt:
    """With the train split of the data that some examples come from."""
    train = examples.dataset.get("train") if examples.dataset else None
    return Prompt(Task.of(examples), examples[:0] if train is None else train, **options)


def export_chats(examples: Examples, path: PathLike, **options: Any) -> None:
    """Write JSON Lines with `prompt`, `completion`, `answer`, `split`, `index` and `fingerprint`.

    Args:
        options: those of `Prompt`. By default there are no shots.
    """
    check_ending(path, ".jsonl")
    prompt, indices = prompt_for(examples, **options), examples.indices.tolist()
    about = {"fingerprint": examples.dataset and examples.dataset.fingerprint, "version": 1}
    with atomic_write(path) as file:
        for first in range(0, len(examples), _AT_ONCE):
            part = examples[first : first + _AT_ONCE]
            texts = observer("text", prompt.task)(first_observation(part))
            for i, (text, example) in enumerate(zip(texts, part, strict=True), first):
                reply, actions = prompt.answer(example.actions or ()), example.actions or ()
                row: Any = {"prompt": [prompt.first(text)]}
                row["completion"] = [{"role": "assistant", "content": reply}]
                row["answer"] = ", ".join(action.text for action in actions)
                row |= {"split": examples.name, "index": indices[i]} | about
                file.write(json.dumps(row).encode() + b"\n")


def _reply(completion: Any) -> Reply:
    """From a text, or from the last of some messages."""
    last = completion[-1] if isinstance(completion, list) and completion else completion
    if not isinstance(last, Mapping):
        return Reply(last or None)
    text = last.get("content")
    text = "".join(part.get("text", "") for part in text) if isinstance(text, list) else text
    return Reply(text, last.get("finish_reason"), last.get("refusal"))


def reply_reward(completions: Sequence[Any], answer: Sequence[Any], **_: Any) -> list[float]:
    """1.0 for each completion that reads as exactly its answer, and else 0.0, as TRL calls it.

    A completion is a text, or a list of messages. An answer is a list of actions, or their text.
    """
    rewards = []
    for completion, right in zip(completions, answer, strict=True):
        reading = read_reply(_reply(completion))
        names = [action_of(a).text for a in tokens_of(right)]
        rewards.append(float(reading == names))
    return rewards


class ChatEnvironment:
    """For TRL's `environment_factory`: the model acts by the tool `act`, and sees the new scene.

    It takes the arguments of `gSCAN-v0`. Every instance draws the same episodes in the same order,
    so that the rollouts of a group can be compared; a row's `index` picks one instead.
    """

    def __init__(self, seed: int = 0, **arguments: Any) -> None:
        self._env = GscanEnv(**arguments, observation="text")
        self._prompt = prompt_for(
            self._env.examples, turns="many", template="{rules}\n\n{observation}"
        )
        self._env.reset(seed=seed)
        self._reward, self._over = 0.0, True

    def reset(self, index: int | None = None, **row: Any) -> str:
        """Start an episode, and return what is added to the prompt."""
        examples = self._env.examples
        own = {
            "split": examples.name,
            "fingerprint": examples.dataset and examples.dataset.fingerprint,
        }
        if any(row.get(key, value) != value for key, value in own.items()) or (
            "split" in row and len(examples) != len(examples.whole)
        ):
            raise GscanError(
                "this row is from other data; give the environment that split, unfiltered"
            )
        observation = self._env.reset(options={"index": index})[0]
        self._reward, self._over = 0.0, False
        scene = "" if "answer" in row else self._prompt.first(observation)["content"]
        return f'{scene}\nCarry the actions out with the tool act, and end with "done".'

    def act(self, actions: str) -> str:
        """Take some actions, and see the scene again.

        Args:
            actions: The next actions, separated by commas, as in "turn left, walk".
        """
        reading, seen = read_reply(actions, keep_done=True), None
        self._over |= isinstance(reading, str)
        for action in reading:
            if not self._over:
                seen, reward, terminated, truncated, _ = self._env.step(action)
                self._reward, self._over = self._reward + reward, terminated or truncated
        return "The episode is over." if self._over else self._prompt.next(seen)["content"]

    def get_reward(self) -> float:
        """The episode's return."""
        return self._reward
