"""From an agent's name to a policy."""

import importlib
import inspect
import sys
from pathlib import Path
from typing import Any

import numpy as np

from gscan_agents.runs import Run, shipped_models
from gscan_env.data.dataset import Dataset
from gscan_env.data.examples import Examples
from gscan_env.envs.task import Observation, Task
from gscan_env.errors import GscanError, brief, unknown
from gscan_env.evaluation.policy import Oracle, Policy, RandomPolicy
from gscan_env.extras import require_extra
from gscan_env.files import PathLike


def find_run(agent: PathLike) -> Run | None:
    """The run behind a shipped model or a folder; None for an agent that has none."""
    name = str(agent)
    if isinstance(agent, str) and name in ("oracle", "random"):
        return None
    if name in shipped_models() or Path(name).expanduser().exists():
        return Run.find(agent)
    if name.rpartition(":")[2].isidentifier() and ":" in name:
        return None
    choices = ["oracle", "random", *shipped_models()]
    raise GscanError(f"{unknown('agent', name, choices)}, a run folder, or module:factory")


class _Renumbered:
    """Gives a model the commands in its own token ids."""

    def __init__(self, policy: Policy, ids: np.ndarray) -> None:
        self._policy, self._ids = policy, ids

    def _translate(self, observation: Observation) -> Observation:
        return observation | {"command": self._ids[observation["command"]]}

    def act(self, observation: Observation) -> Any:
        return self._policy.act(self._translate(observation))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        method = getattr(self._policy, name)
        if name not in ("reset", "inspect"):
            return method
        return lambda observation: method(self._translate(observation))


def _trained_policy(run: Run, data: Dataset | Examples, device: str) -> Policy:
    require_extra("agents", f"the model in {run.folder}")
    task, known = Task.of(data), run.task.vocabulary
    if strange := sorted(data.table.words_in_use - set(run.words_in_use)):
        raise GscanError(
            f"the checkpoint in {run.folder} has another vocabulary: its data had none of the "
            f"words {brief(strange)}. Use data with its words, or train on this data"
        )
    if task.grid_size != run.task.grid_size and not run.config.any_grid_size:
        raise GscanError(
            f"the model in {run.folder} works on grids of size {run.task.grid_size} only, and this "
            f"data has size {task.grid_size}. Train on this data"
        )
    policy = run.best_model(device).policy(task)
    if known.words[: len(task.vocabulary)] == task.vocabulary.words:
        return policy
    return _Renumbered(policy, np.array([known.ids.get(w, 0) for w in task.vocabulary.words]))


def _own_policy(name: str, task: Task) -> Policy:
    module_name, _, factory_name = name.rpartition(":")
    folder = Path.cwd()
    if module_name.endswith(".py"):
        folder, module_name = Path(module_name).resolve().parent, Path(module_name).stem
    # A console script, unlike `python`, does not look for modules in the current folder.
    sys.path.insert(0, str(folder))
    try:
        module = importlib.import_module(module_name)
    except (ImportError, ValueError, TypeError) as error:
        raise GscanError(
            f"cannot import the agent {name} ({error}). Give module:factory or file.py:factory"
        ) from None
    factory = getattr(module, factory_name, None)
    if not callable(factory):
        raise GscanError(f"{module_name} has no function or class called {factory_name}")
    parameters = inspect.signature(factory).parameters.values()
    wants_task = any(
        p.name == "task" or (p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD)
        for p in parameters
    )
    policy: Policy = factory(task) if wants_task else factory()
    if not callable(getattr(policy, "act", None)):
        raise GscanError(f"{name} must return an object with a method act(observation)")
    return policy


def load_agent(
    agent: PathLike, data: Dataset | Examples, *, device: str = "cpu", seed: int = 0
) -> Policy:
    """A policy for the grid size and the words of `data`. It is shown none of the examples.

    Args:
        agent: "oracle", "random", a shipped model, a run folder, or "module:factory".
        seed: for "random".
    """
    if (run := find_run(agent)) is not None:
        return _trained_policy(run, data, device)
    if agent == "oracle":
        return Oracle()
    if agent == "random":
        return RandomPolicy(seed)
    return _own_policy(str(agent), Task.of(data))
