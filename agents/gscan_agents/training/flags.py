"""Options as a command line spells them, for the commands that runs and results record."""

import json
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

from gscan_env.loading.spec import DataSpec, flag_name


def command_line(words: Sequence[str]) -> str:
    """Quoted for this system's shell."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def pair_flags(flag: str, values: Mapping[str, Any]) -> list[str]:
    """`flag NAME=VALUE` for each entry."""
    words = []
    for name, value in values.items():
        words += [flag, f"{name}={value if isinstance(value, str) else json.dumps(value)}"]
    return words


def data_flags(data: Mapping[str, Any]) -> list[str]:
    """The options for the arguments of `load`."""
    words = []
    for option in fields(DataSpec):
        value, flag = data.get(option.name), flag_name(option).replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif isinstance(value, Mapping):
            for name, each in value.items():
                words += (
                    [f"--{flag}", name] if each is None else pair_flags(f"--{flag}", {name: each})
                )
        elif value is not None:
            for each in value if isinstance(value, list | tuple) else [value]:
                words += [f"--{flag}", str(each)]
    return words
