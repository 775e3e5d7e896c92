"""Reads a language model's reply as a list of actions.

Scoring and fine-tuning both use `read_reply`. It looks at how the reply ended and removes the
model's thinking. `answers.py` then finds the actions in the text that is left.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from gscan_env.chat.answers import find_answer
from gscan_env.utils.errors import GscanError, brief

UNREADABLE = "unreadable"
CUT_OFF = "cut_off"
REFUSED = "refused"
FAULTS = (UNREADABLE, CUT_OFF, REFUSED)
"""The reasons why a reply may give no actions. Each counts as a wrong answer."""

# The values of `finish_reason` that we know, as OpenAI and other servers spell them. Any other
# value, such as "error" or "abort", means that the server failed, not the model.
_MODEL_STOPPED = (
    "stop",
    "stop_sequence",
    "eos",
    "eos_token",
    "end_turn",
    "complete",
    "tool_calls",
    "function_call",
)
_LIMIT_REACHED = ("length", "max_tokens", "model_length")
_FILTERED = ("content_filter", "refusal")

# <think> and </think>, with the other words and brackets that models use for them.
_THINKING_TAG = re.compile(r"[<\[](?P<closes>/?)(?:think|thinking|reasoning)[>\]]")
# A tokenizer's special tokens, such as </s>, <|im_end|> and <end_of_turn>. DeepSeek writes its
# bars with the full-width character U+FF5C.
_SPECIAL_TOKEN = re.compile(r"<(?:/s|eos|pad|end_of_turn|[|\uff5c]?[^<>\s]+[|\uff5c])>\s*")


class Reply(NamedTuple):
    """What a server returned for one request. A separate field for thinking is left out.

    Example:
        >>> read_reply(Reply("Actions: walk, wa", finish_reason="length"))
        'cut_off'
    """

    text: str | None
    """The content of the model's message."""
    finish_reason: str | None = None
    """Why the generation ended, such as "stop" or "length". None if that was not recorded."""
    refusal: str | None = None
    """The model's reason, if it refused to answer."""

    @property
    def failed(self) -> bool:
        """Whether the server ended the generation in an unknown way, as with "error" or "abort"."""
        known = (*_MODEL_STOPPED, *_LIMIT_REACHED, *_FILTERED)
        return bool(self.finish_reason) and str(self.finish_reason).lower() not in known


def read_reply(reply: Reply | str | None, keep_done: bool = False) -> list[str] | str:
    """Return the actions that a reply gives, or the reason why it gives none.

    Args:
        reply: the model's text, or a `Reply` that also says how the text ended.
        keep_done: whether a final "done" stays in the list.

    Returns:
        The names of the actions, or one of "unreadable", "cut_off" and "refused".

    Raises:
        GscanError: if the server failed during the reply. That says nothing about the model, so
            it must not be scored.

    Example:
        >>> read_reply("It lies north.\\nActions: turn left, walk")
        ['turn left', 'walk']
        >>> read_reply("Actions: walk, fly")
        'unreadable'
    """
    if not isinstance(reply, Reply):
        reply = Reply(reply)
    if reply.failed:
        raise GscanError(
            f"the server ended this reply with {brief(reply.finish_reason)}, so it is not the "
            "model's answer. Ask the model again"
        )

    finish_reason = (reply.finish_reason or "").lower()
    if reply.refusal or finish_reason in _FILTERED:
        return REFUSED
    if finish_reason in _LIMIT_REACHED:
        return CUT_OFF

    text = _without_thinking((reply.text or "").lower())
    if text is None:
        return CUT_OFF

    actions = find_answer(_without_end_tokens(text))
    if not actions or "done" in actions[:-1]:
        return UNREADABLE
    if actions[-1] == "done" and not keep_done:
        return actions[:-1]
    return actions


def _without_thinking(text: str) -> str | None:
    """Return the text outside the thinking tags, or None if the thinking never ends."""
    outside: list[str] = []
    start = 0
    thinking = False
    for tag in _THINKING_TAG.finditer(text):
        if tag["closes"]:
            if not thinking:
                # The chat template opened the thinking, so all that came before was part of it.
                outside.clear()
            thinking = False
            start = tag.end()
        elif not thinking:
            outside.append(text[start : tag.start()])
            thinking = True

    if thinking:
        return None
    return "\n".join([*outside, text[start:]])


def _without_end_tokens(text: str) -> str:
    """Remove the special tokens that end a text which was decoded with them, padding included."""
    end = len(text)
    while True:
        start = text.rfind("<", 0, end)
        if start < 0 or not _SPECIAL_TOKEN.fullmatch(text, start, end):
            return text[:end]
        end = start


def reply_caveats(counts: Mapping[str, int]) -> list[str]:
    """Return the caveats for a split in which some replies were cut off or refused.

    Such replies count as wrong, although they do not show what the model can do.

    Args:
        counts: the number of replies with each of `FAULTS`.

    Returns:
        One sentence for each of the two faults that occurred.

    Example:
        >>> reply_caveats({"refused": 2, "unreadable": 5})
        ['2 replies were refusals, and count as wrong.']
    """
    caveats = []
    if counts.get(CUT_OFF):
        caveats.append(
            f"{counts[CUT_OFF]:,} replies were cut off before their end, and count as wrong."
        )
    if counts.get(REFUSED):
        caveats.append(f"{counts[REFUSED]:,} replies were refusals, and count as wrong.")
    return caveats
