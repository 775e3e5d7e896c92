"""The error raised for bad input, and the checks and wordings that several modules share."""

import difflib
import operator
import reprlib
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

_LONGEST_QUOTE = 80
_LONGEST_COMPARED = 100
"""Looking for a near match takes quadratic time, so only this many characters are compared."""
_MOST_CHOICES_LISTED = 40


class GscanError(ValueError):
    """Raised for bad input. The message names the cause and the way out.

    Example:
        >>> try:
        ...     gscan_env.load(k=-1)
        ... except gscan_env.GscanError as error:
        ...     print(error)
        k must be at least 0, not -1
    """


@contextmanager
def within(place: object) -> Iterator[None]:
    """Put `place`, such as a file's name, in front of any `GscanError` that the block raises."""
    try:
        yield
    except GscanError as error:
        raise GscanError(f"{place}: {error}").with_traceback(error.__traceback__) from None


def brief(value: object) -> str:
    """Quote a value of any size in a few dozen characters."""
    shortener = reprlib.Repr()
    shortener.maxstring = _LONGEST_QUOTE
    return shortener.repr(value)


def unknown(what: str, value: object, choices: Iterable[str]) -> str:
    """Return a message which says that `value` is not among `choices`, and suggests the nearest."""
    names = list(choices)
    message = f"unknown {what} {brief(value)}."

    nearest = difflib.get_close_matches(str(value)[:_LONGEST_COMPARED], names, n=1)
    if nearest:
        message += f" Did you mean {nearest[0]!r}?"

    message += f" Choose from: {', '.join(names[:_MOST_CHOICES_LISTED])}"
    if len(names) > _MOST_CHOICES_LISTED:
        message += ", ..."
    return message


def whole_number(what: str, value: Any, low: int, high: int | None = None) -> int:
    """Return `value` as an int. Raise unless it is a whole number from `low` to `high`."""
    try:
        number = None if isinstance(value, bool) else operator.index(value)
    except TypeError:
        number = None

    if number is None or number < low or (high is not None and number > high):
        bounds = f"of at least {low}" if high is None else f"from {low} to {high:,}"
        raise GscanError(f"{what} must be a whole number {bounds}, not {brief(value)}")
    return number


def warn_if_ignored(reason: str, options: Mapping[str, Any]) -> None:
    """Warn that some options have no effect, and why. Options with a false value are skipped."""
    for name, given in options.items():
        if given:
            warnings.warn(f"{name} has no effect: {reason}", stacklevel=3)
