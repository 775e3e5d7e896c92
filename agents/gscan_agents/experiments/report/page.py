"""Fills in `page.html`, which becomes one file with its pictures, style and script inside."""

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
from gscan_env import (
    Example,
    HeatMapSection,
    Result,
    TableSection,
    TextSection,
    plot_endings,
    plot_paths,
)
from gscan_env.core.actions import ACTION_NAMES
from gscan_env.core.rules import replay
from gscan_env.core.world import World
from gscan_env.data.example import layers_of
from gscan_env.figures.style import figure_bytes
from gscan_env.rendering.frame import ACTION_LETTERS
from gscan_env.rendering.palette import WALL
from gscan_env.utils.tables import TextTable

_SCENE_KEYS = ("command", "agent", "objects", "grid_size", "target")
_DOTS_PER_INCH = 130

Part = dict[str, Any]
"""A piece of an agent's details: a `table`, or a `title` with either an `image` or a `text`."""


def _data_url(content: bytes, media_type: str | None) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _image(figure: Figure) -> str:
    return _data_url(figure_bytes(figure, ".png", _DOTS_PER_INCH), "image/png")


def _steps(example: Example, world: World, letters: str) -> list[list[int]]:
    """Replay some actions, so that the page's script needs to know none of the rules.

    Each step is the action, then the agent's row, column and heading after it, and then 1 if an
    object moved along with the agent.
    """
    actions = [ACTION_LETTERS.index(letter) for letter in letters]
    states = replay(layers_of(example, world)[0], example.agent, actions)

    steps = []
    for action, ((cells_before, _), (cells, pose)) in zip(actions, pairwise(states), strict=True):
        object_moved = not np.array_equal(cells_before, cells)
        steps.append([action, *pose, int(object_moved)])
    return steps


def _failures(result: Result) -> list[dict[str, Any]]:
    """Return the failed episodes that a result has stored, for the page's script to play."""
    failures, world = [], result.world
    for split, scores in result.splits.items():
        for kind, of_this_kind in scores["failures"].items():
            for sample in of_this_kind["samples"]:
                scene = {key: sample[key] for key in _SCENE_KEYS}
                example = Example(**scene, walls=sample.get("walls", ()))
                answers = sample["prediction"], sample["expert"]
                for_the_page = {
                    "kind": kind,
                    "split": result.split_label(split),
                    "command": example.mission,
                    "walls": example.walls,
                    "tracks": [_steps(example, world, letters) for letters in answers],
                }
                failures.append(sample | for_the_page)
    return sorted(failures, key=lambda failure: failure["kind"])


def _endings_and_paths(group: Group) -> Iterator[Part]:
    """Draw the first seed's episodes on its worst split, where its mistakes show best."""
    result = group.first
    splits = [name for name, scores in result.splits.items() if scores["endings"]]
    if not splits:
        return
    worst = min(splits, key=lambda name: result.splits[name]["exact_match"])

    title = f"Seed {group.seeds[0]}"
    yield {"title": "end cells", "image": _image(plot_endings(result, worst, title))}
    if result.splits[worst]["paths"]:
        yield {"title": "paths", "image": _image(plot_paths(result, worst, title))}


def _own_sections(group: Group) -> Iterator[Part]:
    """Yield the sections that the agent itself has added to its results."""
    for result in group.results:
        for section in result.sections:
            title = section.title
            if len(group.results) > 1:
                title += f", seed {result.training_seed}"

            if isinstance(section, TextSection):
                yield {"title": title, "text": section.text}
            elif isinstance(section, TableSection):
                yield {"table": TextTable(title, section.header, section.rows)}
            elif isinstance(section, HeatMapSection):
                figure = charts.heat_map(replace(section, title=title))
                yield {"title": title, "image": _image(figure)}


def _details(group: Group) -> dict[str, Any]:
    """Return all that the page shows of one agent, below the tables of scores."""
    result = group.first
    failures = _failures(result)

    breakdowns = []
    if failures:  # Otherwise every cell would say 100.
        attributes = [name for scores in result.splits.values() for name in scores["breakdowns"]]
        breakdowns = [tables.breakdown_table(group, name) for name in dict.fromkeys(attributes)]

    training_command = result.training.command if result.training else ""
    return {
        "label": group.label,
        "data": group.data,
        "seed": group.seeds[0],
        "provenance": [training_command, result.command, result.hardware],
        "parts": [*_endings_and_paths(group), *_own_sections(group)],
        "failure_table": tables.failure_table(group),
        "failures": failures,
        "breakdowns": breakdowns,
    }


def to_html(
    groups: Sequence[Group],
    scores: Sequence[TextTable],
    comparisons: Sequence[TextTable],
    figures: Mapping[Path, str],
) -> str:
    """Return the whole page. `figures` has the caption of each picture file to include."""
    in_table_order = [group for members in tables.by_data(groups) for group in members]
    details = [_details(group) for group in in_table_order]

    images = {}
    learning_curves = charts.learning_curves(in_table_order)
    if learning_curves is not None:
        images["Learning curves"] = _image(learning_curves)
    for file, caption in figures.items():
        images[caption] = _data_url(file.read_bytes(), mimetypes.guess_type(file)[0])

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
    )
    return templates.get_template("page.html").render(
        count=sum(len(group.results) for group in groups),
        scores=scores,
        obedience=tables.obedience_tables(groups),
        comparisons=comparisons,
        images=images,
        details=details,
        script_data={
            "actions": ACTION_NAMES,
            "wall": WALL,
            "failures": [each["failures"] for each in details],
            "shades": [dict(group.first.world.palette) for group in in_table_order],
        },
    )
