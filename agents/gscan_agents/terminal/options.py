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
from gscan_env.loading.options import flag_name
from gscan_env.loading.spec import DataSpec
from gscan_env.observations.forms import OBSERVATIONS
from gscan_env.utils.errors import GscanError, warn_if_ignored

AgentName = Annotated[
    str,
    Argument(
        help="oracle (the expert), random, llm, a shipped model such as composer, the folder of a "
        "run, or module:function for a function that makes a policy."
    ),
]
Split = Annotated[
    str | None, Option(metavar="TEXT", help="A split's name or letter, such as red_squares or C.")
]
Limit = Annotated[
    int | None,
    Option(min=1, metavar="N", help="Use a random sample of this many examples from each split."),
]
JsonFile = Annotated[
    Path | None, Option("--json", metavar="PATH", help="Also write the full result to this file.")
]
Device = Annotated[str, Option(metavar="TEXT", help="cpu, auto, or a torch device such as cuda.")]
Threads = Annotated[
    int, Option(min=1, metavar="N", help="The number of threads that a model computes with.")
]
Beam = Annotated[
    int, Option(min=1, metavar="N", help="The width of the beam search. 1 is greedy decoding.")
]
Force = Annotated[bool, Option("--force", help="Overwrite an existing file, even an edited one.")]
Code = Annotated[
    str | None,
    Option(
        metavar="TEXT",
        help="For a run that you did not train: the file or module that defines its model.",
    ),
]
Observation = Annotated[
    str | None, Option(metavar="TEXT", help=f"What the agent sees: {', '.join(OBSERVATIONS)}.")
]
View = Annotated[
    str | None,
    Option(
        metavar="TEXT",
        help="world shows the grid from above, and egocentric from where the agent stands.",
    ),
]
ViewSize = Annotated[
    int | None,
    Option(
        metavar="N",
        help="The side of the egocentric view, an odd number. The default hides no cell.",
    ),
]
Filter = Annotated[
    list[str] | None,
    Option(
        metavar="KEY=VALUE", help="Keep only the examples that meet a condition, as in verb=walk."
    ),
]
FactorySettings = Annotated[
    list[str] | None,
    Option(
        "--set", metavar="NAME=VALUE", help="An argument for the function that makes the policy."
    ),
]

_PLACEHOLDERS: dict[Any, str] = {int: "N", float: "NUMBER"}
"""What stands for a data option's value in the help. Any other is text."""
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
    typer_option = Option(
        flag,
        metavar=_PLACEHOLDERS.get(value_type, "TEXT"),
        help=option.metadata["help"],
        show_default=False,
        rich_help_panel="Data options",
    )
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


def given(**values: Any) -> dict[str, Any]:
    """Return the options that are not None, so that a function's own defaults fill the rest."""
    return {name: value for name, value in values.items() if value is not None}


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
        warn_if_ignored("a later one replaces it", {f"the first {option} {name}": name in values})
        values[name] = _parse_value(value)
    return values
