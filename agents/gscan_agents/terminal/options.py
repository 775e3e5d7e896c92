"""Options that several commands share."""

import functools
import inspect
import json
from collections.abc import Callable, Mapping
from dataclasses import Field, fields
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

from typer import Argument, Option

from gscan_env.loading.arguments import listed
from gscan_env.loading.spec import DataSpec, flag_name
from gscan_env.observations.forms import OBSERVATIONS
from gscan_env.utils.errors import GscanError, warn_of_idle

AgentName = Annotated[
    str, Argument(help="oracle, random, llm, a shipped model, a run folder, or module:factory.")
]
Split = Annotated[str | None, Option(help="A split's name, letter or official key.")]
Limit = Annotated[int | None, Option(min=1, help="Take a seeded sample of each split.")]
JsonFile = Annotated[Path | None, Option("--json", help="Write everything to this JSON file.")]
Device = Annotated[str, Option(help="cpu, auto, or a torch device such as cuda.")]
Threads = Annotated[int, Option(min=1, help="Threads for a model's arithmetic.")]
Beam = Annotated[int, Option(min=1, help="Search with a beam of this width; 1 is greedy.")]
Force = Annotated[bool, Option("--force", help="Replace a file that holds other work.")]
Code = Annotated[str | None, Option(help="The file or module of a run that you did not train.")]
Observation = Annotated[str | None, Option(help=f"What the agent sees: {', '.join(OBSERVATIONS)}.")]
Filter = Annotated[list[str] | None, Option(help="Narrow each split, as in verb=walk.")]
FactorySettings = Annotated[
    list[str] | None, Option("--set", help="NAME=VALUE is an argument of the policy's factory.")
]


def _container(option: Field[Any]) -> Any:
    """list or dict for an option of several values, and else None."""
    return get_origin((get_args(option.type) or [None])[0])


def _parameter(option: Field[Any]) -> inspect.Parameter:
    flag = "--" + flag_name(option).replace("_", "-")
    kind: Any = list[str] if _container(option) else (get_args(option.type) or [option.type])[0]
    flags = f"{flag}/--no-{flag[2:]}" if kind is bool else flag
    text = option.metadata["help"]
    hint = Annotated[kind | None, Option(flags, help=text, show_default=False)]
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(flag_name(option), keyword, default=None, annotation=hint)


def with_data_options(command: Callable[..., None]) -> Callable[..., None]:
    """Offer the options of `gscan_env.load`, and pass those given as the argument `data`."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        data = {}
        for option in fields(DataSpec):
            value = arguments.pop(flag_name(option))
            if value not in (None, [], ()):
                is_table = _container(option) is dict
                data[option.name] = pairs(value, f"--{option.name}") if is_table else value
        command(**arguments, data=data)

    parameters = [p for p in inspect.signature(command).parameters.values() if p.name != "data"]
    parameters += map(_parameter, fields(DataSpec))
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {p.name: p.annotation for p in parameters}
    return wrapper


def data_files(data: Mapping[str, Any], spec: Any = None) -> list[Path]:
    """The files that some data options read."""
    named = (Path(each) for each in listed(data.get("held_out")) if str(each).endswith(".toml"))
    return [*(spec or DataSpec.of(data)).files, *named]


def pairs(texts: list[str] | None, option: str) -> dict[str, Any]:
    """From `NAME=VALUE` texts. A value is JSON where it can be, and else a text."""
    values = {}
    for text in texts or ():
        name, equals, value = text.partition("=")
        if not equals:
            raise GscanError(f"{option} takes NAME=VALUE, not {text!r}")
        warn_of_idle("a later one counts", {f"the first {option} {name}": name in values})
        try:
            keyword = value.lower().replace("none", "null")
            values[name] = json.loads(keyword if keyword in ("true", "false", "null") else value)
        except ValueError:
            values[name] = value
    return values
