"""How every figure looks, and how it is written."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from gscan_env.utils.errors import GscanError, unknown
from gscan_env.utils.files import PathLike, write_with_checksum

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

COLUMN = 3.3
"""The width in inches of one column of a paper."""
FONT_SIZE = 7
"""The size of most text, in points."""
SERIES = ("#0072b2", "#e69f00", "#009e73", "#000000", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
"""Okabe and Ito's colours, which colour-blind readers can tell apart."""

PRINT_DPI = 300
SCREEN_DPI = 170
_PADDING = 0.02
_CREATOR = "gscan-env figure"


class _Format(NamedTuple):
    metadata: dict[str, Any]
    """What the file says of its origin. It has no date, so that equal figures are equal files."""
    checksum_comment: str
    """How the checksum is appended so that viewers skip it. The * stands for the checksum."""


_FORMATS = {
    ".png": _Format({"Software": _CREATOR}, "*"),
    ".svg": _Format({"Creator": _CREATOR, "Date": None}, "<!-- * -->\n"),
    ".pdf": _Format({"Creator": _CREATOR, "CreationDate": None}, "% *\n"),
}
FIGURE_SUFFIXES = tuple(_FORMATS)

_STYLE: Any = {
    "text.parse_math": False,  # A dollar sign in a run's name is no formula.
    "font.size": FONT_SIZE,
    "axes.titlesize": FONT_SIZE,
    "axes.titlepad": 3,
    "figure.titlesize": FONT_SIZE + 1,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # TrueType, since many publishers refuse the default, Type 3.
    "svg.fonttype": "none",  # Text stays text.
    "svg.hashsalt": _CREATOR,  # The ids inside an SVG file would otherwise be random.
}


@contextmanager
def styled() -> Iterator[None]:
    """Use our style for what is drawn inside, and leave the user's settings as they were."""
    import matplotlib

    with matplotlib.rc_context(_STYLE):
        yield


def new_figure(width: float, height: float) -> "Figure":
    """Return an empty figure of this size in inches."""
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    layout = ConstrainedLayoutEngine(
        w_pad=_PADDING, h_pad=_PADDING, wspace=_PADDING, hspace=_PADDING
    )
    figure = Figure((width, height), layout=layout)
    # With this method, Jupyter shows the figure although pyplot has never been imported.
    vars(figure)["_repr_png_"] = partial(figure_bytes, figure, ".png", SCREEN_DPI)
    return figure


def panels(
    count: int, columns: int, width: float, height: float, extra: float = 0.0
) -> tuple["Figure", list["Axes"]]:
    """Return a figure and its `count` panels, each of this width and height in inches.

    The figure is `extra` inches higher than its panels, for a title and a legend.
    """
    columns = min(count, columns)
    rows = math.ceil(count / columns)
    figure = new_figure(width * columns, height * rows + extra)
    return figure, [figure.add_subplot(rows, columns, i + 1) for i in range(count)]


def figure_bytes(figure: "Figure", suffix: str, dpi: int = PRINT_DPI) -> bytes:
    """Return a figure as the contents of a file with this suffix, such as ".png"."""
    if suffix not in _FORMATS:
        raise GscanError(unknown("ending for a figure", suffix, _FORMATS))
    buffer = io.BytesIO()
    with styled():
        figure.savefig(buffer, format=suffix[1:], dpi=dpi, metadata=_FORMATS[suffix].metadata)
    return buffer.getvalue()


def save_figure(figure: "Figure", path: PathLike) -> None:
    """Write a figure as `.png`, or as a vector `.svg` or `.pdf` in which text stays text.

    Args:
        figure: a Matplotlib figure, such as one from `plot_strip`.
        path: the file to write. Its suffix chooses the format.

    Example:
        >>> rollouts = roll_out(Oracle(), load()["A"][:1])
        >>> save_figure(plot_strip(rollouts), "strip.pdf")
    """
    suffix = Path(path).suffix.lower()
    contents = figure_bytes(figure, suffix)
    write_with_checksum(path, [contents], _FORMATS[suffix].checksum_comment)
