"""The check that a command makes before it writes a file, for the authors of commands."""

from gscan_agents.experiments.outputs import Output, check_outputs, json_output

__all__ = ["Output", "check_outputs", "json_output"]
