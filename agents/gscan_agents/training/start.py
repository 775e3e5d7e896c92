"""`train`: start a run in a folder, or resume the one that is there."""

import shlex
import warnings
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gscan_agents.api.config import BUDGET, Config
from gscan_agents.training.flags import data_flags, pair_flags
from gscan_agents.training.kinds import (
    DEFAULT_RECIPE,
    Kind,
    find_kind,
    warn_of_idle_settings,
    with_budget,
)
from gscan_agents.training.own_code import Code
from gscan_agents.training.run_folder import CHECKPOINT_FILE, MODEL_FILE, RUN_FILE, Run, open_run
from gscan_env import Dataset, GscanError, Task
from gscan_env.evaluation.results import hardware
from gscan_env.loading.spec import DataSpec
from gscan_env.support.errors import whole_number
from gscan_env.support.files import PathLike
from gscan_env.support.validation import REQUIRED

_LOCK_FILE = ".lock"


def _command(run: Run) -> str:
    """The command line that repeats a run, whichever way it was started."""
    words = ["gscan", "train", run.kind, "--out", run.folder.name, "--recipe", run.recipe]
    words += data_flags(run.data)
    declared = run.config.declared()
    required = {k: v for k, v in run.settings.items() if declared[k].default is REQUIRED}
    usual = asdict(run.trainable.config(run.recipe, required))
    for name, value in run.settings.items():
        if name in ("seed", *BUDGET):
            words += [] if value is None else [f"--{name}", str(value)]
        elif value != usual[name] or name in required:
            words += pair_flags("--set", {name: value})
    return shlex.join(words)


def _at_default(config: Config) -> list[str]:
    return [k for k, each in config.declared().items() if getattr(config, k) == each.default]


def new_run(
    folder: Path, kind: Kind, recipe: str, data: Mapping[str, Any], settings: Mapping[str, Any]
) -> tuple[Run, Dataset]:
    config, dataset = kind.config(recipe, settings), DataSpec.of(data).load()
    kind.check_benchmark(dataset.benchmark.name)
    run = Run(
        folder,
        kind.name,
        recipe,
        asdict(config),
        dataset.source,
        dataset.fingerprint,
        Task.of(dataset),
        sorted(dataset.table.commands.words_in_use),
        builds_on=[each for name in config.source_runs() for each in open_run(name).trained_on],
    )
    run.trainable = kind
    return run, dataset


def _same_code(one: Code, other: Code) -> bool:
    """A file may be named by its path at one time, and as a module at another."""
    return one.name == other.name and (one.file == other.file or one.sha256 == other.sha256)


def _as_the_run_saw_it(dataset: Dataset, task: Task) -> Dataset:
    """A run of version 1 on the spatial file has one token for each whole relation."""
    if dataset.vocabulary == task.vocabulary:
        return dataset
    commands = dataset.table.commands.shown_in(task.vocabulary, task.command_length)
    table = replace(dataset.table, commands=commands, reopen=None)
    return Dataset(table, dataset.rows, dataset.source, dataset.held_out)


def _resumed_run(
    folder: Path, kind: Kind, recipe: str | None, data: Mapping[str, Any], settings: dict[str, Any]
) -> tuple[Run, Dataset]:
    run = Run.read(folder)

    def conflict(name: str, stored: Any, asked: Any) -> GscanError:
        return GscanError(
            f"{folder} holds a run with {name} {stored}, not {asked}. "
            "Repeat its settings to resume it, or choose another folder"
        )

    if kind.name != run.kind and not (kind.code and run.code and _same_code(kind.code, run.code)):
        raise conflict("kind", run.kind, kind.name)
    if recipe not in (None, run.recipe):
        raise conflict("recipe", run.recipe, recipe)
    if kind.code and run.code and kind.code.sha256 != run.code.sha256:
        warnings.warn(f"{kind.name} has changed since it began to train {folder}", stacklevel=2)
    run.trainable = kind
    config = run.config
    wanted = asdict(config.of(run.settings | with_budget(settings)))
    for name, stored in asdict(config).items():
        if name not in BUDGET and wanted[name] != stored:
            raise conflict(name, stored, wanted[name])
    run.settings = wanted
    dataset = DataSpec.of(run.data | dict(data)).load()
    if dataset.fingerprint != run.fingerprint:
        raise conflict(
            "data", f"{run.data} ({run.fingerprint})", f"{dataset.source} ({dataset.fingerprint})"
        )
    if (folder / MODEL_FILE).exists() and not (folder / CHECKPOINT_FILE).exists():
        raise GscanError(
            f"{folder} holds a model but no {CHECKPOINT_FILE} to go on from. "
            "It is left as it is; choose another folder"
        )
    run.data = dataset.source
    return run, _as_the_run_saw_it(dataset, run.task)


def train(
    kind: Any,
    out: PathLike,
    *,
    recipe: str | None = None,
    data: Mapping[str, Any] | None = None,
    device: str = "cpu",
    threads: int = 1,
    progress: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Train an agent in the folder `out`, or resume the run that is there; return its summary.

    A resumed run keeps its settings, except that it may be given another budget.

    Args:
        kind: a built-in or installed name; "file.py:Name" or "module:Name" for a `SequenceModel`
            or an `Agent`; or that class or agent itself.
        recipe: "cpu" (the default), "paper", or another that the agent has.
        data: arguments of `gscan_env.load`.
        settings: changes to the recipe, such as `seed`, `steps` or `minutes`.
    """
    return train_with(kind, out, recipe, data or {}, settings, device, threads, progress).describe()


def train_with(
    kind: Any,
    out: PathLike,
    recipe: str | None,
    data: Mapping[str, Any],
    settings: dict[str, Any],
    device: str,
    threads: int,
    progress: bool = False,
) -> Run:
    """`train`, for settings whose names come from a user and might clash with its arguments."""
    kind = find_kind(kind)
    from gscan_agents.training.loop import Trainer, using_threads
    from gscan_agents.training.weights import usable_device

    folder, device = Path(out).expanduser(), usable_device(device)
    resumed = (folder / RUN_FILE).exists()
    if resumed:
        run, dataset = _resumed_run(folder, kind, recipe, data, settings)
    elif folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
        raise GscanError(f"{folder} exists and is not a run folder; choose a new or empty one")
    else:
        run, dataset = new_run(folder, kind, recipe or DEFAULT_RECIPE, data, settings)
    warn_of_idle_settings(run.config, settings)
    run.code, run.held_out, run.at_default = kind.code, dataset.held_out, _at_default(run.config)
    run.command = _command(run)
    run.hardware = f"{hardware()}; device {device}, {threads} thread{'s' * (threads != 1)}"
    with using_threads(whole_number("threads", threads, 1)):
        trainer = Trainer(run, dataset, device)
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(folder / _LOCK_FILE).acquire(timeout=0)
        except Timeout:
            raise GscanError(f"another process is training in {folder}; wait for it") from None
        with lock:
            if not resumed:
                if (folder / RUN_FILE).exists():
                    raise GscanError(f"another process has just trained in {folder}; try again")
                run.save()
            if kind.code:
                kind.code.trust()
            for leftover in folder.glob(".*.partial"):
                leftover.unlink()
            trainer.run(progress)
    return run
