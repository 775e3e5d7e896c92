"""`train`: start a run in a folder, or resume the one that is there."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from gscan_agents.api.config import BUDGET
from gscan_agents.lookup import trust
from gscan_agents.lookup.kinds import DEFAULT_RECIPE, Kind, find_kind, with_budget
from gscan_agents.runs.folder import (
    CHECKPOINT_FILE,
    MODEL_FILE,
    QUESTIONS_FILE,
    RUN_FILE,
    Run,
    open_run,
)
from gscan_agents.runs.kept_data import PLACES_FILE, keep
from gscan_agents.runs.record import MAY_GROW, new_run
from gscan_agents.training.flags import command_line, data_flags, pair_flags
from gscan_env import Dataset, GscanError, Task
from gscan_env.evaluation.caveats import questions_of
from gscan_env.evaluation.results import hardware
from gscan_env.loading.spec import DataSpec
from gscan_env.records.differences import CODE, SOURCE_WEIGHTS, differences, in_a_sentence
from gscan_env.utils.errors import whole_number
from gscan_env.utils.files import PathLike, atomic_write
from gscan_env.utils.validation import defaults_of

LOCK_FILE = ".lock"


def _flags(data: Mapping[str, Any], settings: Mapping[str, Any]) -> list[str]:
    """The options for some of a run's data options and settings."""
    words = data_flags(data)
    for name, value in settings.items():
        if name in ("seed", *BUDGET):
            words += [] if value is None else [f"--{name}", str(value)]
        else:
            words += pair_flags("--set", {name: value})
    return words


def _unusual_settings(run: Run) -> dict[str, Any]:
    """Those that its recipe alone would not give."""
    required = {k: v for k, v in run.settings.items() if k not in defaults_of(run.config)}
    usual = asdict(run.trainable.config(run.recipe, required))
    return {k: v for k, v in run.settings.items() if v != usual[k] or k in required}


def _command(run: Run) -> str:
    """The command line that repeats a run, whichever way it was started."""
    settings = {name: run.settings[name] for name in ("seed", *BUDGET)} | _unusual_settings(run)
    start = ["gscan", "train", run.kind, "--out", run.folder.name, "--recipe", run.recipe]
    remark = "  # on data that was derived from this in Python" * run.derived
    return command_line([*start, *_flags(run.data, settings)]) + remark


def _taken_over(run: Run, recipe: str | None, data: Mapping[str, Any], given: Any) -> str:
    """The options that a resumed run keeps, although this command does not say them."""
    usual = DataSpec.of({}).source
    said = data.source if isinstance(data, Dataset) else data
    options = {k: v for k, v in run.data.items() if k not in said and v != usual.get(k)}
    settings = {k: v for k, v in _unusual_settings(run).items() if k not in with_budget(given)}
    words = ["--recipe", run.recipe] * (recipe is None and run.recipe != DEFAULT_RECIPE)
    return command_line([*words, *_flags(options, settings)])


def _as_the_run_saw_it(dataset: Dataset, task: Task) -> Dataset:
    """A run's token ids are its own, even where the data's have changed since."""
    if dataset.vocabulary == task.vocabulary:
        return dataset
    commands = dataset.table.commands.shown_in(task.vocabulary, task.command_length)
    table = replace(dataset.table, commands=commands, reopen=None)
    return Dataset(table, dataset.rows, dataset.source, dataset.held_out)


def _resumed_run(
    stored: Run, kind: Kind, recipe: str | None, data: Mapping[str, Any], settings: dict[str, Any]
) -> tuple[Run, Dataset]:
    def refuse(what: str, way_out: str = "") -> GscanError:
        return GscanError(
            f"{stored.folder} holds a run with {what}. "
            f"Repeat what it was made with to resume it, or choose another folder.{way_out}"
        )

    def check(asked: Run) -> None:
        found = [d for d in differences(stored, asked, (*MAY_GROW, SOURCE_WEIGHTS)) if d.certain]
        if found:
            edited = any(each.what == CODE for each in found)
            raise refuse(in_a_sentence(found), trust.way_back(stored.code) * edited)

    check(stored.changed(kind=kind.name, code=kind.digests))  # before it reads the settings
    if recipe not in (None, stored.recipe):
        raise refuse(f"recipe {stored.recipe}, not {recipe}")
    config = kind.agent.config.of(stored.settings | with_budget(settings))
    data = data if isinstance(data, Dataset) else stored.data_spec(data).load()
    run, dataset = new_run(stored.folder, kind, stored.recipe, data, config)
    check(run)
    if (stored.folder / MODEL_FILE).exists() and not (stored.folder / CHECKPOINT_FILE).exists():
        raise GscanError(
            f"{stored.folder} holds a model but no {CHECKPOINT_FILE} to go on from. "
            "It is left as it is; choose another folder"
        )
    done, earlier = stored.progress, list(stored.earlier_budgets)
    if done.step and any(run.settings[name] != stored.settings[name] for name in BUDGET):
        if done.step > (config.steps or np.inf) or done.seconds > 60 * (config.minutes or np.inf):
            raise refuse(f"{done.step:,} steps in {done.seconds:.0f} s, which is past this budget")
        budget = (f"{stored.settings[name]} {name}" for name in BUDGET if stored.settings[name])
        earlier.append(f"{' or '.join(budget)} until step {done.step}")
    kept = ("kind", "code", "contents", "builds_on", "source_weights", "task", "progress")
    run = run.changed(**{name: stored[name] for name in kept}, earlier_budgets=earlier)
    return run, _as_the_run_saw_it(dataset, run.task)


def _keep_questions(run: Run, dataset: Dataset) -> None:
    """Generated data can be made again, but a file may be gone when the run is scored."""
    if (run.folder / QUESTIONS_FILE).exists():
        return
    can_be_made = dataset.table.generated and not run.derived
    kept: dict[str, Any] = {} if can_be_made else {run.fingerprint: questions_of(dataset)}
    for name in run.config.source_runs():
        kept |= open_run(name).questions()
    if kept:
        with atomic_write(run.folder / QUESTIONS_FILE) as file:
            np.savez(file, **kept)


def train(
    kind: Any,
    out: PathLike,
    *,
    recipe: str | None = None,
    data: Dataset | Mapping[str, Any] | None = None,
    device: str = "cpu",
    threads: int = 1,
    progress: bool = False,
    **settings: Any,
) -> Run:
    """Train an agent in the folder `out`, or resume the run that is there; return the run.

    A resumed run keeps its settings, and says so. It may be given a larger budget.

    Args:
        kind: a built-in or installed name; "file.py:Name" or "module:Name" for a `SequenceModel`
            or an `Agent`; or that class or agent itself.
        recipe: "cpu" (the default), "paper", or another that the agent has.
        data: arguments of `gscan_env.load`, or any data set, which the folder then keeps.
        settings: changes to the recipe, such as `seed`, `steps` or `minutes`.
    """
    return train_with(kind, out, recipe, data or {}, settings, device, threads, progress)


def train_with(
    kind: Any,
    out: PathLike,
    recipe: str | None,
    data: Mapping[str, Any],
    settings: dict[str, Any],
    device: str,
    threads: int,
    progress: bool = False,
    tell: Callable[[str], None] = warnings.warn,
) -> Run:
    """`train`, for settings whose names come from a user and might clash with its arguments."""
    kind = find_kind(kind)
    from gscan_agents.runs.weights import usable_device, using_threads
    from gscan_agents.training.loop import Trainer

    folder, device = Path(out).expanduser(), usable_device(device)
    if resumed := (folder / RUN_FILE).exists():
        run, dataset = _resumed_run(Run.at(folder), kind, recipe, data, settings)
        if kept := _taken_over(run, recipe, data, settings):
            tell(f"{folder} is resumed with its stored options: {kept}")
    elif folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
        raise GscanError(f"{folder} exists and is not a run folder; choose a new or empty one")
    else:
        recipe = recipe or DEFAULT_RECIPE
        run, dataset = new_run(folder, kind, recipe, data, kind.config(recipe, settings))
    run.config.warn_of_idle(settings)
    run.command = _command(run)
    run.hardware = f"{hardware()}; device {device}, {threads} thread{'s' * (threads != 1)}"
    with using_threads(whole_number("threads", threads, 1)):
        trainer = Trainer(run, dataset, device)
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(folder / LOCK_FILE).acquire(timeout=0)
        except Timeout:
            raise GscanError(f"another process is training in {folder}; wait for it") from None
        with lock:
            if not resumed:
                if (folder / RUN_FILE).exists():
                    raise GscanError(f"another process has just trained in {folder}; try again")
                run.save(folder / RUN_FILE)
            if run.derived and not (folder / PLACES_FILE).exists():
                keep(dataset, folder)
            if kind.code:
                trust.remember(kind.code)
            _keep_questions(run, dataset)
            for leftover in folder.glob(".*.partial"):
                leftover.unlink()
            trainer.run(progress)
    return run
