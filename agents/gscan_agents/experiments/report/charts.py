"""The charts of the HTML page."""

import textwrap
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from gscan_agents.experiments.groups import Group, sections_of
from gscan_agents.experiments.report.tables import heading
from gscan_env import BarSection, HeatMapSection
from gscan_env.figures.style import SERIES, new_figure, panels, styled

Bars = list[tuple[BarSection, Group]]
_MARKERS = "os^Dv"
_HATCHES = ("", "////", "....", "xxxx")


def learning_curves(groups: Sequence[Group]) -> Figure | None:
    trained = [g for g in groups if g.first.training and g.first.training["progress"]["curve"][1:]]
    if not trained:
        return None
    with styled():
        figure, axes = panels(len(trained), 4, 2.2, 1.7)
        for group, panel in zip(trained, axes, strict=True):
            for i, result in enumerate(group.results):
                curve = result.training["progress"]["curve"]
                look = {"color": SERIES[i % len(SERIES)], "marker": _MARKERS[i % len(_MARKERS)]}
                points = [p["step"] for p in curve], [p["dev"] for p in curve]
                panel.plot(*points, lw=1, ms=2, label=f"seed {result.training_seed}", **look)
            panel.set(title=group.label[:40], xlabel="step", ylabel="exact match on dev")
            panel.set(ylim=(-3, 103), xlim=0)
            panel.locator_params(axis="x", nbins=4)
            panel.legend()
    return figure


def heat_map(section: HeatMapSection) -> Figure:
    with styled():
        figure = new_figure(3.2, 0.6 + 0.13 * len(section.rows))
        panel = figure.add_subplot(title=section.title)
        image = panel.imshow(section.values, cmap="Blues", vmin=0, vmax=100, aspect="auto")
        panel.set_yticks(range(len(section.rows)), section.rows)
        panel.set_xticks(range(len(section.columns)), section.columns)
        figure.colorbar(image, label=section.legend)
    return figure


def bar_series(groups: Sequence[Group]) -> dict[str, dict[str, Bars]]:
    """By title and axis, the groups that have asked for a place, where there are two or more."""
    found: dict[tuple[str, str], dict[str, tuple[BarSection, Group]]] = defaultdict(dict)
    for group in groups:
        for section in sections_of(group.first):
            if isinstance(section, BarSection):
                found[section.title, section.axis].setdefault(section.place, (section, group))
    series: dict[str, dict[str, Bars]] = defaultdict(dict)
    for (title, axis), places in found.items():
        if len(places) > 1:
            series[title][axis] = sorted(places.values(), key=lambda b: (b[0].order, b[0].place))
    return series


def _bars(panel: Any, bars: Bars) -> None:
    """The mean of each group on each split, with a dot for each seed."""
    section, first = bars[0]
    splits = section.splits or first.splits
    width = 0.8 / len(splits)
    for s, split in enumerate(splits):
        places = np.arange(len(bars)) + (s + 0.5) * width - 0.4
        scores = [group.scores(split) for _, group in bars]
        look = {"color": SERIES[s % len(SERIES)], "hatch": _HATCHES[s % len(_HATCHES)]}
        means = [np.mean(each) if each else np.nan for each in scores]
        label = heading(split, first.first.benchmark)
        panel.bar(places, means, width, label=label, edgecolor="white", lw=0, **look)
        for place, each in zip(places, scores, strict=True):
            panel.plot([place] * len(each), each, "o", ms=2, mfc="white", mec="black", mew=0.5)
    panel.set_xticks(range(len(bars)), [textwrap.fill(bar.place, 11) for bar, _ in bars])
    panel.set(ylim=(0, 104), ylabel="exact match")


def bar_chart(axes: Mapping[str, Bars]) -> Figure:
    widths = [sum(3 + min(len(bar.place), 11) for bar, _ in bars) for bars in axes.values()]
    with styled():
        figure = new_figure(8.8, 2.4)
        drawn = figure.subplots(1, len(axes), squeeze=False, width_ratios=widths)[0]
        for (axis, bars), panel in zip(axes.items(), drawn, strict=True):
            _bars(panel, bars)
            panel.set_xlabel(axis)
        figure.legend(*drawn[0].get_legend_handles_labels(), loc="outside upper center", ncols=9)
    return figure
