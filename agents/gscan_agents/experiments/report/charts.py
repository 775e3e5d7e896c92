"""The charts of the HTML page."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from gscan_agents.experiments.groups import Group
from gscan_env import HeatMapSection
from gscan_env.figures.style import SERIES, new_figure, panels, styled

_MARKERS = "os^Dv"


def learning_curves(groups: Sequence[Group]) -> Figure | None:
    trained = [g for g in groups if g.first.training and g.first.training.progress.curve[1:]]
    if not trained:
        return None
    with styled():
        figure, axes = panels(len(trained), 4, 2.2, 1.7)
        for group, panel in zip(trained, axes, strict=True):
            for i, result in enumerate(group.results):
                curve = result["training"].progress.curve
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
