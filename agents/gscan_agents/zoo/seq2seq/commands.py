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
from gscan_env import GscanError, load
from gscan_env.toolkit import write_json

_FORMAT = "gscan-env routing"


def _listed(numbers: list[int]) -> str:
    return ", ".join(map(str, numbers)) or "none"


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
    print("Percent of commands for which each expert is on:\n")
    print_table(
        ["commands with", *map(str, range(routing["experts"])), "commonest set"],
        (
            [name, *map(round, g["use"]), _listed(g["commonest"])]
            for name, g in routing["groups"].items()
        ),
    )
    print(
        f"Collapsed (never picked): {len(routing['never_used'])} of {routing['experts']}: "
        f"{_listed(routing['never_used'])}"
    )
    print(
        f"Always picked: {_listed(routing['always_used'])}. Distinct sets: "
        f"{routing['distinct_choices']}\n"
    )
    print(
        "Mutual information between a word and its experts: {bits:.3f} bits; shuffled, "
        "{shuffled:.3f}\n".format(**routing["information"])
    )
    print("Does a phrase pick the union of what its colour and its size pick alone?\n")
    print_table(
        ["phrase", "commands", "union, %", "whose parts differ", "union among those, %"],
        (
            [name, *("-" if v is None else v for v in test.values())]
            for name, test in routing["union"].items()
        ),
    )
