"""From the name of something trainable to its `Agent` and its config."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from gscan_agents.api.config import BUDGET, Config
from gscan_agents.lookup import registry
from gscan_agents.lookup.own_code import Code, code_of, import_named, names_code
from gscan_env import Task
from gscan_env.data.benchmark import benchmark_named
from gscan_env.utils.errors import GscanError, brief, unknown
from gscan_env.utils.extras import has_extra, require_extra

if TYPE_CHECKING:
    from gscan_agents.api.agent import Agent, Model

DEFAULT_RECIPE = "cpu"


def with_budget(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A budget given in one unit replaces an earlier one in either."""
    if any(name in settings for name in BUDGET):
        return dict.fromkeys(BUDGET) | dict(settings)
    return dict(settings)


def is_trainable(thing: Any) -> bool:
    if not has_extra("agents"):
        return False
    from gscan_agents.api.agent import Agent
    from gscan_agents.api.sequence import SequenceModel

    return isinstance(thing, Agent) or (
        isinstance(thing, type) and issubclass(thing, SequenceModel)
    )


@dataclass(frozen=True)
class Kind:
    """Something that can be trained, under the name that its run folders store."""

    name: str
    agent: "Agent"
    code: Code | None = None
    """Where it is defined, unless it is built in."""

    @property
    def digests(self) -> dict[str, str]:
        return self.code.digests if self.code else {}

    @classmethod
    def of(cls, name: str, thing: Any, code: Code | None = None) -> "Kind":
        require_extra("agents", f"the agent {name}")
        from gscan_agents.lookup.sequence_agent import agent_for

        if not is_trainable(thing):
            raise GscanError(
                f"{name} cannot be trained: it must be a subclass of gscan_agents.SequenceModel, "
                f"or a gscan_agents.Agent, and it is {brief(thing)}. Score a policy with gscan "
                "evaluate"
            )
        return cls(name, agent_for(thing) if isinstance(thing, type) else thing, code)

    def activate(self) -> None:
        if self.code:
            self.code.activate()

    def config(self, recipe: str, settings: Mapping[str, Any]) -> Config:
        recipes = {DEFAULT_RECIPE: {}, **self.agent.recipes}
        if recipe not in recipes:
            raise GscanError(unknown(f"recipe for {self.name}", recipe, recipes))
        chosen = with_budget(recipes[recipe]) | dict(self.agent.preset)
        return self.agent.config.of(chosen | with_budget(settings))

    def model(self, config: Config, task: Task) -> "Model":
        from gscan_agents.api.agent import Model

        self.activate()
        model = self.agent.model(config, task)
        if not isinstance(model, Model):
            raise GscanError(f"the model of {self.name} must be a subclass of gscan_agents.Model")
        return model

    def check_benchmark(self, benchmark: str) -> None:
        able = self.agent.benchmarks
        if able is not None and benchmark not in able:
            titles = " and ".join(benchmark_named(name).title for name in able)
            raise GscanError(
                f"{self.name} is built for {titles}, and cannot take "
                f"{benchmark_named(benchmark).title}. seq2seq and transformer take every benchmark"
            )


def find_kind(kind: Any) -> Kind:
    """By a registered name, `file.py:Name` or `module:Name`, or from the class or agent itself."""
    if isinstance(kind, str) and kind not in registry.kinds() and not names_code(kind):
        raise GscanError(
            f"{unknown('kind of agent', kind, registry.kinds())}, or file.py:Name for your own"
        )
    require_extra("agents", f"the agent {kind}")
    if isinstance(kind, str) and kind in registry.kinds():
        entry = registry.kinds()[kind]
        thing, built_in = entry.load(), entry.module.startswith("gscan_agents.")
        return Kind.of(kind, thing, None if built_in or not is_trainable(thing) else code_of(thing))
    if not isinstance(kind, str) and not is_trainable(kind):
        return Kind.of(brief(kind), kind)  # which says what it should be
    code = import_named(kind) if isinstance(kind, str) else code_of(kind)
    return Kind.of(code.source.title, code.thing, code)
