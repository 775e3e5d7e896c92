"""Learning curves and heat maps, for the HTML page."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from gscan_agents.experiments.groups import Group
from gscan_env import HeatMapSection
from gscan_env.figures.style import SERIES, new_figure, panels, styled

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PANELS_PER_ROW = 4
_MARKERS = "os^Dv"
_MAX_TITLE_LENGTH = 40


def series_style(number: int) -> dict[str, Any]:
    """Return a colour and a marker for a line, so that lines differ in greyscale too."""
    return {"color": SERIES[number % len(SERIES)], "marker": _MARKERS[number % len(_MARKERS)]}


def _has_curve(group: Group) -> bool:
    training = group.first.training
    return training is not None and len(training.progress.curve) > 1


def learning_curves(groups: Sequence[Group]) -> "Figure | None":
    """Draw each seed's score on dev against the step, with a panel for each trained agent."""
    trained = [group for group in groups if _has_curve(group)]
    if not trained:
        return None

    with styled():
        figure, axes = panels(len(trained), PANELS_PER_ROW, width=2.2, height=1.7)
        for group, panel in zip(trained, axes, strict=True):
            for number, result in enumerate(group.results):
                curve = result["training"].progress.curve
                panel.plot(
                    [point["step"] for point in curve],
                    [point["dev"] for point in curve],
                    label=f"seed {result.training_seed}",
                    linewidth=1,
                    markersize=2,
                    **series_style(number),
                )
            panel.set_title(group.label[:_MAX_TITLE_LENGTH])
            panel.set(xlabel="step", ylabel="exact match on dev", xlim=0, ylim=(-3, 103))
            panel.locator_params(axis="x", nbins=4)
            panel.legend()
    return figure


def heat_map(section: HeatMapSection) -> "Figure":
    """Draw a heat map that an agent has added to its result."""
    with styled():
        figure = new_figure(width=3.2, height=0.6 + 0.13 * len(section.rows))
        panel = figure.add_subplot(title=section.title)
        image = panel.imshow(section.values, cmap="Blues", vmin=0, vmax=100, aspect="auto")
        panel.set_yticks(range(len(section.rows)), section.rows)
        panel.set_xticks(range(len(section.columns)), section.columns)
        figure.colorbar(image, label=section.legend)
    return figure
