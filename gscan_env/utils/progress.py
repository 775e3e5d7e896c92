"""Progress on standard error: a bar in a terminal, and in a log a line now and then."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

_OPEN: ContextVar[Progress | None] = ContextVar("progress", default=None)


_LOG_SECONDS = 15.0


def _display(show: bool) -> Progress:
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.fields[note]}", markup=False),
    )
    hidden = not (show and console.is_terminal)
    return Progress(*columns, console=console, transient=True, disable=hidden)


@contextmanager
def progress_bar(title: str, total: float, show: bool = True) -> Iterator[Callable[..., None]]:
    """Yields `advance(amount, note="")`. A bar that is opened within another stands below it."""
    with ExitStack() as stack:
        bars = _OPEN.get()
        if bars is None or bars.disable:
            bars = stack.enter_context(_display(show))
            stack.callback(_OPEN.reset, _OPEN.set(bars))
        task = bars.add_task(title, total=total, note="", visible=show)
        stack.callback(bars.remove_task, task)
        began = logged = time.monotonic()
        first: float | None = None

        def advance(amount: float, note: str = "") -> None:
            nonlocal logged, first
            bars.update(task, advance=amount, note=note)
            done = bars.tasks[bars.task_ids.index(task)].completed
            first = done if first is None else first  # what a resumed run had done already
            now = time.monotonic()
            if show and bars.disable and done > first and now - logged >= _LOG_SECONDS:
                logged, left = now, round((now - began) * (total - done) / (done - first))
                line = f"{title}: {done / total:.0%}, about {timedelta(seconds=left)} left  {note}"
                print(line.strip(), file=sys.stderr, flush=True)

        yield advance
