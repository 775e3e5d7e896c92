"""Data and a reward for fine-tuning a model that answers in one turn, as TRL takes them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gscan_env.chat.prompt import Prompt, prompt_for, text_of
from gscan_env.chat.replies import Reply, read_reply
from gscan_env.core.actions import action_of, tokens_of
from gscan_env.data.selection import Examples
from gscan_env.fast.episodes import first_observation
from gscan_env.observations.forms import observer
from gscan_env.utils.files import PathLike, atomic_write, check_ending
from gscan_env.utils.validation import as_json_value

_VERSION = 2  # of an exported line. Version 2 added `selection`.
_BATCH_SIZE = 1024  # examples whose observations are in memory at a time


def export_chats(examples: Examples, path: PathLike, **options: Any) -> None:
    """Write JSON Lines with `prompt`, `completion`, `answer`, `split`, `index` and `fingerprint`.

    `prompt` and `completion` are lists of messages, and `answer` is the right actions as a text.
    The other keys say which example a line is. If the examples are a sample or a filtered part of
    their split, `selection` says how they were chosen.

    Args:
        examples: a split, or a part of one.
        path: the file to write, whose name ends in .jsonl.
        options: the arguments of `Prompt` from `shots` on. By default there are no shots.

    Example:
        >>> export_chats(load()["train"].sample(800), "train.jsonl")
    """
    check_ending(path, ".jsonl")
    prompt = prompt_for(examples, **options)
    source = _source_of(examples)
    chats = zip(_chats(examples, prompt), examples.indices.tolist(), strict=True)
    with atomic_write(path) as file:
        for chat, index in chats:
            line = chat | {"split": examples.name, "index": index} | source
            file.write(json.dumps(line).encode() + b"\n")


def _chats(examples: Examples, prompt: Prompt) -> Iterator[dict[str, Any]]:
    """Yield each example's prompt, completion and answer."""
    observe = observer("text", prompt.task)
    for start in range(0, len(examples), _BATCH_SIZE):
        batch = examples[start : start + _BATCH_SIZE]
        observations = observe(first_observation(batch))
        near_copy_keys = batch.near_copy_keys()
        for i, example in enumerate(batch):
            actions = example.actions or ()
            yield {
                "prompt": [prompt.first(observations[i], near_copy_keys[i])],
                "completion": [{"role": "assistant", "content": prompt.answer(actions)}],
                "answer": ", ".join(action.text for action in actions),
            }


def _source_of(examples: Examples) -> dict[str, Any]:
    """Return the keys that all lines share, by which `gscan score` finds the same examples."""
    fingerprint = examples.dataset.fingerprint if examples.dataset else None
    source: dict[str, Any] = {"fingerprint": fingerprint, "version": _VERSION}

    selection: dict[str, Any] = {}
    choice = examples.choice
    if choice and choice.limit is not None:
        selection.update(limit=choice.limit, seed=choice.seed)
    if choice and choice.filter:
        selection["filter"] = dict(choice.filter)
    if selection:
        source["selection"] = as_json_value("the selection", selection)
    return source


def reply_reward(completions: Sequence[Any], answer: Sequence[Any], **_: Any) -> list[float]:
    """Return 1.0 for each completion that reads as exactly its answer, and 0.0 for the others.

    TRL calls a reward function with every column of its dataset. The other columns are not needed.

    Args:
        completions: each is a text, or a list of messages of which the last is read.
        answer: for each completion, the right actions, as a list or as a text.

    Returns:
        One reward for each completion.

    Example:
        >>> reply_reward(["Actions: walk, push", "Actions: walk"], ["walk, push", "walk, push"])
        [1.0, 0.0]
    """
    rewards = []
    for completion, right_actions in zip(completions, answer, strict=True):
        right_names = [action_of(token).text for token in tokens_of(right_actions)]
        is_right = read_reply(_reply_of(completion)) == right_names
        rewards.append(1.0 if is_right else 0.0)
    return rewards


def _reply_of(completion: Any) -> Reply:
    """Return the reply in a text, in a message, or in the last of some messages."""
    if isinstance(completion, list):
        completion = completion[-1] if completion else None
    if not isinstance(completion, Mapping):
        return Reply(completion)
    return Reply(text_of([completion]), completion.get("finish_reason"), completion.get("refusal"))
