"""How every figure looks, and how it is written."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gscan_env.utils.errors import GscanError, unknown
from gscan_env.utils.files import PathLike, write_sealed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLUMN = 3.3
"""The width in inches of one column of a paper."""
_MAKER = "gscan-env figure"
_FORMATS: dict[str, tuple[dict[str, Any], str]] = {
    ".png": ({"Software": _MAKER}, "*"),
    ".svg": ({"Creator": _MAKER, "Date": None}, "<!-- * -->\n"),
    ".pdf": ({"Creator": _MAKER, "CreationDate": None}, "% *\n"),
}
"""The metadata of each, and the form of its checksum."""
FIGURE_SUFFIXES = tuple(_FORMATS)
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
    "svg.hashsalt": _MAKER,
}


@contextmanager
def styled() -> Iterator[None]:
    import matplotlib

    with matplotlib.rc_context(_STYLE):
        yield


def new_figure(width: float, height: float) -> "Figure":
    from matplotlib.figure import Figure

    figure = Figure((width, height), layout="constrained")
    # Jupyter then shows it although pyplot has never been imported.
    vars(figure)["_repr_png_"] = partial(figure_bytes, figure, ".png", 170)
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
    if suffix not in _FORMATS:
        raise GscanError(unknown("ending for a figure", suffix, _FORMATS))
    with styled():
        buffer = io.BytesIO()
        figure.savefig(buffer, format=suffix[1:], dpi=dpi, metadata=_FORMATS[suffix][0])
    return buffer.getvalue()


def save_figure(figure: "Figure", path: PathLike) -> None:
    """Write a figure as `.png`, or as a vector `.svg` or `.pdf` in which text stays text."""
    suffix = Path(path).suffix.lower()
    write_sealed(path, [figure_bytes(figure, suffix)], _FORMATS[suffix][1])
