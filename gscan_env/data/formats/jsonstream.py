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

_READS_AHEAD = 3
"""How many of the longest values one read from the file holds."""
_CUT_TOKEN = re.compile(r"[\w.+\\-]{0,6}")
"""What is left of a number, of `false` or of an escape such as `\\u00e9` when a text is cut."""
_QUOTED_CHARACTERS = 60
_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()
_TRUNCATED = "the file is truncated: it ends in the middle of its JSON. Download or write it again"
_TOO_DEEP = f"the JSON is nested deeper than the limit of {MAX_NESTING} levels"


def _too_deep(value: Any) -> bool:
    """Return whether a value is nested past the limit. It goes down one level at a time."""
    level = [value]
    for _ in range(MAX_NESTING + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return False
        level = []
        for container in containers:
            level += container.values() if isinstance(container, dict) else container
    return True


class JsonStream:
    """Reads JSON from a text file, with only a part of the file in memory.

    `keys` and `items` step through an object or a list. At each step the caller reads the inner
    value whole with `value`, or steps into it in turn.
    """

    def __init__(self, file: IO[str]) -> None:
        self._file = file
        self._text = ""  # The part of the file that is in memory.
        self._at = 0  # The position in `_text`.
        self._lines_before = 0  # The number of lines before `_text`, for error messages.
        self._exhausted = False

    def peek(self) -> str:
        """Return the next character that is not white space, or "" at the end of the file.

        Afterwards the text in memory reaches far enough to hold any value that starts there.
        """
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._exhausted or len(self._text) - self._at > MAX_VALUE_CHARACTERS:
                return self._text[self._at : self._at + 1]
            more = self._file.read(_READS_AHEAD * MAX_VALUE_CHARACTERS)
            self._exhausted = more == ""
            self._lines_before += self._text.count("\n", 0, self._at)
            self._text = self._text[self._at :] + more
            self._at = 0

    def begin(self, bracket: str, what: str) -> None:
        """Check that the file starts with `bracket`, as `what` does.

        A failed download leaves an empty file, a Git LFS pointer or a web page. Each is named.
        """
        first = self.peek()
        start = self._text[self._at : self._at + _QUOTED_CHARACTERS]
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
        """Check that nothing follows the JSON that has been read."""
        if self.peek():
            self._fail("more follows the end of the JSON; a file holds one value", self._at)

    def _fail(self, problem: str, at: int) -> NoReturn:
        if at >= len(self._text):
            raise GscanError(_TRUNCATED)
        line = self._lines_before + self._text.count("\n", 0, at) + 1
        near = brief(self._text[at : at + _QUOTED_CHARACTERS])
        raise GscanError(f"invalid JSON on line {line:,}, at {near}: {problem}")

    def _take(self, *allowed: str) -> str:
        found = self.peek()
        if found not in allowed:
            self._fail(f"expected {' or '.join(map(repr, allowed))}", self._at)
        self._at += 1
        return found

    def value(self) -> Any:
        """Read the next value whole, and return it as `json.loads` would."""
        self.peek()
        text, start = self._text, self._at
        try:
            value, end = _DECODER.raw_decode(text, start)
        except RecursionError:
            raise GscanError(_TOO_DEEP) from None
        except json.JSONDecodeError as error:
            is_cut_token = _CUT_TOKEN.fullmatch(text, error.pos) is not None
            if not is_cut_token and not error.msg.startswith("Unterminated string"):
                self._fail(error.msg, error.pos)
            # The value runs on past the text in memory: it is either cut off or too long.
            if self._exhausted:
                raise GscanError(_TRUNCATED) from None
            value, end = None, len(text)
        except ValueError:
            self._fail("a number has too many digits", start)
        if end - start > MAX_VALUE_CHARACTERS:
            raise GscanError(f"one entry is past the limit of {MAX_VALUE_CHARACTERS:,} characters")

        # Counting brackets is quick, and spares nearly every value the search for its depth.
        brackets = text.count("{", start, end) + text.count("[", start, end)
        if brackets > MAX_NESTING and _too_deep(value):
            raise GscanError(_TOO_DEEP)
        self._at = end
        return value

    def _entries(self, opening: str, closing: str) -> Iterator[None]:
        """Pause before each entry between two brackets, and read the commas between them."""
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
        """Yield each key of an object; the caller must then read its value."""
        for _ in self._entries("{", "}"):
            if self.peek() != '"':
                self._fail("expected a key in double quotes", self._at)
            key = self.value()
            self._take(":")
            yield key
