"""An agent's habits over a whole split: where it ends up, and which paths it takes."""

import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from gscan_env.evaluation.endings import endings, paths, read_path
from gscan_env.evaluation.results import Result
from gscan_env.evaluation.rollout import Rollouts
from gscan_env.figures.board import draw_floor
from gscan_env.figures.style import COLUMN, SERIES, panels, styled
from gscan_env.rendering.palette import INK
from gscan_env.rendering.titles import split_label
from gscan_env.utils.errors import GscanError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MEASURES: dict[str, Callable[[Rollouts], dict[str, Any]]] = {"endings": endings, "paths": paths}
"""The functions that measure rollouts, each under the key at which a result stores its value."""

_RIGHT_PATH: dict[str, Any] = {"color": SERIES[5], "marker": "o", "label": "exact match"}
_WRONG_PATH: dict[str, Any] = {
    "color": "#7a2e00",
    "marker": "x",
    "dashes": (2.5, 1.2),
    "label": "wrong",
}
_JITTER = 0.3
"""Each path is moved by up to this share of a cell, so that equal paths can be told apart."""

# Heights in inches.
_TEXT_LINE_HEIGHT = 0.15
_LEGEND_HEIGHT = 0.32
_TITLE_LINE_LENGTH = 52


def plot_endings(
    source: Rollouts | Result, split: str | None = None, title: str = "The agent"
) -> "Figure":
    """Draw where an agent ends its episodes, with a panel for each adverb.

    This is the figure with which Locatelli shows that an agent walks into a corner.

    Args:
        source: an agent's rollouts, or its result from `evaluate`.
        split: the split of a result to show. By default it is the first.
        title: the agent's name in the title.

    Returns:
        A Matplotlib figure, as wide as one column of a paper.

    Example:
        >>> rollouts = roll_out(RandomPolicy(), load()["A"].sample(100))
        >>> save_figure(plot_endings(rollouts, title="random"), "endings.pdf")
    """
    by_adverb = _measured(source, split, "endings")
    percents = [
        100 * np.array(each["cells"]) / np.sum(each["cells"]) for each in by_adverb.values()
    ]
    title = f"{title}: where it ends on {_split_label(source, split)}"

    with styled():
        figure, axes = _panel_for_each(list(by_adverb), title, has_labels=True)
        for panel, percent, each in zip(axes, percents, by_adverb.values(), strict=True):
            edges = np.arange(len(percent) + 1) - 0.5
            mesh = panel.pcolormesh(
                edges, edges, percent, cmap="Blues", vmin=0, vmax=np.max(percents), zorder=0
            )
            draw_floor(panel, len(percent))
            panel.set_xlabel(f"{each['into_wall']:.0f}% hit a wall", labelpad=2)

        bar = figure.colorbar(mesh, ax=axes, location="bottom", shrink=0.7, aspect=30, pad=0.02)
        bar.set_label("percent of episodes", labelpad=1)
        if bar.solids is not None:
            bar.solids.set_rasterized(False)  # It would be the only bitmap in a vector file.
    return figure


def plot_paths(
    source: Rollouts | Result, split: str | None = None, title: str = "The agent"
) -> "Figure":
    """Draw a seeded sample of an agent's paths, with a panel for each adverb.

    Args:
        source: an agent's rollouts, or its result from `evaluate`.
        split: the split of a result to show. By default it is the first.
        title: the agent's name in the title.

    Returns:
        A Matplotlib figure, as wide as one column of a paper. A mark shows where each path ends.

    Example:
        >>> rollouts = roll_out(Oracle(), load()["A"].sample(100))
        >>> save_figure(plot_paths(rollouts, title="expert"), "paths.pdf")
    """
    from matplotlib.lines import Line2D

    by_adverb = _measured(source, split, "paths")
    # Paths do not say how large the grid is, but the endings have a count for each cell.
    some_endings, *_ = _measured(source, split, "endings").values()
    grid_size = len(some_endings["cells"])
    title = f"{title}: paths on {_split_label(source, split)}"

    rng = np.random.default_rng(0)
    with styled():
        figure, axes = _panel_for_each(list(by_adverb), title, has_labels=False)
        for panel, texts in zip(axes, by_adverb.values(), strict=True):
            draw_floor(panel, grid_size)
            for text in texts:
                is_exact, cells = read_path(text)
                rows, columns = (cells + rng.uniform(-_JITTER, _JITTER, 2)).T
                style = _RIGHT_PATH if is_exact else _WRONG_PATH
                panel.plot(columns, rows, lw=0.7, ms=2.4, mew=0.7, markevery=[-1], **style)

        entries = [Line2D([], [], lw=0.9, ms=3, **style) for style in (_RIGHT_PATH, _WRONG_PATH)]
        figure.legend(handles=entries, loc="outside lower center", ncols=2, labelcolor=INK)
    return figure


def _chosen_split(result: Result, split: str | None) -> str:
    return result.split_name(split or next(iter(result.splits)))


def _split_label(source: Rollouts | Result, split: str | None) -> str:
    """Return the split's letter if it has one, and otherwise its name."""
    if isinstance(source, Result):
        return source.split_label(_chosen_split(source, split))
    return split_label(source.examples)


def _measured(source: Rollouts | Result, split: str | None, measure: str) -> dict[str, Any]:
    """Return one of `_MEASURES` for each adverb."""
    if isinstance(source, Rollouts):
        if split is not None:
            raise GscanError("split chooses among a result's splits; with rollouts, leave it out")
        return _MEASURES[measure](source)

    stored = source["splits"][_chosen_split(source, split)][measure]
    if not stored:
        raise GscanError(f"this result stores no {measure}; evaluate the agent again")
    return stored


def _panel_for_each(adverbs: list[str], title: str, has_labels: bool) -> tuple["Figure", list[Any]]:
    """Return a figure with a titled panel for each adverb, and room for any label under each."""
    columns = 2 if len(adverbs) == 4 else min(len(adverbs), 3)
    side = COLUMN / max(columns, 2)
    text_lines = 2 if has_labels else 1
    height = side + text_lines * _TEXT_LINE_HEIGHT

    title = textwrap.fill(title, _TITLE_LINE_LENGTH)
    extra = _LEGEND_HEIGHT + _TEXT_LINE_HEIGHT * len(title.splitlines())
    figure, axes = panels(len(adverbs), columns, COLUMN / columns, height, extra)
    figure.suptitle(title)
    for adverb, panel in zip(adverbs, axes, strict=True):
        panel.set_title("no adverb" if adverb == "none" else adverb)
    return figure, axes
