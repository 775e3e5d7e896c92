"""An agent's habits over a whole split: where it ends up, and which ways it takes."""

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
from gscan_env.utils.errors import GscanError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PATH_STYLES: dict[bool, dict[str, Any]] = {
    True: {"color": SERIES[5], "ls": "-", "marker": "o", "label": "exact match"},
    False: {"color": "#7a2e00", "ls": (0, (2.5, 1.2)), "marker": "x", "label": "wrong"},
}


def _by_adverb(
    source: Rollouts | Result, split: str | None, work_out: Callable[[Rollouts], Any]
) -> tuple[str, dict[str, Any]]:
    """The split's name, and what `work_out` gives; a result has that stored under the same name."""
    if isinstance(source, Rollouts):
        name, dataset = source.examples.name, source.examples.dataset
        return (dataset and dataset.letter(name)) or name, work_out(source)
    name = source.split_name(split or next(iter(source.splits)))
    if not (found := source["splits"][name][work_out.__name__]):
        raise GscanError(f"this result stores no {work_out.__name__}; evaluate the agent again")
    return source.split_label(name), found


def _panels(adverbs: list[str], title: str, below: float) -> tuple["Figure", list[Any]]:
    columns = min(len(adverbs), 2 if len(adverbs) == 4 else 3)
    side, title = COLUMN / max(columns, 2), textwrap.fill(title, 52)
    extra = 0.32 + 0.14 * len(title.splitlines())
    figure, axes = panels(len(adverbs), columns, COLUMN / columns, side + 0.15 + below, extra)
    figure.suptitle(title)
    for adverb, panel in zip(adverbs, axes, strict=True):
        panel.set_title("no adverb" if adverb == "none" else adverb)
    return figure, axes


def plot_endings(
    source: Rollouts | Result, split: str | None = None, title: str = "The agent"
) -> "Figure":
    """Where an agent ends its episodes, for each adverb: Locatelli's picture of corner walking.

    Args:
        source: rollouts, or a result, of which `split` is shown; by default its first.
    """
    name, found = _by_adverb(source, split, endings)
    shares = [100 * np.array(each["cells"]) / np.sum(each["cells"]) for each in found.values()]
    with styled():
        figure, axes = _panels(list(found), f"{title}: where it ends on {name}", 0.15)
        for panel, share, each in zip(axes, shares, found.values(), strict=True):
            edges = np.arange(len(share) + 1) - 0.5
            mesh = panel.pcolormesh(
                edges, edges, share, cmap="Blues", vmin=0, vmax=np.max(shares), zorder=0
            )
            draw_floor(panel, len(share))
            panel.set_xlabel(f"{each['into_wall']:.0f}% hit a wall", labelpad=2)
        bar = figure.colorbar(mesh, ax=axes, location="bottom", shrink=0.7, aspect=30, pad=0.02)
        bar.set_label("percent of episodes", labelpad=1)
        bar.solids.set_rasterized(False)  # type: ignore[union-attr]
    return figure


def plot_paths(
    source: Rollouts | Result, split: str | None = None, title: str = "The agent"
) -> "Figure":
    """A seeded sample of an agent's paths for each adverb, with a mark where each one ends.

    Args:
        source: rollouts, or a result, of which `split` is shown; by default its first.
    """
    from matplotlib.lines import Line2D

    name, found = _by_adverb(source, split, paths)
    size = len(next(iter(_by_adverb(source, split, endings)[1].values()))["cells"])
    jitter = np.random.default_rng(0)
    with styled():
        figure, axes = _panels(list(found), f"{title}: paths on {name}", 0.0)
        for panel, texts in zip(axes, found.values(), strict=True):
            draw_floor(panel, size)
            for right, cells in map(read_path, texts):
                rows, columns = (cells + jitter.uniform(-0.3, 0.3, 2)).T
                line = {"lw": 0.7, "ms": 2.4, "mew": 0.7, "markevery": [-1]}
                panel.plot(columns, rows, **line, **_PATH_STYLES[right])
        keys = [Line2D([], [], lw=0.9, ms=3, **style) for style in _PATH_STYLES.values()]
        figure.legend(handles=keys, loc="outside lower center", ncols=2, labelcolor=INK)
    return figure
