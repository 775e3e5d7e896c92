"""Each split's score against one setting or data option."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gscan_agents.experiments.groups import Group
from gscan_env import GscanError, Result
from gscan_env.figures.style import SERIES, panels, styled
from gscan_env.loading.spec import DataSpec
from gscan_env.records.differences import KIND, OF_A_SEED, digest_of
from gscan_env.utils.errors import unknown
from gscan_env.utils.validation import defaults_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FOLLOW_THE_DATA = ("data", "training data", "own training data", "train at scoring")


def _options(result: Result) -> dict[str, Any]:
    """Its settings, and the options of the data that it learned from."""
    learned = result.training or next(iter(result.trained_on), result)
    settings = result.training.settings if result.training else result.settings
    return defaults_of(DataSpec) | learned.data | settings | {"derived": learned.get("derived")}


def _series(groups: Sequence[Group], key: str) -> dict[str, dict[Any, Group]]:
    """By name, the rows that differ in `key` alone."""
    found: dict[str, dict[Any, Group]] = defaultdict(dict)
    for group in groups:
        options, facts = _options(group.first), group.first.facts()
        free = (*OF_A_SEED, *_FOLLOW_THE_DATA, f"setting {key}", "support" * (key == "support"))
        rest = {k: v.value for k, v in facts.items() if k not in free}
        if (value := options.pop(key, None)) is not None:
            series = digest_of([rest, options | {"seed": None}])
            found[series + "+" * (value in found[series])][value] = group
    named: dict[str, dict[Any, Group]] = {}
    for points in found.values():
        labels = {re.sub(rf" ?\b{re.escape(key)}=\S*", "", g.first.label) for g in points.values()}
        name = (
            min(labels)
            if len(labels) == 1
            else str(next(iter(points.values())).first.facts()[KIND].value)
        )
        named[name + f" #{len(named) + 1}" * (name in named)] = points
    return named


def score_curves(groups: Sequence[Group], key: str) -> "Figure":
    series = _series(groups, key)
    values: set[Any] = {
        value for points in series.values() for value in points if np.isscalar(value)
    }
    if len(values) < 2:
        known = [_options(group.first) for group in groups]
        varied = {k for each in known for k in each if each[k] != known[0].get(k)}
        raise GscanError(unknown("setting or data option that varies", key, sorted(varied)))
    numbers = all(type(value) in (int, float) for value in values)
    whole = Group("", [r for points in series.values() for g in points.values() for r in g.results])
    with styled():
        figure, axes = panels(len(whole.splits), 4, 1.65, 1.45, 0.15 + 0.15 * len(series))
        for split, panel in zip(whole.splits, axes, strict=True):
            for i, (name, points) in enumerate(series.items()):
                xs = sorted(
                    (x for x in points if points[x].scores(split)), key=None if numbers else str
                )
                scores = [points[x].scores(split) for x in xs]
                spreads = [np.std(each, ddof=1) if each[1:] else 0 for each in scores]
                look = {"color": SERIES[i % len(SERIES)], "marker": "os^Dv"[i % 5], "label": name}
                xs, means = xs if numbers else list(map(str, xs)), list(map(np.mean, scores))
                panel.errorbar(xs, means, spreads, lw=1, ms=3, capsize=2, **look)
            if numbers and max(values) >= 20 * min(values) > 0:
                panel.set_xscale("log")
                panel.minorticks_off()
            if numbers and len(values) < 7:
                panel.set_xticks(sorted(values), [f"{value:g}" for value in sorted(values)])
            panel.set(title=whole.having(split)[0].split_label(split), xlabel=key, ylim=(-4, 104))
        axes[0].set_ylabel("exact match, %")
        title = "mean ± standard deviation over seeds"
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", title=title)
    return figure
