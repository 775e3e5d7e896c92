"""Checks typed values with pydantic, and words its findings as the project's own errors.

Settings, data options, sweep files and run files all pass through `checked`.
"""

import dataclasses
import inspect
import json
import os
import typing
from collections.abc import Callable, Mapping
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

import numpy as np
from pydantic import ConfigDict, Field, PydanticUserError, TypeAdapter, ValidationError

from gscan_env.support.errors import GscanError, brief, unknown

T = TypeVar("T")
REQUIRED = inspect.Parameter.empty
_NOUNS = {
    "int_type": "a whole number",
    "float_type": "a number",
    "finite_number": "a finite number",
    "bool_type": "true or false",
    "string_type": "a text",
    "path_type": "a path",
    "list_type": "a list",
    "tuple_type": "a list",
    "dict_type": "a table",
    "dataclass_type": "a table",
}


class Declared(NamedTuple):
    """What one key may hold, and what it holds when it is left out."""

    hint: Any
    default: Any = REQUIRED
    bounds: tuple[float, float | None] | None = None


def bounded(default: Any, low: float = 0, high: float | None = None) -> Any:
    """Declare a numeric field of a config with its default and its range, both ends included."""
    return dataclasses.field(default=default, metadata={"bounds": (low, high)})


def fields_of(cls: type) -> dict[str, Declared]:
    """The fields of a dataclass."""
    hints, declared = typing.get_type_hints(cls, include_extras=True), {}
    for item in dataclasses.fields(cls):
        default = REQUIRED if item.default is dataclasses.MISSING else item.default
        if item.default_factory is not dataclasses.MISSING:
            default = item.default_factory()
        declared[item.name] = Declared(hints[item.name], default, item.metadata.get("bounds"))
    return declared


def parameters_of(function: Callable[..., Any]) -> dict[str, Declared]:
    """The parameters of a function or class. One without a type has that of its default."""
    try:
        signature = inspect.signature(function, eval_str=True)
    except NameError:  # an annotation that only a type checker can resolve
        signature = inspect.signature(function)
    declared = {}
    for name, parameter in signature.parameters.items():
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            hint, default = parameter.annotation, parameter.default
            if hint is parameter.empty or isinstance(hint, str):
                hint = type(default) if type(default) in (bool, int, float, str) else Any
            declared[name] = Declared(hint | None if default is None else hint, default)
    return declared


def _as_json(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset | range):
        return sorted(value)
    raise TypeError


def plain(name: str, value: Any) -> Any:
    """`value` as it would come back from a JSON file."""
    try:
        return json.loads(json.dumps(value, default=_as_json))
    except (TypeError, ValueError, RecursionError):
        raise GscanError(
            f"{name} must be plain data (numbers, texts, lists and tables), not {brief(value)}"
        ) from None


@cache
def _adapter(hint: Any, bounds: tuple[float, float | None] | None) -> TypeAdapter[Any]:
    if bounds is not None:
        hint = Annotated[hint, Field(ge=bounds[0], le=bounds[1])]
    # A tuple around the type makes the configuration reach dataclasses too.
    return TypeAdapter(tuple[hint], config=ConfigDict(allow_inf_nan=False, extra="forbid"))


def _literals(hint: Any) -> list[str]:
    if typing.get_origin(hint) is Literal:
        return [str(choice) for choice in typing.get_args(hint)]
    return [choice for part in typing.get_args(hint) for choice in _literals(part)]


def _problem(name: str, declared: Declared, error: ValidationError) -> str:
    findings = error.errors()
    deepest = max(findings, key=lambda finding: len(finding["loc"]))
    value = deepest["input"]
    if deepest["type"] == "literal_error":
        return unknown(name, value, _literals(declared.hint))
    if deepest["type"].endswith("_than_equal") and declared.bounds:
        low, high = declared.bounds
        span = f"at least {low:g}" if high is None else f"from {low:g} to {high:g}"
        return f"{name} must be {span}, not {value}"
    nouns = [_NOUNS.get(f["type"]) for f in findings if len(f["loc"]) == len(deepest["loc"])]
    if all(nouns) and len(findings) > 1 and not isinstance(deepest["loc"][-1], int):
        return f"{name} must be {' or '.join(dict.fromkeys(map(str, nouns)))}, not {brief(value)}"
    where = name + "".join(f"[{part!r}]" for part in deepest["loc"][1:])
    if noun := _NOUNS.get(deepest["type"]):
        return f"{where} must be {noun}, not {brief(value)}"
    return f"{where}: {deepest['msg'].lower()}"


def _value(name: str, declared: Declared, value: Any) -> Any:
    try:
        adapter = _adapter(declared.hint, declared.bounds)
        return adapter.validate_json(json.dumps([plain(name, value)]), strict=True)[0]
    except ValidationError as error:
        raise GscanError(_problem(name, declared, error)) from None
    except PydanticUserError:
        raise GscanError(
            f"{name} has the type {declared.hint}, which cannot be stored. "
            "Make it a number, a text, a bool, a Literal, or a list of those"
        ) from None


def checked(fields: Mapping[str, Declared], values: Any, noun: str = "key") -> dict[str, Any]:
    """The given `values` in their declared types. `noun` is what an error calls a key."""
    if not isinstance(values, Mapping):
        raise GscanError(f"expected a table of {noun}s, not {brief(values)}")
    for name in values:
        if name not in fields:
            raise GscanError(unknown(noun, name, fields or ["(there are none)"]))
    for name, declared in fields.items():
        if declared.default is REQUIRED and name not in values:
            raise GscanError(f"the {noun} {name} has no default; give it a value")
    return {name: _value(name, fields[name], value) for name, value in values.items()}


def build(cls: type[T], values: Any, noun: str = "key") -> T:
    """An instance of a dataclass, from values that a user gave."""
    return cls(**checked(fields_of(cls), values, noun))


def takes_any_keyword(function: Callable[..., Any]) -> bool:
    return any(p.kind is p.VAR_KEYWORD for p in inspect.signature(function).parameters.values())
