"""The error raised for bad input, and the checks that several modules share."""

import difflib
import operator
import reprlib
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any


class GscanError(ValueError):
    """Bad input. The message names the cause and the way out."""


@contextmanager
def within(place: object) -> Iterator[None]:
    """Say in front of an error where it was found."""
    try:
        yield
    except GscanError as error:
        raise GscanError(f"{place}: {error}").with_traceback(error.__traceback__) from None


def brief(value: object) -> str:
    """Quote a value of any size in a few dozen characters."""
    shortener = reprlib.Repr()
    shortener.maxstring = 80
    return shortener.repr(value)


def unknown(what: str, value: object, choices: Iterable[str]) -> str:
    """Say that `value` is not among `choices`, and suggest the nearest."""
    names = list(choices)
    near = difflib.get_close_matches(str(value)[:100], names, n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    listed = ", ".join(names[:40]) + (", ..." if len(names) > 40 else "")
    return f"unknown {what} {brief(value)}.{hint} Choose from: {listed}"


def whole_number(what: str, value: Any, low: int, high: int | None = None) -> int:
    """Return `value` as an int from `low` to `high`, or raise."""
    try:
        number = None if isinstance(value, bool) else operator.index(value)
    except TypeError:
        number = None
    if number is None or number < low or (high is not None and number > high):
        bounds = f"of at least {low}" if high is None else f"from {low} to {high:,}"
        raise GscanError(f"{what} must be a whole number {bounds}, not {brief(value)}")
    return number


def warn_of_idle(reason: str, options: Mapping[str, Any]) -> None:
    """Say of each option with a true value that it has no effect, and why."""
    for name, given in options.items():
        if given:
            warnings.warn(f"{name} has no effect: {reason}", stacklevel=3)
