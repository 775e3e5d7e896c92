"""`gscan experts` and `gscan explain`: what a trained model has inside."""

from typing import Any

from gscan_agents.cli import options
from gscan_agents.cli.output import print_table
from gscan_agents.loading import find_run, load_agent
from gscan_agents.scoring import dataset_for
from gscan_env.errors import GscanError
from gscan_env.files import write_json


def _listed(numbers: list[int]) -> str:
    return ", ".join(map(str, numbers)) or "none"


def experts(agent: options.Agent, json: options.Json = None) -> None:
    """Show which experts a modular GRU picks for each kind of phrase, and how many collapse."""
    options.check_outputs(json)
    dataset = dataset_for(agent, {})
    analysis: dict[str, Any] = getattr(load_agent(agent, dataset), "analyze", lambda _: {})(dataset)
    if "routing" not in analysis:
        raise GscanError(f"{agent} has no experts; give a modular GRU, such as modular-gru-10")
    routing = analysis["routing"]
    if json:
        write_json(json, {"format": "gscan-env routing", "version": 1, "agent": agent, **routing})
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
    print("Does a phrase pick the union of what its colour and its size pick alone?\n")
    print_table(
        ["phrase", "commands", "union, %", "whose parts differ", "union among those, %"],
        (
            [name, *("-" if v is None else v for v in test.values())]
            for name, test in routing["union"].items()
        ),
    )


def explain(agent: options.Agent) -> None:
    """Print the lexicon and the adverb programs that an inducer has learned."""
    run = find_run(agent)
    if run is None or run.kind != "inducer":
        raise GscanError(f"{agent} holds no rules to print; give a run of gscan train inducer")
    print(run.best_model().rules)
