"""Progress on standard error: a bar in a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from datetime import timedelta
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_LOG_SECONDS = 15.0
"""A log gets a line at most this often."""

_open_display: ContextVar["Progress | None"] = ContextVar("progress", default=None)
"""Rich allows one live display at a time, so nested bars share it."""


def _new_display(show: bool) -> "Progress":
    # Rich is slow to import, and data that comes from the cache shows no progress.
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.fields[note]}", markup=False),
        console=console,
        transient=True,
        disable=not (show and console.is_terminal),
    )


class _ProgressLog:
    """Prints the share that is done and the time that is left, where no bar can be drawn."""

    def __init__(self, title: str, total: float) -> None:
        self._title = title
        self._total = total
        self._done = 0.0
        self._done_at_start: float | None = None
        self._start_time = time.monotonic()
        self._last_line_time = self._start_time

    def advance(self, amount: float, note: str) -> None:
        self._done += amount
        # A resumed run first reports what it had done before, which says nothing of its speed.
        if self._done_at_start is None:
            self._done_at_start = self._done
        done_since_start = self._done - self._done_at_start

        now = time.monotonic()
        if done_since_start <= 0 or now - self._last_line_time < _LOG_SECONDS:
            return
        self._last_line_time = now

        seconds_per_unit = (now - self._start_time) / done_since_start
        time_left = timedelta(seconds=round(seconds_per_unit * (self._total - self._done)))
        line = f"{self._title}: {self._done / self._total:.0%}, about {time_left} left  {note}"
        print(line.strip(), file=sys.stderr, flush=True)


@contextmanager
def progress_bar(title: str, total: float, show: bool = True) -> Iterator[Callable[..., None]]:
    """Show the progress of a long job. A bar that is opened within another stands below it.

    Args:
        title: what is being done.
        total: the amount of work, in any unit.
        show: False shows nothing.

    Yields:
        A function `advance(amount, note="")`, to call after each piece of work.

    Example:
        >>> with progress_bar("counting", 3) as advance:
        ...     for _ in range(3):
        ...         advance(1)
    """
    with ExitStack() as stack:
        display = _open_display.get()
        if display is None or display.disable:
            display = stack.enter_context(_new_display(show))
            stack.callback(_open_display.reset, _open_display.set(display))

        task = display.add_task(title, total=total, note="", visible=show)
        stack.callback(display.remove_task, task)
        log = _ProgressLog(title, total)

        def advance(amount: float, note: str = "") -> None:
            display.update(task, advance=amount, note=note)
            if show and display.disable:
                log.advance(amount, note)

        yield advance
