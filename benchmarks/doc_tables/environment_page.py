"""The first half of docs/environment.md, which is the docstring of `GscanEnv`."""

import inspect
import re

from gscan_env import GscanEnv

_ARGUMENT = re.compile(r"^    (?P<name>\w+): (?P<text>.*(?:\n        .*)*)", re.MULTILINE)
_LAST_SECTION = "## Version history"


def environment():
    """Return the docstring's sections, with its arguments as a table before the last one."""
    sections, arguments = inspect.getdoc(GscanEnv).split("\nArgs:\n")
    first_sections, last_section = sections[sections.index("## ") :].split(_LAST_SECTION)

    defaults = inspect.signature(GscanEnv).parameters
    lines = ["## Arguments", "", "| argument | default | meaning |", "|---|---|---|"]
    for match in _ARGUMENT.finditer(arguments):
        default = defaults[match["name"]].default
        shown = "" if default in (None, inspect.Parameter.empty) else f"`{default!r}`"
        lines.append(f"| `{match['name']}` | {shown} | {' '.join(match['text'].split())} |")

    table = "\n".join(lines)
    return f"{first_sections}{table}\n\n{_LAST_SECTION}{last_section}"
