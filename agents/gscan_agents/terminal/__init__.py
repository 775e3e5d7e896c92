"""For an agent's own commands: shared options, tables, and the rule that guards outputs."""

from gscan_agents.experiments.outputs import Output, check_outputs, json_output
from gscan_agents.terminal.options import AgentName, Force, JsonFile, with_data_options
from gscan_agents.terminal.printing import print_table

__all__ = [
    "AgentName",
    "Force",
    "JsonFile",
    "Output",
    "check_outputs",
    "json_output",
    "print_table",
    "with_data_options",
]
