"""How every figure looks, and how it is written."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gscan_env.support.errors import GscanError, unknown
from gscan_env.support.files import PathLike, atomic_write

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLUMN = 3.3
"""The width in inches of one column of a paper."""
MAKER = "gscan-env figure"
"""Stands in each file's metadata, so that a command knows which pictures it may replace."""
_METADATA: dict[str, dict[str, Any]] = {
    ".png": {"Software": MAKER},
    ".svg": {"Creator": MAKER, "Date": None},
    ".pdf": {"Creator": MAKER, "CreationDate": None},
}
FIGURE_SUFFIXES = tuple(_METADATA)
SERIES = ("#0072b2", "#e69f00", "#009e73", "#000000", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
"""Okabe and Ito's colours, which colour-blind readers can tell apart."""
_STYLE: Any = {
    "text.parse_math": False,  # a dollar sign in a run's name is no formula
    "font.size": 7,
    "axes.titlesize": 7,
    "axes.titlepad": 3,
    "figure.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": MAKER,
}


@contextmanager
def styled() -> Iterator[None]:
    import matplotlib

    with matplotlib.rc_context(_STYLE):
        yield


def new_figure(width: float, height: float) -> "Figure":
    from gscan_env.figures.shown import ShownFigure

    figure = ShownFigure((width, height), layout="constrained")
    figure.get_layout_engine().set(w_pad=0.02, h_pad=0.02, wspace=0.02, hspace=0.02)  # type: ignore[union-attr, call-arg]
    return figure


def panels(
    count: int, columns: int, width: float, height: float, extra: float = 0.0
) -> tuple["Figure", list[Any]]:
    """A figure of `count` panels of one size, with `extra` height for a title and a legend."""
    columns, rows = min(count, columns), math.ceil(count / columns)
    figure = new_figure(width * columns, height * rows + extra)
    return figure, [figure.add_subplot(rows, columns, i + 1) for i in range(count)]


def figure_bytes(figure: "Figure", suffix: str, dpi: int = 300) -> bytes:
    if suffix not in _METADATA:
        raise GscanError(unknown("ending for a figure", suffix, _METADATA))
    with styled():
        buffer = io.BytesIO()
        figure.savefig(buffer, format=suffix[1:], dpi=dpi, metadata=_METADATA[suffix])
    return buffer.getvalue()


def save_figure(figure: "Figure", path: PathLike) -> None:
    """Write a figure as `.png`, or as a vector `.svg` or `.pdf` in which text stays text."""
    content = figure_bytes(figure, Path(path).suffix.lower())
    with atomic_write(path) as file:
        file.write(content)
