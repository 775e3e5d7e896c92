"""Lets `python -m gscan_agents` run the `gscan` command."""

from gscan_agents.cli import main

main()
