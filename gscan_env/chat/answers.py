"""Finds the list of actions in a reply's text.

The list is read whole or not at all. If a word in it is no action, or if the model offers two
different lists, picking a part would credit the model with an answer that it did not give.

All text here is in lower case. A model can repeat itself for thousands of tokens, so every step
takes time in proportion to the length of the text.
"""

import re
from collections.abc import Sequence

from gscan_env.core.actions import ACTION_NAMES

# Lines of our own prompt. A reply that repeats the prompt also repeats its solved examples.
_ECHO = re.compile(
    r"^grid: \d+ by \d+; the|on a last line that starts with|^you steer an", re.MULTILINE
)
# LaTeX's \boxed{...}, which may hold one more level of braces, as in \boxed{\text{walk}}.
_BOXED = re.compile(r"\\boxed\s*\{((?:[^{}]|\{[^{}]*\})*)\}")
_MARKER = re.compile(
    r"""
    (?P<starts_line>
        ^(?:[^\w\n]|_)*?                    # Markdown, such as ** or ##
        (?:final\ )?(?:answer[\W_]*?)?      # as in "final answer - actions:"
    )?
    (?:actions|answer) [\s*_`"']* :
    """,
    re.MULTILINE | re.VERBOSE,
)
# The end of a line or of a sentence. The full stop in "1. walk" ends neither.
_LINE_END = re.compile(r"\n|(?<=[a-z][.!])\s")
# What begins an item of a list: "1.", "step 2:" or a bullet.
_BULLET = re.compile(r"^\s*(?:(?:step )?\d+[.):]|[-*•])\s")
# What may stand between actions and means nothing: a code fence, a LaTeX command, or "and then".
_FILLER = re.compile(r"^\s*```\w*|\\[a-z]+|\b(?:and|then|finally)\b")
# "/", "|", "?" and "..." count as words, because a list that has them is not a definite answer.
_WORD = re.compile(r"[^\W_]+|[/|?…]|\.\.\.")
# An action's name, in the form that `_words` returns.
_ACTION = re.compile(rf"({'|'.join(ACTION_NAMES)}) ")
_HEDGE = re.compile(r"^\W*(?:or|maybe|perhaps|either|alternatively)\b")
_UNFINISHED = re.compile(r"(,|\band|\bthen)\s*$")


def find_answer(text: str) -> list[str] | None:
    """Return the actions that a text gives as its answer, or None if it has no clear answer."""
    # \boxed{...} and <answer>...</answer> are other ways to write the marker "actions:".
    text = _BOXED.sub(r"\nactions: \1\n", text)
    text = text.replace("<answer>", "\nactions: ").replace("</answer>", "\n")
    has_unclosed_box = "\\boxed" in text
    if has_unclosed_box or _ECHO.search(text):
        return None

    markers = _find_markers(text)
    if markers:
        return _marked_answer(_lines_after_each(markers, text))
    return _closing_list(text)


def _find_markers(text: str) -> list[re.Match[str]]:
    """Return each "actions:" or "answer:" that announces an answer."""
    candidates = list(_MARKER.finditer(text))
    markers = []
    for marker, lines in zip(candidates, _lines_after_each(candidates, text), strict=True):
        # Inside a sentence, as in "a note on these actions:", it counts only if a list follows.
        actions, _ = _opening_list(lines)
        if marker["starts_line"] is not None or actions:
            markers.append(marker)
    return markers


def _lines_after_each(markers: Sequence[re.Match[str]], text: str) -> list[list[str]]:
    """Return, for each marker, the lines from it to the next marker or to the end of the text."""
    sections = []
    for i, marker in enumerate(markers):
        end = markers[i + 1].start() if i + 1 < len(markers) else len(text)
        sections.append(_lines(text[marker.end() : end]))
    return sections


def _marked_answer(sections: Sequence[Sequence[str]]) -> list[str] | None:
    """Return the list that opens the last section, unless another list competes with it."""
    answer: list[str] | None = None
    remarks: Sequence[str] = ()  # the lines that follow `answer`
    for lines in sections:
        if not lines:
            continue

        # A model may correct itself, but must say so: "no, wait" does, and "or maybe" does not.
        withdrawn = bool(remarks) and not any(_HEDGE.match(line) for line in remarks)
        actions, remarks = _opening_list(lines)
        if answer and actions != answer and not withdrawn:
            return None

        listed = lines[: len(lines) - len(remarks)]
        is_unfinished = actions and _UNFINISHED.search(listed[-1])
        answer = None if is_unfinished else actions

    if any(_actions_in(line) or _offers_alternative(line) for line in remarks):
        return None
    return answer


def _closing_list(text: str) -> list[str] | None:
    """Return the list with which a text ends. This reads a reply that has no marker."""
    if text.rstrip().endswith(","):
        return None

    # Reading the lines backwards finds where the list begins.
    lines = _lines(text)
    found, earlier_lines = _opening_list(lines[::-1])
    if not found:
        return None
    if earlier_lines and _HEDGE.match(earlier_lines[0]):
        return None

    actions, _ = _opening_list(lines[len(earlier_lines) :])
    return actions


def _opening_list(lines: Sequence[str]) -> tuple[list[str] | None, Sequence[str]]:
    """Return the list with which some lines begin, or None, and the lines that follow it."""
    actions: list[str] = []
    rest: Sequence[str] = ()
    for i, line in enumerate(lines):
        in_line = _actions_in(line)
        if in_line is None:
            rest = lines[i:]
            break
        actions += in_line

    if not actions or (rest and _continues_list(rest[0])):
        return None, rest
    return actions, rest


def _continues_list(line: str) -> bool:
    """Whether a line with other words goes on with the list beside it, as "3. fly" does."""
    words = _words(line)
    if _ACTION.match(words) or words.startswith("turn ") or _BULLET.match(line):
        return True
    return _offers_alternative(line)


def _offers_alternative(line: str) -> bool:
    """Whether a line suggests other actions, as "or maybe push" does."""
    return bool(_HEDGE.match(line) and _ACTION.search(_words(line)))


def _actions_in(line: str) -> list[str] | None:
    """Return the actions of a line, or None if it has any other word."""
    words = _words(line)
    if _ACTION.sub("", words):
        return None
    return _ACTION.findall(words)


def _lines(text: str) -> list[str]:
    """Split a text into lines and sentences, and leave out those without a word."""
    return [line for line in _LINE_END.split(text) if _words(line)]


def _words(line: str) -> str:
    """Return the words of a line, each followed by a space, without bullets and fillers."""
    line = _FILLER.sub(" ", _BULLET.sub("", line))
    return "".join(f"{word} " for word in _WORD.findall(line))
