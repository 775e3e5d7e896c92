"""The progress bar. It draws on a terminal's standard error, and nowhere else."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

_OPEN: ContextVar[Progress | None] = ContextVar("progress", default=None)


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
        yield lambda amount, note="": bars.update(task, advance=amount, note=note)
