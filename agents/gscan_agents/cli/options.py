"""Options that several commands share."""

import functools
import inspect
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from gscan_env.errors import GscanError

Agent = Annotated[
    str, Argument(help="oracle, random, a shipped model, a run folder, or module:factory.")
]
Split = Annotated[str | None, Option(help="A split's name, letter or official key.")]
Limit = Annotated[int | None, Option(min=1, help="Take a seeded sample of each split.")]
Json = Annotated[Path | None, Option("--json", help="Write everything to this JSON file.")]
Device = Annotated[str, Option(help="cpu, auto, or a torch device such as cuda.")]
Threads = Annotated[int, Option(min=1, help="Threads for a model's arithmetic.")]

_DATA_OPTIONS: dict[str, tuple[Any, str]] = {
    "dataset": (str, "compositional, length, or a dataset.txt, its .gz or .zip, or its folder."),
    "k": (int, "Examples with 'cautiously' in train: by default 1, or what the file has."),
    "data_seed": (int, "The seed of generated data; by default 0."),
    "grid_size": (int, "For generated data: by default 6, or 12 for the length set."),
    "resampling": (int, "For generated data: layouts for each direction and distance (5)."),
    "rewired": (int, "For generated data: the seed of a world with other words and rules."),
    "adverbs": (list[str], "Add an own adverb, as WORD=PROGRAM."),
    "extra_adverbs": (int, "Add this many sampled adverbs, named manner1 and so on."),
    "adverb_types": (list[str], "Sample only these: spinning, cautious, zigzag, detour."),
    "per_adverb": (int, "Examples for each added adverb (2000)."),
    "held_out": (list[str], "An added adverb that gets k examples in train and its own split."),
}


def with_data_options(command: Callable[..., None]) -> Callable[..., None]:
    """Offer the options of `gscan_env.load`, and pass those given as the argument `data`."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        given = {name.removeprefix("data_"): arguments.pop(name) for name in _DATA_OPTIONS}
        given["adverbs"] = pairs(given["adverbs"], "--adverbs") or None
        for name in ("adverb_types", "held_out"):
            given[name] = ",".join(given[name] or ()) or None
        command(**arguments, data={key: value for key, value in given.items() if value is not None})

    parameters = [p for p in inspect.signature(command).parameters.values() if p.name != "data"]
    for name, (kind, text) in _DATA_OPTIONS.items():
        hint = Annotated[kind | None, Option("--" + name.replace("_", "-"), help=text)]  # type: ignore[valid-type]
        parameters.append(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint)
        )
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {p.name: p.annotation for p in parameters}
    return wrapper


def pairs(texts: list[str] | None, option: str) -> dict[str, Any]:
    """From `NAME=VALUE` texts. A value is JSON where it can be, and else a text."""
    values = {}
    for text in texts or ():
        name, equals, value = text.partition("=")
        if not equals:
            raise GscanError(f"{option} takes NAME=VALUE, not {text!r}")
        try:
            keyword = value.lower().replace("none", "null")
            values[name] = json.loads(keyword if keyword in ("true", "false", "null") else value)
        except ValueError:
            values[name] = value
    return values


def check_outputs(*outputs: Path | None, reading: Any = None) -> None:
    """Refuse a bad destination before the work, not after it."""
    taken = [Path(reading).expanduser().resolve()] if reading else []
    for path in (output.expanduser().resolve() for output in outputs if output is not None):
        if path in taken:
            raise GscanError(f"{path} is also read or written by this command; choose another name")
        if path.is_dir():
            raise GscanError(f"{path} is a folder; give the name of a file to write")
        nearest = next(place for place in (path, *path.parents) if place.exists())
        if (nearest != path and not nearest.is_dir()) or not os.access(nearest, os.W_OK):
            raise GscanError(f"cannot write {path}; choose a place in a writable folder")
        taken.append(path)
