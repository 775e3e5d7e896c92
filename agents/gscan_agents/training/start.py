"""`train`: start a run in a folder, or resume the one that is there."""

import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gscan_agents.lookup import trust
from gscan_agents.lookup.kinds import DEFAULT_RECIPE, find_kind
from gscan_agents.lookup.own_code import forget_imports
from gscan_agents.runs.folder import QUESTIONS_FILE, RUN_FILE, Run, open_run
from gscan_agents.runs.kept_data import PLACES_FILE, keep
from gscan_agents.runs.locks import LOCK_FILE, locked
from gscan_agents.runs.record import new_run
from gscan_agents.training.command import command_of, options_left_unsaid
from gscan_env import Dataset, GscanError
from gscan_env.evaluation.caveats import questions_of
from gscan_env.records.behaviour import if_possible
from gscan_env.records.hardware import hardware
from gscan_env.utils.errors import whole_number
from gscan_env.utils.files import PathLike, atomic_write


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
    """Train an agent in a folder, or resume the run that is there.

    A resumed run keeps its settings, and says so. It may be given a larger budget.

    Args:
        kind: a built-in or installed name; "file.py:Name" or "module:Name" for a `SequenceModel`
            or an `Agent`; or that class or agent itself.
        out: the run folder.
        recipe: "cpu" (the default), "paper", or another that the agent has.
        data: arguments of `gscan_env.load`, or any dataset, which the folder then keeps.
        device: as in "cpu" or "cuda". "auto" picks a GPU if there is one.
        threads: how many threads torch may use.
        progress: show a progress bar.
        settings: changes to the recipe, such as `seed`, `steps` or `minutes`.

    Returns:
        The finished run.

    Example:
        ```python
        run = gscan_agents.train("seq2seq", "runs/first", minutes=10, data={"k": 5})
        print(run.progress.best_dev)
        ```
    """
    forget_imports()
    return train_with(kind, out, recipe, data or {}, settings, device, threads, progress)


def train_with(
    kind: Any,
    out: PathLike,
    recipe: str | None,
    data: Dataset | Mapping[str, Any],
    settings: dict[str, Any],
    device: str,
    threads: int,
    progress: bool = False,
    tell: Callable[[str], None] = warnings.warn,
    lock_wait: float = 0,
) -> Run:
    """Do what `train` does, for settings whose names might clash with its arguments.

    Args:
        tell: is given a sentence on the options that a resumed run keeps.
        lock_wait: how many seconds to wait for another process to leave the folder.
    """
    kind = find_kind(kind)
    # These need torch. If that is missing, `find_kind` has said how to install it.
    from gscan_agents.runs.weights import usable_device, using_threads
    from gscan_agents.training.loop import Trainer
    from gscan_agents.training.resume import resumed_run
    from gscan_agents.training.trial import run_trial

    folder, device = Path(out).expanduser(), usable_device(device)
    threads = whole_number("threads", threads, 1)

    # 1. Work out the run's record. A mistake in the call is found before anything is written.
    stored_record = _record_on_disk(folder)
    if stored_record is None:
        _check_is_free(folder)
        recipe = recipe or DEFAULT_RECIPE
        run, dataset = new_run(folder, kind, recipe, data, kind.config(recipe, settings))
    else:
        run, dataset = resumed_run(Run.at(folder), kind, recipe, data, settings)
        if unsaid := options_left_unsaid(run, recipe, data, settings):
            tell(f"{folder} is resumed with its stored options: {unsaid}")
    run.config.warn_about_ignored(settings)
    run.command = command_of(run)
    run.hardware = _hardware(device, threads)
    if kind.is_own and run.trial is None:
        run.trial = if_possible(lambda: run_trial(run, dataset))

    with using_threads(threads):
        # 2. Make the model and the learner, which check the settings against the data.
        trainer = Trainer(run, dataset, device)

        # 3. Take the folder, and train.
        with locked(folder / LOCK_FILE, folder, lock_wait):
            if _record_on_disk(folder) != stored_record:
                raise GscanError(f"another process has just written to {folder}; try again")
            if stored_record is None:
                run.save(folder / RUN_FILE)
            _keep_inputs(run, dataset)
            for leftover in folder.glob(".*.partial"):  # from a process that was killed in a write
                leftover.unlink()
            trainer.run(progress)
    return run


def _record_on_disk(folder: Path) -> bytes | None:
    path = folder / RUN_FILE
    return path.read_bytes() if path.exists() else None


def _check_is_free(folder: Path) -> None:
    """Refuse a place that holds anything but hidden files."""
    if folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
        raise GscanError(f"{folder} exists and is not a run folder; choose a new or empty one")


def _hardware(device: str, threads: int) -> str:
    import torch

    if torch.device(device).type == "cuda":
        device = f"{device} ({torch.cuda.get_device_name(device)})"
    count = "1 thread" if threads == 1 else f"{threads} threads"
    return f"{hardware()}; device {device}, {count}"


def _keep_inputs(run: Run, dataset: Dataset) -> None:
    """Keep what may be gone when the run is scored: data from memory, code and questions."""
    if run.derived and not (run.folder / PLACES_FILE).exists():
        keep(dataset, run.folder)
    if run.trainable.code:
        trust.remember(run.trainable.code)
    if (run.folder / QUESTIONS_FILE).exists():
        return

    # Leaks are found by the hashes of the training questions. Generated data can be made again.
    questions: dict[str, Any] = {}
    if run.derived or not dataset.table.generated:
        questions[run.fingerprint] = questions_of(dataset)
    for name in run.config.source_runs():
        questions |= open_run(name).questions()
    if questions:
        with atomic_write(run.folder / QUESTIONS_FILE) as file:
            np.savez(file, **questions)
