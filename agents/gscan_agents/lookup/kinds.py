"""Finds the `Agent` that a name stands for, and makes its config and its model."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from gscan_agents.api.config import BUDGET, Config
from gscan_agents.lookup import registry
from gscan_agents.lookup.own_code import Code, code_of, import_named, names_code
from gscan_env import Task
from gscan_env.core.world import World
from gscan_env.data import worlds
from gscan_env.data.benchmark import benchmark_named
from gscan_env.utils.errors import GscanError, brief, unknown
from gscan_env.utils.extras import require_extra

if TYPE_CHECKING:
    from gscan_agents.api.agent import Agent, Model

DEFAULT_RECIPE = "cpu"


def with_budget(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return settings to lay over others. A budget in one unit unsets the other unit."""
    if any(name in settings for name in BUDGET):
        return dict.fromkeys(BUDGET) | dict(settings)
    return dict(settings)


def is_trainable(thing: Any) -> bool:
    """Return whether something is an `Agent` or a subclass of `SequenceModel`."""
    # Both need this module. If nobody has imported it, there is no need to import torch.
    if "gscan_agents.api.agent" not in sys.modules:
        return False
    from gscan_agents.api.agent import Agent
    from gscan_agents.api.sequence import SequenceModel

    if isinstance(thing, type):
        return issubclass(thing, SequenceModel)
    return isinstance(thing, Agent)


@dataclass(frozen=True)
class Kind:
    """A kind of agent that can be trained, under the name that its run folders store."""

    name: str
    agent: "Agent"
    code: Code | None = None
    """Where it is defined, unless it is built in."""

    @property
    def digests(self) -> dict[str, str]:
        """A digest of each file of the user's code."""
        return self.code.digests if self.code else {}

    @property
    def is_own(self) -> bool:
        """Whether it is a user's or a plug-in's, so that it may change between two uses."""
        return self.code is not None and self.code.is_own

    def upgraded_code(self, stored: dict[str, str] | None) -> dict[str, str] | None:
        """Return stored digests of its code in the form that can be compared with `digests`."""
        return self.code.upgraded(stored) if self.code else stored

    @classmethod
    def of(cls, name: str, thing: Any, code: Code | None = None) -> "Kind":
        """Make a kind of an `Agent`, or of a subclass of `SequenceModel`."""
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
        """Let `import` find its modules, in case other code has modules of the same names."""
        if self.code:
            self.code.activate()

    def config(self, recipe: str, settings: Mapping[str, Any]) -> Config:
        """Return its config: the recipe, then the kind's preset, and then the given settings."""
        recipes = {DEFAULT_RECIPE: {}, **self.agent.recipes}
        if recipe not in recipes:
            raise GscanError(unknown(f"recipe for {self.name}", recipe, recipes))
        chosen = with_budget(recipes[recipe]) | dict(self.agent.preset)
        return self.agent.config.of(chosen | with_budget(settings))

    def model(self, config: Config, task: Task) -> "Model":
        """Return an untrained model."""
        from gscan_agents.api.agent import Model

        self.activate()
        model = self.agent.model(config, task)
        if not isinstance(model, Model):
            raise GscanError(f"the model of {self.name} must be a subclass of gscan_agents.Model")
        return model

    def check_benchmark(self, benchmark: str, own_world: World | None = None) -> None:
        """Raise an error if it is not built for this benchmark, or for an own world."""
        if own_world is not None and not self.agent.own_worlds:
            raise GscanError(
                f"{self.name} is built for the official world, and cannot take one with "
                f"{worlds.in_words(own_world)}. seq2seq, transformer and composer take every world"
            )
        able = self.agent.benchmarks
        if able is not None and benchmark not in able:
            titles = " and ".join(benchmark_named(name).title for name in able)
            raise GscanError(
                f"{self.name} is built for {titles}, and cannot take "
                f"{benchmark_named(benchmark).title}. seq2seq and transformer take every benchmark"
            )


def find_kind(kind: Any) -> Kind:
    """Find a kind by a registered name, by `file.py:Name` or `module:Name`, or from the object."""
    if not isinstance(kind, str):
        if not is_trainable(kind):
            return Kind.of(brief(kind), kind)  # raises an error that says what it should be
        code = code_of(kind)
        return Kind.of(code.source.title, kind, code)

    registered = registry.kinds()
    if kind not in registered and not names_code(kind):
        raise GscanError(
            f"{unknown('kind of agent', kind, registered)}, or file.py:Name for your own"
        )
    require_extra("agents", f"the agent {kind}")
    if kind not in registered:
        code = import_named(kind)
        return Kind.of(code.source.title, code.thing, code)

    entry = registered[kind]
    thing = entry.load()
    is_plug_in = not entry.module.startswith("gscan_agents.") and is_trainable(thing)
    return Kind.of(kind, thing, code_of(thing) if is_plug_in else None)
