"""`train`: start a run in a folder, or resume the one that is there."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gscan_agents.common.config import BUDGET
from gscan_agents.kinds import agent_of, make_config, with_budget
from gscan_agents.runs import CHECKPOINT_FILE, MODEL_FILE, RUN_FILE, Run, usable_device
from gscan_env.data.dataset import Dataset
from gscan_env.data.loading import load
from gscan_env.envs.task import Task
from gscan_env.errors import GscanError, whole_number
from gscan_env.evaluation.scores import hardware
from gscan_env.files import PathLike

_LOCK_FILE = ".lock"
_DATA_FLAGS = {"seed": "data-seed"}


def data_flags(data: Mapping[str, Any]) -> list[str]:
    """The command-line options for the arguments of `load`."""
    flags = []
    for key, value in data.items():
        flag = "--" + _DATA_FLAGS.get(key, key).replace("_", "-")
        values = [f"{k}={v}" for k, v in value.items()] if isinstance(value, Mapping) else value
        for each in values if isinstance(values, list | tuple) else [values]:
            flags += [] if each is None else [flag, str(each)]
    return flags


def _command(run: Run) -> str:
    """The command line that repeats a run, whichever way it was started."""
    words = ["gscan", "train", run.kind, "--out", run.folder.name, "--recipe", run.recipe]
    words += data_flags(run.data)
    usual = asdict(make_config(run.kind, run.recipe, {}))
    for name, value in run.settings.items():
        if name in ("seed", *BUDGET):
            words += [] if value is None else [f"--{name}", str(value)]
        elif value != usual.get(name):
            words += ["--set", f"{name}={value if isinstance(value, str) else json.dumps(value)}"]
    return shlex.join(words)


def _new_run(
    folder: Path, kind: str, recipe: str, data: Mapping[str, Any], settings: dict[str, Any]
) -> tuple[Run, Dataset]:
    if folder.exists() and (not folder.is_dir() or any(n.name[0] != "." for n in folder.iterdir())):
        raise GscanError(f"{folder} exists and is not a run folder; choose a new or empty one")
    config = make_config(kind, recipe, settings)
    dataset = load(**data)
    table = dataset.table
    about = dataset.source, dataset.fingerprint, Task.of(dataset), sorted(table.words_in_use)
    return Run(folder, kind, recipe, asdict(config), *about), dataset


def _resumed_run(
    folder: Path, kind: str, recipe: str | None, data: Mapping[str, Any], settings: dict[str, Any]
) -> tuple[Run, Dataset]:
    run = Run.open(folder)

    def conflict(name: str, stored: Any, asked: Any) -> GscanError:
        return GscanError(
            f"{folder} holds a run with {name} {stored}, not {asked}. "
            "Repeat its settings to resume it, or choose another folder"
        )

    for name, stored, asked in (("kind", run.kind, kind), ("recipe", run.recipe, recipe)):
        if asked not in (None, stored):
            raise conflict(name, stored, asked)
    config = run.config
    wanted = asdict(config.of(run.settings | with_budget(settings)))
    for name, stored in asdict(config).items():
        if name not in BUDGET and wanted[name] != stored:
            raise conflict(name, stored, wanted[name])
    run.settings = wanted
    dataset = load(**run.data | dict(data))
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
    return run, dataset


def train(
    kind: str,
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
        recipe: "cpu" (the default) or "paper".
        data: arguments of `gscan_env.load`.
        settings: changes to the recipe, such as `seed`, `steps` or `minutes`.
    """
    return train_with(kind, out, recipe, data or {}, settings, device, threads, progress).describe()


def train_with(
    kind: str,
    out: PathLike,
    recipe: str | None,
    data: Mapping[str, Any],
    settings: dict[str, Any],
    device: str,
    threads: int,
    progress: bool = False,
) -> Run:
    """`train`, for settings whose names come from a user and might clash with its arguments."""
    agent_of(kind)
    from gscan_agents.trainer import Trainer, using_threads

    folder, device = Path(out).expanduser(), usable_device(device)
    resumed = (folder / RUN_FILE).exists()
    if resumed:
        run, dataset = _resumed_run(folder, kind, recipe, data, settings)
    else:
        run, dataset = _new_run(folder, kind, recipe or "cpu", data, settings)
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
            for leftover in folder.glob(".*.partial"):
                leftover.unlink()
            trainer.run(progress)
    return run
