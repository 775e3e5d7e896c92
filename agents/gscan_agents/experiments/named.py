"""From an agent's name to its policy."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from gscan_agents.lookup import registry
from gscan_agents.lookup.kinds import is_trainable
from gscan_agents.lookup.own_code import Code, code_of, import_named, names_code
from gscan_agents.runs.folder import RUN_FILE, Run, open_run
from gscan_agents.runs.kept_data import KeptData
from gscan_agents.runs.policy import TrainedPolicy
from gscan_agents.runs.record import contents_of, files_named
from gscan_env import (
    Dataset,
    Example,
    Examples,
    GscanError,
    Oracle,
    Policy,
    RandomPolicy,
    Support,
    Task,
)
from gscan_env.data.dataset import as_examples
from gscan_env.evaluation.policy import Origin
from gscan_env.loading.arguments import hold_outs
from gscan_env.loading.spec import DEFAULT_DATASET, DataSpec, default_dataset
from gscan_env.utils.errors import unknown, warn_of_idle, whole_number
from gscan_env.utils.extras import require_extra
from gscan_env.utils.files import PathLike
from gscan_env.utils.validation import build, dataclass_of, parameters_of, plain, signature_of

UNTRAINED = ("oracle", "random")


def needs_training(name: str) -> bool:
    """False for the oracle, the random agent and a policy's factory."""
    if name in UNTRAINED or name in registry.policies():
        return False
    return not names_code(name) or is_trainable(import_named(name).thing)


@dataclass(frozen=True)
class NamedAgent:
    """An agent as a command names it, with the options that say how to open it."""

    name: PathLike
    code: PathLike | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    observation: str | None = None
    device: str = "cpu"
    threads: int = 1
    seed: int = 0
    beam: int = 1
    opened: Run | None = None
    """Its run, where that is at hand already."""

    @cached_property
    def run(self) -> Run | None:
        """The run behind a shipped model or a folder; None for an agent that has none."""
        name = str(self.name)
        if self.opened or self.name in UNTRAINED:
            return self.opened
        path = Path(name, RUN_FILE) if name in registry.policies() else Path(name).expanduser()
        if name in registry.shipped_models() or path.exists():
            return open_run(self.name, self.code)
        if not (names_code(name) or name in registry.policies() or name in registry.kinds()):
            choices = [*UNTRAINED, *registry.policies(), *registry.shipped_models()]
            raise GscanError(f"{unknown('agent', name, choices)}, a run folder, or module:factory")
        if needs_training(name):
            raise GscanError(
                f"{name} has to be trained first: gscan train {name} --out RUN. Then give RUN here"
            )
        return None

    @cached_property
    def factory(self) -> Code | None:
        """The function or class that makes its policy, if it has one."""
        name, registered = str(self.name), registry.policies()
        if self.run or name in UNTRAINED:
            return None
        code = code_of(registered[name].load()) if name in registered else import_named(name)
        if not callable(code.thing):
            raise GscanError(f"{name} is no function or class")
        return code

    @property
    def title(self) -> str:
        """Its name without the folders before it."""
        return self.run.folder.resolve().name if self.run else Path(self.name).name

    @cached_property
    def origin(self) -> Origin:
        if self.run:
            require_extra("agents", f"the model {self.title}")
            return self.run.origin._replace(
                about={"decoding": f"beam {self.beam}" * (self.beam > 1)}
            )
        if self.beam > 1:
            raise GscanError(f"--beam is for a trained model, and {self.title} is none")
        if self.factory is None:
            return Origin(learned=(), seed=self.seed if self.name == "random" else None)
        settings = {k: v for k, v in plain("the settings", self.arguments).items() if k != "seed"}
        seed = self.arguments.get("seed")
        about = {"settings": settings, "contents": contents_of(settings), "agent": self.title}
        about["neutral_settings"] = list(getattr(self.factory.thing, "neutral_settings", ()))
        return Origin(self.factory.digests, seed=seed, about=about)

    @property
    def files(self) -> list[Path]:
        """What opening it reads, besides a run's own files."""
        code, files = self.factory, list(files_named(self.settings).values())
        if self.run:
            code = self.run.trainable.code
            with suppress(GscanError):  # its data may be gone, and not needed
                files += self.run.data_spec({}).files
        return files + (code.files if code else [])

    def data_spec(self, data: Mapping[str, Any], splits: Sequence[str] = ()) -> DataSpec | KeptData:
        """Unless `data` says otherwise, a model meets the data set that it was trained on."""
        own = self.run.data if self.run else {}
        own_name = own.get("dataset", DEFAULT_DATASET)
        name = data.get("dataset", own_name)
        if "dataset" not in data and name == DEFAULT_DATASET:
            declared = hold_outs((own | dict(data)).get("held_out"))
            name = default_dataset(*(split for split in splits if split not in declared))
        if self.run and name == own_name:
            return self.run.data_spec(data)
        return DataSpec.of({"dataset": name, **data})

    def support_in(self, data: Dataset | Examples) -> Support | None:
        """The solved examples for a run whose model takes them. They come from the data's train."""
        if not self.run or "support" not in self.run.settings:
            return None
        dataset = data if isinstance(data, Dataset) else data.dataset
        if dataset is None or not len(dataset.get("train", ())):
            dataset = self.run.data_spec({}).load()
        count = self.settings.get("support", self.run.settings["support"])
        return Support(dataset["train"], count, self.run.settings["seed"], self.run.task.vocabulary)

    @cached_property
    def parameters(self) -> dict[str, inspect.Parameter]:
        return parameters_of(self.factory.thing) if self.factory else {}

    @property
    def takes_seed(self) -> bool:
        return self.name == "random" or "seed" in self.parameters

    @property
    def _supplied(self) -> dict[str, str]:
        """What we hand to which parameter. The task goes to `task`, or else to the first."""
        supplied: dict[str, str] = {
            name: name for name in ("task", "train_split") if name in self.parameters
        }
        for name, first in list(self.parameters.items())[:1]:
            if not supplied and first.default is first.empty and name not in self.settings:
                supplied[name] = "task"
        return supplied

    @cached_property
    def arguments(self) -> dict[str, Any]:
        """The settings of its factory, checked, and with the defaults of the others."""
        if self.factory is None:
            if self.settings.keys() - ({"support"} & set(self.run.settings if self.run else ())):
                raise GscanError(f"{self.name} takes no settings here; --set is for a factory")
            return {}
        own = {k: p for k, p in self.parameters.items() if k not in self._supplied}
        given = ({"seed": self.seed} if self.seed and "seed" in own else {}) | dict(self.settings)
        takes_any = any(
            p.kind is p.VAR_KEYWORD for p in signature_of(self.factory.thing).parameters.values()
        )
        others = {k: given.pop(k) for k in list(given) if takes_any and k not in own}
        typed = dataclass_of(p for k, p in own.items() if k in given or p.default is p.empty)
        usual = {
            k: p.default for k, p in own.items() if isinstance(p.default, int | float | str | None)
        }
        return usual | vars(build(typed, given, f"setting of {self.name}")) | others

    def warn_of_idle_options(self, samples: bool) -> None:
        """`samples` says whether the seed is needed to draw examples."""
        given = {
            "--code": self.code,
            "--device": self.device != "cpu",
            "--threads": self.threads > 1,
        }
        warn_of_idle(f"{self.title} is no run folder", {} if self.run else given)
        idle = self.seed and not (samples or self.takes_seed)
        warn_of_idle("it draws the sample of --limit, and a policy's own choices", {"--seed": idle})

    def open(self, data: Dataset | Examples) -> Policy:
        arguments, origin = self.arguments, self.origin
        if self.run:
            return TrainedPolicy(
                self.run, origin, data, self.device, self.beam, self.support_in(data)
            )
        if self.factory is None:
            return Oracle() if self.name == "oracle" else RandomPolicy(self.seed)
        dataset = data if isinstance(data, Dataset) else data.dataset
        ours = {"task": Task.of(data), "train_split": dataset and dataset.get("train")}
        self.factory.activate()
        policy = self.factory.thing(**{k: ours[v] for k, v in self._supplied.items()}, **arguments)
        if not callable(getattr(policy, "act", None)):
            raise GscanError(f"{self.name} must return an object with a method act(observation)")
        return policy

    @contextmanager
    def policy(self, dataset: Dataset) -> Iterator[Policy]:
        """Its policy for some data, with arithmetic held to its number of threads."""
        if self.origin.training is None:
            yield self.open(dataset)
            return
        from gscan_agents.runs.weights import using_threads

        with using_threads(self.threads):
            yield self.open(dataset)


def load_agent(
    agent: PathLike,
    data: Dataset | Sequence[Example],
    *,
    device: str = "cpu",
    seed: int = 0,
    code: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    beam: int = 1,
) -> Policy:
    """A policy for the grid size and the words of `data`, ready for `gscan_env.evaluate`.

    It is shown no test example. A factory gets the `Task` if it has a parameter `task` or a first
    one without a default, and the train split if it has one called `train_split`.

    Args:
        agent: "oracle", "random", "llm", a shipped model, a run folder, or "module:factory".
        seed: for "random", and for a factory that takes one.
        code: as for `open_run`.
        settings: keyword arguments for a factory.
        beam: the width of a beam search, for an open-loop model.
    """
    beam = whole_number("beam", beam, 1)
    named = NamedAgent(agent, code, settings or {}, device=device, seed=seed, beam=beam)
    policy = named.open(data if isinstance(data, Dataset) else as_examples(data))
    if named.factory and not hasattr(policy, "origin"):
        with suppress(AttributeError):  # a policy may take no new attributes
            policy.origin = named.origin  # type: ignore[attr-defined]
    return policy
