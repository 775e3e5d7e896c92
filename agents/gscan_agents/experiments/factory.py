"""A policy's factory: the class or function that `gscan evaluate file.py:Name` calls."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gscan_agents.lookup.own_code import Code
from gscan_agents.runs.record import contents_of
from gscan_env import Dataset, Examples, GscanError, Policy, Task
from gscan_env.evaluation.policy import Origin
from gscan_env.evaluation.views import view_for
from gscan_env.utils.validation import (
    as_json_value,
    build,
    dataclass_of,
    parameters_of,
    signature_of,
)


@dataclass(frozen=True)
class Factory:
    """A factory, with the settings that it is to be called with."""

    name: str
    code: Code
    settings: Mapping[str, Any]
    seed: int = 0
    """It goes to a parameter `seed`, unless it is 0 or the settings have one."""

    @cached_property
    def parameters(self) -> dict[str, inspect.Parameter]:
        """Its named parameters."""
        return parameters_of(self.code.thing)

    @property
    def is_costly(self) -> bool:
        """Whether its policy's answers cost money."""
        return bool(getattr(self.code.thing, "costly", False))

    @property
    def _supplied(self) -> dict[str, str]:
        """The parameters that are not settings, each with "task" or "train_split" as its role."""
        roles = ["task", "train_split"]
        supplied = {name: name for name in roles if name in self.parameters}
        first = next(iter(self.parameters.values()), None)
        if supplied or first is None:
            return supplied
        # The task may also go to a first parameter of another name that nothing else would fill.
        if first.default is first.empty and first.name not in self.settings:
            return {first.name: "task"}
        return {}

    @cached_property
    def arguments(self) -> dict[str, Any]:
        """Its settings with their types checked, and the plain defaults of the others."""
        own = {name: each for name, each in self.parameters.items() if name not in self._supplied}
        given = dict(self.settings)
        if self.seed and "seed" in own:
            given.setdefault("seed", self.seed)

        # What goes to **keywords has no type to check.
        parameters = signature_of(self.code.thing).parameters.values()
        unchecked = {}
        if any(each.kind is each.VAR_KEYWORD for each in parameters):
            unchecked = {name: value for name, value in given.items() if name not in own}
        needed = [each for each in own.values() if each.name in given or each.default is each.empty]
        to_check = {name: value for name, value in given.items() if name not in unchecked}
        checked = vars(build(dataclass_of(needed), to_check, f"setting of {self.name}"))

        defaults = {
            name: each.default
            for name, each in own.items()
            if isinstance(each.default, int | float | str | None)
        }
        return defaults | checked | unchecked

    def origin(self, title: str) -> Origin:
        """Return what a result records of its policy, which it calls `title`."""
        settings = as_json_value("the settings", self.arguments)
        settings.pop("seed", None)
        about = {
            "agent": title,
            "settings": settings,
            "contents": contents_of(settings),
            "neutral_settings": list(getattr(self.code.thing, "neutral_settings", ())),
        }
        return Origin(self.code.digests, seed=self.arguments.get("seed"), about=about)

    def make(self, data: Dataset | Examples, view: str | None, view_size: int | None) -> Policy:
        """Return a new policy for the grid size and the words of some data, and for a view."""
        dataset = data if isinstance(data, Dataset) else data.dataset
        task = Task.of(data, None, *view_for(self.code.thing, view, view_size))
        by_role = {"task": task, "train_split": dataset.get("train") if dataset else None}
        supplied = {name: by_role[role] for name, role in self._supplied.items()}
        self.code.activate()
        policy = self.code.thing(**supplied, **self.arguments)
        if not callable(getattr(policy, "act", None)):
            raise GscanError(f"{self.name} must return an object with a method act(observation)")
        return policy
