"""The many ways in which users write `load`'s arguments, each brought to one form."""

import json
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gscan_env.core.adverbs import Program
from gscan_env.data.benchmark import generated_sets
from gscan_env.data.formats.lexicon import checked_hold_outs
from gscan_env.data.formats.reader import members_of
from gscan_env.data.formats.sources import dataset_in, open_text
from gscan_env.utils.errors import GscanError, brief, within
from gscan_env.utils.files import PathLike
from gscan_env.utils.validation import plain


def read_toml(path: Path) -> dict[str, Any]:
    with open_text(path.expanduser()) as file:
        try:
            return tomllib.loads(file.read())
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise GscanError(f"this is not valid TOML: {error}") from None


def find_dataset(path: PathLike) -> Path:
    """The file that `path` names, the data set in that folder, or the folder if it is one."""
    path = Path(path).expanduser()
    if path.is_file() or (path.is_dir() and members_of(path)):
        return path.resolve()
    if not path.is_dir():
        raise GscanError(
            f"{path} does not exist. A data set is {', '.join(map(repr, generated_sets()))}, or "
            "the path of a dataset.txt, its .gz or .zip, or its folder"
        )
    return dataset_in(path)


def listed(value: Any) -> list[Any]:
    """The items of a list, or of a text with commas."""
    if isinstance(value, str) and "=" not in value and not value.lower().endswith(".toml"):
        return [part.strip() for part in value.split(",")]
    if isinstance(value, list | tuple | set):
        return [item for part in value for item in listed(part)]
    return [] if value is None else [value]


def hold_outs(value: Any) -> list[str] | dict[str, Any]:
    """From any mix of adverbs' names, tables of conditions, TOML files and `NAME=JSON` texts."""
    found: dict[str, Any] = {}
    for item in listed(value):
        if isinstance(item, os.PathLike) or str(item).lower().endswith(".toml"):
            item = read_toml(Path(item)) or {str(item): {}}
        elif isinstance(item, str) and "=" in item:
            name, _, text = item.partition("=")
            try:
                item = {name: json.loads(text)}
            except ValueError:
                raise GscanError(f"the hold-out {name!r} needs a condition in JSON") from None
        elif not isinstance(item, Mapping):
            item = {str(item): None}
        for name, condition in plain("held_out", item).items():
            if found.setdefault(name, condition) != condition:
                raise GscanError(f"two hold-outs are called {name!r}; rename one")
    conditions = checked_hold_outs({name: c for name, c in found.items() if c is not None})
    return found if conditions else list(found)


def program_texts(adverbs: Any) -> dict[str, str]:
    if not isinstance(adverbs, Mapping | None):
        raise GscanError(f"adverbs maps each new word to its program, and is not {brief(adverbs)}")
    texts = {}
    for name, program in (adverbs or {}).items():
        with within(f"the adverb {brief(name)}"):
            texts[name] = str(program if isinstance(program, Program) else Program.parse(program))
        if not texts[name]:
            raise GscanError(f"the adverb {brief(name)} has no rules; write 'symbol -> symbols'")
    return texts
