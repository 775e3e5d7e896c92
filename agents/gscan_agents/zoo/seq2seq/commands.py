"""The command `gscan experts`.

`gscan --help` imports this module, so whatever needs torch is imported when the command runs.
"""

from typing import Any

import gscan_agents
import gscan_env
from gscan_agents.terminal import (
    AgentName,
    Force,
    JsonFile,
    check_outputs,
    json_output,
    print_table,
)

_FORMAT = "gscan-env routing"
_VERSION = 1


def experts(agent: AgentName, json: JsonFile = None, force: Force = False) -> None:
    """Show which experts a modular GRU picks for each kind of phrase, and which it never does."""
    from gscan_agents.zoo.seq2seq.report import routing_sections
    from gscan_env.toolkit import write_json

    run = gscan_agents.open_run(agent)
    check_outputs([json_output(json, _FORMAT)], [run.data["dataset"]], force)
    if not run.settings.get("experts"):
        raise gscan_env.GscanError(
            f"{agent} has no experts; give a modular GRU, such as modular-gru-10"
        )

    dataset = gscan_env.load(**run.data)
    policy: Any = gscan_agents.load_agent(agent, dataset)
    routing = policy.analyze(dataset)["routing"]

    if json:
        write_json(json, {"format": _FORMAT, "version": _VERSION, "agent": agent, **routing})
    for section in routing_sections(routing):
        if isinstance(section, gscan_env.TableSection):
            print(f"{section.title}:\n")
            print_table(section.header, section.rows)
