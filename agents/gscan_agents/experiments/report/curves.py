"""Draws each split's score against one setting or data option, for `gscan report --curve`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gscan_agents.experiments.groups import Group
from gscan_agents.experiments.report.charts import PANELS_PER_ROW, series_style
from gscan_env import GscanError, Result
from gscan_env.data.benchmark import generated_sets
from gscan_env.data.worlds import make_world
from gscan_env.figures.style import panels, styled
from gscan_env.loading.spec import DataSpec
from gscan_env.records.differences import KIND, OF_A_SEED, digest_of
from gscan_env.utils.errors import unknown
from gscan_env.utils.validation import defaults_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Series = dict[Any, Group]
"""One line of the figure: for each value on the x-axis, the results with that value."""

_FACTS_OF_THE_DATA = ("data", "training data", "own training data", "train at scoring")
"""These change with any data option, so the options themselves are compared in their place."""
_LOG_SCALE_RATIO = 20
"""The x-axis is logarithmic if its largest value is at least this many times its smallest."""
_MAX_TICKS = 6


def _options(result: Result) -> dict[str, Any]:
    """Return an agent's settings, and the options of the data that it learned from."""
    source: Any = result
    if result.training:
        source = result.training
    elif result.trained_on:
        source = result.trained_on[0]
    settings = result.training.settings if result.training else result.settings
    return defaults_of(DataSpec) | source.data | settings | {"derived": source.get("derived")}


def _position(result: Result, key: str) -> Any:
    """Return a result's value on the x-axis. Colours, shapes and verbs go by their number."""
    options = _options(result)
    is_a_setting = key in (result.training or result).settings
    if is_a_setting or options["dataset"] not in generated_sets():
        return options.get(key)  # The options of a file do not describe its world.

    # The official data leaves these options out, and must still be a curve's first point.
    if key in ("colors", "shapes", "verbs"):
        return len(getattr(make_world(**{key: options[key]}), key))
    if key in ("walls", "extra_adverbs"):
        return options[key] or 0
    return options.get(key)


def _digest_without(result: Result, key: str) -> str:
    """Return a digest that is equal for results which differ only in `key` and in their seeds."""
    ignored = {*OF_A_SEED, *_FACTS_OF_THE_DATA, f"setting {key}"}
    if key == "support":  # This setting is also a fact of its own.
        ignored.add("support")
    facts = {name: fact.value for name, fact in result.facts().items() if name not in ignored}
    return digest_of([facts, _options(result) | {key: None, "seed": None}])


def _series_name(series: Series, key: str) -> str:
    """Return the label that a line's points share, or else their kind of agent."""
    # A sweep labels its runs as in "mine width=32".
    value_in_label = rf" ?\b{re.escape(key)}=\S*"
    results = [group.first for group in series.values()]
    labels = {re.sub(value_in_label, "", result.label) for result in results}
    if len(labels) == 1:
        return labels.pop()
    return str(results[0].facts()[KIND].value)


def _find_series(groups: Sequence[Group], key: str) -> dict[str, Series]:
    """Join the groups that differ only in `key` into lines, and give each line a name."""
    found: dict[tuple[str, int], Series] = defaultdict(dict)
    for group in groups:
        value = _position(group.first, key)
        if not np.isscalar(value):
            continue
        # Groups that have the same value too, such as those with other labels, get further lines.
        digest, repeat = _digest_without(group.first, key), 0
        while value in found[digest, repeat]:
            repeat += 1
        found[digest, repeat][value] = group

    named: dict[str, Series] = {}
    for series in found.values():
        name = _series_name(series, key)
        if name in named:
            name += f" #{len(named) + 1}"
        named[name] = series
    return named


def _varying_options(groups: Sequence[Group]) -> list[str]:
    first, *others = (_options(group.first) for group in groups)
    return sorted({key for other in others for key in other if other[key] != first.get(key)})


def _draw_series(panel: Any, series: Series, split: str, numeric: bool, number: int) -> Any:
    """Draw the mean and the deviation over seeds at each value. Return the line, for a legend."""
    values = [value for value, group in series.items() if group.scores(split)]
    values.sort(key=None if numeric else str)
    scores = [series[value].scores(split) for value in values]  # [value][seed]
    return panel.errorbar(
        values if numeric else [str(value) for value in values],
        [np.mean(seeds) for seeds in scores],
        yerr=[np.std(seeds, ddof=1) if len(seeds) > 1 else 0 for seeds in scores],
        linewidth=1,
        markersize=3,
        capsize=2,
        **series_style(number),
    )


def _set_numeric_axis(panel: Any, values: list[float]) -> None:
    """Choose the scale and the ticks of the x-axis, given its values in order."""
    if values[0] > 0 and values[-1] >= _LOG_SCALE_RATIO * values[0]:
        panel.set_xscale("log")
        panel.minorticks_off()
    if len(values) <= _MAX_TICKS:
        panel.set_xticks(values, [f"{value:g}" for value in values])


def score_curves(groups: Sequence[Group], key: str) -> "Figure":
    """Draw exact match against a setting or a data option, with a panel for each split."""
    lines = _find_series(groups, key)
    values = {value for series in lines.values() for value in series}
    if len(values) < 2:
        choices = _varying_options(groups)
        raise GscanError(unknown("setting or data option that varies", key, choices))
    numeric = all(type(value) in (int, float) for value in values)
    drawn = [group for series in lines.values() for group in series.values()]
    everything = Group("", [result for group in drawn for result in group.results])

    with styled():
        legend_height = 0.15 * (len(lines) + 1)
        figure, axes = panels(len(everything.splits), PANELS_PER_ROW, 1.65, 1.45, legend_height)
        for split, panel in zip(everything.splits, axes, strict=True):
            handles = [
                _draw_series(panel, series, split, numeric, number)
                for number, series in enumerate(lines.values())
            ]
            if numeric:
                _set_numeric_axis(panel, sorted(values))
            title = everything.having(split)[0].split_label(split)
            panel.set(title=title, xlabel=key, ylim=(-4, 104))
        axes[0].set_ylabel("exact match, %")

        # Matplotlib leaves out a label that starts with "_", so the texts are filled in afterwards.
        legend = figure.legend(
            handles,
            ["line"] * len(handles),
            loc="outside lower center",
            title="mean ± standard deviation over seeds",
        )
        for text, name in zip(legend.get_texts(), lines, strict=True):
            text.set_text(name)
    return figure
