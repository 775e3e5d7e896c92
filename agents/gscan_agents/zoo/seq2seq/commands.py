"""`gscan experts`."""

from typing import Any

from gscan_agents import load_agent, open_run
from gscan_agents.terminal import (
    AgentName,
    Force,
    JsonFile,
    check_outputs,
    json_output,
    print_table,
)
from gscan_agents.zoo.seq2seq.report import routing_sections
from gscan_env import GscanError, TableSection, load
from gscan_env.toolkit import write_json

_FORMAT = "gscan-env routing"


def experts(agent: AgentName, json: JsonFile = None, force: Force = False) -> None:
    """Show which experts a modular GRU picks for each kind of phrase, and how many collapse."""
    run = open_run(agent)
    check_outputs([json_output(json, _FORMAT)], [run.data["dataset"]], force)
    if not run.settings.get("experts"):
        raise GscanError(f"{agent} has no experts; give a modular GRU, such as modular-gru-10")
    dataset = load(**run.data)
    policy: Any = load_agent(agent, dataset)
    routing = policy.analyze(dataset)["routing"]
    if json:
        write_json(json, {"format": _FORMAT, "version": 1, "agent": agent, **routing})
    for section in routing_sections(routing):
        if isinstance(section, TableSection):
            print(f"{section.title}:\n")
            print_table(section.header, section.rows)
