"""Checks typed values with pydantic, and words its findings as the project's own errors.

Settings, data options and sweep files are dataclasses, and all pass through `build`.
"""

import copy
import dataclasses
import inspect
import sys
import typing
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from typing import Any, Literal, TypeVar

from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from gscan_env.utils.errors import GscanError, brief, unknown

T = TypeVar("T")
_NOUNS = {
    "int": "a whole number",
    "float": "a number",
    "finite": "a finite number",
    "bool": "true or false",
    "string": "a text",
    "list": "a list",
    "dict": "a table",
}


def bounded(default: Any, low: float = 0, high: float | None = None) -> Any:
    """Declare a numeric field of a config with its default and its range, both ends included."""
    return dataclasses.field(default=default, metadata={"ge": low, "le": high})


def defaults_of(cls: Any) -> dict[str, Any]:
    """The fields of a dataclass that have a default."""
    missing = dataclasses.MISSING
    return {
        item.name: item.default if item.default_factory is missing else item.default_factory()
        for item in dataclasses.fields(cls)
        if item.default is not missing or item.default_factory is not missing
    }


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    try:
        return inspect.signature(function, eval_str=True)
    except NameError:  # an annotation that only a type checker can resolve
        if sys.version_info >= (3, 14):  # where even reading it would evaluate it
            import annotationlib

            return inspect.signature(function, annotation_format=annotationlib.Format.FORWARDREF)
        return inspect.signature(function)


def parameters_of(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """Those that have a name of their own, unlike `*arguments`."""
    parameters = signature_of(function).parameters.items()
    return {k: p for k, p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}


def dataclass_of(parameters: Iterable[inspect.Parameter], **options: Any) -> Any:
    """A dataclass with a field for each parameter. One without a type has that of its default."""
    fields = []
    for each in parameters:
        hint, default, field = each.annotation, each.default, dataclasses.field()
        if hint is each.empty or isinstance(hint, str | typing.ForwardRef):
            hint = type(default) if type(default) in (bool, int, float, str) else Any
        if default is not each.empty:
            field = dataclasses.field(default_factory=partial(copy.copy, default))
        fields.append((each.name, hint | None if default is None else hint, field))
    return dataclasses.make_dataclass("Settings", fields, frozen=True, kw_only=True, **options)


def plain(name: str, value: Any) -> Any:
    """`value` as it would come back from a JSON file."""
    try:
        return to_jsonable_python(
            value, fallback=lambda x: x.tolist() if hasattr(x, "tolist") else dict(x)
        )
    except (TypeError, ValueError):
        raise GscanError(
            f"{name} must be plain data (numbers, texts, lists and tables), not {brief(value)}"
        ) from None


@cache
def _adapter(cls: Any) -> TypeAdapter[Any]:
    # A list around the type makes the configuration reach the dataclass.
    return TypeAdapter(list[cls], config=ConfigDict(allow_inf_nan=False, extra="forbid"))


def _literals(hint: Any) -> list[str]:
    if typing.get_origin(hint) is Literal:
        return [str(choice) for choice in typing.get_args(hint)]
    return [choice for part in typing.get_args(hint) for choice in _literals(part)]


def _problem(cls: Any, error: ValidationError, noun: str) -> str:
    found = max(error.errors(), key=lambda finding: len(finding["loc"]))
    kind, value, name = found["type"], found["input"], str(found["loc"][1:2] and found["loc"][1])
    if kind == "value_error":
        return str(found["ctx"]["error"])
    if kind == "missing":
        return f"the {noun} {name} has no default; give it a value"
    field = cls.__dataclass_fields__[name]
    if kind == "literal_error":
        return unknown(name, value, _literals(field.type))
    if kind.endswith("_than_equal") and "ge" in field.metadata:
        low, high = field.metadata["ge"], field.metadata["le"]
        span = f"at least {low:g}" if high is None else f"from {low:g} to {high:g}"
        return f"{name} must be {span}, not {value}"
    wanted = _NOUNS.get(kind.partition("_")[0])
    return f"{name} must be {wanted}, not {brief(value)}" if wanted else f"{name}: {found['msg']}"


def build(cls: type[T], values: Any, noun: str = "key") -> T:
    """An instance of a dataclass, from values that a user gave. An error calls a key `noun`."""
    if not isinstance(values, Mapping):
        raise GscanError(f"expected a table of {noun}s, not {brief(values)}")
    names = [item.name for item in dataclasses.fields(cls)]  # type: ignore[arg-type]
    for name in values:
        if name not in names:
            raise GscanError(unknown(noun, name, names or ["(there are none)"]))
    try:
        made = _adapter(cls).validate_python([{k: plain(k, v) for k, v in values.items()}])[0]  # type: ignore[arg-type]
    except ValidationError as error:
        raise GscanError(_problem(cls, error, noun)) from None
    except PydanticUserError:
        raise GscanError(
            f"a {noun} has a type that cannot be stored. "
            "Make each a number, a text, a bool, a Literal, or a list of those"
        ) from None
    for name, value in values.items():
        if isinstance(value, bool) and not isinstance(getattr(made, name), bool):
            raise GscanError(f"{name} must be a number, not {value}")
    return made
