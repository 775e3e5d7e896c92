"""The options that several commands share.

Typer reads a command's options from the annotations of its parameters, so each option here is a
type to annotate a parameter with.
"""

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
Limit = Annotated[
    int | None, Option(min=1, help="Take a seeded sample of this many examples from each split.")
]
JsonFile = Annotated[Path | None, Option("--json", help="Write everything to this JSON file.")]
Device = Annotated[str, Option(help="cpu, auto, or a torch device such as cuda.")]
Threads = Annotated[int, Option(min=1, help="The number of threads that a model computes with.")]
Beam = Annotated[int, Option(min=1, help="Search with a beam of this width; 1 is greedy.")]
Force = Annotated[bool, Option("--force", help="Replace a file even if it holds other work.")]
Code = Annotated[
    str | None, Option(help="The file or module with the model of a run that you did not train.")
]
Observation = Annotated[str | None, Option(help=f"What the agent sees: {', '.join(OBSERVATIONS)}.")]
Filter = Annotated[
    list[str] | None, Option(help="Keep only the examples that meet a condition, as in verb=walk.")
]
FactorySettings = Annotated[
    list[str] | None,
    Option("--set", help="NAME=VALUE is an argument of the function that makes the policy."),
]

_CONSTANTS = {"true": True, "false": False, "none": None, "null": None}


def _flag(option: Field[Any]) -> str:
    """Return the flag for a field of `DataSpec`, such as "--grid-size"."""
    return "--" + flag_name(option).replace("_", "-")


def _main_type(option: Field[Any]) -> Any:
    """Return the first type in a field's annotation, such as `int` for `int | None`."""
    alternatives = get_args(option.type)
    return alternatives[0] if alternatives else option.type


def _parameter(option: Field[Any]) -> inspect.Parameter:
    """Return the parameter by which Typer offers a field of `DataSpec`."""
    value_type, flag = _main_type(option), _flag(option)
    if get_origin(value_type) is not None:
        # A list or a dictionary is given by repeating the flag.
        value_type = list[str]
    elif value_type is bool:
        flag = f"{flag}/--no-{flag.removeprefix('--')}"

    # The default is None, so that we can tell which options the user gave.
    typer_option = Option(flag, help=option.metadata["help"], show_default=False)
    return inspect.Parameter(
        flag_name(option),
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[value_type | None, typer_option],
    )


def with_data_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each argument of `gscan_env.load`.

    Args:
        command: a Typer function with a keyword parameter `data`. That parameter receives the
            data options which the user gave, as a dictionary for `load`.

    Returns:
        The command, with the data options in place of `data`.

    Example:
        >>> @with_data_options
        ... def count(*, data):
        ...     print(len(gscan_env.load(**data)["train"]))
    """

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        data = {}
        for option in fields(DataSpec):
            value = arguments.pop(flag_name(option))
            if value in (None, [], ()):
                continue
            if get_origin(_main_type(option)) is dict:
                value = pairs(value, _flag(option))
            data[option.name] = value
        command(**arguments, data=data)

    # Typer looks at both the signature and the annotations.
    parameters = [p for p in inspect.signature(command).parameters.values() if p.name != "data"]
    parameters += [_parameter(option) for option in fields(DataSpec)]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {p.name: p.annotation for p in parameters}
    return wrapper


def data_option_flags(data: Mapping[str, Any]) -> list[str]:
    """Return the flags with which the user gave these data options."""
    return [_flag(option) for option in fields(DataSpec) if option.name in data]


def data_files(data: Mapping[str, Any], spec: Any = None) -> list[Path]:
    """Return the files that loading the data reads, so that no output replaces one of them.

    `spec` is what will be loaded, where more than the options in `data` decide that.
    """
    spec = spec or DataSpec.of(data)
    hold_outs = listed(data.get("held_out"))
    hold_out_files = [Path(name) for name in hold_outs if str(name).endswith(".toml")]
    return [*spec.files, *hold_out_files]


def _parse_value(text: str) -> Any:
    """Read a value as JSON if it is JSON, and otherwise keep the text."""
    if text.lower() in _CONSTANTS:
        return _CONSTANTS[text.lower()]
    try:
        return json.loads(text)
    except ValueError:
        return text


def pairs(texts: list[str] | None, option: str) -> dict[str, Any]:
    """Turn the `NAME=VALUE` texts of a repeated option into a dictionary.

    `option` is the flag, such as "--set", which messages name.
    """
    values: dict[str, Any] = {}
    for text in texts or ():
        name, equals_sign, value = text.partition("=")
        if not equals_sign:
            raise GscanError(f"{option} takes NAME=VALUE, not {text!r}")
        warn_of_idle("a later one counts", {f"the first {option} {name}": name in values})
        values[name] = _parse_value(value)
    return values
