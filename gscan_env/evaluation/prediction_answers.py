"""Reads the answer in one record of a predictions file: a list of tokens, or a model's reply."""

from typing import Any, NamedTuple

from gscan_env.chat.replies import Reply, read_reply
from gscan_env.core.actions import DONE, STAY, action_of, tokens_of
from gscan_env.data.checks import MAX_ACTIONS
from gscan_env.utils.errors import GscanError, brief

_START_TOKENS = ("<sos>", "<start>", "<bos>", "<s>")
_END_TOKENS = ("<eos>", "<end>", "</s>")


class Answer(NamedTuple):
    """What a model answered on one example. The defaults stand for no answer at all."""

    actions: bytes = b""
    """One byte for each action, without DONE."""
    stopped: bool = False
    """Whether the model ended the answer itself, and not by running into a limit."""
    has_odd_token: bool = False
    """Whether some token is no action. A `stay` takes its place, and the answer is wrong."""
    is_reply: bool = False
    """Whether it was read from the text of a language model."""
    fault: str | None = None
    """Why that text gave no actions, as one of `chat.replies.FAULTS`."""


def _from_tokens(prediction: Any) -> Answer:
    """Read a list of tokens, or a text of them, up to its end token."""
    actions = bytearray()
    has_odd_token = False
    for position, token in enumerate(tokens_of(prediction)):
        word = token.strip().lower() if isinstance(token, str) else token
        if position == 0 and word in _START_TOKENS:
            continue
        if word in _END_TOKENS:
            break
        try:
            action: int = action_of(token)
        except GscanError:
            action = STAY
            has_odd_token = True
        if action == DONE:
            break
        actions.append(action)

    # An answer that is longer than any demonstration can be counts as one that never stopped.
    return Answer(bytes(actions[:MAX_ACTIONS]), len(actions) <= MAX_ACTIONS, has_odd_token)


def _from_reply(record: dict[str, Any]) -> Answer:
    """Read the text that a language model wrote, as `gscan evaluate llm` would."""
    text = record["reply"]
    if not isinstance(text, str | None):
        raise GscanError(f"a reply is the model's text, not {brief(text)}")

    actions_or_fault = read_reply(Reply(text, record.get("finish_reason"), record.get("refusal")))
    if isinstance(actions_or_fault, str):
        return Answer(is_reply=True, fault=actions_or_fault)
    return _from_tokens(actions_or_fault)._replace(is_reply=True)


def read_answer(record: dict[str, Any]) -> Answer:
    """Return the answer in a record's `prediction`, or else in its `reply`."""
    if "reply" in record and "prediction" not in record:
        return _from_reply(record)

    answer = _from_tokens(record["prediction"])
    if record.get("stopped") is False:
        return answer._replace(stopped=False)
    return answer
