"""The HTML page: one file, with its pictures, style and script inside."""

import base64
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import jinja2
import numpy as np

from gscan_agents.report import figures, tables
from gscan_agents.report.results import Group, seed, training
from gscan_env.data.example import Example, cells_of
from gscan_env.display.frame import ACTION_LETTERS
from gscan_env.errors import GscanError
from gscan_env.evaluation.scores import BREAKDOWNS
from gscan_env.world.rules import replay
from gscan_env.world.state import ACTION_NAMES


def _image(draw: Callable[[Any], Any], source: Any) -> str | None:
    data = figures.png(draw, source)
    return None if data is None else "data:image/png;base64," + base64.b64encode(data).decode()


def _track(example: Example, letters: str) -> list[list[int]]:
    """[action, row, column, heading, whether the object came along], so the page needs no rules."""
    actions = [ACTION_LETTERS.index(letter) for letter in letters]
    states = pairwise(replay(cells_of(example), example.agent, actions))
    return [
        [action, *pose, int(not np.array_equal(before, cells))]
        for action, ((before, _), (cells, pose)) in zip(actions, states, strict=True)
    ]


def _failures(group: Group) -> list[dict[str, Any]]:
    shown = []
    for split, scores in group.first["splits"].items():
        for kind, found in scores.get("failures", {}).items():
            for sample in found["samples"]:
                example = Example(
                    sample["command"],
                    sample["agent"],
                    sample["objects"],
                    sample["grid_size"],
                    sample["target"],
                )
                about = {
                    "kind": kind,
                    "split": split,
                    "command": example.mission,
                    "size": example.grid_size,
                }
                scene = {
                    "start": example.agent,
                    "objects": example.objects,
                    "target": example.target,
                }
                shown.append(
                    about
                    | scene
                    | {"tracks": [_track(example, sample[key]) for key in ("prediction", "expert")]}
                )
    return sorted(shown, key=lambda failure: failure["kind"])


def _details(group: Group) -> dict[str, Any]:
    try:
        failures, first = _failures(group), group.first
        return {
            "label": group.label,
            "data": group.data,
            "seed": seed(first),
            "facts": [training(first).get("command"), first.get("command"), first.get("hardware")],
            "explanation": first.get("analysis", {}).get("explanation"),
            "images": {
                "end cells": _image(figures.endings, group),
                "expert routing": _image(figures.routing, group),
            },
            "routing": tables.routing_table([group]),
            "failure_table": tables.failure_table(group),
            "failures": failures,
            "breakdowns": [tables.breakdown_table(group, name) for name in BREAKDOWNS]
            if failures
            else [],
        }
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise GscanError(
            f"a result of {group.label!r} is damaged ({error!r}); evaluate it again"
        ) from None


def to_html(groups: Sequence[Group]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True
    )
    sections = tables.by_data(groups)
    ordered = [group for members in sections.values() for group in members]
    details = [_details(group) for group in ordered]
    return environment.get_template("page.html").render(
        count=sum(len(group.results) for group in groups),
        scores=tables.score_tables(groups),
        figures={
            "Learning curves": _image(figures.learning_curves, ordered),
            "Caption levels": _image(figures.caption_levels, ordered),
            "Adverb augmentation": _image(figures.augmentation, ordered),
        },
        details=details,
        script_data={"actions": ACTION_NAMES, "failures": [each["failures"] for each in details]},
    )
