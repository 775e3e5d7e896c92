"""Walks the outer levels of a huge JSON text, and hands each inner value to the standard parser.

Event parsers such as ijson make a Python call for every token; this makes one for every example.
"""

import json
import re
from collections.abc import Iterator
from typing import IO, Any, NoReturn

from gscan_env.utils.errors import GscanError, brief

MAX_VALUE_CHARACTERS = 8_000_000
MAX_NESTING = 100

_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()
_TRUNCATED = "the file is truncated: it ends in the middle of its JSON. Download or write it again"
_TOO_DEEP = f"the JSON is nested deeper than the limit of {MAX_NESTING} levels"


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return False
        level = [x for c in containers for x in (c.values() if isinstance(c, dict) else c)]
    return True


class JsonStream:
    def __init__(self, file: IO[str]) -> None:
        self._file, self._text, self._at = file, "", 0
        self._lines_before = 0
        self._exhausted = False

    def peek(self) -> str:
        """The next character that is not white space, with a whole value's worth read past it."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._exhausted or len(self._text) - self._at > MAX_VALUE_CHARACTERS:
                return self._text[self._at : self._at + 1]
            more = self._file.read(3 * MAX_VALUE_CHARACTERS)
            self._lines_before += self._text.count("\n", 0, self._at)
            self._text, self._at, self._exhausted = self._text[self._at :] + more, 0, not more

    def begin(self, bracket: str, what: str) -> None:
        """Check how the file starts, and name the usual impostors."""
        first = self.peek()
        start = self._text[self._at : self._at + 60]
        if not first:
            raise GscanError("the file is empty. Download or write it again")
        if start.startswith("version https://git-lfs"):
            raise GscanError("this is a Git LFS pointer, not the data. Run 'git lfs pull'")
        if first == "<":
            raise GscanError("this is an HTML page, not JSON. Download the raw file")
        if first not in "[{":
            raise GscanError(f"this is not JSON: it starts with {brief(start)}")
        if first != bracket:
            raise GscanError(f"this is not {what}, which starts with {bracket!r}, not {first!r}")

    def finish(self) -> None:
        if self.peek():
            self._fail("more follows the end of the JSON; a file holds one value", self._at)

    def _fail(self, problem: str, at: int) -> NoReturn:
        if at >= len(self._text):
            raise GscanError(_TRUNCATED)
        line = self._lines_before + self._text.count("\n", 0, at) + 1
        near = brief(self._text[at : at + 30])
        raise GscanError(f"invalid JSON on line {line:,}, at {near}: {problem}")

    def _take(self, *allowed: str) -> str:
        found = self.peek()
        if found not in allowed:
            self._fail(f"expected {' or '.join(map(repr, allowed))}", self._at)
        self._at += 1
        return found

    def value(self) -> Any:
        self.peek()
        text, start = self._text, self._at
        try:
            value, end = _DECODER.raw_decode(text, start)
        except RecursionError:
            raise GscanError(_TOO_DEEP) from None
        except json.JSONDecodeError as error:
            cut_word = re.fullmatch(r"[\w.+\\-]{0,6}", text[error.pos : error.pos + 7])
            if not cut_word and not error.msg.startswith("Unterminated string"):
                self._fail(error.msg, error.pos)
            if self._exhausted:
                raise GscanError(_TRUNCATED) from None
            value, end = None, len(text)
        except ValueError:
            self._fail("a number has too many digits", start)
        if end - start > MAX_VALUE_CHARACTERS:
            raise GscanError(f"one entry is past the limit of {MAX_VALUE_CHARACTERS:,} characters")
        brackets = text.count("{", start, end) + text.count("[", start, end)
        if brackets > MAX_NESTING and _too_deep(value):
            raise GscanError(_TOO_DEEP)
        self._at = end
        return value

    def _entries(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        if self.peek() == closing:
            self._take(closing)
            return
        yield None
        while self._take(",", closing) == ",":
            yield None

    def items(self) -> Iterator[None]:
        """Pause at each item of a list, which the caller must then read."""
        return self._entries("[", "]")

    def keys(self) -> Iterator[str]:
        """Give each key of an object; the caller must then read its value."""
        for _ in self._entries("{", "}"):
            if self.peek() != '"':
                self._fail("expected a key in double quotes", self._at)
            key = self.value()
            self._take(":")
            yield key
