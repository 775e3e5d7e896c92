"""The report's figures. Each function gives None where the results lack what it draws."""

import io
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from gscan_agents.report.results import Group, seed, settings, training
from gscan_agents.report.tables import heading
from gscan_env.language.adverbs import ADVERB_TYPES
from gscan_env.language.captions import CAPTION_LEVELS

_STYLE: Any = {
    "text.parse_math": False,  # a dollar sign in a run's name is no formula
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 9,
}
_ADVERB_SPLITS = {"cautiously": "G: cautiously", "pull_spinning": "H: pull while spinning"}


def png(draw: Callable[[Any], Figure | None], source: Any) -> bytes | None:
    with matplotlib.rc_context(_STYLE):
        if (figure := draw(source)) is None:
            return None
        figure.savefig(buffer := io.BytesIO(), format="png", dpi=100)
    return buffer.getvalue()


def _panels(count: int, columns: int, width: float, height: float) -> tuple[Figure, list[Any]]:
    columns, rows = min(count, columns), math.ceil(count / columns)
    figure = Figure((width * columns, height * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, i + 1) for i in range(count)]


def learning_curves(groups: Sequence[Group]) -> Figure | None:
    trained = [
        g for g in groups if training(g.first) and training(g.first)["progress"]["curve"][1:]
    ]
    if not trained:
        return None
    figure, panels = _panels(len(trained), 4, 2.9, 2.2)
    for group, panel in zip(trained, panels, strict=True):
        for result in group.results:
            curve = training(result)["progress"]["curve"]
            panel.plot(
                [p["step"] for p in curve],
                [p["dev"] for p in curve],
                ".-",
                label=f"seed {seed(result)}",
            )
        panel.set(
            title=group.label[:40],
            xlabel="step",
            ylabel="exact match on dev",
            ylim=(-3, 103),
            xlim=0,
        )
        panel.legend(frameon=False)
    return figure


def endings(group: Group) -> Figure | None:
    splits = group.first["splits"]
    split = "red_squares" if "red_squares" in splits else next(iter(splits), "")
    if not (by_adverb := splits.get(split, {}).get("endings")):
        return None
    figure, panels = _panels(len(by_adverb), 5, 2.6, 3.0)
    figure.suptitle(f"Where it ends on {split}, in percent of episodes (seed {seed(group.first)})")
    for (adverb, ending), panel in zip(by_adverb.items(), panels, strict=True):
        shares = 100 * np.array(ending["cells"]) / np.sum(ending["cells"])
        figure.colorbar(panel.imshow(shares, cmap="Purples", vmin=0), shrink=0.6)
        panel.set(title=adverb, xlabel=f"walks into a wall: {ending['into_wall']:.0f}%")
    return figure


def routing(group: Group) -> Figure | None:
    routed = [result for result in group.results if "routing" in result.get("analysis", {})]
    if not routed:
        return None
    figure, panels = _panels(len(routed), 3, 4.2, 3.6)
    for result, panel in zip(routed, panels, strict=True):
        found = result["analysis"]["routing"]
        image = panel.imshow(
            [g["use"] for g in found["groups"].values()],
            cmap="Purples",
            vmin=0,
            vmax=100,
            aspect="auto",
        )
        panel.set_yticks(range(len(found["groups"])), found["groups"])
        panel.set(xticks=range(found["experts"]), xlabel="expert", title=f"seed {seed(result)}")
    figure.colorbar(image, label="% of commands that pick it")
    return figure


def _bars(panel: Any, bars: Mapping[str, Group], splits: Mapping[str, str]) -> None:
    """The mean of each group on each split, with a dot for each seed."""
    width = 0.8 / len(splits)
    for s, (split, label) in enumerate(splits.items()):
        places = np.arange(len(bars)) + (s + 0.5) * width - 0.4
        scores = [group.scores(split) for group in bars.values()]
        panel.bar(
            places, [np.mean(each) if each else np.nan for each in scores], width, label=label
        )
        for place, each in zip(places, scores, strict=True):
            panel.plot([place] * len(each), each, "k.", markersize=4)
    panel.set_xticks(range(len(bars)), bars)
    panel.set(ylim=(0, 104), ylabel="exact match")


def caption_levels(groups: Sequence[Group]) -> Figure | None:
    # PPO has a setting called blind as well, which hides the command and not the grid.
    baselines = [(settings(g.first), g) for g in groups if "captions" in settings(g.first)]
    blind = {s["captions"]: g for s, g in baselines if s.get("blind") or s["captions"]}
    if not set(blind) - {None}:
        return None
    figure, (panel,) = _panels(1, 1, 9, 3)
    bars = {
        level or "no caption": blind[level] for level in (None, *CAPTION_LEVELS) if level in blind
    }
    _bars(panel, bars, {split: heading(split) for split in next(iter(bars.values())).splits})
    figure.legend(loc="outside right center", frameon=False)
    return figure


def augmentation_series(groups: Sequence[Group]) -> dict[str, dict[str, Group]]:
    """The pipeline's three experiments, each as groups by their place on its axis."""
    series: dict[str, dict[Any, Group]] = {
        "extra adverbs": {},
        "k": {},
        "kinds of extra adverbs": {},
    }
    for group in groups:
        s, k = settings(group.first), group.first["data"].get("k")
        if "keep_types" not in s:
            continue
        missing = [name for name in ADVERB_TYPES if name not in s["keep_types"]]
        kind = "all" if s["adverbs"] else "none"
        if s["program"]:
            kind = "one given\nprogram"
        elif s["drop_within"] is not None:
            kind = f"all, less\nwithin {s['drop_within']} edits"
        elif missing:
            kind = f"no\n{missing[0]}" if len(missing) == 1 else f"only\n{s['keep_types']}"
        if k == 5 and kind in ("all", "none"):
            series["extra adverbs"].setdefault(s["adverbs"], group)
        if s["adverbs"] == 150 and kind == "all":
            series["k"].setdefault(k or 0, group)
        if k == 5 and s["adverbs"] in (0, 150):
            series["kinds of extra adverbs"].setdefault(kind, group)
    return {
        name: {str(x): bars[x] for x in sorted(bars)}
        for name, bars in series.items()
        if len(bars) > 1
    }


def augmentation(groups: Sequence[Group]) -> Figure | None:
    if not (series := augmentation_series(groups)):
        return None
    figure = Figure((12, 3.3), layout="constrained")
    widths = [len(bars) * (1.6 if name.startswith("kinds") else 1) for name, bars in series.items()]
    panels = figure.subplots(1, len(series), squeeze=False, width_ratios=widths)[0]
    for (name, bars), panel in zip(series.items(), panels, strict=True):
        _bars(panel, bars, _ADVERB_SPLITS)
        panel.set_xlabel(name)
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False
    )
    return figure
