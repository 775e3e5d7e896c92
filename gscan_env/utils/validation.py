"""Checks typed values with pydantic, and words its findings as the project's own errors.

Settings, data options and sweep files are dataclasses, and `build` makes all of them. Pydantic is
imported only when it is used, because importing it takes longer than making an environment.
"""

import copy
import dataclasses
import inspect
import sys
import typing
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from gscan_env.utils.errors import GscanError, brief, unknown

if TYPE_CHECKING:
    from pydantic import TypeAdapter, ValidationError

T = TypeVar("T")

_TYPES_IN_WORDS = {
    "int": "a whole number",
    "float": "a number",
    "finite": "a finite number",
    "bool": "true or false",
    "string": "a text",
    "list": "a list",
    "dict": "a table",
}
"""By the first word of pydantic's name for an error, such as "int_parsing"."""


def bounded(default: Any, low: float = 0, high: float | None = None) -> Any:
    """Declare a numeric field of a config, with its default and its range.

    Args:
        default: the value that the field has unless a user sets it.
        low: the least value that is allowed.
        high: the greatest value that is allowed, if there is one.

    Returns:
        A dataclass field.

    Example:
        >>> @dataclasses.dataclass
        ... class Settings:
        ...     dropout: float = bounded(0.1, 0, 1)
    """
    return dataclasses.field(default=default, metadata={"ge": low, "le": high})


def defaults_of(cls: Any) -> dict[str, Any]:
    """Return the default of each field of a dataclass that has one."""
    defaults = {}
    for field in dataclasses.fields(cls):
        if field.default is not dataclasses.MISSING:
            defaults[field.name] = field.default
        elif field.default_factory is not dataclasses.MISSING:
            defaults[field.name] = field.default_factory()
    return defaults


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """Return a function's signature, with its annotations evaluated if they can be."""
    try:
        return inspect.signature(function, eval_str=True)
    except NameError:  # An annotation names something that only a type checker imports.
        if sys.version_info >= (3, 14):
            # From this version on, reading a signature evaluates it unless it is told not to.
            import annotationlib

            return inspect.signature(function, annotation_format=annotationlib.Format.FORWARDREF)
        return inspect.signature(function)


def parameters_of(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """Return a function's parameters by name, without `*args` and `**kwargs`."""
    named = {}
    for name, parameter in signature_of(function).parameters.items():
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            named[name] = parameter
    return named


def _type_of(parameter: inspect.Parameter) -> Any:
    """Return a parameter's annotation. Without a usable one, its default decides the type."""
    hint = parameter.annotation
    if hint is parameter.empty or isinstance(hint, str | typing.ForwardRef):
        hint = type(parameter.default)
        if hint not in (bool, int, float, str):
            hint = Any
    if parameter.default is None:
        return hint | None
    return hint


def dataclass_of(parameters: Iterable[inspect.Parameter], **options: Any) -> Any:
    """Make a frozen dataclass with a field for each parameter. `options` go to `make_dataclass`."""
    fields = []
    for parameter in parameters:
        if parameter.default is parameter.empty:
            field = dataclasses.field()
        else:
            # A dataclass refuses a mutable default, such as a list, but takes a factory of copies.
            field = dataclasses.field(default_factory=partial(copy.copy, parameter.default))
        fields.append((parameter.name, _type_of(parameter), field))
    return dataclasses.make_dataclass("Settings", fields, frozen=True, kw_only=True, **options)


def _as_list_or_dict(value: Any) -> Any:
    """Convert what pydantic does not know: NumPy's arrays and numbers, and other mappings."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return dict(value)


def as_json_value(name: str, value: Any) -> Any:
    """Return `value` as it would come back from a JSON file. An error calls it `name`."""
    from pydantic_core import to_jsonable_python

    try:
        return to_jsonable_python(value, fallback=_as_list_or_dict)
    except (TypeError, ValueError):
        raise GscanError(
            f"{name} must be plain data (numbers, texts, lists and tables), not {brief(value)}"
        ) from None


@cache
def _list_validator(cls: Any) -> "TypeAdapter[Any]":
    from pydantic import ConfigDict, TypeAdapter

    # Pydantic takes no configuration for a dataclass itself, but it does for a list of them.
    return TypeAdapter(list[cls], config=ConfigDict(allow_inf_nan=False, extra="forbid"))


def _literal_choices(hint: Any) -> list[str]:
    """Return the values of every `Literal` within a type."""
    if typing.get_origin(hint) is Literal:
        return [str(choice) for choice in typing.get_args(hint)]
    return [choice for part in typing.get_args(hint) for choice in _literal_choices(part)]


def _message_for(error: "ValidationError", cls: Any, noun: str) -> str:
    """Word the most specific of pydantic's findings."""
    finding = max(error.errors(), key=lambda each: len(each["loc"]))
    kind = finding["type"]
    if kind == "value_error":  # The dataclass's own `__post_init__` raised it.
        return str(finding["ctx"]["error"])
    if len(finding["loc"]) < 2:  # It concerns no single field.
        return finding["msg"]

    # A location is the position in the list, then the field's name, then any place within it.
    name = str(finding["loc"][1])
    if kind == "missing":
        return f"the {noun} {name} has no default; give it a value"

    field = cls.__dataclass_fields__[name]
    value = finding["input"]
    if kind == "literal_error":
        return unknown(name, value, _literal_choices(field.type))
    if kind.endswith("_than_equal") and "ge" in field.metadata:
        low, high = field.metadata["ge"], field.metadata["le"]
        allowed = f"at least {low:g}" if high is None else f"from {low:g} to {high:g}"
        return f"{name} must be {allowed}, not {value}"

    expected = _TYPES_IN_WORDS.get(kind.partition("_")[0])
    if expected:
        return f"{name} must be {expected}, not {brief(value)}"
    return f"{name}: {finding['msg']}"


def build(cls: type[T], values: Any, noun: str = "key") -> T:
    """Make an instance of a dataclass from values that a user gave, or say what is wrong with them.

    Args:
        cls: the dataclass.
        values: a mapping from the names of fields to their values.
        noun: what an error calls a field, such as "setting".
    """
    from pydantic import PydanticUserError, ValidationError

    if not isinstance(values, Mapping):
        raise GscanError(f"expected a table of {noun}s, not {brief(values)}")
    names = [field.name for field in dataclasses.fields(cls)]  # type: ignore[arg-type]
    for name in values:
        if name not in names:
            raise GscanError(unknown(noun, name, names or ["(there are none)"]))

    json_values = {name: as_json_value(name, value) for name, value in values.items()}
    try:
        (instance,) = _list_validator(cls).validate_python([json_values])  # type: ignore[arg-type]
    except ValidationError as error:
        raise GscanError(_message_for(error, cls, noun)) from None
    except PydanticUserError:
        raise GscanError(
            f"a {noun} has a type that cannot be stored. "
            "Make each a number, a text, a bool, a Literal, or a list of those"
        ) from None

    # Pydantic takes True for 1, which would hide a flag that was given without its value.
    for name, value in values.items():
        if isinstance(value, bool) and not isinstance(getattr(instance, name), bool):
            raise GscanError(f"{name} must be a number, not {value}")
    return instance
