"""The one reader of replies. A reply is read whole, or it is unreadable."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gscan_env.core.world import ACTION_NAMES

UNREADABLE, CUT_OFF, REFUSED = FAULTS = "unreadable", "cut_off", "refused"

_THINK = "(?:think|thinking|reasoning)"
_THOUGHT = re.compile(rf"[<\[]{_THINK}[>\]].*?[<\[]/{_THINK}[>\]]", re.S)
# A chat template may have opened the thought, so that the reply only closes it.
_THOUGHT_END, _THOUGHT_START = (re.compile(rf"[<\[]{c}{_THINK}[>\]]") for c in ("/", ""))
_ECHO = re.compile(r"^grid: \d+ by \d+; the|on a last line that starts with|^you steer an", re.M)
_BOXED = re.compile(r"\\boxed\s*\{((?:[^{}]|\{[^{}]*\})*)\}")
_MARKER = re.compile(
    r"(^[\W_]*?(?:final )?(?:answer[\W_]*?)?)?(?:actions|answer)[\s*_`\"']*:", re.M
)
_ITEM = re.compile(r"^\s*(?:(?:step )?\d+[.):]|[-*•])\s")
_DECORATION = re.compile(r"^\s*```\w*|\\[a-z]+|\b(?:and|then|finally)\b")
_ACTION = re.compile(rf"({'|'.join(ACTION_NAMES)}) ")
_HEDGE = re.compile(r"^\W*(?:or|maybe|perhaps|either|alternatively)\b")


class Reply(NamedTuple):
    """What a server says, less any field with the model's thinking, which is never an answer."""

    text: str | None
    finish_reason: str | None = None
    refusal: str | None = None


def _words(line: str) -> str:
    plain = _DECORATION.sub(" ", _ITEM.sub("", line))
    return "".join(f"{word} " for word in re.findall(r"[^\W_]+|[/|?…]|\.\.\.", plain))


def _listed(line: str) -> list[str] | None:
    """The actions of a line that has nothing else."""
    return None if _ACTION.sub("", words := _words(line)) else _ACTION.findall(words)


def _belongs(line: str) -> bool:
    """Whether a line of other words is part of the list beside it, or a rival of that."""
    starts = _ACTION.match(_words(line)) or _words(line).startswith("turn ")
    return bool(
        starts or _ITEM.match(line) or (_HEDGE.match(line) and _ACTION.search(_words(line)))
    )


def _lines(text: str) -> list[str]:
    """A sentence counts as a line."""
    return [line for line in re.split(r"\n|(?<=[a-z][.!])\s", text) if _words(line)]


def _leading(lines: Sequence[str]) -> tuple[list[str] | None, Sequence[str]]:
    """The list with which some lines start, and the lines after it."""
    count = next((i for i, line in enumerate(lines) if _listed(line) is None), len(lines))
    rest = lines[count:]
    if not count or (rest and _belongs(rest[0])):
        return None, rest
    return [action for line in lines[:count] for action in _listed(line) or ()], rest


def _marked(text: str, markers: Sequence[re.Match[str]]) -> list[str] | None:
    """The last marked answer. An earlier one that differs must have been taken back in words."""
    ends = [marker.start() for marker in markers[1:]] + [len(text)]
    found: list[str] | None = None
    rest: Sequence[str] = ()
    for marker, end in zip(markers, ends, strict=True):
        if lines := _lines(text[marker.end() : end]):
            taken_back = not found or (rest and not any(map(_HEDGE.match, rest)))
            before, (found, rest) = found, _leading(lines)
            if found != before and not taken_back:
                return None
            if found and re.search(r"(,|\band|\bthen)\s*$", lines[len(lines) - len(rest) - 1]):
                found = None
    rival = any(_listed(line) or (_HEDGE.match(line) and _belongs(line)) for line in rest)
    return None if rival else found


def _answer(text: str) -> list[str] | None:
    text = _BOXED.sub(r"\nactions: \1\n", text).replace("<answer>", "\nactions: ")
    text = text.replace("</answer>", "\n")
    if "\\boxed" in text or _ECHO.search(text):
        return None
    # Within a sentence, "actions:" marks an answer only if one follows.
    markers = [
        m
        for m in _MARKER.finditer(text)
        if m[1] is not None or _leading(_lines(text[m.end() :]))[0]
    ]
    if markers:
        return _marked(text, markers)
    lines = _lines(text)
    found, before = _leading(lines[::-1])
    if not found or text.rstrip().endswith(",") or any(map(_HEDGE.match, before[:1])):
        return None
    return _leading(lines[len(before) :])[0]


def read_reply(reply: Reply | str | None, keep_done: bool = False) -> list[str] | str:
    """The names of a reply's actions, or else "unreadable", "cut_off" or "refused"."""
    text, finish_reason, refusal = reply if isinstance(reply, Reply) else Reply(reply)
    if refusal or finish_reason == "content_filter":
        return REFUSED
    text = _THOUGHT_END.split(_THOUGHT.sub("\n", (text or "").lower()))[-1]
    if finish_reason == "length" or _THOUGHT_START.search(text):
        return CUT_OFF
    actions = _answer(text)
    if not actions or "done" in actions[:-1]:
        return UNREADABLE
    return [action for action in actions if keep_done or action != "done"]


def reply_caveats(counts: dict[str, int]) -> list[str]:
    """For a split with so many replies of each fault. These do not show what the model can do."""
    texts = {
        CUT_OFF: "replies were cut off before their end, and count as wrong.",
        REFUSED: "replies were refusals, and count as wrong.",
    }
    return [f"{counts[fault]:,} {text}" for fault, text in texts.items() if counts.get(fault)]
