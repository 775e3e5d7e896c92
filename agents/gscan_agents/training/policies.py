"""From an agent's name to a policy."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from gscan_agents.training import registry
from gscan_agents.training.kinds import is_trainable
from gscan_agents.training.own_code import import_named, names_code
from gscan_agents.training.run_folder import Run, open_run
from gscan_env import (
    Dataset,
    Examples,
    GscanError,
    Oracle,
    Policy,
    RandomPolicy,
    Result,
    Section,
    Task,
)
from gscan_env.support.errors import brief, unknown
from gscan_env.support.files import PathLike
from gscan_env.support.validation import REQUIRED, checked, parameters_of, takes_any_keyword

UNTRAINED = ("oracle", "random")
_SHOWN_OBSERVATIONS = ("act", "reset", "plan", "inspect")


def find_run(agent: PathLike, code: PathLike | None = None) -> Run | None:
    """The run behind a shipped model or a folder; None for an agent that has none."""
    name = str(agent)
    if isinstance(agent, str) and name in UNTRAINED:
        return None
    path = Path(name, "run.json") if name in registry.policies() else Path(name).expanduser()
    if name in registry.shipped_models() or path.exists():
        return open_run(agent, code)
    if names_code(name) or name in registry.policies():
        return None
    if name in registry.kinds():
        raise GscanError(_train_first(name))
    choices = [*UNTRAINED, *registry.policies(), *registry.shipped_models()]
    raise GscanError(f"{unknown('agent', name, choices)}, a run folder, or module:factory")


def _train_first(name: str) -> str:
    return f"{name} has to be trained first: gscan train {name} --out RUN. Then give RUN here"


def _check_fit(run: Run, data: Dataset | Examples, task: Task) -> None:
    if strange := sorted(data.table.commands.words_in_use - set(run.words_in_use)):
        run.trainable.check_benchmark(task.benchmark)
        raise GscanError(
            f"the checkpoint in {run.folder} has another vocabulary: its data had none of the "
            f"words {brief(strange)}. Use data with its words, or train on this data"
        )
    if task.world != run.task.world:
        raise GscanError(
            f"the model in {run.folder} takes grids of {run.task.grid_shape[2]} channels, and this "
            f"data has {task.grid_shape[2]}. Train on this data"
        )
    if task.grid_size != run.task.grid_size and not run.config.any_grid_size:
        raise GscanError(
            f"the model in {run.folder} works on grids of size {run.task.grid_size} only, and this "
            f"data has size {task.grid_size}. Train on this data"
        )


class TrainedPolicy:
    """A run's policy. It gets commands in its own token ids, and tells results of its training."""

    def __init__(self, run: Run, data: Dataset | Examples, device: str) -> None:
        task, known = Task.of(data), run.task.vocabulary
        _check_fit(run, data, task)
        length = max(task.command_length, run.task.command_length)
        own_task = replace(task, vocabulary=known, command_length=length)
        self._run, self._policy = run, run.best_model(device).policy(own_task)
        self._task, self._own_task, self._grammar = task, own_task, data.table.commands.grammar
        self._own_ids = lru_cache(maxsize=1 << 16)(self._in_own_ids)
        self._translates = own_task != task
        if self._translates and getattr(self._policy, "observation", None) == "flat":
            raise GscanError(f"the flat input of {run.folder} fits its own vocabulary only")
        self.trained_on = run.trained_on
        own_entries = getattr(self._policy, "result_entries", {})
        self.result_entries = own_entries | {"training": run.describe()}

    def _in_own_ids(self, tokens: tuple[int, ...]) -> np.ndarray:
        grammar, known = self._grammar, self._own_task.vocabulary
        words = grammar.observed(grammar.tokenize(self._task.vocabulary.decode(tokens)), known.ids)
        return known.encode(words, self._own_task.command_length)

    def _translated(self, observation: Any) -> Any:
        if not (self._translates and isinstance(observation, dict)):
            return observation
        command = observation["command"]
        rows = [self._own_ids(tuple(row)) for row in command.astype(np.int64).tolist()]
        return observation | {"command": np.array(rows, command.dtype)}

    def act(self, observation: Any) -> Any:
        return self._policy.act(self._translated(observation))

    def report_sections(self, result: Result) -> list[Section]:
        of_its_kind = self._run.trainable.agent.sections or registry.built_in_sections
        makers = of_its_kind, getattr(self._policy, "report_sections", None)
        return [section for make in makers if make for section in make(result)]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        member = getattr(self._policy, name)
        if name not in _SHOWN_OBSERVATIONS:
            return member
        return lambda observation: member(self._translated(observation))


def find_factory(name: str) -> Callable[..., Any]:
    registered = registry.policies()
    factory = registered[name].load() if name in registered else import_named(name)[0]
    if not callable(factory) and not is_trainable(factory):
        raise GscanError(f"{name} is no function or class")
    return factory


def needs_training(name: str) -> bool:
    """False for the oracle, the random agent and a policy's factory."""
    if name in UNTRAINED or name in registry.policies():
        return False
    return not names_code(name) or is_trainable(import_named(name)[0])


def factory_arguments(name: str, factory: Any, settings: Mapping[str, Any]) -> dict[str, Any]:
    """`settings`, checked against the parameters that are not ours to fill."""
    own = {k: v for k, v in parameters_of(factory).items() if k not in _supplied(factory, settings)}
    if takes_any_keyword(factory):
        return dict(settings) | checked(own, {k: v for k, v in settings.items() if k in own})
    return checked(own, settings, f"setting of {name}")


def _supplied(factory: Any, settings: Mapping[str, Any]) -> dict[str, str]:
    """What we hand to which parameter. The task goes to `task`, or else to the first."""
    parameters = parameters_of(factory)
    supplied: dict[str, str] = {
        name: name for name in ("task", "train_split") if name in parameters
    }
    for name, declared in list(parameters.items())[:1]:
        if not supplied and declared.default is REQUIRED and name not in settings:
            supplied[name] = "task"
    return supplied


def _made_policy(name: str, data: Dataset | Examples, settings: Mapping[str, Any]) -> Policy:
    factory = find_factory(name)
    if is_trainable(factory):
        raise GscanError(_train_first(name))
    dataset = data if isinstance(data, Dataset) else data.dataset
    ours = {"task": Task.of(data), "train_split": dataset and dataset.get("train")}
    arguments = {name: ours[what] for name, what in _supplied(factory, settings).items()}
    policy: Policy = factory(**arguments, **factory_arguments(name, factory, settings))
    if not callable(getattr(policy, "act", None)):
        raise GscanError(f"{name} must return an object with a method act(observation)")
    return policy


def policy_for(
    agent: PathLike,
    run: Run | None,
    data: Dataset | Examples,
    device: str,
    seed: int,
    settings: Mapping[str, Any],
) -> Policy:
    if run is None and agent not in UNTRAINED:
        return _made_policy(str(agent), data, settings)
    if settings:
        raise GscanError(f"{agent} takes no settings here; --set is for a policy's factory")
    if run is not None:
        return TrainedPolicy(run, data, device)
    return Oracle() if agent == "oracle" else RandomPolicy(seed)


def load_agent(
    agent: PathLike,
    data: Dataset | Examples,
    *,
    device: str = "cpu",
    seed: int = 0,
    code: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Policy:
    """A policy for the grid size and the words of `data`, ready for `gscan_env.evaluate`.

    It is shown no test example. A factory gets the `Task` if it has a parameter `task` or a first
    one without a default, and the train split if it has one called `train_split`.

    Args:
        agent: "oracle", "random", "llm", a shipped model, a run folder, or "module:factory".
        seed: for "random".
        code: as for `open_run`.
        settings: keyword arguments for a factory.
    """
    return policy_for(agent, find_run(agent, code), data, device, seed, settings or {})
