"""Brings the many ways in which users write `load`'s arguments to one form each."""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gscan_env.core.adverbs import Program
from gscan_env.data.benchmark import generated_sets
from gscan_env.data.checks import number
from gscan_env.data.formats.lexicon import checked_hold_outs
from gscan_env.data.formats.reader import members_of
from gscan_env.data.formats.sources import dataset_in, open_text
from gscan_env.utils.errors import GscanError, brief, within
from gscan_env.utils.files import PathLike
from gscan_env.utils.validation import as_json_value


def read_toml(path: Path) -> dict[str, Any]:
    """Return the content of a TOML file."""
    with open_text(path.expanduser()) as file:
        try:
            return tomllib.loads(file.read())
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise GscanError(f"this is not valid TOML: {error}") from None


def find_dataset(path: PathLike) -> Path:
    """Return the file that `path` names, or the dataset's file within the folder that it names.

    A folder whose files make one dataset together, as ReaSCAN's do, is returned itself.
    """
    path = Path(path).expanduser()
    if path.is_file():
        return path.resolve()
    if not path.is_dir():
        names = ", ".join(map(repr, generated_sets()))
        raise GscanError(
            f"{path} does not exist. A dataset is {names}, or the path of a dataset.txt, "
            "its .gz or .zip, or its folder"
        )
    if members_of(path):
        return path.resolve()
    return dataset_in(path)


def _names_a_toml_file(text: str) -> bool:
    return text.lower().endswith(".toml")


def listed(value: Any) -> list[Any]:
    """Return a flat list of the items in None, a single value, a list, or a text with commas."""
    if value is None:
        return []
    if isinstance(value, list | tuple | set):
        return [item for part in value for item in listed(part)]
    # A comma within a file's name, or within the JSON of `NAME=JSON`, separates nothing.
    if isinstance(value, str) and "=" not in value and not _names_a_toml_file(value):
        return [part.strip() for part in value.split(",")]
    return [value]


def _hold_outs_in(item: Any) -> Mapping[str, Any]:
    """Return the conditions, by name, that one item of `held_out` states. An adverb has None."""
    if isinstance(item, Mapping):
        return item
    if isinstance(item, os.PathLike) or _names_a_toml_file(str(item)):
        # An empty file counts as an empty condition, which is then refused under the file's name.
        return read_toml(Path(item)) or {str(item): {}}
    if isinstance(item, str) and "=" in item:
        name, _, text = item.partition("=")
        try:
            return {name: json.loads(text)}
        except ValueError:
            raise GscanError(f"the hold-out {name!r} needs a condition in JSON") from None
    return {str(item): None}


def hold_outs(value: Any) -> list[str] | dict[str, Any]:
    """Read any mix of adverbs' names, tables of conditions, TOML files and `NAME=JSON` texts.

    Returns:
        A list of names if all are adverbs. Otherwise each name's condition, or None for an adverb.
    """
    found: dict[str, Any] = {}
    for item in listed(value):
        for name, condition in as_json_value("held_out", _hold_outs_in(item)).items():
            if name in found and found[name] != condition:
                raise GscanError(f"two hold-outs are called {name!r}; rename one")
            found[name] = condition

    conditions = {name: condition for name, condition in found.items() if condition is not None}
    if checked_hold_outs(conditions):
        return found
    return list(found)


def color_choice(colors: Any) -> Any:
    """Read a number of colours, their names, a table of their shades, or `NAME=SHADE` texts."""
    if isinstance(colors, str):
        colors = [colors]
    if not isinstance(colors, list | tuple):
        return colors

    # A comma within brackets, as in "rgb(1, 2, 3)", separates nothing.
    items = [
        part.strip() if isinstance(part, str) else part
        for item in colors
        for part in (re.split(r",(?![^(]*\))", item) if isinstance(item, str) else [item])
    ]
    if not all(isinstance(item, str) for item in items):
        raise GscanError(f"colors is a number, a list of names or a table, not {brief(colors)}")
    if len(items) == 1 and items[0].isdecimal():
        return int(items[0])
    if not any("=" in item for item in items):
        return items

    shades = {}
    for name, _, shade in (item.partition("=") for item in items):
        if name.strip() in shades:
            raise GscanError(f"colors: {name.strip()!r} is listed twice")
        shades[name.strip()] = shade or None
    return shades


def verb_definitions(verbs: Any) -> Any:
    """Return a table of verbs in which a short definition such as "push:1" is written out."""
    if not isinstance(verbs, Mapping):
        return verbs

    definitions = dict(verbs)
    for name, text in verbs.items():
        if isinstance(text, str):
            action, _, cells = (part.strip() for part in text.partition(":"))
            definitions[name] = {"action": action, "cells": number(cells) if cells else None}
    return definitions


def short_verb_definitions(verbs: Mapping[str, Any]) -> dict[str, str]:
    """Return checked verbs with definitions such as "push:1", which `verb_definitions` reads."""
    texts = {}
    for name, definition in verbs.items():
        action, cells = definition["action"], definition.get("cells")
        texts[name] = action if cells is None else f"{action}:{cells}"
    return texts


def program_texts(adverbs: Any) -> dict[str, str]:
    """Check each adverb's program, given as a text or a `Program`, and return its standard text."""
    if adverbs is None:
        return {}
    if not isinstance(adverbs, Mapping):
        raise GscanError(f"adverbs maps each new word to its program, and is not {brief(adverbs)}")

    texts = {}
    for name, program in adverbs.items():
        if not isinstance(program, Program):
            with within(f"the adverb {brief(name)}"):
                program = Program.parse(program)
        if not program.rules:
            raise GscanError(f"the adverb {brief(name)} has no rules; write 'symbol -> symbols'")
        texts[name] = str(program)
    return texts
