"""The layout of one command's `--help`."""

from collections import defaultdict
from typing import Any

from typer.core import TyperCommand


class SectionedCommand(TyperCommand):
    """A command whose help lists the data options apart from its own.

    Typer does that only when it prints with Rich, which is slow to import.
    """

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Write the arguments, the options, and then each `rich_help_panel` of options."""
        sections = defaultdict(list)
        parameters: list[Any] = self.get_params(ctx)
        for parameter in parameters:
            if parameter.param_type_name == "argument":
                title = "Arguments"
            else:
                title = getattr(parameter, "rich_help_panel", None) or "Options"

            line = parameter.get_help_record(ctx)
            if line is not None:
                sections[title].append(line)

        for title, lines in sections.items():
            with formatter.section(title):
                formatter.write_dl(lines)
