"""Spells options as a command line does, for the commands that runs and results record."""

import json
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

from gscan_agents.api.config import BUDGET
from gscan_env.loading.arguments import short_verb_definitions
from gscan_env.loading.options import flag_name
from gscan_env.loading.spec import DataSpec


def command_line(words: Sequence[str]) -> str:
    """Join the words of a command, quoted for this system's shell."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def pair_flags(flag: str, values: Mapping[str, Any]) -> list[str]:
    """Return the words `flag NAME=VALUE` for each entry."""
    words = []
    for name, value in values.items():
        words += [flag, f"{name}={value if isinstance(value, str) else json.dumps(value)}"]
    return words


def _option_words(name: str, value: Any) -> list[str]:
    flag = f"--{name}"
    if value is None:
        return []
    if isinstance(value, bool):
        return [flag if value else f"--no-{name}"]
    words: list[str] = []
    if isinstance(value, Mapping):
        for key, each in value.items():
            words += [flag, key] if each is None else pair_flags(flag, {key: each})
    elif isinstance(value, list | tuple):
        for each in value:
            words += [flag, str(each)]
    else:
        words = [flag, str(value)]
    return words


def data_flags(data: Mapping[str, Any]) -> list[str]:
    """Return the options that stand for a dataset's `source`."""
    if data.get("verbs"):
        data = {**data, "verbs": short_verb_definitions(data["verbs"])}
    words = []
    for option in fields(DataSpec):
        words += _option_words(flag_name(option).replace("_", "-"), data.get(option.name))
    return words


def setting_flags(settings: Mapping[str, Any]) -> list[str]:
    """Return the options of `gscan train` that stand for some settings."""
    words = []
    for name, value in settings.items():
        if name in ("seed", *BUDGET):
            words += _option_words(name, value)
        else:
            words += pair_flags("--set", {name: value})
    return words
