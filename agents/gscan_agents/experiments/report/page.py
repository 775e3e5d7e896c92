"""The HTML page: one file, with its pictures, style and script inside."""

import base64
import mimetypes
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from matplotlib.figure import Figure

from gscan_agents.experiments.groups import Group
from gscan_agents.experiments.report import charts, tables
from gscan_env import Example, HeatMapSection, TableSection, TextSection, plot_endings, plot_paths
from gscan_env.core.rules import replay
from gscan_env.core.world import ACTION_NAMES
from gscan_env.data.example import layers_of
from gscan_env.figures.style import figure_bytes
from gscan_env.rendering.frame import ACTION_LETTERS
from gscan_env.utils.tables import TextTable

_SCENE = ("command", "agent", "objects", "grid_size", "target")


def _address(content: bytes, kind: str | None) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _image(figure: Figure | None) -> str | None:
    return _address(figure_bytes(figure, ".png", 130), "image/png") if figure else None


def _track(example: Example, letters: str) -> list[list[int]]:
    """[action, row, column, heading, whether the object came along], so the page needs no rules."""
    actions = [ACTION_LETTERS.index(letter) for letter in letters]
    states = pairwise(replay(layers_of(example)[0], example.agent, actions))
    return [
        [action, *pose, int(not np.array_equal(before, cells))]
        for action, ((before, _), (cells, pose)) in zip(actions, states, strict=True)
    ]


def _failures(group: Group) -> list[dict[str, Any]]:
    shown = []
    for split, scores in group.first["splits"].items():
        for kind, found in scores["failures"].items():
            for sample in found["samples"]:
                example = Example(**{key: sample[key] for key in _SCENE})
                tracks = [_track(example, sample[key]) for key in ("prediction", "expert")]
                shown.append(
                    sample
                    | {
                        "kind": kind,
                        "split": group.first.split_label(split),
                        "command": example.mission,
                        "tracks": tracks,
                    }
                )
    return sorted(shown, key=lambda failure: failure["kind"])


def _habits(group: Group) -> Iterator[dict[str, Any]]:
    """Its endings and paths on the split where it does worst, which is where habits show."""
    splits = {name: s for name, s in group.first["splits"].items() if s["endings"]}
    if splits:
        split = min(splits, key=lambda name: splits[name]["exact_match"])
        title = f"Seed {group.seeds[0]}"
        yield {"title": "end cells", "image": _image(plot_endings(group.first, split, title))}
        if splits[split]["paths"]:
            yield {"title": "paths", "image": _image(plot_paths(group.first, split, title))}


def _own_sections(group: Group) -> Iterator[dict[str, Any]]:
    for result in group.results:
        seed = f", seed {result.training_seed}" if group.results[1:] else ""
        for section in result.sections:
            title = section.title + seed
            if isinstance(section, TextSection):
                yield {"title": title, "text": section.text}
            elif isinstance(section, TableSection):
                yield {"table": TextTable(title, section.header, section.rows)}
            elif isinstance(section, HeatMapSection):
                figure = charts.heat_map(replace(section, title=title))
                yield {"title": title, "image": _image(figure)}


def _details(group: Group) -> dict[str, Any]:
    failures, first = _failures(group), group.first
    breakdowns = {name: None for s in first.splits.values() for name in s["breakdowns"]}
    return {
        "label": group.label,
        "data": group.data,
        "seed": group.seeds[0],
        "facts": [first.training and first.training.command, first.command, first.hardware],
        "parts": [*_habits(group), *_own_sections(group)],
        "failure_table": tables.failure_table(group),
        "failures": failures,
        "breakdowns": [tables.breakdown_table(group, name) for name in breakdowns if failures],
    }


def to_html(
    groups: Sequence[Group],
    scores: Sequence[TextTable],
    comparisons: Sequence[TextTable],
    files: Mapping[Path, str],
) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
    )
    ordered = [group for members in tables.by_data(groups) for group in members]
    details = [_details(group) for group in ordered]
    figures = {"Learning curves": _image(charts.learning_curves(ordered))}
    figures |= {
        title: _address(file.read_bytes(), mimetypes.guess_type(file)[0])
        for file, title in files.items()
    }
    return environment.get_template("page.html").render(
        count=sum(len(group.results) for group in groups),
        scores=scores,
        comparisons=comparisons,
        figures=figures,
        details=details,
        script_data={"actions": ACTION_NAMES, "failures": [each["failures"] for each in details]},
    )
