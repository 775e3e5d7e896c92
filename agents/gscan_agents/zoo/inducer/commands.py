"""`gscan explain`."""

from gscan_agents import open_run
from gscan_agents.terminal import AgentName
from gscan_env import GscanError


def explain(agent: AgentName) -> None:
    """Print the lexicon and the adverb programs that an inducer has learned."""
    run = open_run(agent)
    if run.kind != "inducer":
        raise GscanError(f"{agent} holds no rules to print; give a run of gscan train inducer")
    print(run.best_model().rules)
