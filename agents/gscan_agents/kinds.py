"""The kinds of agent that can be trained. Each is a package with some settings preset."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gscan_agents.common.config import Config
from gscan_env.errors import GscanError, unknown
from gscan_env.extras import require_extra

if TYPE_CHECKING:
    from gscan_agents.common.agent import Agent

KINDS: dict[str, tuple[str, dict[str, Any]]] = {
    "seq2seq": ("seq2seq", {}),
    "seq2seq-blind": ("seq2seq", {"blind": True}),
    "modular-gru": ("seq2seq", {"experts": 10}),
    "modular-gru-5": ("seq2seq", {"experts": 5}),
    "modular-gru-10": ("seq2seq", {"experts": 10}),
    "pipeline": ("pipeline", {}),
    "pipeline-augmented": ("pipeline", {"adverbs": 150}),
    "imitation": ("imitation", {}),
    "ppo": ("ppo", {}),
    "inducer": ("inducer", {}),
}


def agent_of(kind: str) -> "Agent":
    if kind not in KINDS:
        raise GscanError(unknown("kind of agent", kind, KINDS))
    require_extra("agents", f"the agent {kind}")
    agent: Agent = import_module(f"gscan_agents.{KINDS[kind][0]}").AGENT
    return agent


def with_budget(settings: dict[str, Any]) -> dict[str, Any]:
    """A budget given in one unit replaces an earlier one in either."""
    given = "steps" in settings or "minutes" in settings
    return {"steps": None, "minutes": None, **settings} if given else settings


def make_config(kind: str, recipe: str, settings: dict[str, Any]) -> Config:
    agent = agent_of(kind)
    if recipe not in agent.recipes:
        raise GscanError(unknown(f"recipe for {kind}", recipe, agent.recipes))
    return agent.config.of({**agent.recipes[recipe], **KINDS[kind][1], **with_budget(settings)})
