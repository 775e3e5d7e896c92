"""Opens an agent by its name: the oracle, the random policy, a run, or a policy's factory."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from gscan_agents.experiments.factory import Factory
from gscan_agents.lookup import registry
from gscan_agents.lookup.kinds import is_trainable
from gscan_agents.lookup.own_code import Code, code_of, forget_imports, import_named, names_code
from gscan_agents.runs.folder import RUN_FILE, Run, open_run
from gscan_agents.runs.kept_data import KeptData
from gscan_agents.runs.policy import TrainedPolicy
from gscan_agents.runs.record import files_named
from gscan_env import Dataset, Example, Examples, GscanError, Oracle, Policy, RandomPolicy, Support
from gscan_env.data.dataset import as_examples
from gscan_env.evaluation.policy import Origin, PolicyParts
from gscan_env.evaluation.probe import fixed_examples, observe, undisturbed
from gscan_env.loading.arguments import hold_outs
from gscan_env.loading.options import DEFAULT_DATASET
from gscan_env.loading.spec import DataSpec, default_dataset
from gscan_env.records.behaviour import Behaviour
from gscan_env.utils.errors import unknown, warn_if_ignored, whole_number
from gscan_env.utils.extras import require_extra
from gscan_env.utils.files import PathLike

UNTRAINED = ("oracle", "random")


def needs_training(name: str) -> bool:
    """Return False for the oracle, the random policy and a policy's factory."""
    if name in UNTRAINED or name in registry.policies():
        return False
    return not names_code(name) or is_trainable(import_named(name).thing)


@dataclass(frozen=True)
class NamedAgent:
    """An agent as a command names it, with the options that say how to open it.

    It has a `run`, or a `factory`, or is one of `UNTRAINED` and has neither.
    """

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
    view: str | None = None
    view_size: int | None = None

    @cached_property
    def run(self) -> Run | None:
        """The run behind a shipped model or a folder."""
        if self.opened or self.name in UNTRAINED:
            return self.opened
        name = str(self.name)
        # A folder that happens to be called "llm" only hides the policy if it holds a run.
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
    def factory(self) -> Factory | None:
        """The function or class that makes its policy."""
        name, registered = str(self.name), registry.policies()
        if self.run or name in UNTRAINED:
            return None
        code = code_of(registered[name].load()) if name in registered else import_named(name)
        if not callable(code.thing):
            raise GscanError(f"{name} is not a function or a class")
        return Factory(name, code, self.settings, self.seed)

    @property
    def its_code(self) -> Code | None:
        """The code of its factory, or of its run unless that is of a built-in kind."""
        if self.run:
            return self.run.trainable.code
        return self.factory.code if self.factory else None

    @property
    def title(self) -> str:
        """Its name, without the folders before it."""
        return self.run.folder.resolve().name if self.run else Path(self.name).name

    @property
    def takes_seed(self) -> bool:
        """Whether its policy makes random choices that a seed fixes."""
        return "seed" in self.factory.parameters if self.factory else self.name == "random"

    @property
    def files(self) -> list[Path]:
        """The files that opening it reads, besides those of a run folder."""
        files = list(files_named(self.settings).values())
        if code := self.its_code:
            files += code.files.values()
        if self.run:
            with suppress(GscanError):  # its data may be gone, and not needed
                files += self.run.data_spec({}).files
        return files

    @cached_property
    def origin(self) -> Origin:
        """What its results must say of it, as far as that is known without running it."""
        if self.run:
            require_extra("agents", f"the model {self.title}")
            decoding = f"beam {self.beam}" if self.beam > 1 else ""
            return self.run.origin._replace(about={"decoding": decoding})
        if self.beam > 1:
            raise GscanError(f"--beam is for a trained model, and {self.title} is not one")
        if self.factory:
            return self.factory.origin(self.title)
        return Origin(learned=(), seed=self.seed if self.name == "random" else None)

    def checked_origin(self, data: Dataset | Examples) -> Origin:
        """Return `origin`, with a caveat if a run's model has changed its behaviour."""
        origin = self.origin
        if self.run is None or self.run.behaviour is None:
            return origin
        from gscan_agents.runs.behaviour import checked_origin  # it needs torch

        return checked_origin(self.run, origin, _dataset_of(data))

    def data_spec(self, data: Mapping[str, Any], splits: Sequence[str] = ()) -> DataSpec | KeptData:
        """Return the data to score it on. Unless `data` says otherwise, a run meets its own."""
        trained_on = self.run.data if self.run else {}
        own_name = trained_on.get("dataset", DEFAULT_DATASET)
        name = data.get("dataset", own_name)
        if "dataset" not in data and name == DEFAULT_DATASET:
            # Split I is in another dataset, unless a user's hold-out has taken its name.
            declared = hold_outs((trained_on | dict(data)).get("held_out"))
            name = default_dataset(*(split for split in splits if split not in declared))
        if self.run and name == own_name:
            return self.run.data_spec(data)
        return DataSpec.of({"dataset": name, **data})

    def support_in(self, data: Dataset | Examples) -> Support | None:
        """Return what draws solved examples from the data's train, if its model takes them."""
        if not self.run or "support" not in self.run.settings:
            return None
        dataset = _dataset_of(data)
        if dataset is None or not len(dataset.get("train", ())):
            dataset = self.run.data_spec({}).load()
        return self.run.support_from(dataset, self.settings.get("support"))

    def warn_of_ignored_options(self, samples: bool) -> None:
        """Warn of options that have no effect. `samples` says whether the seed draws examples."""
        if not self.run:
            given = {
                "--code": self.code,
                "--device": self.device != "cpu",
                "--threads": self.threads > 1,
            }
            warn_if_ignored(f"{self.title} is not a run folder", given)
        if not samples and not self.takes_seed:
            reason = "it draws the sample of --limit, and a policy's own choices"
            warn_if_ignored(reason, {"--seed": self.seed})

    def _new_policy(self, data: Dataset | Examples, origin: Origin, device: str) -> Policy:
        if self.factory:
            return self.factory.make(data, self.view, self.view_size)
        allowed = {"support"} if self.run and "support" in self.run.settings else set()
        if self.settings.keys() - allowed:
            raise GscanError(f"{self.name} takes no settings here; --set is for a factory")
        if self.run:
            return TrainedPolicy(self.run, origin, data, device, self.beam, self.support_in(data))
        return Oracle() if self.name == "oracle" else RandomPolicy(self.seed)

    def open(self, data: Dataset | Examples, origin: Origin | None = None) -> Policy:
        """Return its policy for some data. `origin` is its `checked_origin`, if that is at hand."""
        return self._new_policy(data, origin or self.checked_origin(data), self.device)

    @contextmanager
    def policy(self, dataset: Dataset, origin: Origin | None = None) -> Iterator[Policy]:
        """Open its policy, and hold a model's arithmetic to its number of threads meanwhile."""
        with self._limited_to(self.threads):
            yield self.open(dataset, origin)

    @contextmanager
    def _limited_to(self, threads: int) -> Iterator[None]:
        if self.origin.training is None:
            yield
            return
        from gscan_agents.runs.weights import using_threads  # it needs torch

        with using_threads(threads):
            yield

    def behaviour_on(self, dataset: Dataset, chosen: Mapping[str, Examples]) -> Behaviour | None:
        """Run a new copy of its policy on a few of the chosen examples.

        Return None for a built-in agent, whose code cannot be edited, and for a costly one.
        """
        code = self.its_code
        if code is None or not code.is_own or (self.factory and self.factory.is_costly):
            return None
        with self._limited_to(1), undisturbed():
            policy = self._new_policy(dataset, self.origin, "cpu")
            if PolicyParts(policy).costly:
                return None
            return observe(
                policy,
                fixed_examples(chosen.values()),
                observation=self.observation,
                view=self.view,
                view_size=self.view_size,
            )


def _dataset_of(data: Dataset | Examples) -> Dataset | None:
    return data if isinstance(data, Dataset) else data.dataset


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
    """Open an agent by its name, ready for `gscan_env.evaluate`.

    It is shown no test example. A factory gets the `Task` if it has a parameter `task` or a first
    one without a default, and the train split if it has one called `train_split`.

    Args:
        agent: "oracle", "random", "llm", a shipped model, a run folder, or "module:factory".
        data: a dataset or some examples. The policy is made for their grid size and words.
        device: where a run's model computes, as in "cpu", "cuda" or "auto".
        seed: for "random", and for a factory that takes one.
        code: as for `open_run`.
        settings: keyword arguments for a factory.
        beam: the width of a beam search, for an open-loop model.

    Returns:
        The policy.

    Example:
        ```python
        data = gscan_env.load()
        result = gscan_env.evaluate(gscan_agents.load_agent("composer", data), data, limit=100)
        ```
    """
    forget_imports()
    beam = whole_number("beam", beam, 1)
    named = NamedAgent(agent, code, settings or {}, device=device, seed=seed, beam=beam)
    policy = named.open(data if isinstance(data, Dataset) else as_examples(data))
    if named.factory and not hasattr(policy, "origin"):
        with suppress(AttributeError):  # a policy may take no new attributes
            policy.origin = named.origin  # type: ignore[attr-defined]
    return policy
